//! Any bytes as the songs of an index, which is then searched.
#![no_main]

use std::sync::LazyLock;

use descant::Melody;
use descant::search::{FORMAT_VERSION, Index, tunes};

static QUERY: LazyLock<Melody> = LazyLock::new(|| {
    let mut query = tunes().next().unwrap().melody();
    query.frames.truncate(250);
    query
});

libfuzzer_sys::fuzz_target!(|songs: &[u8]| {
    let _ = Index::from_bytes(songs);
    // Chance would never get past the checksum.
    let mut file = [b"DescantIndex", &FORMAT_VERSION.to_le_bytes()[..], songs].concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    let Ok(index) = Index::from_bytes(&file) else { return };
    assert!(Index::from_bytes(&index.to_bytes()).unwrap().songs().eq(index.songs()));
    index.songs().for_each(|song| drop(song.melody()));
    assert!(index.search(&QUERY, 3).unwrap().iter().all(|found| (0.0..=1.0).contains(&found.score)));
});
