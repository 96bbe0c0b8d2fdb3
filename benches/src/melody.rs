//! Melody workloads: synthetic songs in memory, from samples to melody.

use std::sync::{Arc, Mutex};

use descant::gpu::Context;
use descant::gpu::salience::GpuSalience;
use descant::{Analysis, Device, Extractor, Samples, Settings, notes, synth};
use descant_core::salience::{Batch, BatchOutput, CpuSalience, Framer, SaliencePlan, reference};
use rayon::prelude::*;
use serde::Serialize;

use crate::Result;
use crate::report::Row;
use crate::timing::time;

#[derive(Serialize)]
pub struct Workload {
    pub name: &'static str,
    clips: usize,
    seconds: f64,
    sample_rate: u32,
    paper_preset: bool,
}

pub const WORKLOADS: [Workload; 5] = [
    Workload { name: "melody/paper_21s", clips: 1, seconds: 21.0, sample_rate: 44_100, paper_preset: true },
    Workload { name: "melody/21s_44k", clips: 1, seconds: 21.0, sample_rate: 44_100, paper_preset: false },
    Workload { name: "melody/10min_16k", clips: 1, seconds: 600.0, sample_rate: 16_000, paper_preset: false },
    Workload { name: "melody/10min_44k", clips: 1, seconds: 600.0, sample_rate: 44_100, paper_preset: false },
    Workload {
        name: "melody/1000_clips_133min_16k",
        clips: 1000,
        seconds: 7.98,
        sample_rate: 16_000,
        paper_preset: false,
    },
];

impl Workload {
    pub fn measure(&self, gpu: Option<&Context>) -> Result<Row> {
        let settings = if self.paper_preset { Settings::paper() } else { Settings::default() };
        let song = |seed: usize| synth::song(seed as u64, self.seconds, self.sample_rate).samples;
        let clips: Vec<Vec<f32>> = (0..self.clips).into_par_iter().map(song).collect();
        let plan = Arc::new(SaliencePlan::new(settings.salience.clone())?);
        let on_cpu = CpuSalience::new(plan.clone());
        let on_gpu = gpu.map(|context| pollster::block_on(GpuSalience::new(context, plan.clone()))).transpose()?;
        let salience = |batch: &Batch| -> descant::Result<BatchOutput> {
            let mut output = BatchOutput::default();
            match &on_gpu {
                Some(gpu) => pollster::block_on(gpu.submit(batch, false).finish(&mut output))?,
                None => on_cpu.run(batch, false, &mut output),
            }
            Ok(output)
        };
        let frame = |clips: &[&[f32]]| -> descant::Result<Batch> {
            let mut batch = Batch::default();
            for clip in clips {
                let mut framer = Framer::new(&plan, self.sample_rate)?;
                clip.chunks(1 << 14).try_for_each(|piece| framer.push(piece, &mut batch))?;
                framer.finish(&mut batch);
            }
            Ok(batch)
        };

        let sample = frame(&[&clips[0][..5 * self.sample_rate as usize]])?;
        let wrong = reference::differing_frames(&plan, &sample, &salience(&sample)?).len();
        if wrong > sample.starts().len() / 50 {
            return Err(format!("{wrong} of {} frames differ from the reference", sample.starts().len()).into());
        }

        let extractor = Extractor::new(settings.clone(), gpu.cloned().map_or(Device::Cpu, Device::Shared))?;
        let extract = || -> Result<Vec<Analysis>> {
            let results = Mutex::new(Vec::new());
            let keep = |_, result| results.lock().expect("no thread panics").push(result);
            extractor.analyze_all(clips.len(), |index| Ok(Samples::new(&clips[index], self.sample_rate)), keep);
            Ok(results.into_inner()?.into_iter().collect::<descant::Result<_>>()?)
        };
        let (forward, analyses) = (time(extract)?, extract()?);
        let slices: Vec<&[f32]> = clips.iter().map(Vec::as_slice).collect();
        let batches = slices.par_chunks(10).map(frame).collect::<descant::Result<Vec<_>>>()?;
        let track = |analysis: &Analysis| descant::track(&analysis.candidates, &settings.tracking).map(drop);
        let transcribe = |analysis: &Analysis| notes::transcribe(&analysis.melody, &Default::default()).map(drop);
        let stages = vec![
            (
                "checking, resampling and framing",
                time(|| Ok(slices.par_chunks(10).try_for_each(|clips| frame(clips).map(drop))?))?,
            ),
            (
                "spectrum, peaks, salience and its peaks",
                time(|| Ok(batches.par_iter().try_for_each(|batch| salience(batch).map(drop))?))?,
            ),
            ("contours, voicing and selection", time(|| Ok(analyses.par_iter().try_for_each(track)?))?),
            ("notes (not in the total)", time(|| Ok(analyses.par_iter().try_for_each(transcribe)?))?),
        ];
        Ok(Row { stages, ..Row::new("descant", forward) })
    }
}
