//! Turns a recording's rows into candidates, holding only the rows that the offline head still needs.

use std::ops::Range;

use super::heads::{LiveMemory, OfflineHead};
use super::row::shown_bins;
use super::{BINS, LOOK_AHEAD, Model, Row};
use crate::melody::Settings;
use crate::salience::{Candidates, DenseSalience, FrameSummary};

/// Gathers the [`Row`]s of one recording. The result does not depend on how they are cut up.
pub struct Voicer {
    model: Model,
    candidates: Candidates,
    /// Leading rows, which describe the time before the recording.
    to_skip: usize,
    rows: Vec<Row>,
    /// The frame of `rows[0]`, which starts a group of the offline head.
    first: usize,
    /// Frames whose voicing no later row can change.
    settled: usize,
    memory: LiveMemory,
    shown: Range<usize>,
}

impl Voicer {
    /// Rows are judged when this many have gathered, so that those judged twice are few.
    const BACKLOG: usize = 16_384;
    /// Under this many frames the live head judges. The offline one leans on surroundings, and without them takes a
    /// lone low note for a drum.
    const SHORT: usize = 125;

    /// For a recording that `model` analyses.
    pub fn new(model: &Model, settings: &Settings) -> Self {
        Self {
            model: model.clone(),
            candidates: Candidates::for_network(&settings.salience),
            to_skip: LOOK_AHEAD,
            rows: Vec::new(),
            first: 0,
            settled: 0,
            memory: LiveMemory::default(),
            shown: shown_bins(&settings.salience),
        }
    }

    /// Appends `rows`. With `dense`, also appends their shares times the live head's voicing, pooled to some columns.
    pub fn extend(&mut self, rows: &[Row], dense: Option<(&[f32], &mut DenseSalience, usize)>) {
        let skipped = self.to_skip.min(rows.len());
        self.to_skip -= skipped;
        if let Some((shares, salience, max_columns)) = dense {
            for (row, shares) in rows.iter().zip(shares.as_chunks::<BINS>().0).skip(skipped) {
                let voicing = self.model.live().step(&mut self.memory, row) * row.presence();
                salience.extend(&shares.map(|share| share * voicing)[self.shown.clone()], max_columns);
            }
        }
        for row in &rows[skipped..] {
            let summary = FrameSummary { total: row.amplitude(), noisiness: 1.0 };
            self.candidates.push_in_range(summary, &row.in_cents());
        }
        self.rows.extend_from_slice(&rows[skipped..]);
        if self.rows.len() >= Self::BACKLOG {
            self.judge();
        }
    }

    /// The candidates as of the last call to [`judge`](Self::judge).
    pub fn candidates(&self) -> &Candidates {
        &self.candidates
    }

    /// Gives every frame so far its voicing, as if the recording ended here.
    pub fn judge(&mut self) -> &mut Candidates {
        let (head, end) = (self.model.offline(), self.first + self.rows.len());
        let voicings = if end < Self::SHORT {
            let mut memory = LiveMemory::default();
            self.rows.iter().map(|row| self.model.live().step(&mut memory, row)).collect()
        } else {
            head.run(&self.rows)
        };
        for (frame, voicing) in (self.first..).zip(voicings).skip(self.settled - self.first) {
            self.candidates.set_voicing(frame, voicing);
        }
        self.settled = end.saturating_sub(head.reach()) / OfflineHead::GROUP * OfflineHead::GROUP;
        let first = self.settled.saturating_sub(head.reach());
        self.rows.drain(..first - self.first);
        self.first = first;
        &mut self.candidates
    }

    /// The candidates of the whole recording.
    pub fn finish(mut self) -> Candidates {
        self.judge();
        self.candidates
    }
}
