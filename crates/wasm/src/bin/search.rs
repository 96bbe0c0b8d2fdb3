//! The module of `descant/search`: query by humming. It needs no device.
#![allow(dead_code, reason = "it uses only a part of the files that the modules share")]

#[path = "../error.rs"]
mod error;
#[path = "../melody.rs"]
mod melody;
#[path = "../panics.rs"]
mod panics;
#[path = "../values.rs"]
mod values;

use descant_search::{AlignedFrame as Aligned, Index, MAX_MIDI_BYTES, SearchError, Song};
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::{Failure, Result};
use crate::melody::Melody;
use crate::values::{bytes, export, parse};

const DEFAULT_TOP: usize = 10;
/// The bytes and the songs that they hold must both fit in the module's memory.
const MAX_INDEX_BYTES: usize = 1 << 30;

/// One song of an index.
#[derive(Serialize, Tsify)]
pub struct IndexedSong {
    name: String,
    seconds: f64,
}

/// One song, at the place that is most like the query.
#[derive(Serialize, Tsify)]
pub struct Match {
    /// The song's name.
    song: String,
    /// How well the query fits, from 0 to 1. It ranks songs and is not a probability.
    score: f32,
    /// The time in the song of the query's first pitched sound.
    start_seconds: f64,
    /// The time in the song at which the query's last pitched sound ends.
    end_seconds: f64,
    /// How far the query is above the song, on average.
    transposition_semitones: f32,
    /// The query's speed over the song's: 2 is twice as fast.
    tempo_ratio: f32,
    /// The two curves, frame by frame of the query, to draw one over the other.
    alignment: Vec<AlignedFrame>,
}

/// A moment of the query, and the moment of the song that it was matched with.
#[derive(Serialize, Tsify)]
pub struct AlignedFrame {
    query_seconds: f64,
    /// It never falls from one frame to the next.
    song_seconds: f64,
    /// The query's MIDI pitch in the song's key, unless it rests.
    query_pitch: Option<f32>,
    /// The song's MIDI pitch, unless it rests.
    song_pitch: Option<f32>,
}

/// A public-domain tune that comes with Descant.
#[derive(Serialize, Tsify)]
pub struct Tune {
    title: &'static str,
    melody: Melody,
}

/// Songs in memory, each under its own name. It comes from `openIndex`; `free` it when it is no longer needed.
#[wasm_bindgen]
pub struct SongIndex(Index);

/// An index that is empty, or has the songs of `file`.
#[wasm_bindgen(js_name = readIndex)]
pub fn read_index(#[wasm_bindgen(unchecked_param_type = "Uint8Array | undefined")] file: JsValue) -> Result<SongIndex> {
    if file.is_undefined() {
        return Ok(SongIndex(Index::new()));
    }
    Ok(SongIndex(Index::from_bytes(&bytes("the index", file, MAX_INDEX_BYTES)?)?))
}

#[wasm_bindgen]
impl SongIndex {
    /// Adds the song of a melody, in place of any of the same name.
    pub fn add(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "string")] name: JsValue,
        melody: Ts<Melody>,
    ) -> Result<()> {
        self.0.insert(Song::from_melody(text(&name)?, &Melody::import(&melody)?)?);
        Ok(())
    }

    /// Adds the song of a MIDI file, in place of any of the same name.
    #[wasm_bindgen(js_name = addMidi)]
    pub fn add_midi(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "string")] name: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Uint8Array")] file: JsValue,
    ) -> Result<()> {
        self.0.insert(Song::from_melody(text(&name)?, &read_midi(file)?)?);
        Ok(())
    }

    /// Takes a song out, and says whether it was there.
    pub fn remove(&mut self, #[wasm_bindgen(unchecked_param_type = "string")] name: JsValue) -> Result<bool> {
        Ok(self.0.remove(&text(&name)?).is_some())
    }

    /// Every song, in order of name.
    pub fn songs(&self) -> Vec<Ts<IndexedSong>> {
        self.0.songs().map(|song| export(&IndexedSong { name: song.name().into(), seconds: song.seconds() })).collect()
    }

    /// A song's melody as it is stored, at 20 frames a second and to a quarter of a semitone.
    pub fn melody(&self, #[wasm_bindgen(unchecked_param_type = "string")] name: JsValue) -> Result<Option<Ts<Melody>>> {
        Ok(self.0.get(&text(&name)?).map(|song| Melody::export(&song.melody())))
    }

    /// The songs that are most like `query`, best first. One that is silent, too short or on one note is refused.
    pub fn search(&self, query: Ts<Melody>, top: Option<f64>) -> Result<Vec<Ts<Match>>> {
        let top = top.map_or(Ok(DEFAULT_TOP), |top| parse("top", &top.into()))?;
        Ok(self.0.search(&Melody::import(&query)?, top)?.into_iter().map(Match::export).collect())
    }

    /// The index in the versioned format that the command reads too.
    #[wasm_bindgen(js_name = toBytes)]
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }
}

/// The bundled tunes, in order of title.
#[wasm_bindgen]
pub fn tunes() -> Vec<Ts<Tune>> {
    descant_search::tunes()
        .map(|tune| export(&Tune { title: tune.title, melody: Melody::new(&tune.melody()) }))
        .collect()
}

/// Whether a file that starts with these 12 bytes or more is MIDI.
#[wasm_bindgen(js_name = isMidi)]
pub fn is_midi(#[wasm_bindgen(unchecked_param_type = "Uint8Array")] head: JsValue) -> Result<bool> {
    Ok(descant_search::is_midi(&bytes("head", head, MAX_INDEX_BYTES)?))
}

/// The melody of a MIDI file: the top line of the part that is most like a tune.
#[wasm_bindgen(js_name = midiMelody)]
pub fn midi_melody(#[wasm_bindgen(unchecked_param_type = "Uint8Array")] file: JsValue) -> Result<Ts<Melody>> {
    Ok(Melody::export(&read_midi(file)?))
}

fn read_midi(file: JsValue) -> Result<descant::Melody> {
    Ok(descant_search::midi_melody(&bytes("the MIDI file", file, MAX_MIDI_BYTES)?)?)
}

fn text(name: &JsValue) -> Result<String> {
    name.as_string().ok_or_else(|| Failure::input("name must be a string"))
}

impl Match {
    fn export(found: descant_search::Match) -> Ts<Self> {
        let descant_search::Match { score, start_seconds, end_seconds, transposition_semitones, tempo_ratio, .. } =
            found;
        let frame = |&Aligned { query_seconds, song_seconds, query_pitch, song_pitch }| AlignedFrame {
            query_seconds,
            song_seconds,
            query_pitch,
            song_pitch,
        };
        let (alignment, song) = (found.alignment.iter().map(frame).collect(), found.song.clone());
        export(&Self { song, score, start_seconds, end_seconds, transposition_semitones, tempo_ratio, alignment })
    }
}

impl From<SearchError> for Failure {
    fn from(error: SearchError) -> Self {
        Self::input(error.to_string())
    }
}

fn main() {
    panics::throw_as_errors();
}
