//! Any bytes as a MIDI file, and as the events of one track.
#![no_main]

use descant::search::{Song, midi_melody};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let track = [b"MThd\0\0\0\x06\0\0\0\x01\x01\xe0MTrk", &(bytes.len() as u32).to_be_bytes()[..], bytes].concat();
    for melody in [bytes, &track].into_iter().flat_map(midi_melody) {
        let _ = Song::from_melody("song", &melody);
    }
});
