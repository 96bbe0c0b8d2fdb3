//! A long line as a matrix: transform its columns, turn it, and transform the columns of that.
//!
//! rustfft would use one thread, and take ten times as long to compute its tables as to run. These tables are small.

use std::f64::consts::TAU;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch, prelude::*};
use num_complex::{Complex32, Complex64};
use rustfft::FftDirection;

use super::outer_axis::OuterAxis;
use crate::Result;
use crate::fft::FftKind;
use crate::fft::lanes::{LaneFft, from_interleaved, get, put, root, rotate};
use crate::fft::untangle::Untangler;
use crate::simd::lanes;
use crate::tensor::zeros;
use crate::transpose::{Turned, vectors_to_rows};
use crate::workers::Workers;

pub(super) struct Long {
    first: FirstPass,
    second: OuterAxis,
    /// For real samples, which are transformed in pairs, with room for the spectrum of those.
    real: Option<(Untangler, Vec<Complex32>)>,
}

struct FirstPass {
    fft: LaneFft,
    columns: usize,
    inverse: bool,
    level: Level,
    /// For each result, a point of the twiddles of the first columns.
    twiddles: Vec<f32>,
    /// Where each float of a column's results lies in the block.
    offsets: Vec<u32>,
}

impl Long {
    /// Shorter lines fit the second cache, where rustfft is faster.
    const LEAST_POINTS: usize = 1 << 17;

    /// Nothing, unless the line is long and makes a matrix whose sides suit [`LaneFft`].
    pub(super) fn new(kind: FftKind, len: usize, level: Level) -> Result<Option<Self>> {
        let (is_real, inverse) = (matches!(kind, FftKind::Rfft | FftKind::Irfft { .. }), kind.is_inverse());
        let points = if is_real { len / 2 } else { len };
        if points < Self::LEAST_POINTS || is_real && len % 2 == 1 {
            return Ok(None);
        }
        let rows = (1..=points.isqrt()).rfind(|rows| points % rows == 0).unwrap_or(1);
        let columns = points / rows;
        let usable = columns <= OuterAxis::MOST_IN_LANES && LaneFft::new(columns).is_some();
        let Some(fft) = LaneFft::new(rows).filter(|_| usable) else { return Ok(None) };

        let (lanes, sign) = (lanes(level), if inverse { [1.0, -1.0] } else { [1.0; 2] });
        let twiddle = |at: usize| root(at / (2 * lanes) * (at % lanes), points)[at / lanes % 2] * sign[at / lanes % 2];
        let twiddles = (0..2 * lanes * rows).map(twiddle).collect();
        let offsets = (0..2 * rows).map(|at| ((2 * fft.place(at / 2, inverse) + at % 2) * lanes) as u32).collect();
        let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
        Ok(Some(Self {
            first: FirstPass { fft, columns, inverse, level, twiddles, offsets },
            second: OuterAxis::new([columns, rows], inverse, level),
            real: is_real.then(|| zeros(points + 1)).transpose()?.map(|pairs| (Untangler::new(len, direction), pairs)),
        }))
    }

    /// The floats in one line of the input and of the output.
    pub(super) fn line_lens(&self) -> [usize; 2] {
        let floats = 2 * self.first.fft.len() * self.first.columns;
        [self.first.inverse, !self.first.inverse]
            .map(|is_bins| floats + 2 * usize::from(is_bins && self.real.is_some()))
    }

    /// Transforms one line.
    pub(super) fn run(&mut self, workers: &mut Workers, input: &[f32], scale: f32, output: &mut [f32]) -> Result<()> {
        let Self { first, second, real } = self;
        let mut complex = |input: &[f32], scale: f32, output: &mut [f32]| {
            first.run(workers, input, scale, output)?;
            second.run(workers, None, output)
        };
        let Some((untangler, pairs)) = real else { return complex(input, scale, output) };
        let last = pairs.len() - 1;
        if first.inverse {
            dispatch!(first.level, simd => untangler.run_inverse(simd, cast_slice(input), scale, pairs));
            return complex(cast_slice(&pairs[..last]), 1.0, output);
        }
        complex(input, scale, cast_slice_mut(&mut pairs[..last]))?;
        pairs[last] = pairs[0];
        dispatch!(first.level, simd => untangler.run(simd, pairs, 0.5, cast_slice_mut(output)));
        Ok(())
    }
}

impl FirstPass {
    /// Each column of `input` becomes a row of `output`.
    fn run(&self, workers: &mut Workers, input: &[f32], scale: f32, output: &mut [f32]) -> Result<()> {
        let (lanes, scratch_len) = (lanes(self.level), (Turned::LEN + LaneFft::block_len(self.fft.len())) / 2);
        workers.run(input.len(), scratch_len, (output, 1, lanes * self.offsets.len()), |[_, strip], rows, scratch| {
            dispatch!(self.level, simd => self.strip(simd, input, strip * lanes, scale, rows, cast_slice_mut(scratch)));
        })
    }

    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, input: &[f32], column: usize, scale: f32, rows: &mut [f32], scratch: &mut [f32]) {
        let ((turned, block), len) = (scratch.split_at_mut(Turned::LEN), self.fft.len());
        for row in 0..len {
            put::<S>(from_interleaved(simd, &input[2 * (row * self.columns + column)..]), block, row);
        }
        self.fft.run(simd, block);
        let turn = TAU * column as f64 / (len * self.columns) as f64;
        let (step, mut shared) =
            (Complex64::cis(if self.inverse { turn } else { -turn }), Complex64::from(f64::from(scale)));
        for result in 0..len {
            let (place, (cos, sin)) = (self.fft.place(result, self.inverse), get(simd, &self.twiddles, result));
            let (re, im) = rotate::<S>(get(simd, block, place), [shared.re as f32, shared.im as f32]);
            put::<S>((re.mul_sub(cos, im * sin), im.mul_add(cos, re * sin)), block, place);
            shared *= step;
        }
        vectors_to_rows(simd, block, &self.offsets, rows, turned);
    }
}
