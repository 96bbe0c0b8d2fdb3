//! Splits a phrase into stretches of one pitch, without yet knowing the tuning.

use std::ops::Range;

/// Pitches are tried this finely, so that a note sung between two keys is still one note.
const STEPS_PER_SEMITONE: f32 = 4.0;
/// A frame supports the pitches that lie within this distance of it.
const REACH_SEMITONES: f32 = 0.85;
/// Another plateau must explain this much more of the curve to be worth having.
const CHANGE_COST_SECONDS: f32 = 0.04;
/// Neighbours closer than this are one note that drifts.
const MIN_STEP_SEMITONES: f32 = 0.6;
/// A plateau whose inner part climbs or sinks this far is part of a glide...
const GLIDE_SEMITONES: f32 = 0.33;
/// ...unless one half moves less than this, as in a note with a scoop...
const STEADY_SEMITONES: f32 = 0.08;
/// ...or it stays near its pitch for longer than this, as a note that drifts does.
const MAX_GLIDE_SECONDS: f32 = 0.2;

/// Frames of a phrase that hold one pitch, with any glide into or out of it.
#[derive(Clone, Debug)]
pub(super) struct Plateau {
    pub(super) frames: Range<usize>,
    /// A fractional MIDI note number.
    pub(super) pitch: f32,
    /// How many of the frames are at that pitch.
    pub(super) support: f32,
}

/// Finds plateaus, reusing its tables from phrase to phrase.
pub(super) struct PlateauFinder {
    change_cost: f32,
    min_frames: usize,
    max_glide_support: f32,
    /// For each candidate pitch, the best split so far that ends on it.
    paths: Vec<Path>,
    /// For each frame, the best split that ends there.
    best: Vec<Path>,
}

/// A split of the frames so far, known by its last plateau.
#[derive(Clone, Copy)]
struct Path {
    score: f64,
    start: usize,
    pitch: f32,
}

impl Path {
    const NONE: Self = Self { score: f64::NEG_INFINITY, start: 0, pitch: 0.0 };
}

impl PlateauFinder {
    pub(super) fn new(hop_seconds: f32, min_frames: usize) -> Self {
        Self {
            change_cost: CHANGE_COST_SECONDS / hop_seconds,
            min_frames,
            max_glide_support: MAX_GLIDE_SECONDS / hop_seconds,
            paths: Vec::new(),
            best: Vec::new(),
        }
    }

    /// Plateaus that cover `pitches` in order, or none if the phrase is shorter than a note.
    pub(super) fn find(&mut self, pitches: &[f32]) -> Vec<Plateau> {
        if pitches.len() < self.min_frames {
            return Vec::new();
        }
        let fitted = self.fit(pitches);
        let mut held: Vec<Plateau> = Vec::new();
        // Frames that are no note of their own lead into the next note, or else trail from the last.
        let mut start = 0;
        for (index, plateau) in fitted.iter().enumerate() {
            let is_passing = plateau.support <= self.max_glide_support && is_glide(&fitted, index, pitches);
            if is_passing || plateau.frames.len() < self.min_frames {
                continue;
            }
            match held.last_mut().filter(|last| (last.pitch - plateau.pitch).abs() < MIN_STEP_SEMITONES) {
                Some(last) => last.absorb(plateau),
                None => held.push(Plateau { frames: start..plateau.frames.end, ..*plateau }),
            }
            start = plateau.frames.end;
        }
        if held.is_empty() {
            let strongest = fitted.iter().max_by(|a, b| a.support.total_cmp(&b.support));
            held.extend(strongest.map(|plateau| Plateau { frames: 0..0, ..*plateau }));
        }
        if let Some(last) = held.last_mut() {
            last.frames.end = pitches.len();
        }
        held
    }

