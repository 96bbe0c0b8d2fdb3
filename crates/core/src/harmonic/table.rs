//! Which rows, with which weights, make up each harmonic of each bin.

use super::{Harmonics, Scale};

/// One row's share in a blend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    /// The source row.
    pub row: u32,
    /// The weight of that row in the blend.
    pub weight: f32,
    /// The entry of the mix by which the weight is multiplied, when anchors are mixed.
    pub anchor: u32,
}

impl Term {
    /// The weight under `mix`.
    #[inline(always)]
    pub fn mixed(&self, mix: Option<&[f32]>) -> f32 {
        mix.map_or(self.weight, |mix| self.weight * mix[self.anchor as usize])
    }
}

/// For each target row and harmonic (*slot*), the source rows that are blended. What falls off the axis is left out.
#[derive(Clone, Debug, PartialEq)]
pub struct RowTable {
    slots: usize,
    /// Where the terms of each row's slots start.
    starts: Vec<u32>,
    terms: Vec<Term>,
}

impl RowTable {
    /// The table of the forward pass.
    pub fn new(harmonics: &Harmonics, bins: usize, slots: usize) -> Self {
        let (mut starts, mut terms) = (vec![0], Vec::new());
        for bin in 0..bins {
            for harmonic in 1..=slots {
                for (anchor, index) in harmonics.each_anchor().zip(0..) {
                    let (below, share) = position(harmonics.scale, anchor, harmonic, bin);
                    let around = [(below, 1.0 - share), (below.saturating_add(1), share)].into_iter();
                    let inside = around.filter(|&(row, weight)| weight > 0.0 && (0..bins as i64).contains(&row));
                    terms.extend(inside.map(|(row, weight)| Term {
                        row: row as u32,
                        weight: weight as f32,
                        anchor: index,
                    }));
                }
                starts.push(terms.len() as u32);
            }
        }
        Self { slots, starts, terms }
    }

    /// The table of the adjoint: for each source row and slot, the target rows that read it.
    pub fn transposed(&self) -> Self {
        let mut cells: Vec<(usize, Term)> = Vec::with_capacity(self.terms.len());
        for (row, slot) in (0..self.rows()).flat_map(|row| (0..self.slots).map(move |slot| (row, slot))) {
            cells.extend(
                self.terms(row, slot)
                    .iter()
                    .map(|term| (term.row as usize * self.slots + slot, Term { row: row as u32, ..*term })),
            );
        }
        cells.sort_by_key(|(cell, term)| (*cell, term.anchor));
        let starts =
            (0..self.starts.len()).map(|start| cells.partition_point(|(cell, _)| *cell < start) as u32).collect();
        Self { slots: self.slots, starts, terms: cells.into_iter().map(|(_, term)| term).collect() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        (self.starts.len() - 1) / self.slots
    }

    /// The number of slots in a row.
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// The blend in one slot of one row, in order of anchor.
    #[inline(always)]
    pub fn terms(&self, row: usize, slot: usize) -> &[Term] {
        let cell = row * self.slots + slot;
        &self.terms[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    /// The share of slots that hold anything, which is the share of multiplies that remain.
    pub fn density(&self) -> f64 {
        self.starts.windows(2).filter(|cell| cell[0] < cell[1]).count() as f64 / (self.starts.len() - 1) as f64
    }
}

/// The row below a harmonic, and the share of the row above. Positions are never formed in `f32`, whose rounding on a
/// long axis would exceed the tolerance.
fn position(scale: Scale, anchor: usize, harmonic: usize, bin: usize) -> (i64, f64) {
    match scale {
        Scale::Linear => ((harmonic * bin / anchor) as i64, (harmonic * bin % anchor) as f64 / anchor as f64),
        Scale::Log { bins_per_octave } => {
            let shift = bins_per_octave * (harmonic as f64 / anchor as f64).log2();
            ((shift.floor() as i64).saturating_add(bin as i64), shift - shift.floor())
        }
    }
}
