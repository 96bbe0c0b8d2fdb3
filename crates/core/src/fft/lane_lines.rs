//! Contiguous lines through a [`LaneFft`]: a vector's worth of them are turned into its lanes, and back.

use fearless_simd::prelude::*;

use super::FftKind;
use super::lanes::{LaneFft, get, put, root, rotate, sum_and_difference};
use crate::simd::{load, splat, store};
use crate::transpose::{Rows, Turned, rows_to_vectors, vectors_to_rows};

pub(super) struct LaneLines {
    fft: LaneFft,
    kind: FftKind,
    /// An even number of real samples is transformed in pairs. These turn the spectrum of the pairs into theirs.
    twiddles: Vec<[f32; 2]>,
    /// Where each float of a line of output lies in the block.
    offsets: Vec<u32>,
}

impl LaneLines {
    /// A larger block would crowd the second cache.
    const MOST_POINTS: usize = 2500;

    /// Nothing if `len` does not suit, or rustfft is faster.
    pub(super) fn new(kind: FftKind, len: usize, lanes: usize) -> Option<Self> {
        let is_real = matches!(kind, FftKind::Rfft | FftKind::Irfft { .. });
        let is_paired = is_real && len.is_multiple_of(2);
        let points = if is_paired { len / 2 } else { len };
        let suits_rustfft = if is_real { is_paired && points >= 64 && points % 16 == 0 } else { points % 8 == 0 };
        let fft = (!suits_rustfft && points <= Self::MOST_POINTS).then(|| LaneFft::new(points))??;
        // The last bin of paired samples goes after the block's points.
        let place = |index: usize| if index < points { fft.place(index, kind.is_inverse()) } else { points };
        let (results, parts) = match kind {
            FftKind::Rfft => (len / 2 + 1, 2),
            FftKind::Irfft { .. } if !is_paired => (len, 1),
            _ => (points, 2),
        };
        let offsets = (0..results * parts).map(|at| ((2 * place(at / parts) + at % parts) * lanes) as u32).collect();
        let twiddles = (0..if is_paired { points / 2 + 1 } else { 0 }).map(|bin| root(bin, len)).collect();
        Some(Self { fft, kind, twiddles, offsets })
    }

    /// In floats.
    pub(super) fn scratch_len(&self) -> usize {
        Turned::LEN + LaneFft::block_len(self.fft.len() + 1)
    }

    pub(super) fn run<S: Simd>(&self, simd: S, input: &[f32], scale: f32, output: &mut [f32], scratch: &mut [f32]) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (lanes, output_line) = (S::f32s::LEN, self.offsets.len());
                let input_line = input.len() / (output.len() / output_line);
                let (turned, block) = scratch.split_at_mut(Turned::LEN);
                for (first, output) in (0..).step_by(lanes * input_line).zip(output.chunks_mut(lanes * output_line)) {
                    let (rows, vectors) = (Rows { first, stride: input_line }, &mut block[..input_line * lanes]);
                    rows_to_vectors(simd, (input, rows), output.len() / output_line, vectors);
                    if scale != 1.0 {
                        vectors.iter_mut().for_each(|value| *value *= scale);
                    }
                    self.transform(simd, block);
                    vectors_to_rows(simd, block, &self.offsets, output, turned);
                }
            },
        );
    }

    #[inline(always)]
    fn transform<S: Simd>(&self, simd: S, block: &mut [f32]) {
        let (len, lanes, zero) = (self.fft.len(), S::f32s::LEN, splat(simd, 0.0));
        match (self.kind, self.twiddles.is_empty()) {
            (FftKind::Rfft, true) => {
                for point in (0..len).rev() {
                    put::<S>((load(simd, block, point * lanes), zero), block, point);
                }
            }
            (FftKind::Irfft { .. }, is_odd) => {
                // A real signal cannot have these imaginary parts.
                store::<S>(zero, block, lanes);
                store::<S>(zero, block, (2 * len + 1) * lanes);
                for bin in (1..=len / 2).filter(|_| is_odd) {
                    let (re, im) = get(simd, block, bin);
                    put::<S>((re, -im), block, len - bin);
                }
                for (bin, &[cos, sin]) in self.twiddles.iter().enumerate() {
                    untangle(simd, block, [bin, len - bin], [sin, cos], 1.0);
                }
            }
            _ => {}
        }
        self.fft.run(simd, block);
        if self.kind == FftKind::Rfft {
            put::<S>(get(simd, block, 0), block, len);
            for (bin, &[cos, sin]) in self.twiddles.iter().enumerate() {
                let mirror = if bin == 0 { len } else { self.fft.place(len - bin, false) };
                untangle(simd, block, [self.fft.place(bin, false), mirror], [sin, -cos], 0.5);
            }
        }
    }
}

/// The butterfly between a bin of the pairs and of the samples, with its mirror image.
#[inline(always)]
fn untangle<S: Simd>(simd: S, block: &mut [f32], [bin, mirror]: [usize; 2], twiddle: [f32; 2], scale: f32) {
    let (re, im) = get(simd, block, mirror);
    let (even, odd) = sum_and_difference::<S>(get(simd, block, bin), (re, -im));
    let (low, high) = sum_and_difference::<S>(even, rotate::<S>(odd, twiddle));
    put::<S>((low.0 * scale, low.1 * scale), block, bin);
    put::<S>((high.0 * scale, high.1 * -scale), block, mirror);
}
