//! Any bytes as a label file, which is then scored.
#![no_main]

use descant::evaluate::{PitchTrack, score};
use descant::formats::read_track;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(track) = read_track(&file) else { return };
    assert!(track.seconds.is_sorted_by(|a, b| a < b) && track.seconds.len() == track.hz.len());
    let other = PitchTrack { seconds: vec![0.0, 0.01, 1.0], hz: vec![0.0, 220.0, -440.0] };
    for scores in [score(&track, &other), score(&other, &track)] {
        assert!((0.0..=1.0).contains(&scores.overall_accuracy));
    }
});
