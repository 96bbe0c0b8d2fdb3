//! Restricts a finished analysis to a range of pitches.

use descant_core::salience::{Candidates, cents_from_hz};

use super::Extractor;
use crate::{InputError, Result};

impl Extractor {
    /// Those of this extractor's `candidates` that lie from `min_hz` to `max_hz`, to [`track`](crate::track) again.
    ///
    /// It is far cheaper than an analysis of that range, which would also find peaks that louder ones outside it hid.
    pub fn narrow(&self, candidates: &Candidates, min_hz: f32, max_hz: f32) -> Result<Candidates> {
        InputError::check_range("min_hz", min_hz, 0.0..=f32::INFINITY)?;
        if max_hz.is_nan() || max_hz <= min_hz {
            return Err(InputError::parameter("max_hz", format_args!("above min_hz ({min_hz})"), max_hz).into());
        }
        let range = cents_from_hz(min_hz)..=cents_from_hz(max_hz);
        let (mut narrowed, mut row) = (Candidates::new(&self.plan), Vec::new());
        narrowed.duration_seconds = candidates.duration_seconds;
        for frame in 0..candidates.frames() {
            let summary = candidates.summary(frame);
            let kept = candidates.in_frame(frame).iter().filter(|candidate| range.contains(&candidate.cents));
            row.clear();
            row.push([summary.total, summary.noisiness]);
            row.extend(kept.map(|candidate| [candidate.cents, candidate.salience]));
            row.resize(self.plan.row_len(), [0.0; 2]);
            narrowed.extend(&row);
        }
        Ok(narrowed)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Device, Extractor, Samples, Settings, synth, track};

    #[test]
    fn a_narrow_range_picks_the_quieter_of_two_tones() {
        let (low, high) = (synth::tone(220.0, 1.0, 16_000), synth::tone(622.0, 1.0, 16_000));
        let both: Vec<f32> = low.iter().zip(high).map(|(low, high)| low + 0.6 * high).collect();
        let extractor = Extractor::new(Settings::default(), Device::Cpu).unwrap();
        let analysis = extractor.analyze(Samples::new(&both, 16_000)).unwrap();
        assert!((analysis.melody.frames[50].voiced_hz() - 220.0).abs() < 2.0);

        let narrow = |min_hz, max_hz| extractor.narrow(&analysis.candidates, min_hz, max_hz);
        assert_eq!(narrow(0.0, f32::INFINITY).unwrap(), analysis.candidates);
        let melody = track(&narrow(500.0, 800.0).unwrap(), &Default::default()).unwrap();
        assert!((melody.frames[50].voiced_hz() - 622.0).abs() < 4.0);
        assert!(narrow(500.0, 400.0).unwrap_err().to_string().contains("above min_hz"));
    }
}
