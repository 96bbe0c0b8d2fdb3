//! The first pass: compares a few intervals of the query with every place of a song, at every tempo.
//!
//! Pitches are bytes in which an octave is 256. Wrapping subtraction then gives intervals that no key and no octave
//! error changes, and a vector tries as many places as it has bytes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64, u16x32};

use crate::curve::{Curve, OCTAVE, REST};
use crate::query::Query;

/// Places are this many frames apart.
const STRIDE: usize = 2;
/// The places that are tried at once.
const BLOCK: usize = 64;
/// The places that a block can read, since an offset is a byte.
const REACH: usize = 256 + BLOCK;
/// A query may begin this many places before a song does.
const LEAD_IN: usize = 6;
/// The pass looks at no more frames of the query, since a steady tempo fits a longer stretch badly.
const MAX_FRAMES: usize = 160;
/// From half to double speed, 7 % apart.
const TEMPI: usize = 21;
/// A place's cost and the number of its tempo share 16 bits, so that one minimum finds both.
const TEMPO_BITS: u32 = 5;
/// The frames of the query that are compared.
const POINTS: usize = 32;
/// Each point makes an interval with the points this far after it, counting round from the last to the first.
const LAGS: [usize; 3] = [1, 4, 9];
/// The most that an interval can cost: two semitones. The intervals of two points then sum within a byte.
const MAX_ERROR: u8 = 42;
/// The cost of each tempo further below the song's own.
const TEMPO_COST: u16 = 8;
/// A song offers this many places, and one more for each `PLACES_PER_OFFER` of its length.
const MIN_OFFERS: usize = 3;
const PLACES_PER_OFFER: usize = 300;
/// Of this many neighbouring places, at most one is offered.
const NEIGHBOURHOOD: usize = 8;

/// Where a song may hold the query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub cost: u16,
    /// The song's frame at the query's first.
    pub start: f32,
    /// Frames of the song for each frame of the query.
    pub tempo: f32,
}

/// The query at one tempo.
struct Pattern {
    tempo: f32,
    /// How many places after the first point each one lies.
    offsets: [u8; POINTS],
}

pub(crate) struct Scanner {
    level: Level,
    patterns: Vec<Pattern>,
    /// The frame of the query at which the patterns start.
    first_frame: usize,
    /// The pitch class of each point.
    classes: [u8; POINTS],
}

/// Buffers that one thread reuses.
#[derive(Default)]
pub(crate) struct Scratch {
    classes: Vec<u8>,
    costs: Vec<u16>,
}

impl Scanner {
    pub fn new(level: Level, query: &Query) -> Self {
        let points = points(query);
        let first_frame = points[0].0;
        let pattern = |number: usize| {
            let tempo = (2.0 * number as f32 / (TEMPI - 1) as f32 - 1.0).exp2();
            let offsets = points.map(|(frame, _)| ((frame - first_frame) as f32 * tempo / STRIDE as f32).round() as u8);
            Pattern { tempo, offsets }
        };
        let classes = points.map(|(_, value)| pitch_class(value));
        Self { level, patterns: (0..TEMPI).map(pattern).collect(), first_frame, classes }
    }

    /// The song's best places, best first: a few, and more for a long song.
    pub fn places(&self, song: &Curve, Scratch { classes, costs }: &mut Scratch) -> Vec<Place> {
        let count = LEAD_IN + song.frames.len().div_ceil(STRIDE);
        let mut held = song.frames.get(song.first_voiced()).copied().unwrap_or(REST);
        classes.clear();
        classes.resize(LEAD_IN, pitch_class(held));
        classes.extend(song.frames.iter().step_by(STRIDE).map(|&frame| {
            held = if frame == REST { held } else { frame };
            pitch_class(held)
        }));
        classes.resize(count + REACH, pitch_class(held));
        costs.clear();
        dispatch!(self.level, simd => self.fill_costs(simd, classes, count, costs));

        let cheapest = |(cell, costs): (usize, &[u16; NEIGHBOURHOOD])| {
            let cost = costs.iter().copied().min()?;
            Some((cost, cell * NEIGHBOURHOOD + costs.iter().position(|&other| other == cost)?))
        };
        let is_dip = |&(cost, at): &(u16, usize)| {
            let around = &costs[at.saturating_sub(NEIGHBOURHOOD / 2)..costs.len().min(at + NEIGHBOURHOOD / 2 + 1)];
            around.iter().all(|&other| other >= cost)
        };
        let mut best: Vec<_> = costs.as_chunks().0.iter().enumerate().filter_map(cheapest).filter(is_dip).collect();
        best.sort_unstable();
        let place = |&(packed, at): &(u16, usize)| {
            let tempo = self.patterns[usize::from(packed) % (1 << TEMPO_BITS)].tempo;
            let start = (at as f32 - LEAD_IN as f32) * STRIDE as f32 - self.first_frame as f32 * tempo;
            Place { cost: packed >> TEMPO_BITS, start, tempo }
        };
        best.iter().take(MIN_OFFERS + count / PLACES_PER_OFFER).map(place).collect()
    }

