//! Moves a real tile between a tensor and the spectrum of its folded form.

use fearless_simd::prelude::*;

use super::spectrum_len;
use super::transform::{Transform, Twists};
use crate::conv::cpu::line::{Finish, Reading};
use crate::conv::plan::{Operand, Spectral, TileMap};
use crate::disjoint::Disjoint;
use crate::fft::lanes::LaneFft;
use crate::simd::{load, splat, store};

/// One thread's buffers, each at least the size of a spectrum.
pub(super) struct Tiles<'a> {
    plan: &'a Spectral,
    transform: &'a Transform,
    tile: &'a mut [f32],
    spectrum: &'a mut [f32],
    /// The real and imaginary parts of a line, and between those uses the FFT's scratch.
    spare: &'a mut [f32],
}

/// Where a tile lies in a tensor. A line of the folded tile is one row of the tensor if time is folded, and else two.
struct Placement {
    maps: [TileMap; 3],
    /// The offset of the tile's channel.
    channel: usize,
    /// The tile's position along each axis.
    tile: [usize; 3],
    /// The folded tile's extents.
    extents: [usize; 3],
    /// The distance along each axis from a place to the one that is folded onto it.
    fold: [usize; 3],
    /// The floats in the whole vectors that cover a folded line.
    padded: usize,
}

impl Placement {
    #[inline(always)]
    fn new(plan: &Spectral, operand: &Operand, group: usize, at: [usize; 2], lanes: usize) -> Self {
        let (channel, tile) = operand.locate(group, at);
        let extents = plan.extents(operand);
        let mut fold = [0; 3];
        fold[plan.folded] = plan.sizes[plan.folded];
        let padded = extents[2].next_multiple_of(lanes);
        Self { maps: operand.maps, channel, tile: plan.tile_position(tile), extents, fold, padded }
    }

    #[inline(always)]
    fn folds_time(&self) -> bool {
        self.fold[2] > 0
    }

    /// Where the imaginary parts start in a buffer that holds a line's real parts first.
    #[inline(always)]
    fn imaginary_start(&self) -> usize {
        if self.folds_time() { self.fold[2] } else { self.padded }
    }

    /// The floats of that buffer which each row of the tensor takes.
    #[inline(always)]
    fn row_len(&self) -> usize {
        self.fold[2] + self.padded
    }

    /// The offsets of the rows that make up a line. A row that lies outside the tensor or the tile is `None`.
    #[inline(always)]
    fn rows(&self, [outer, middle]: [usize; 2]) -> [Option<usize>; 2] {
        let upper = if self.folds_time() { None } else { self.row(outer + self.fold[0], middle + self.fold[1]) };
        [self.row(outer, middle), upper]
    }

    #[inline(always)]
    fn row(&self, outer: usize, middle: usize) -> Option<usize> {
        let maps = &self.maps;
        if outer >= maps[0].extent || middle >= maps[1].extent {
            return None;
        }
        let row = maps[0].index(self.tile[0], outer)? * maps[1].len + maps[1].index(self.tile[1], middle)?;
        Some(self.channel + row * maps[2].len)
    }

    /// The outer and middle place of the line after `line`.
    #[inline(always)]
    fn next(&self, [outer, middle]: [usize; 2]) -> [usize; 2] {
        if middle + 1 < self.extents[1] { [outer, middle + 1] } else { [outer + 1, 0] }
    }

