//! Picks one contour, or none, in each frame: the path of greatest prominence, less the costs of switching.

use rayon::prelude::*;

use super::cleanup::distance_cost;
use super::contour::{Contour, Point};
use super::sliding::Slow;
use super::{Pitch, TrackingSettings, hop_ms};
use crate::salience::{Candidates, hz_from_cents};

/// The margin over the voicing threshold at which confidence reaches three quarters.
const CONFIDENT_MARGIN: f32 = 0.5;

/// A choice in one frame. Each frame's first is silence.
#[derive(Clone, Copy)]
struct Step {
    contour: u32,
    /// The choice before it on the best path to it, as an index among the steps of the frame before.
    previous: u8,
}

const SILENCE: u32 = u32::MAX;

/// The end of the best path to a contour that is sounding.
#[derive(Clone, Copy)]
struct Path {
    contour: u32,
    cents: f32,
    score: f32,
}

pub(super) fn select(
    candidates: &Candidates,
    contours: &[Contour],
    thresholds: &Slow,
    pitch_mean: &Slow,
    settings: &TrackingSettings,
) -> Vec<Pitch> {
    let bar = |frame: usize| (thresholds.at(frame), pitch_mean.at(frame));
    let margin = |contour: &Contour, point: &Point, (threshold, mean): (f32, f32)| {
        point.prominence - threshold - distance_cost(contour, point.cents - mean, settings)
    };
    let margin_in = |frame: usize| {
        let bar = bar(frame);
        move |contour: &Contour, point: &Point| margin(contour, point, bar)
    };
    let guess = || {
        let mut guesses = vec![(SILENCE, f32::MIN); candidates.frames()];
        for (contour, index) in contours.iter().zip(0..) {
            for (frame, point) in contour.frames().zip(&contour.points) {
                let margin = margin(contour, point, bar(frame));
                if margin > guesses[frame].1 {
                    guesses[frame] = (index, margin);
                }
            }
        }
        guesses
    };
    let (path, guesses) = rayon::join(|| best_path(candidates, contours, settings, margin_in), guess);

    let pitch = |frame: usize| {
        let voiced = path[frame] != SILENCE;
        let Some(contour) = contours.get(if voiced { path[frame] } else { guesses[frame].0 } as usize) else {
            return Pitch::default();
        };
        let point = &contour.points[frame - contour.start];
        let margin = margin(contour, point, bar(frame));
        Pitch {
            hz: hz_from_cents(point.cents).clamp(candidates.hz_range.0, candidates.hz_range.1),
            voiced,
            confidence: 0.5 + 0.5 * margin / (margin.abs() + CONFIDENT_MARGIN),
            level: point.salience.powf(1.0 / candidates.compression),
        }
    };
    (0..path.len()).into_par_iter().with_min_len(1024).map(pitch).collect()
}

/// The contour of each frame, by the Viterbi algorithm. `margin_in(frame)` scores that frame's points.
fn best_path<M: Fn(&Contour, &Point) -> f32>(
    candidates: &Candidates,
    contours: &[Contour],
    settings: &TrackingSettings,
    margin_in: impl Fn(usize) -> M,
) -> Vec<u32> {
    let [switch_cost, jump_cost, voicing_cost] =
        [settings.switch_cost, settings.jump_cost / 1200.0, settings.voicing_cost]
            .map(|cost| cost / hop_ms(candidates));
    let silence = Path { contour: SILENCE, cents: 0.0, score: 0.0 };
    let mut waiting = contours.iter().zip(0..).filter(|(contour, _)| !contour.dropped).peekable();
    let (mut sounding, mut before, mut now) = (Vec::new(), vec![silence], Vec::new());
    let (mut steps, mut firsts) = (Vec::new(), Vec::with_capacity(candidates.frames()));
    for frame in 0..candidates.frames() {
        sounding.retain(|(contour, _): &(&Contour, u32)| frame < contour.frames().end);
        sounding.extend(std::iter::from_fn(|| waiting.next_if(|(contour, _)| contour.start == frame)));
        firsts.push(steps.len());

        let (previous, silent_score) = best(before[0].score, &before, |path| path.score - voicing_cost);
        steps.push(Step { contour: SILENCE, previous });
        now.push(silence);
        let margin = margin_in(frame);
        for &(contour, index) in &sounding {
            let point = &contour.points[frame - contour.start];
            let (previous, score) = best(before[0].score - voicing_cost, &before, |path| {
                let switch = switch_cost + jump_cost * (path.cents - point.cents).abs();
                path.score - if path.contour == index { 0.0 } else { switch }
            });
            steps.push(Step { contour: index, previous });
            // Scores are kept relative to silence, so that they stay small however long the recording.
            now.push(Path { contour: index, cents: point.cents, score: score - silent_score + margin(contour, point) });
        }
        std::mem::swap(&mut before, &mut now);
        now.clear();
    }
    let (mut choice, _) = best(0.0, &before, |path| path.score);
    let mut path = vec![SILENCE; firsts.len()];
    for (contour, first) in path.iter_mut().zip(firsts).rev() {
        let step = steps[first + usize::from(choice)];
        (*contour, choice) = (step.contour, step.previous);
    }
    path
}

/// The index and score of the best of `paths`, whose first is silence.
fn best(from_silence: f32, paths: &[Path], score: impl Fn(&Path) -> f32) -> (u8, f32) {
    let scores = (1..).zip(paths[1..].iter().map(score));
    scores.fold((0, from_silence), |best, next| if next.1 > best.1 { next } else { best })
}