    /// Appends the least cost of each place, with the number of its tempo.
    #[inline(always)]
    fn fill_costs<S: Simd>(&self, simd: S, classes: &[u8], count: usize, costs: &mut Vec<u16>) {
        for first in (0..count).step_by(BLOCK) {
            // Two thirds of the query must lie in the song. The first block is exempt, so that every song has a place.
            let fits =
                |pattern: &&Pattern| first == 0 || first + usize::from(pattern.offsets[POINTS - 1]) * 2 / 3 < count;
            if !fits(&&self.patterns[0]) {
                break;
            }
            let classes = &classes[first..][..REACH];
            let [mut best_even, mut best_odd] = [u16x32::splat(simd, u16::MAX); 2];
            for (number, pattern) in self.patterns.iter().take_while(fits).enumerate() {
                // Two points make the same interval in the song and the query when they suggest the same key.
                let mut keys = [u8x64::splat(simd, 0); POINTS];
                for ((key, &offset), &class) in keys.iter_mut().zip(&pattern.offsets).zip(&self.classes) {
                    *key = u8x64::from_slice(simd, &classes[usize::from(offset)..][..BLOCK]) - class;
                }
                let [mut even, mut odd] =
                    [u16x32::splat(simd, (TEMPI / 2).saturating_sub(number) as u16 * TEMPO_COST); 2];
                for pair in 0..POINTS / 2 {
                    let mut errors = u8x64::splat(simd, 0);
                    for point in [2 * pair, 2 * pair + 1] {
                        for lag in LAGS {
                            let error = keys[point] - keys[(point + lag) % POINTS];
                            errors += error.cast_signed().unsigned_abs().min(MAX_ERROR);
                        }
                    }
                    let errors: u16x32<S> = errors.bitcast();
                    even += errors & 0xff;
                    odd += errors >> 8;
                }
                best_even = best_even.min((even >> 2 << TEMPO_BITS) | number as u16);
                best_odd = best_odd.min((odd >> 2 << TEMPO_BITS) | number as u16);
            }
            let (low, high) = best_even.interleave(best_odd);
            costs.extend_from_slice(low.as_slice());
            costs.extend_from_slice(high.as_slice());
        }
        costs.truncate(count.next_multiple_of(NEIGHBOURHOOD));
    }
}

/// A frame's pitch within its octave, from 0 to 255.
fn pitch_class(value: u8) -> u8 {
    (i32::from(value) * 256 / OCTAVE) as u8
}

/// Frames spread over the most voiced stretch of the query, each the steadiest of its share.
fn points(query: &Query) -> [(usize, u8); POINTS] {
    let voiced: Vec<_> = query.voiced().collect();
    let stretch = |first: usize| &voiced[first..voiced.partition_point(|frame| frame.0 < voiced[first].0 + MAX_FRAMES)];
    let voiced = (0..voiced.len()).rev().map(stretch).max_by_key(|stretch| stretch.len()).unwrap_or_default();
    let frames = &query.curve.frames;
    let wobble = |&(frame, value): &(usize, u8)| -> u32 {
        let neighbours = &frames[frame.saturating_sub(2)..frames.len().min(frame + 3)];
        neighbours.iter().map(|other| u32::from(other.abs_diff(value).min(8))).sum()
    };
    std::array::from_fn(|point| {
        let first = point * voiced.len() / POINTS;
        let share = &voiced[first..((point + 1) * voiced.len() / POINTS).max(first + 1)];
        share.iter().copied().min_by_key(wobble).expect("a query has voiced frames")
    })
}
