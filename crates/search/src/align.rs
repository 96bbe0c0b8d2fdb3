//! The second pass: dynamic time warping of the query against one place, in a key that may drift.
//!
//! The song is first resampled to the place's tempo. A row of the table is a frame of the query, a column is a lead or
//! lag against the steady tempo, and a cell is a vector with one cost for each key.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x16};

use crate::curve::{Curve, OCTAVE, REST, median};
use crate::query::Query;
use crate::scan::Place;

/// The keys that a path may visit, around the one that fits the place as a whole, and the steps of pitch between them.
const KEYS: usize = 16;
const KEY_STEPS: i32 = 2;
/// Differences of pitch lie within this many steps of zero.
const SPAN: i32 = 512;
/// A value of the resampled song so low that every difference from it is past the last.
const SILENCE: i16 = -4 * SPAN as i16;
/// Singers hold a note for this many frames into a rest.
const HOLD_FRAMES: isize = 4;

/// The error of a frame grows with its distance from the song between these steps, and up to `MAX_ERROR`.
const IN_TUNE_STEPS: f32 = 0.5;
const WRONG_STEPS: f32 = 10.0;
const MAX_ERROR: f32 = 30.0;
/// The error of the right note in the next octave.
const OCTAVE_ERROR: f32 = 12.0;
/// The error of any pitch where the song rests. It is mild, because an extracted melody has gaps.
const SILENCE_ERROR: u16 = 16;
/// The cost of gaining or losing a frame while singing, and while breathing.
const WARP_COST: u16 = 70;
const REST_WARP_COST: u16 = 20;
/// The cost of moving to the next key.
const DRIFT_COST: u16 = 140;

/// What a score loses at half and at double speed. Slow enough, a busy tune has a stretch like almost any query.
const SLOW_PENALTY: f32 = 0.05;
const FAST_PENALTY: f32 = 0.015;
/// What it loses away from the song's first note, where people most often begin.
const MIDDLE_PENALTY: f32 = 0.025;
const OPENING_FRAMES: f32 = 12.0;

type Cell = [u16; KEYS];

/// What one row of the table adds to a path.
struct Row {
    value: u8,
    weight: u16,
    warp: u16,
    /// The cost of moving to the next key, in the rows that allow it.
    drift: Option<u16>,
}

impl Row {
    fn new(query: &Query, frame: usize) -> Self {
        let frames = &query.curve.frames;
        let value = frames[frame];
        // Glides and guesses say less about the tune than held notes do.
        let is_held = |other: usize| frames.get(other).is_some_and(|other| other.abs_diff(value) <= 2);
        let weight = 2 + u16::from(is_held(frame.wrapping_sub(1))) + u16::from(is_held(frame + 1));
        let (weight, warp) = match (value, query.is_certain[frame]) {
            (REST, _) => (0, REST_WARP_COST),
            (_, false) => (weight.div_ceil(2), WARP_COST),
            (_, true) => (weight, WARP_COST),
        };
        Self { value, weight, warp, drift: frame.is_multiple_of(2).then_some(DRIFT_COST) }
    }
}

fn key_shift(key: usize) -> i32 {
    (key as i32 - KEYS as i32 / 2) * KEY_STEPS
}

fn error(difference: i32) -> u16 {
    let ramp = |steps: i32| ((steps.abs() as f32 - IN_TUNE_STEPS) / (WRONG_STEPS - IN_TUNE_STEPS)).clamp(0.0, 1.0);
    (MAX_ERROR * ramp(difference)).min(OCTAVE_ERROR + MAX_ERROR * ramp(difference.abs() - OCTAVE)).round() as u16
}

/// One frame of the query on the best path.
pub(crate) struct Step {
    /// The song's frame, with a fraction. It may lie outside the song.
    pub song_frame: f32,
    /// The query's value less the song's, in the key of that moment.
    pub shift: i32,
}

pub(crate) struct Aligner<'a> {
    level: Level,
    query: &'a Query,
    rows: Vec<Row>,
    /// How many frames a path may lead or lag.
    slack: usize,
    /// The cost in each key of each difference of pitch, and then that of a pitch against silence.
    errors: Vec<Cell>,
    /// The cost of a query in which every frame is wrong.
    worst: f32,
}

/// Buffers that one thread reuses.
#[derive(Default)]
pub(crate) struct Scratch {
    song: Vec<i16>,
    differences: Vec<f32>,
    table: Vec<Cell>,
}

impl<'a> Aligner<'a> {
    pub fn new(level: Level, query: &'a Query) -> Self {
        let errors = (-SPAN..SPAN)
            .map(|difference| std::array::from_fn(|key| error(difference - key_shift(key))))
            .chain([[SILENCE_ERROR; KEYS]])
            .collect();
        let rows: Vec<Row> = (0..query.curve.frames.len()).map(|frame| Row::new(query, frame)).collect();
        let worst = rows.iter().map(|row| f32::from(row.weight) * MAX_ERROR).sum();
        Self { level, query, slack: 4 + rows.len() / 12, rows, errors, worst }
    }

