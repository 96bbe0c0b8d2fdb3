//! Gathers the results of a recording's batches.

use std::ops::Range;
use std::sync::Arc;

use descant_core::melody::track;
use descant_core::neural::{self, Row, Voicer};
use descant_core::salience::{BatchOutput, Candidates, DenseSalience, SaliencePlan};

use super::plan::Plan;
use super::{Analysis, Extractor};
use crate::Result;

/// What has come back so far of one recording.
pub(super) struct Collected {
    frames: Frames,
    pub(super) salience: Option<DenseSalience>,
}

enum Frames {
    Classic(Arc<SaliencePlan>, Candidates),
    Neural(Voicer),
}

impl Collected {
    pub(super) fn new(extractor: &Extractor) -> Self {
        let (frames, salience) = match &*extractor.plan {
            Plan::Classic(plan) => (Frames::Classic(plan.clone(), Candidates::new(plan)), plan.empty_salience()),
            Plan::Neural(model) => (
                Frames::Neural(Voicer::new(model, &extractor.settings)),
                neural::empty_salience(&extractor.settings.salience),
            ),
        };
        Self { frames, salience: extractor.salience_columns.and(Some(salience)) }
    }

    /// Appends some `frames` of `output`.
    pub(super) fn extend(&mut self, extractor: &Extractor, output: &BatchOutput, frames: Range<usize>) {
        let bins = if let Frames::Classic(plan, _) = &self.frames { plan.bins } else { neural::BINS };
        let dense = self.salience.as_mut().zip(extractor.salience_columns);
        let dense =
            dense.map(|(salience, columns)| (&output.dense[frames.start * bins..frames.end * bins], salience, columns));
        match &mut self.frames {
            Frames::Classic(plan, candidates) => {
                candidates.extend(&output.rows[frames.start * plan.row_len()..frames.end * plan.row_len()]);
                dense.into_iter().for_each(|(values, salience, columns)| salience.extend(values, columns));
            }
            Frames::Neural(voicer) => voicer.extend(&Row::all(output)[frames], dense),
        }
    }

    /// Brings [`candidates`](Self::candidates) up to date, as if the recording ended here.
    pub(super) fn catch_up(&mut self) {
        let candidates = match &mut self.frames {
            Frames::Classic(_, candidates) => candidates,
            Frames::Neural(voicer) => voicer.judge(),
        };
        candidates.duration_seconds = candidates.frames() as f64 * candidates.hop_seconds();
    }

    pub(super) fn candidates(&self) -> &Candidates {
        match &self.frames {
            Frames::Classic(_, candidates) => candidates,
            Frames::Neural(voicer) => voicer.candidates(),
        }
    }

    /// The analysis of a recording that lasted `seconds`.
    pub(super) fn conclude(self, extractor: &Extractor, seconds: f64) -> Result<Analysis> {
        let mut candidates = match self.frames {
            Frames::Classic(_, candidates) => candidates,
            Frames::Neural(voicer) => voicer.finish(),
        };
        candidates.duration_seconds = seconds;
        Ok(Analysis { melody: track(&candidates, &extractor.settings.tracking)?, candidates, salience: self.salience })
    }
}
