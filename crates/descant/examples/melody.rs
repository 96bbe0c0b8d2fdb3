//! Prints the notes of a recording: `cargo run --release --example melody examples/song.flac`

use descant::audio::Decoder;
use descant::{Device, Extractor, Settings, notes};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name an audio file")?;
    let extractor = Extractor::new(Settings::default(), Device::Auto)?;
    let melody = extractor.analyze(Decoder::open(path)?)?.melody;
    for note in notes::transcribe(&melody, &Default::default())?.notes {
        println!("{:6.2} s  MIDI {:3}  {:6.1} Hz", note.onset_seconds, note.pitch, note.hz);
    }
    Ok(())
}
