//! Moves pairs of real tiles between a tensor and their shared spectrum.

use fearless_simd::prelude::*;

use super::spectrum_len;
use super::transform::Transform;
use crate::conv::cpu::line::{Finish, Reading};
use crate::conv::plan::{Operand, Spectral, TileMap};
use crate::disjoint::Disjoint;
use crate::fft::lanes::LaneFft;
use crate::simd::{load, store};

/// One thread's buffers, each at least the size of a spectrum.
pub(super) struct Tiles<'a> {
    plan: &'a Spectral,
    transform: &'a Transform,
    tile: &'a mut [f32],
    spectrum: &'a mut [f32],
    /// The real and imaginary parts of a line, and between those uses the FFT's scratch.
    spare: &'a mut [f32],
}

/// Where a line of a tile lies in a tensor.
#[derive(Clone, Copy)]
struct Line {
    /// The offset of its row.
    row: usize,
    /// The tile's position along time.
    tile: usize,
}

/// For each line of a transform, where its real and its imaginary part lie.
struct Lines {
    maps: [TileMap; 3],
    /// Each part's channel, and its tile's position.
    parts: [Option<(usize, [usize; 3])>; 2],
    next: [usize; 2],
}

impl Lines {
    fn new(plan: &Spectral, operand: &Operand, group: usize, at: [usize; 2]) -> Self {
        let part = |part| operand.locate(group, at, part).map(|(offset, tile)| (offset, plan.tile_position(tile)));
        Self { maps: operand.maps, parts: [part(0), part(1)], next: [0, 0] }
    }

    #[inline(always)]
    fn line(&self, part: usize) -> Option<Line> {
        let ((offset, tile), [outer, middle, last]) = (self.parts[part].as_ref()?, &self.maps);
        let row = outer.index(tile[0], self.next[0])? * middle.len + middle.index(tile[1], self.next[1])?;
        Some(Line { row: offset + row * last.len, tile: tile[2] })
    }

    /// The next line's parts. There are [`count`](Self::count) lines.
    #[inline(always)]
    fn advance(&mut self) -> [Option<Line>; 2] {
        let ([outer, middle], lines) = (self.next, [self.line(0), self.line(1)]);
        self.next = if middle + 1 < self.maps[1].extent { [outer, middle + 1] } else { [outer + 1, 0] };
        lines
    }

    fn count(&self) -> usize {
        self.maps[0].extent * self.maps[1].extent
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

    /// The spectrum of one transform of `operand`, followed by some slack.
    #[inline(always)]
    pub(super) fn load<S: Simd>(
        &mut self,
        simd: S,
        operand: &Operand,
        source: &[f32],
        group: usize,
        at: [usize; 2],
    ) -> &[f32] {
        let (size, lanes, map) = (self.plan.sizes[2], S::f32s::LEN, &operand.maps[2]);
        let padded = map.extent.next_multiple_of(lanes);
        let mut lines = Lines::new(self.plan, operand, group, at);
        for index in 0..lines.count() {
            let parts = lines.advance();
            let (real, imaginary) = self.spare[..2 * padded].split_at_mut(padded);
            for (line, places) in parts.into_iter().zip([&mut *real, &mut *imaginary]) {
                let Some(Line { row, tile }) = line else {
                    places.fill(0.0);
                    continue;
                };
                let row = &source[row..][..map.len];
                if map.spread == 1 && !map.flipped {
                    let reading = Reading::new(map.extent, map.origin(tile), 1, map.len, map.mode);
                    places[..reading.inside.start].fill(0.0);
                    places[reading.inside.end..].fill(0.0);
                    reading.read::<S, false>(simd, row, 1.0, &mut places[..map.extent]);
                } else {
                    places[map.extent..].fill(0.0);
                    (0..map.extent)
                        .for_each(|place| places[place] = map.index(tile, place).map_or(0.0, |index| row[index]));
                }
            }
            // The last vector may run into the next line, which is written later, or into the buffer's slack.
            let points = &mut self.tile[2 * index * size..];
            for at in (0..padded).step_by(lanes) {
                let (low, high) = load(simd, real, at).interleave(load(simd, imaginary, at));
                store::<S>(low, points, 2 * at);
                store::<S>(high, points, 2 * at + lanes);
            }
            points[2 * padded.min(size)..2 * size].fill(0.0);
        }
        let extents = operand.maps.map(|map| map.extent);
        self.transform.forward(simd, extents, self.tile, self.spectrum, self.spare);
        // Whatever scratch holds there would be multiplied too, and subnormal numbers are slow.
        self.spectrum[2 * self.plan.points()..].fill(0.0);
        self.spectrum
    }

    /// Inverts `spectrum`, which it spoils, and stores its two tiles.
    #[inline(always)]
    pub(super) fn store<S: Simd>(
        &mut self,
        simd: S,
        spectrum: &mut [f32],
        target: &Disjoint,
        group: usize,
        at: [usize; 2],
        finishes: [Finish; 2],
    ) {
        let (operand, size, lanes) = (&self.plan.target, self.plan.sizes[2], S::f32s::LEN);
        let (map, extents) = (&operand.maps[2], operand.maps.map(|map| map.extent));
        self.transform.inverse(simd, extents, spectrum, self.tile, self.spare);
        let padded = map.extent.next_multiple_of(lanes);
        let mut lines = Lines::new(self.plan, operand, group, at);
        for index in 0..lines.count() {
            let parts = lines.advance();
            if parts.iter().all(Option::is_none) {
                continue;
            }
            let (points, (real, imaginary)) =
                (&self.tile[2 * index * size..], self.spare[..2 * padded].split_at_mut(padded));
            for at in (0..padded).step_by(lanes) {
                let (re, im) = load(simd, points, 2 * at).deinterleave(load(simd, points, 2 * at + lanes));
                store::<S>(re, real, at);
                store::<S>(im, imaginary, at);
            }
            for ((line, sums), finish) in parts.into_iter().zip([real, imaginary]).zip(&finishes) {
                let Some(Line { row, tile }) = line else { continue };
                let origin = map.origin(tile) as usize;
                let (first, end) =
                    (origin.div_ceil(map.spread), (origin + map.extent).div_ceil(map.spread).min(map.len));
                #[expect(unsafe_code, reason = "tiles of different channels interleave in the target")]
                // SAFETY: a target's tiles do not overlap, and each belongs to one task of the block.
                let results = unsafe { target.part(row + first, end - first) };
                if map.spread == 1 {
                    finish.write(simd, sums, results);
                } else {
                    (first..)
                        .zip(results)
                        .for_each(|(index, result)| finish.put(result, sums[index * map.spread - origin]));
                }
            }
        }
    }
}
