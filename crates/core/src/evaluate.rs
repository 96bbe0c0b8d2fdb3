//! The MIREX melody measures, with the conventions of `mir_eval.melody.evaluate`.

use serde::Serialize;

use crate::melody::Melody;

/// The label of a point whose pitch and voicing are not known. It is left out of every measure.
pub const UNKNOWN_HZ: f64 = 99_999.0;

/// Half a semitone, the error within which a pitch is right.
const TOLERANCE_OCTAVES: f64 = 50.0 / 1200.0;
/// Times this close are one instant, however they were rounded.
const SAME_INSTANT_SECONDS: f64 = 5e-11;

/// Pitches at rising times: labels, or an estimate to score against them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PitchTrack {
    /// The time of each point.
    pub seconds: Vec<f64>,
    /// The pitch at each time. Zero is unvoiced, and a negative value is the best guess for an unvoiced point.
    pub hz: Vec<f64>,
}

impl From<&Melody> for PitchTrack {
    fn from(melody: &Melody) -> Self {
        Self {
            seconds: (0..melody.frames.len()).map(|frame| melody.seconds(frame)).collect(),
            hz: melody.frames.iter().map(|pitch| f64::from(pitch.signed_hz())).collect(),
        }
    }
}

/// The five MIREX melody measures, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Scores {
    /// Of all points, those rightly unvoiced, or voiced with the right pitch.
    pub overall_accuracy: f64,
    /// Of the reference's voiced points, those whose pitch or guess is within half a semitone.
    pub raw_pitch_accuracy: f64,
    /// The same, with octave errors forgiven.
    pub raw_chroma_accuracy: f64,
    /// Of the reference's voiced points, those estimated as voiced. It is 1 when there are none.
    pub voicing_recall: f64,
    /// Of the reference's unvoiced points, those estimated as voiced. Lower is better.
    pub voicing_false_alarm: f64,
}

impl Scores {
    /// The mean over clips, each counting once whatever its length. No clips give zeros.
    pub fn mean(clips: &[Self]) -> Self {
        let mean = |measure: fn(&Self) -> f64| {
            clips.iter().fold(0.0, |sum, clip| sum + measure(clip)) / clips.len().max(1) as f64
        };
        Self {
            overall_accuracy: mean(|clip| clip.overall_accuracy),
            raw_pitch_accuracy: mean(|clip| clip.raw_pitch_accuracy),
            raw_chroma_accuracy: mean(|clip| clip.raw_chroma_accuracy),
            voicing_recall: mean(|clip| clip.voicing_recall),
            voicing_false_alarm: mean(|clip| clip.voicing_false_alarm),
        }
    }
}

/// Scores `estimate` at the times of `reference`, in linear time and without allocating.
///
/// Between two points of the estimate, voicing is that of the earlier and pitch is interpolated in cents. A track
/// that starts late has its first point repeated at time 0. An estimate that ends early holds its last point, except
/// at the last reference time, where it is unvoiced. An empty estimate is unvoiced throughout. Points labelled
/// [`UNKNOWN_HZ`] are not scored.
pub fn score(reference: &PitchTrack, estimate: &PitchTrack) -> Scores {
    let (reference, estimate) = (FromZero::new(reference), FromZero::new(estimate));
    let mut tally = Tally::default();
    if reference.has_times_of(&estimate) {
        (0..reference.len()).for_each(|point| tally.add(reference.hz(point), estimate.hz(point)));
        return tally.scores();
    }
    let mut before = 0;
    for point in 0..reference.len() {
        let seconds = reference.seconds(point);
        while before + 1 < estimate.len() && estimate.seconds(before + 1) <= seconds + SAME_INSTANT_SECONDS {
            before += 1;
        }
        let has_ended = estimate.len() == 0
            || (point + 1 == reference.len() && estimate.seconds(estimate.len() - 1) + SAME_INSTANT_SECONDS < seconds);
        tally.add(reference.hz(point), if has_ended { 0.0 } else { estimate.hz_after(before, seconds) });
    }
    tally.scores()
}

/// A view of a track in which a late first point is repeated at time 0.
struct FromZero<'a> {
    track: &'a PitchTrack,
    added: usize,
}

impl<'a> FromZero<'a> {
    fn new(track: &'a PitchTrack) -> Self {
        let starts_late = !track.hz.is_empty() && track.seconds.first().is_some_and(|&first| first > 0.0);
        Self { track, added: usize::from(starts_late) }
    }

    fn len(&self) -> usize {
        self.track.seconds.len().min(self.track.hz.len()) + self.added
    }

    fn seconds(&self, point: usize) -> f64 {
        point.checked_sub(self.added).map_or(0.0, |point| self.track.seconds[point])
    }

    fn hz(&self, point: usize) -> f64 {
        self.track.hz[point.saturating_sub(self.added)]
    }

    /// Whether the two differ by no more than rounding, so that their points pair up.
    fn has_times_of(&self, other: &Self) -> bool {
        let agree = |point| (self.seconds(point) - other.seconds(point)).abs() <= 1e-8 + 1e-5 * self.seconds(point);
        self.len() == other.len() && (0..self.len()).all(agree)
    }

