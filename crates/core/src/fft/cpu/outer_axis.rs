//! The pass along a strided axis. The tensor is a stack of slabs, and each column of a slab is one transform.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use fearless_simd::{Level, dispatch, prelude::*};
use num_complex::Complex32;
use rustfft::{Fft, FftDirection, FftPlanner};

use crate::Result;
use crate::disjoint::Disjoint;
use crate::fft::lanes::{LaneFft, from_interleaved, get, put, to_interleaved};
use crate::simd::{MAX_LANES, lanes};
use crate::transpose::transpose;
use crate::workers::{CACHE_LINE, Workers, share_runs, threads_for};

enum Transform {
    Lanes(LaneFft),
    Lines(Arc<dyn Fft<f32>>),
}

pub(super) struct OuterAxis {
    transform: Transform,
    inverse: bool,
    rows: usize,
    columns: usize,
    level: Level,
}

impl OuterAxis {
    /// A block of longer columns would leave the second cache.
    pub(super) const MOST_IN_LANES: usize = 4096;

    pub(super) fn new([rows, columns]: [usize; 2], inverse: bool, level: Level) -> Self {
        let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
        let in_lanes =
            (rows <= Self::MOST_IN_LANES && 4 * columns >= lanes(level)).then(|| LaneFft::new(rows)).flatten();
        let lines = || Transform::Lines(FftPlanner::new().plan_fft(rows, direction));
        Self { transform: in_lanes.map_or_else(lines, Transform::Lanes), inverse, rows, columns, level }
    }

    /// Transforms `source` into `target`, or without one `target` in place.
    pub(super) fn run(&self, workers: &mut Workers, source: Option<&[f32]>, target: &mut [f32]) -> Result<()> {
        let (width, each) = match &self.transform {
            Transform::Lanes(_) => (lanes(self.level), LaneFft::block_len(self.rows)),
            Transform::Lines(fft) => {
                let width = MAX_LANES.min(self.columns);
                (width, (4 * width * self.rows + 2 * fft.get_inplace_scratch_len()).next_multiple_of(CACHE_LINE))
            }
        };
        let (strips, slabs) = (self.columns.div_ceil(width), target.len() / (2 * self.rows * self.columns));
        let (scratch, target) =
            (workers.scratch(each * threads_for(target.len()).min(slabs * strips))?, Disjoint::new(target));
        share_runs(scratch, each, slabs * strips, |tasks, scratch| {
            for task in tasks {
                let column = task % strips * width;
                let (first, stride) = (2 * (task / strips * self.rows * self.columns + column), 2 * self.columns);
                let strip = Strip { source, target: &target, first, stride, len: 2 * width.min(self.columns - column) };
                match &self.transform {
                    Transform::Lanes(fft) => dispatch!(self.level, simd => self.in_lanes(simd, fft, strip, scratch)),
                    Transform::Lines(fft) => self.as_lines(&**fft, strip, scratch),
                }
            }
        });
        Ok(())
    }

    #[inline(always)]
    fn in_lanes<S: Simd>(&self, simd: S, fft: &LaneFft, mut strip: Strip, block: &mut [f32]) {
        for row in 0..self.rows {
            put::<S>(from_interleaved(simd, strip.source(row)), block, row);
        }
        fft.run(simd, block);
        for row in 0..self.rows {
            to_interleaved::<S>(get(simd, block, fft.place(row, self.inverse)), strip.target(row));
        }
    }

    fn as_lines(&self, fft: &dyn Fft<f32>, mut strip: Strip, scratch: &mut [f32]) {
        let (rows, count) = (self.rows, strip.len / 2);
        let (matrix, rest) = cast_slice_mut::<_, Complex32>(scratch).split_at_mut(rows * count);
        let (lines, scratch) = rest.split_at_mut(rows * count);
        for (row, values) in matrix.chunks_exact_mut(count).enumerate() {
            cast_slice_mut(values).copy_from_slice(strip.source(row));
        }
        transpose((matrix, count), (lines, rows), [rows, count]);
        fft.process_with_scratch(lines, scratch);
        transpose((lines, rows), (matrix, count), [count, rows]);
        for (row, values) in matrix.chunks_exact_mut(count).enumerate() {
            strip.target(row).copy_from_slice(cast_slice_mut(values));
        }
    }
}

/// The neighbouring columns of a slab that belong to one task.
struct Strip<'a> {
    source: Option<&'a [f32]>,
    target: &'a Disjoint<'a>,
    first: usize,
    stride: usize,
    len: usize,
}

impl Strip<'_> {
    #[inline(always)]
    fn source(&mut self, row: usize) -> &[f32] {
        match self.source {
            Some(source) => &source[self.first + row * self.stride..][..self.len],
            None => self.target(row),
        }
    }

    #[inline(always)]
    #[expect(unsafe_code, reason = "strips interleave in their slab")]
    fn target(&mut self, row: usize) -> &mut [f32] {
        // SAFETY: no other strip has these columns, and this one lends one row at a time.
        unsafe { self.target.part(self.first + row * self.stride, self.len) }
    }
}
