//! Any bytes as an audio file, for the built-in decoders.
#![no_main]

use std::io::Cursor;
use std::panic;

use descant::Source;
use descant::audio::{Decoder, Fallback};

/// A few bytes can rightly stand for minutes of silence.
const MOST_PIECES: usize = 16;

/// The decoder turns a codec's panic into an error, so only those in Descant's own code are findings.
fn abort_on_own_panics_only() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.location().is_some_and(|place| place.file().replace('\\', "/").contains("crates/descant/")) {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: abort_on_own_panics_only(), |bytes: &[u8]| {
    let Ok(mut decoder) = Decoder::from_reader_with(Cursor::new(bytes.to_vec()), Fallback::Refuse) else { return };
    assert!(decoder.seconds_hint().is_none_or(f64::is_finite));
    for _ in 0..MOST_PIECES {
        if !matches!(decoder.read(&mut Vec::new()), Ok(true)) {
            break;
        }
    }
});
