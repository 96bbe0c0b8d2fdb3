//! Gathers the results of a recording's batches.

use std::ops::Range;

use descant_core::melody::track;
use descant_core::salience::{BatchOutput, Candidates, DenseSalience};

use super::{Analysis, Extractor};
use crate::Result;

/// What has come back so far of one recording.
pub(super) struct Collected {
    pub(super) candidates: Candidates,
    pub(super) salience: Option<DenseSalience>,
}

impl Collected {
    pub(super) fn new(extractor: &Extractor) -> Self {
        let Extractor { plan, salience_columns, .. } = extractor;
        Self { candidates: Candidates::new(plan), salience: salience_columns.map(|_| plan.empty_salience()) }
    }

    /// Appends some `frames` of `output`.
    pub(super) fn extend(&mut self, extractor: &Extractor, output: &BatchOutput, frames: Range<usize>) {
        let plan = &extractor.plan;
        self.candidates.extend(&output.rows[frames.start * plan.row_len()..frames.end * plan.row_len()]);
        if let (Some(salience), Some(columns)) = (&mut self.salience, extractor.salience_columns) {
            salience.extend(&output.dense[frames.start * plan.bins..frames.end * plan.bins], columns);
        }
    }

    /// The analysis of a recording that lasted `seconds`.
    pub(super) fn conclude(self, extractor: &Extractor, seconds: f64) -> Result<Analysis> {
        let Self { mut candidates, salience } = self;
        candidates.duration_seconds = seconds;
        Ok(Analysis { melody: track(&candidates, &extractor.tracking)?, candidates, salience })
    }
}
