//! Links the candidates of neighbouring frames into contours.

use std::ops::Range;

use rayon::prelude::*;

use super::characteristics::Describer;
use super::{TrackingSettings, hop_ms, hops};
use crate::salience::{Candidate, Candidates};

/// An unbroken line of pitch.
pub(super) struct Contour {
    pub(super) start: usize,
    pub(super) points: Vec<Point>,
    pub(super) mean_cents: f32,
    /// Its salience as a share of the spectral peaks.
    pub(super) harmonicity: f32,
    /// Whether little else sounds beside it.
    pub(super) alone: bool,
    pub(super) prominence: f32,
    /// How far its prominence is above the voicing threshold.
    pub(super) margin: f32,
    /// A dropped contour can still be the best guess in an unvoiced frame.
    pub(super) dropped: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) cents: f32,
    pub(super) salience: f32,
    pub(super) prominence: f32,
}

impl Contour {
    pub(super) fn frames(&self) -> Range<usize> {
        self.start..self.start + self.points.len()
    }
}

/// Frames in a parallel task.
const TASK_FRAMES: usize = 256;
/// The interpolated peak of a steady pitch wanders by about this much, however short the hop.
const LEAST_STEP_CENTS: f32 = 30.0;
const NO_SUCCESSOR: u8 = u8::MAX;

/// How one frame's candidates continue in the next.
#[derive(Clone, Copy)]
struct Links {
    successors: [u8; 32],
    /// A bit for each candidate of the next frame that continues one of this.
    continued: u32,
}

/// The contours that are long and clear enough, in order of their starts.
pub(super) fn find(candidates: &Candidates, settings: &TrackingSettings) -> Vec<Contour> {
    let frames = candidates.frames();
    let step = (settings.max_glide_cents_per_ms * hop_ms(candidates)).max(LEAST_STEP_CENTS);
    let links: Vec<Links> = (0..frames)
        .into_par_iter()
        .with_min_len(TASK_FRAMES)
        .map(|frame| {
            link(
                candidates.in_frame(frame),
                if frame + 1 < frames { candidates.in_frame(frame + 1) } else { &[] },
                step,
            )
        })
        .collect();
    let mut contours: Vec<Contour> = (0..frames.div_ceil(TASK_FRAMES))
        .into_par_iter()
        .flat_map_iter(|task| {
            let mut walker = Walker::new(candidates, &links, settings);
            for frame in task * TASK_FRAMES..frames.min((task + 1) * TASK_FRAMES) {
                let continued = frame.checked_sub(1).map_or(0, |before| links[before].continued);
                let mut heads = !continued & ((1u64 << candidates.in_frame(frame).len()) - 1) as u32;
                while heads != 0 {
                    walker.walk(frame, heads.trailing_zeros() as u8);
                    heads &= heads - 1;
                }
            }
            walker.contours
        })
        .collect();
    contours.par_sort_by_key(|contour| contour.start);
    contours
}

/// Each candidate, strongest first, takes the nearest free one of the next frame.
fn link(here: &[Candidate], next: &[Candidate], step: f32) -> Links {
    let mut links = Links { successors: [NO_SUCCESSOR; 32], continued: 0 };
    let mut free = [f32::MAX; 32];
    free.iter_mut().zip(next).for_each(|(free, next)| *free = next.cents);
    let lanes = next.len().next_multiple_of(8);
    for (candidate, successor) in here.iter().zip(&mut links.successors) {
        // Distances order as their bits do, so the minimum carries the slot in its lowest bits.
        let keys =
            free[..lanes].iter().zip(0..).map(|(cents, slot)| (cents - candidate.cents).abs().to_bits() & !31 | slot);
        let nearest = keys.min().unwrap_or(u32::MAX);
        if nearest <= step.to_bits() {
            let slot = nearest as usize & 31;
            (*successor, free[slot]) = (slot as u8, f32::MAX);
            links.continued |= 1 << slot;
        }
    }
    links
}

/// Follows chains of links, and cuts them into contours at long runs of weak candidates.
struct Walker<'a> {
    candidates: &'a Candidates,
    links: &'a [Links],
    strong_share: f32,
    max_weak: usize,
    min_length: usize,
    describer: Describer<'a>,
    chain: Vec<Candidate>,
    contours: Vec<Contour>,
}

impl<'a> Walker<'a> {
    fn new(candidates: &'a Candidates, links: &'a [Links], settings: &'a TrackingSettings) -> Self {
        Self {
            candidates,
            links,
            strong_share: settings.strong_share,
            max_weak: hops(candidates, settings.max_weak_ms),
            min_length: hops(candidates, settings.min_contour_ms).max(1),
            describer: Describer::new(candidates, settings),
            chain: Vec::new(),
            contours: Vec::new(),
        }
    }

    fn walk(&mut self, mut frame: usize, mut slot: u8) {
        // The length of the chain up to its last strong candidate.
        let mut strong_length = 0;
        while slot != NO_SUCCESSOR {
            let slots = self.candidates.slots(frame);
            let candidate = slots[usize::from(slot)];
            let strong = candidate.salience >= self.strong_share * slots[0].salience;
            if strong || !self.chain.is_empty() {
                self.chain.push(candidate);
            }
            slot = self.links[frame].successors[usize::from(slot)];
            frame += 1;
            if strong {
                strong_length = self.chain.len();
            }
            if slot == NO_SUCCESSOR || self.chain.len() - strong_length > self.max_weak {
                if strong_length >= self.min_length {
                    let start = frame - self.chain.len();
                    self.contours.extend(self.describer.describe(start, &self.chain[..strong_length]));
                }
                self.chain.clear();
                strong_length = 0;
            }
        }
    }
}