    /// Fills `places` from a `row` of the tensor, and with zeros beyond the tile's extent.
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, row: &[f32], places: &mut [f32]) {
        let (map, tile) = (&self.maps[2], self.tile[2]);
        if map.spread == 1 && !map.flipped {
            let reading = Reading::new(map.extent, map.origin(tile), 1, map.len, map.mode);
            places[..reading.inside.start].fill(0.0);
            places[reading.inside.end..].fill(0.0);
            reading.read::<S, false>(simd, row, 1.0, &mut places[..map.extent]);
        } else {
            places[map.extent..].fill(0.0);
            (0..map.extent).for_each(|place| places[place] = map.index(tile, place).map_or(0.0, |index| row[index]));
        }
    }

    /// Stores `sums` in the row of `target` that starts at `row`.
    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, sums: &[f32], finish: &Finish, target: &Disjoint, row: usize) {
        let map = &self.maps[2];
        let origin = map.origin(self.tile[2]) as usize;
        let (first, end) = (origin.div_ceil(map.spread), (origin + map.extent).div_ceil(map.spread).min(map.len));
        #[expect(unsafe_code, reason = "tiles of different channels interleave in the target")]
        // SAFETY: a target's tiles do not overlap, and each belongs to one task of the block.
        let results = unsafe { target.part(row + first, end - first) };
        if map.spread == 1 {
            finish.write(simd, sums, results);
        } else {
            (first..).zip(results).for_each(|(index, result)| finish.put(result, sums[index * map.spread - origin]));
        }
    }

    /// Twists a `line` from its real and imaginary `parts` into complex `points`. The last vector may run past it.
    #[inline(always)]
    fn twist<S: Simd, const TIME: bool>(
        &self,
        simd: S,
        twists: &Twists,
        line: [usize; 2],
        parts: &[f32],
        points: &mut [f32],
    ) {
        let (lanes, twists) = (S::f32s::LEN, self.line_twists(twists, line));
        let (real, imaginary) = (&parts[..self.padded], &parts[self.imaginary_start()..]);
        let vectors =
            real.chunks_exact(lanes).zip(imaginary.chunks_exact(lanes)).zip(points.chunks_exact_mut(2 * lanes));
        for (vector, ((real, imaginary), points)) in vectors.enumerate() {
            let (re, im) = (load(simd, real, 0), load(simd, imaginary, 0));
            let [cos, sin] = vector_twists::<S, TIME>(simd, twists, vector);
            let (low, high) = re.mul_sub(cos, im * sin).interleave(im.mul_add(cos, re * sin));
            store::<S>(low, points, 0);
            store::<S>(high, points, lanes);
        }
    }

    /// The reverse.
    #[inline(always)]
    fn untwist<S: Simd, const TIME: bool>(
        &self,
        simd: S,
        twists: &Twists,
        line: [usize; 2],
        points: &[f32],
        parts: &mut [f32],
    ) {
        let (lanes, twists, imaginary) = (S::f32s::LEN, self.line_twists(twists, line), self.imaginary_start());
        // The last vector of real parts may run into the imaginary parts, so it is written before them.
        for (vector, points) in points[..2 * self.padded].chunks_exact(2 * lanes).enumerate().rev() {
            let (re, im) = load(simd, points, 0).deinterleave(load(simd, points, lanes));
            let [cos, sin] = vector_twists::<S, TIME>(simd, twists, vector);
            let parts = &mut parts[vector * lanes..][..imaginary + lanes];
            store::<S>(re.mul_add(cos, im * sin), parts, 0);
            store::<S>(im.mul_sub(cos, re * sin), parts, imaginary);
        }
    }

    /// The twists of a line: one for each place if time is folded, and else one for them all.
    #[inline(always)]
    fn line_twists<'a>(&self, [cosines, sines]: &'a Twists, line: [usize; 2]) -> [&'a [f32]; 2] {
        let (first, len) = match self.fold {
            [0, 0, _] => (0, self.padded),
            [0, ..] => (line[1], 1),
            _ => (line[0], 1),
        };
        [&cosines[first..][..len], &sines[first..][..len]]
    }
}

/// The cosines and sines for one vector of a line, from the line's twists. `TIME` says whether time is folded.
#[inline(always)]
fn vector_twists<S: Simd, const TIME: bool>(simd: S, [cosines, sines]: [&[f32]; 2], vector: usize) -> [S::f32s; 2] {
    match TIME {
        true => [load(simd, cosines, vector * S::f32s::LEN), load(simd, sines, vector * S::f32s::LEN)],
        false => [splat(simd, cosines[0]), splat(simd, sines[0])],
    }
}

