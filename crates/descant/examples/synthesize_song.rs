//! Writes the bundled song as raw samples. To make `examples/song.flac` from them:
//!
//! `cargo run --example synthesize_song | ffmpeg -f f32le -ar 22050 -i - -sample_fmt s16 examples/song.flac`

use std::io::Write;

fn main() -> std::io::Result<()> {
    let song = descant::synth::song(1, 12.0, 22_050);
    std::io::stdout().write_all(&song.samples.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<u8>>())
}
