//! What a search finds.

use crate::Song;
use crate::align::Step;
use crate::curve::{FRAMES_PER_SECOND, STEPS_PER_SEMITONE};
use crate::query::Query;

/// One song, at the place that is most like the query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Match {
    /// The song's name.
    pub song: String,
    /// How well the query fits, from 0 to 1. It ranks songs and is not a probability.
    pub score: f32,
    /// The time in the song of the query's first pitched sound.
    pub start_seconds: f64,
    /// The time in the song at which the query's last pitched sound ends.
    pub end_seconds: f64,
    /// How far the query is above the song, on average.
    pub transposition_semitones: f32,
    /// The query's speed over the song's: 2 is twice as fast.
    pub tempo_ratio: f32,
    /// The two curves, frame by frame of the query, to draw one over the other.
    pub alignment: Vec<AlignedFrame>,
}

/// A moment of the query, and the moment of the song that it was matched with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlignedFrame {
    /// The time in the query's recording.
    pub query_seconds: f64,
    /// The time in the song. It never falls from one frame to the next.
    pub song_seconds: f64,
    /// The query's MIDI pitch less the transposition, so in the song's key. `None` in a rest.
    pub query_pitch: Option<f32>,
    /// The song's MIDI pitch. `None` in a rest.
    pub song_pitch: Option<f32>,
}

impl Match {
    pub(crate) fn new(song: &Song, query: &Query, score: f32, path: &[Step]) -> Self {
        let voiced = || query.voiced().map(|(frame, _)| (frame as f32, &path[frame]));
        let mean = |term: &dyn Fn((f32, &Step)) -> f32| voiced().map(term).sum::<f32>() / voiced().count() as f32;
        let transposition_semitones = mean(&|(_, step)| step.shift as f32) / STEPS_PER_SEMITONE as f32
            + (f32::from(query.curve.centre) - f32::from(song.curve.centre));
        // The slope of the least-squares line through the path.
        let middle = mean(&|(frame, _)| frame);
        let tempo_ratio = mean(&|(frame, step)| (frame - middle) * (step.song_frame - path[0].song_frame))
            / mean(&|(frame, _)| (frame - middle).powi(2));

        let song_seconds = |frame: f32| (f64::from(frame) / FRAMES_PER_SECOND).clamp(0.0, song.seconds());
        let align = |(frame, (step, &value)): (usize, (&Step, &u8))| AlignedFrame {
            query_seconds: query.start_seconds + frame as f64 / FRAMES_PER_SECOND,
            song_seconds: song_seconds(step.song_frame),
            query_pitch: query.curve.note(value).map(|note| note - transposition_semitones),
            song_pitch: (song.curve.frames.get(step.song_frame.round() as isize as usize))
                .and_then(|&value| song.curve.note(value)),
        };
        Self {
            song: song.name.clone(),
            score,
            start_seconds: song_seconds(path[0].song_frame),
            end_seconds: song_seconds(path[path.len() - 1].song_frame + tempo_ratio),
            transposition_semitones,
            tempo_ratio,
            alignment: path.iter().zip(&query.curve.frames).enumerate().map(align).collect(),
        }
    }
}