    /// How well the query fits at `place`, from 0 to 1.
    pub fn score(&self, song: &Curve, place: Place, scratch: &mut Scratch) -> f32 {
        self.resample(song, place, scratch);
        let last = dispatch!(self.level, simd => self.fill(simd, &scratch.song, &mut scratch.table, 2));
        let cost = last.iter().flatten().copied().min().unwrap_or(u16::MAX);
        let is_opening = (place.start - song.first_voiced() as f32).abs() < OPENING_FRAMES;
        let tempo_penalty = if place.tempo < 1.0 { SLOW_PENALTY } else { FAST_PENALTY };
        let penalty = tempo_penalty * place.tempo.log2().powi(2) + if is_opening { 0.0 } else { MIDDLE_PENALTY };
        (1.0 - f32::from(cost) / self.worst - penalty).max(0.0)
    }

    /// The path behind [`score`](Self::score), with one step for each frame of the query.
    pub fn path(&self, song: &Curve, place: Place, scratch: &mut Scratch) -> Vec<Step> {
        let shift = self.resample(song, place, scratch);
        let kept = self.rows.len() + 1;
        let last = dispatch!(self.level, simd => self.fill(simd, &scratch.song, &mut scratch.table, kept));
        let ends =
            last.iter().enumerate().flat_map(|(column, cell)| (0..KEYS).map(move |key| (cell[key], column, key)));
        let (_, mut column, mut key) = ends.min().unwrap_or_default();

        let mut path = Vec::with_capacity(self.rows.len());
        for (frame, row) in self.rows.iter().enumerate().rev() {
            path.push(Step { song_frame: self.song_frame(place, frame + column - 1), shift: shift + key_shift(key) });
            let before = &scratch.table[frame * self.width()..][..self.width()];
            let columns = [(column, 0), (column - 1, row.warp), (column + 1, row.warp)];
            let keys = [(key, Some(0)), (key.wrapping_sub(1), row.drift), (key + 1, row.drift)];
            let moves = columns.into_iter().flat_map(|(column, warp)| {
                keys.into_iter().filter_map(move |(key, drift)| {
                    Some((before[column].get(key)?.saturating_add(warp + drift?), column, key))
                })
            });
            (_, column, key) = moves.min_by_key(|&(cost, ..)| cost).unwrap_or_default();
        }
        path.reverse();
        path
    }

    /// The cells in a row, with one at each end that no path enters.
    fn width(&self) -> usize {
        2 * self.slack + 3
    }

    fn song_frame(&self, place: Place, sample: usize) -> f32 {
        place.start + (sample as f32 - self.slack as f32) * place.tempo
    }

    /// Writes the song around `place` in the query's tempo and key, and returns the shift to that key.
    fn resample(&self, song: &Curve, place: Place, scratch: &mut Scratch) -> i32 {
        let value = |sample: usize| {
            let frame = (self.song_frame(place, sample) + 0.5).floor() as isize;
            let heard = (0..=HOLD_FRAMES).filter_map(|back| song.frames.get((frame - back) as usize));
            heard.copied().find(|&value| value != REST).map_or(SILENCE, i16::from)
        };
        scratch.song.clear();
        scratch.song.extend((0..self.rows.len() + 2 * self.slack).map(value));

        let pairs = self.query.voiced().map(|(frame, value)| (value, scratch.song[frame + self.slack]));
        scratch.differences.clear();
        scratch.differences.extend(pairs.filter(|pair| pair.1 != SILENCE).map(|(a, b)| f32::from(i16::from(a) - b)));
        let shift = median(&mut scratch.differences).unwrap_or(0.0) as i16;
        scratch.song.iter_mut().for_each(|value| *value += shift);
        i32::from(shift)
    }

    /// Fills the table, of which the latest `kept` rows stay, and returns the last. Row 0 precedes the query.
    #[inline(always)]
    fn fill<'t, S: Simd>(&self, simd: S, song: &[i16], table: &'t mut Vec<Cell>, kept: usize) -> &'t [Cell] {
        let width = self.width();
        table.clear();
        table.resize(kept * width, [u16::MAX; KEYS]);
        table[1..width - 1].fill([0; KEYS]);
        let span = |row: usize| row % kept * width..row % kept * width + width;
        let errors = &self.errors[..=2 * SPAN as usize];
        for (frame, row) in self.rows.iter().enumerate() {
            let [before, after] = table.get_disjoint_mut([span(frame), span(frame + 1)]).expect("two rows are kept");
            let (mut left, mut middle) = (u16x16::load_array(simd, before[0]), u16x16::load_array(simd, before[1]));
            for ((cell, right), &value) in after[1..].iter_mut().zip(&before[2..]).zip(&song[frame..]) {
                let right = u16x16::load_array_ref(simd, right);
                let mut best = middle.min(left.min(right).saturating_add(row.warp));
                if let Some(drift) = row.drift {
                    let beside = best.shift_elements_left::<1>(u16::MAX).min(best.shift_elements_right::<1>(u16::MAX));
                    best = best.min(beside.saturating_add(drift));
                }
                let difference = (SPAN + i32::from(row.value) - i32::from(value)) as usize;
                let error = u16x16::load_array_ref(simd, &errors[difference.min(2 * SPAN as usize)]);
                best.saturating_add(error * row.weight).store_array(cell);
                (left, middle) = (middle, right);
            }
        }
        &table[span(self.rows.len())]
    }
}