impl<'a> Tiles<'a> {
    /// The floats in its buffers.
    pub(super) fn scratch_len(plan: &Spectral) -> usize {
        let spare = spectrum_len(plan).max(LaneFft::block_len(plan.sizes[0].max(plan.sizes[1])));
        spare.saturating_add(2 * spectrum_len(plan))
    }

    pub(super) fn new(plan: &'a Spectral, transform: &'a Transform, buffers: &'a mut [f32]) -> Self {
        let (tile, rest) = buffers.split_at_mut(spectrum_len(plan));
        let (spectrum, spare) = rest.split_at_mut(tile.len());
        Self { plan, transform, tile, spectrum, spare }
    }

    /// The spectrum of one tile of `operand`, followed by some slack.
    #[inline(always)]
    pub(super) fn load<S: Simd>(
        &mut self,
        simd: S,
        operand: &Operand,
        source: &[f32],
        group: usize,
        at: [usize; 2],
    ) -> &[f32] {
        let (size, lanes) = (self.plan.sizes[2], S::f32s::LEN);
        let placement = Placement::new(self.plan, operand, group, at, lanes);
        let Placement { extents, padded, .. } = placement;
        let (imaginary, row_len) = (placement.imaginary_start(), placement.row_len());
        let parts = &mut self.spare[..imaginary + padded];
        let twists = &self.transform.twists;
        let mut line = [0, 0];
        for index in 0..extents[0] * extents[1] {
            let (lower, upper) = parts.split_at_mut(row_len);
            for (row, places) in placement.rows(line).into_iter().zip([lower, upper]) {
                match row {
                    Some(row) => placement.read(simd, &source[row..][..operand.maps[2].len], places),
                    None => places.fill(0.0),
                }
            }
            // The last vector may run into the next line, which is written later, or into the buffer's slack.
            let points = &mut self.tile[2 * index * size..];
            match placement.folds_time() {
                true => placement.twist::<S, true>(simd, twists, line, parts, points),
                false => placement.twist::<S, false>(simd, twists, line, parts, points),
            }
            points[2 * padded.min(size)..2 * size].fill(0.0);
            line = placement.next(line);
        }
        self.transform.forward(simd, extents, self.tile, self.spectrum, self.spare);
        // Whatever scratch holds there would be multiplied too, and subnormal numbers are slow.
        self.spectrum[2 * self.plan.points()..].fill(0.0);
        self.spectrum
    }

    /// Inverts `spectrum`, which it spoils, and stores its tile.
    #[inline(always)]
    pub(super) fn store<S: Simd>(
        &mut self,
        simd: S,
        spectrum: &mut [f32],
        target: &Disjoint,
        group: usize,
        at: [usize; 2],
        finish: Finish,
    ) {
        let (size, lanes) = (self.plan.sizes[2], S::f32s::LEN);
        let placement = Placement::new(self.plan, &self.plan.target, group, at, lanes);
        let Placement { extents, padded, .. } = placement;
        self.transform.inverse(simd, extents, spectrum, self.tile, self.spare);
        let (imaginary, row_len) = (placement.imaginary_start(), placement.row_len());
        let parts = &mut self.spare[..imaginary + padded];
        let twists = &self.transform.twists;
        let mut line = [0, 0];
        for index in 0..extents[0] * extents[1] {
            let rows = placement.rows(line);
            if rows.iter().any(Option::is_some) {
                let points = &self.tile[2 * index * size..];
                match placement.folds_time() {
                    true => placement.untwist::<S, true>(simd, twists, line, points, parts),
                    false => placement.untwist::<S, false>(simd, twists, line, points, parts),
                }
            }
            let (lower, upper) = parts.split_at(row_len);
            for (row, sums) in rows.into_iter().zip([lower, upper]) {
                if let Some(row) = row {
                    placement.write(simd, sums, &finish, target, row);
                }
            }
            line = placement.next(line);
        }
    }
}