    /// The signed pitch at a time between `point` and the next.
    fn hz_after(&self, point: usize, seconds: f64) -> f64 {
        let (hz, elapsed) = (self.hz(point), seconds - self.seconds(point));
        if elapsed <= SAME_INSTANT_SECONDS || hz == 0.0 || point + 1 == self.len() || self.hz(point + 1) == 0.0 {
            return hz;
        }
        let progress = elapsed / (self.seconds(point + 1) - self.seconds(point));
        hz * (self.hz(point + 1) / hz).abs().powf(progress)
    }
}

/// Counts of reference points.
#[derive(Default)]
struct Tally {
    voiced: usize,
    unvoiced: usize,
    recalled: usize,
    false_alarms: usize,
    right_pitch: usize,
    right_chroma: usize,
    recalled_with_right_pitch: usize,
}

impl Tally {
    fn add(&mut self, reference_hz: f64, estimate_hz: f64) {
        if reference_hz == UNKNOWN_HZ {
            return;
        }
        let says_voiced = estimate_hz > 0.0;
        if reference_hz <= 0.0 {
            self.unvoiced += 1;
            self.false_alarms += usize::from(says_voiced);
            return;
        }
        self.voiced += 1;
        self.recalled += usize::from(says_voiced);
        if estimate_hz != 0.0 {
            let octaves = (estimate_hz.abs() / reference_hz).log2();
            let is_right = octaves.abs() < TOLERANCE_OCTAVES;
            self.right_pitch += usize::from(is_right);
            self.right_chroma += usize::from(is_right || (octaves - octaves.round()).abs() < TOLERANCE_OCTAVES);
            self.recalled_with_right_pitch += usize::from(is_right && says_voiced);
        }
    }

    fn scores(&self) -> Scores {
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let right = self.recalled_with_right_pitch + self.unvoiced - self.false_alarms;
        Scores {
            overall_accuracy: share(right, self.voiced + self.unvoiced),
            raw_pitch_accuracy: share(self.right_pitch, self.voiced),
            raw_chroma_accuracy: share(self.right_chroma, self.voiced),
            voicing_recall: if self.voiced == 0 { 1.0 } else { share(self.recalled, self.voiced) },
            voicing_false_alarm: share(self.false_alarms, self.unvoiced),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn track(start: f64, hop: f64, hz: &[f64]) -> PitchTrack {
        PitchTrack { seconds: (0..hz.len()).map(|point| start + point as f64 * hop).collect(), hz: hz.to_vec() }
    }

    #[test]
    fn each_kind_of_error_counts_in_its_own_measures() {
        let reference = track(0.0, 0.01, &[0.0, 0.0, 0.0, 220.0, 220.0, 220.0, 220.0, 220.0]);
        let estimate = track(0.0, 0.01, &[0.0, -99.0, 99.0, 225.0, -220.0, 440.0, 228.0, 0.0]);
        let expected = Scores {
            overall_accuracy: 3.0 / 8.0,
            raw_pitch_accuracy: 0.4,
            raw_chroma_accuracy: 0.6,
            voicing_recall: 0.6,
            voicing_false_alarm: 1.0 / 3.0,
        };
        assert_eq!(score(&reference, &estimate), expected);
    }

    #[test]
    fn unknown_labels_count_in_no_measure() {
        let reference = track(0.0, 0.01, &[0.0, UNKNOWN_HZ, UNKNOWN_HZ, 220.0, 220.0]);
        let estimate = track(0.0, 0.01, &[0.0, 330.0, 0.0, 220.0, 440.0]);
        let known = score(&track(0.0, 0.01, &[0.0, 220.0, 220.0]), &track(0.0, 0.01, &[0.0, 220.0, 440.0]));
        assert_eq!((score(&reference, &estimate), known.overall_accuracy), (known, 2.0 / 3.0));
    }

    #[test]
    fn pitch_is_interpolated_in_cents_and_voicing_is_held() {
        let reference = track(0.0, 0.01, &[100.0, 200.0, 400.0, 400.0, 0.0, 0.0, 300.0]);
        let estimate = track(0.0, 0.02, &[100.0, 400.0, 0.0, 300.0]);
        assert_eq!(score(&reference, &estimate).overall_accuracy, 1.0);
    }

    #[test]
    fn a_late_start_adds_a_point_at_zero() {
        let scores = score(&track(0.02, 0.02, &[220.0, 0.0]), &track(0.0, 0.01, &[0.0; 5]));
        assert_eq!(scores.overall_accuracy, 1.0 / 3.0);
    }

    #[test]
    fn a_short_estimate_is_held_until_the_last_point() {
        assert_eq!(score(&track(0.0, 0.01, &[220.0; 5]), &track(0.0, 0.01, &[220.0; 2])).voicing_recall, 0.8);
    }

    #[test]
    fn empty_tracks_score_without_nan() {
        let (some, none) = (track(0.0, 0.01, &[0.0, 220.0]), PitchTrack::default());
        assert_eq!(score(&some, &none), Scores { overall_accuracy: 0.5, ..Scores::default() });
        assert_eq!(score(&none, &some).overall_accuracy, 0.0);
        assert_eq!(Scores::mean(&[]), Scores::default());
        assert_eq!(Scores::mean(&[score(&some, &none), score(&some, &some)]).overall_accuracy, 0.75);
    }
}
