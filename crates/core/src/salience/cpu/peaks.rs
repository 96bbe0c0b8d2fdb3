//! Peak picking, for the spectrum and for the salience.

use fearless_simd::prelude::*;

use crate::salience::{Candidate, SaliencePlan};
use crate::simd::{MAX_LANES, exp2, lane_numbers, load, log2, splat, store};

/// A list of peaks, packed without branches.
pub(super) struct Peaks {
    places: Vec<f32>,
    heights: Vec<f32>,
    count: usize,
    ranking: Vec<u64>,
}

/// The parabolas through a vector of bins and their neighbours.
struct Vertices<S: Simd> {
    is_peak: S::mask32s,
    is_valley: S::mask32s,
    values: S::f32s,
    places: S::f32s,
    heights: S::f32s,
}

#[inline(always)]
fn vertices<S: Simd>(simd: S, values: &[f32], bin: usize, end: usize) -> Vertices<S> {
    let (before, here, after) = (load(simd, values, bin - 1), load(simd, values, bin), load(simd, values, bin + 1));
    let bins = lane_numbers(simd) + bin as f32;
    let inside = bins.simd_lt(end as f32);
    let slope = (after - before) * 0.5;
    let offsets = slope / ((here - before) + (here - after));
    Vertices {
        is_peak: here.simd_gt(before) & here.simd_ge(after) & inside,
        is_valley: here.simd_lt(before) & here.simd_le(after) & inside,
        values: here,
        places: bins + offsets,
        heights: (slope * 0.5).mul_add(offsets, here),
    }
}

impl Peaks {
    pub(super) fn new(plan: &SaliencePlan) -> Self {
        let room = plan.peak_bins.len().max(plan.bins) / 2 + 2 * MAX_LANES;
        Self { places: vec![0.0; room], heights: vec![0.0; room], count: 0, ranking: Vec::with_capacity(room) }
    }

    pub(super) fn places(&self) -> &[f32] {
        &self.places[..self.count]
    }

    pub(super) fn heights(&self) -> &[f32] {
        &self.heights[..self.count]
    }

    /// Leaves the axis positions and strengths of the spectral peaks in the list, and returns the noisiness.
    #[inline(always)]
    pub(super) fn find_partials<S: Simd>(&mut self, simd: S, plan: &SaliencePlan, magnitudes: &[f32]) -> f32 {
        let zero = splat(simd, 0.0);
        let (mut peak_sum, mut valley_sum, mut largest) = (zero, zero, zero);
        self.count = 0;
        // Vectors start at multiples of their length, so that the last still lies within the loudness table.
        for first in (0..plan.peak_bins.end).step_by(S::f32s::LEN) {
            let bin = first.max(1);
            let found = vertices(simd, magnitudes, bin, plan.peak_bins.end.min(first + S::f32s::LEN));
            let loudness = load(simd, &plan.loudness, bin);
            let heights = found.is_peak.select(found.heights * loudness, zero);
            valley_sum += found.is_valley.select(found.values * loudness, zero);
            peak_sum += heights;
            largest = largest.max(heights);
            self.append::<S>(found.is_peak, found.places, heights);
        }
        self.keep_above(simd, (largest.reduce_max() * plan.peak_floor).max(SaliencePlan::SILENCE));
        if self.count > plan.settings.max_peaks {
            self.fill_ranking();
            let (_, first_dropped, _) = self.ranking.select_nth_unstable(plan.settings.max_peaks);
            let level = self.heights[*first_dropped as u32 as usize];
            self.keep_above(simd, level);
        }
        for at in (0..self.count).step_by(S::f32s::LEN) {
            let positions = log2(simd, load(simd, &self.places, at)).mul_add(plan.bins_per_octave, plan.axis_shift);
            store::<S>(positions, &mut self.places, at);
            let heights = load(simd, &self.heights, at).max(SaliencePlan::SILENCE);
            store::<S>(exp2(simd, log2(simd, heights) * plan.settings.compression), &mut self.heights, at);
        }
        valley_sum.reduce_sum() / peak_sum.reduce_sum().max(SaliencePlan::SILENCE)
    }

    /// Fills `slots` with the strongest peaks of `salience`, which has guard bins, and then with zeros.
    #[inline(always)]
    pub(super) fn find_candidates<S: Simd>(
        &mut self,
        simd: S,
        plan: &SaliencePlan,
        salience: &[f32],
        slots: &mut [Candidate],
    ) {
        let mut largest = splat(simd, 0.0);
        self.count = 0;
        for bin in (1..=plan.bins).step_by(S::f32s::LEN) {
            let found = vertices(simd, salience, bin, plan.bins + 1);
            largest = found.is_peak.select(largest.max(found.heights), largest);
            self.append::<S>(found.is_peak, found.places, found.heights);
        }
        self.keep_above(simd, (largest.reduce_max() * plan.settings.candidate_floor).next_down());
        self.fill_ranking();
        self.ranking.sort_unstable();
        slots.fill(Candidate::default());
        let guard_cents = plan.lowest_cents() - plan.settings.cents_per_bin;
        for (slot, &key) in slots.iter_mut().zip(&self.ranking) {
            let (place, salience) = (self.places[key as u32 as usize], self.heights[key as u32 as usize]);
            *slot = Candidate { cents: guard_cents + place * plan.settings.cents_per_bin, salience };
        }
    }

    #[inline(always)]
    fn append<S: Simd>(&mut self, wanted: S::mask32s, places: S::f32s, heights: S::f32s) {
        store::<S>(places.compress(wanted), &mut self.places, self.count);
        store::<S>(heights.compress(wanted), &mut self.heights, self.count);
        self.count += wanted.to_bitmask().count_ones() as usize;
    }

    #[inline(always)]
    fn keep_above<S: Simd>(&mut self, simd: S, level: f32) {
        let count = std::mem::take(&mut self.count);
        for at in (0..count).step_by(S::f32s::LEN) {
            let (places, heights) = (load(simd, &self.places, at), load(simd, &self.heights, at));
            self.append::<S>(heights.simd_gt(level) & lane_numbers(simd).simd_lt((count - at) as f32), places, heights);
        }
    }

    /// Integer keys that sort the highest peak first, with its index in their low half.
    #[inline(always)]
    fn fill_ranking(&mut self) {
        self.ranking.clear();
        let keys = self.heights[..self.count]
            .iter()
            .zip(0..)
            .map(|(height, index)| u64::from(!height.to_bits()) << 32 | index);
        self.ranking.extend(keys);
    }
}
