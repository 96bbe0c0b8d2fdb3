//! Melody workloads: synthetic songs in memory, from samples to melody.

use descant::gpu::Context;
use descant::{Analysis, Device, Extractor, Melody, Model, Samples, Settings, synth};
use descant_core::neural::{FRAME_SECONDS, Plane};
use rayon::prelude::*;
use serde::Serialize;

use crate::Result;
use crate::results::{Outcome, Row};
use crate::timing::{Counts, Meter, clocked};

/// A way to extract a melody.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Method {
    Neural,
    Salience,
    /// Salience with the paper's frames.
    Paper,
}

impl Method {
    fn settings(self) -> Settings {
        match self {
            Self::Neural => Settings::default(),
            Self::Salience => Settings::classic(),
            Self::Paper => Settings::paper(),
        }
    }

    /// Whether its stages can be timed alone, and its multiplies are those of its FFT.
    fn is_salience(self) -> bool {
        matches!(self, Self::Salience | Self::Paper)
    }
}

/// The name, the method, the number of clips, their seconds and their sample rate.
type Entry = (&'static str, Method, usize, f64, u32);

const WHOLE: &[Entry] = &[
    ("melody/paper_21s", Method::Paper, 1, 21.0, 44_100),
    ("melody/5s_44k", Method::Salience, 1, 5.0, 44_100),
    ("melody/21s_44k", Method::Salience, 1, 21.0, 44_100),
    ("melody/2min_44k", Method::Salience, 1, 120.0, 44_100),
    ("melody/10min_44k", Method::Salience, 1, 600.0, 44_100),
    ("melody/10min_16k", Method::Salience, 1, 600.0, 16_000),
    ("melody/1000_clips_133min_16k", Method::Salience, 1000, 7.98, 16_000),
    ("neural/5s_44k", Method::Neural, 1, 5.0, 44_100),
    ("neural/21s_44k", Method::Neural, 1, 21.0, 44_100),
    ("neural/2min_44k", Method::Neural, 1, 120.0, 44_100),
    ("neural/10min_16k", Method::Neural, 1, 600.0, 16_000),
    ("neural/1000_clips_133min_16k", Method::Neural, 1000, 7.98, 16_000),
];

const QUICK: &[Entry] =
    &[("melody/5s_44k", Method::Salience, 1, 5.0, 44_100), ("neural/2s_44k", Method::Neural, 1, 2.0, 44_100)];

#[derive(Serialize)]
pub struct Songs {
    pub name: &'static str,
    op: &'static str,
    method: Method,
    clips: usize,
    seconds: f64,
    sample_rate: u32,
}

/// The share of the voiced frames of `want` in which `got` has its pitch, within half a semitone.
fn agreement<'a>(pairs: impl Iterator<Item = (&'a Melody, &'a Melody)>) -> f64 {
    let frames = pairs.flat_map(|(got, want)| {
        let voiced = want.frames.iter().enumerate().filter(|(_, pitch)| pitch.voiced);
        voiced.map(|(frame, pitch)| {
            let found = got.frames.get((want.seconds(frame) / got.hop_seconds).round() as usize);
            found.is_some_and(|found| (found.hz / pitch.hz).log2().abs() < 1.0 / 24.0)
        })
    });
    let (right, all) = frames.fold((0, 0), |(right, all), hit| (right + u32::from(hit), all + 1u32));
    f64::from(right) / f64::from(all.max(1))
}

fn melodies(analyses: &[Analysis]) -> impl Iterator<Item = &Melody> {
    analyses.iter().map(|analysis| &analysis.melody)
}

impl Songs {
    pub fn all(quick: bool) -> Vec<Self> {
        let songs = |&(name, method, clips, seconds, sample_rate): &Entry| Self {
            name,
            op: if method.is_salience() { "melody" } else { "neural" },
            method,
            clips,
            seconds,
            sample_rate,
        };
        if quick { QUICK } else { WHOLE }.iter().map(songs).collect()
    }

    #[cfg(not(target_arch = "wasm32"))]
    async fn extract(&self, extractor: &Extractor, clips: &[&[f32]]) -> Result<Vec<Analysis>> {
        let results: Vec<_> = clips.iter().map(|_| std::sync::OnceLock::new()).collect();
        let open = |index: usize| Ok(Samples::new(clips[index], self.sample_rate));
        extractor.analyze_all(clips.len(), open, |index, result| drop(results[index].set(result)));
        Ok(results.into_iter().filter_map(std::sync::OnceLock::into_inner).collect::<descant::Result<_>>()?)
    }

    /// A browser has one thread, which must not block.
    #[cfg(target_arch = "wasm32")]
    async fn extract(&self, extractor: &Extractor, clips: &[&[f32]]) -> Result<Vec<Analysis>> {
        let mut analyses = Vec::new();
        for clip in clips {
            analyses.push(extractor.analyze_async(Samples::new(clip, self.sample_rate)).await?);
        }
        Ok(analyses)
    }

    pub async fn measure(&self, gpu: Option<&Context>, meter: &Meter) -> Result<Row> {
        let (settings, rate) = (self.method.settings(), self.sample_rate);
        let songs: Vec<_> =
            (0..self.clips as u64).into_par_iter().map(|seed| synth::song(seed, self.seconds, rate)).collect();
        let clips: Vec<&[f32]> = songs.iter().map(|song| &song.samples[..]).collect();
        let first_call = async {
            let extractor = Extractor::open(settings.clone(), gpu.cloned().map_or(Device::Cpu, Device::Shared)).await?;
            Ok((self.extract(&extractor, &clips).await?, extractor))
        };
        let ((analyses, extractor), first_ms) = clocked(first_call).await?;

        let found = agreement(melodies(&analyses).zip(songs.iter().map(|song| &song.melody)));
        if found < 0.6 {
            return Err(format!("only {:.0} % of the lead's frames have its pitch", 100.0 * found).into());
        }
        if gpu.is_some() {
            let on_cpu = self.extract(&Extractor::open(settings.clone(), Device::Cpu).await?, &clips).await?;
            let same = agreement(melodies(&analyses).zip(melodies(&on_cpu)));
            if same < 0.98 {
                return Err(format!("only {:.0} % of the frames have the CPU's pitch", 100.0 * same).into());
            }
        }
        let frames: usize = melodies(&analyses).map(|melody| melody.frames.len()).sum();
        drop(analyses);

        meter.take_peak_mib(gpu);
        let timing = meter.time(async || self.extract(&extractor, &clips).await).await?;
        let (peak_mib, half) = (meter.take_peak_mib(gpu), settings.salience.fft_size as f64 / 2.0);
        let counts = Counts {
            bytes: 4.0 * clips.iter().map(|clip| clip.len() as f64).sum::<f64>(),
            multiplies: Some(if self.method.is_salience() {
                frames as f64 * 2.0 * half * half.log2()
            } else {
                let each: usize = Model::built_in().planes().iter().map(Plane::multiplies).sum();
                self.clips as f64 * self.seconds / FRAME_SECONDS * each as f64
            }),
        };
        Ok(Row {
            peak_mib,
            compile_ms: gpu.map(|_| (first_ms - timing.median_ms).max(0.0)),
            #[cfg(not(target_arch = "wasm32"))]
            stages: match self.method.is_salience() {
                true => {
                    super::stages::measure(
                        &settings,
                        &clips,
                        rate,
                        gpu,
                        &self.extract(&extractor, &clips).await?,
                        meter,
                    )
                    .await?
                }
                false => Vec::new(),
            },
            ..Row::new("descant", Outcome::Timed(meter.with_shares(timing, counts, timing.median_ms)))
        })
    }
}
