//! One frame of a 3 by 3 [`Plane`], with half the multiplies by Winograd's transform along the bins.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16};

use super::ring::Ring;
use super::series::State;
use super::tile::accumulate;
use crate::neural::Plane;
use crate::simd::has_many_registers;
use crate::winograd::Winograd;

const POINTS: usize = 6;

/// A *group* is four results, as far apart as the taps. Each frame is transformed once, and read at three lags.
pub(super) struct Grid {
    winograd: Winograd,
    /// The bins between taps.
    apart: usize,
    /// The first bin of each group.
    firsts: Vec<usize>,
    /// By point, lag, input channel and output channel.
    weights: Vec<f32>,
    /// The input's frames, and then the sums, by point, group and channel.
    transformed: Ring,
    sums: Ring,
}

impl Grid {
    /// The groups of any register tile divide this.
    const TILE: usize = 12;

    /// Nothing, unless `plane` is a residual layer of 3 by 3 taps.
    pub(super) fn new(plane: &Plane) -> Option<Self> {
        let ([bins, channels], winograd) = (plane.output, Winograd::new(3));
        let apart = usize::try_from(plane.taps.get(2)?.shift).ok()?;
        (plane.taps.len() == 9 && plane.residual.is_some() && plane.bias.len() == channels).then_some(())?;
        let firsts: Vec<_> = (0..bins).filter(|bin| bin % (Winograd::RESULTS * apart) < apart).collect();
        let (matrix, mut weights) = (channels * channels, vec![0.0; POINTS * 3 * channels * channels]);
        for (index, sums) in weights.chunks_mut(matrix).enumerate() {
            for (tap, factors) in plane.weights[index % 3 * 3 * matrix..].chunks(matrix).zip(&winograd.tap_factors[..3])
            {
                sums.iter_mut().zip(tap).for_each(|(sum, weight)| *sum += factors[index / 3] * weight);
            }
        }
        let len = POINTS * firsts.len().next_multiple_of(Self::TILE) * channels;
        Some(Self {
            winograd,
            apart,
            firsts,
            weights,
            transformed: Ring::new(len, 0, plane.reach()),
            sums: Ring::new(len, 0, 0),
        })
    }

    /// The bins that it reads beyond the axis.
    pub(super) fn margin(&self) -> usize {
        Winograd::RESULTS * self.apart
    }

    pub(super) fn reset(&mut self) {
        self.transformed.reset();
    }

    /// Writes the newest frame of output. `context` is added to the bias.
    #[inline(always)]
    pub(super) fn run<S: Simd>(&mut self, simd: S, plane: &Plane, input: &Ring, context: &State, output: &mut [f32]) {
        macro_rules! tiled {
            ($narrow:literal, $wide:literal) => {
                match plane.output[1] {
                    8 => self.run_with::<S, f32x8<S>, 8, $narrow>(simd, plane, input, context, output),
                    _ => self.run_with::<S, f32x16<S>, 16, $wide>(simd, plane, input, context, output),
                }
            };
        }
        match (S::f32s::LEN, has_many_registers(S::f32s::LEN)) {
            (16, _) => tiled!(12, 12),
            (8, _) | (_, true) => tiled!(12, 4),
            _ => tiled!(4, 2),
        }
    }

    #[inline(always)]
    fn run_with<S: Simd, V, const CHANNELS: usize, const GROUPS: usize>(
        &mut self,
        simd: S,
        plane: &Plane,
        input: &Ring,
        context: &State,
        output: &mut [f32],
    ) where
        V: SimdFloat<S, Element = f32>,
    {
        let (winograd, apart, firsts, zero) = (&self.winograd, self.apart, &self.firsts, V::splat(simd, 0.0));
        let stride = firsts.len().next_multiple_of(Self::TILE);
        let newest = input.past(0, -((apart * CHANNELS) as isize)).expect("the plane before has run");
        let (cells, points) = (newest.as_chunks::<CHANNELS>().0, self.transformed.next().as_chunks_mut::<CHANNELS>().0);
        for (group, first) in firsts.iter().enumerate() {
            let mut samples = [zero; POINTS];
            for (index, sample) in samples.iter_mut().enumerate() {
                *sample = V::from_slice(simd, &cells[first + index * apart]);
            }
            winograd.spread::<S, V, 2>(
                &samples,
                #[inline(always)]
                |point, value| value.store_slice(&mut points[point * stride + group]),
            );
        }

        let sums = self.sums.next().as_chunks_mut::<CHANNELS>().0;
        let weights = self.weights.as_chunks::<CHANNELS>().0.as_chunks::<CHANNELS>().0;
        for (point, (sums, weights)) in sums.chunks_exact_mut(stride).zip(weights.chunks_exact(3)).enumerate() {
            let frames =
                [0, 3, 6].map(|tap| self.transformed.past(plane.taps[tap].lag, (point * stride * CHANNELS) as isize));
            for (tile, sums) in sums[..firsts.len().next_multiple_of(GROUPS)].chunks_exact_mut(GROUPS).enumerate() {
                let mut totals = [zero; GROUPS];
                for (frame, weights) in frames.iter().zip(weights) {
                    let Some(frame) = frame else { continue };
                    accumulate(simd, &frame.as_chunks::<CHANNELS>().0.as_chunks().0[tile], weights, &mut totals);
                }
                for (total, sum) in totals.iter().zip(sums) {
                    total.store_slice(sum);
                }
            }
        }

        let kept = plane.residual.and_then(|lag| input.past(lag, 0)).map(|frame| frame.as_chunks::<CHANNELS>().0);
        let bias = V::from_slice(simd, &plane.bias) + V::from_slice(simd, &context[..CHANNELS]);
        let output = output.as_chunks_mut::<CHANNELS>().0;
        for (group, first) in firsts.iter().enumerate() {
            let results = winograd.combine::<S, V, 2>(
                #[inline(always)]
                |point| V::from_slice(simd, &sums[point * stride + group]),
            );
            for (index, result) in results.into_iter().enumerate() {
                let bin = first + index * apart;
                let Some(cell) = output.get_mut(bin) else { break };
                let mut result = (result + bias).max(zero);
                if let Some(kept) = kept {
                    result += V::from_slice(simd, &kept[bin]);
                }
                result.store_slice(cell);
            }
        }
    }
}