    /// The split with the most support, less a cost for each change: a Viterbi search.
    ///
    /// A frame adds nothing to pitches out of its reach, so only the few within reach are visited.
    fn fit(&mut self, pitches: &[f32]) -> Vec<Plateau> {
        const VISITED: usize = (2.0 * REACH_SEMITONES * STEPS_PER_SEMITONE) as usize + 1;
        let lowest = pitches.iter().copied().fold(f32::MAX, f32::min) - REACH_SEMITONES;
        let first_in_reach = |pitch: f32| ((pitch - REACH_SEMITONES - lowest) * STEPS_PER_SEMITONE) as usize + 1;
        self.paths.clear();
        self.paths.resize(first_in_reach(pitches.iter().copied().fold(f32::MIN, f32::max)) + VISITED, Path::NONE);
        self.best.clear();
        let mut best = Path { score: 0.0, ..Path::NONE };
        for (frame, &sung) in pitches.iter().enumerate() {
            let changed = best.score - if frame == 0 { 0.0 } else { f64::from(self.change_cost) };
            let first = first_in_reach(sung);
            let mut pitch = lowest + first as f32 / STEPS_PER_SEMITONE;
            for path in &mut self.paths[first..first + VISITED] {
                if path.score < changed {
                    *path = Path { score: changed, start: frame, pitch };
                }
                path.score += f64::from(support(sung - pitch));
                if path.score > best.score {
                    best = *path;
                }
                pitch += 1.0 / STEPS_PER_SEMITONE;
            }
            self.best.push(best);
        }

        let mut plateaus = Vec::new();
        let mut end = pitches.len();
        while end > 0 {
            let path = self.best[end - 1];
            plateaus.push(Plateau::around(path.pitch, path.start..end, pitches));
            end = path.start;
        }
        plateaus.reverse();
        plateaus
    }
}

impl Plateau {
    /// Centres a plateau on those of its frames that are near `rough_pitch`.
    fn around(rough_pitch: f32, frames: Range<usize>, pitches: &[f32]) -> Self {
        let offsets = pitches[frames.clone()].iter().map(|pitch| pitch - rough_pitch);
        let (total, moment) = offsets.fold((f32::MIN_POSITIVE, 0.0), |(total, moment), offset| {
            (total + support(offset), moment + support(offset) * offset)
        });
        Self { frames, pitch: rough_pitch + moment / total, support: total }
    }

    /// The pitch of a part that is played as a note of its own: the plateau's, or else the part's median if it lies
    /// wholly in what was taken for a glide.
    pub(super) fn pitch_of_part(&self, pitches: &[f32]) -> f32 {
        if pitches.iter().any(|pitch| support(pitch - self.pitch) > 0.0) {
            return self.pitch;
        }
        *pitches.to_vec().select_nth_unstable_by(pitches.len() / 2, f32::total_cmp).1
    }

    /// Grows to the end of a `later` plateau of the same note.
    pub(super) fn absorb(&mut self, later: &Self) {
        self.support += later.support;
        self.pitch += (later.pitch - self.pitch) * later.support / self.support;
        self.frames.end = later.frames.end;
    }
}

fn support(offset_semitones: f32) -> f32 {
    (1.0 - offset_semitones * offset_semitones * REACH_SEMITONES.powi(-2)).max(0.0)
}

/// Whether a plateau only passes through its pitch, on the way from the one before or to the one after.
fn is_glide(plateaus: &[Plateau], index: usize, pitches: &[f32]) -> bool {
    let plateau = &plateaus[index];
    let own = &pitches[plateau.frames.clone()];
    let [early, middle, late] = [2, 5, 8].map(|tenths| own[own.len() * tenths / 10]);
    let direction = (late - early).signum();
    let arrives = index == 0 || (plateau.pitch - plateaus[index - 1].pitch) * direction > 0.0;
    let leaves = plateaus.get(index + 1).is_none_or(|next| (next.pitch - plateau.pitch) * direction > 0.0);
    let keeps_moving = ((middle - early) * direction).min((late - middle) * direction) > STEADY_SEMITONES;
    arrives && leaves && keeps_moving && (late - early).abs() > GLIDE_SEMITONES
}
