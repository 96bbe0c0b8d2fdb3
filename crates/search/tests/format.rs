//! The bytes of an index.

use descant_search::{FORMAT_VERSION, Index, SearchError, Song, Stamp, tunes};

const FIXTURE: &[u8] = include_bytes!("fixtures/version-1.index");

#[test]
fn the_fixture_is_read_searched_and_written_back() {
    let index = Index::from_bytes(FIXTURE).unwrap();
    assert_eq!(index.songs().map(Song::name).collect::<Vec<_>>(), ["Frère Jacques", "Korobeiniki", "This Old Man"]);
    let song = index.get("Frère Jacques").unwrap();
    assert_eq!(song.stamp(), Stamp { bytes: 14, modified_nanoseconds: -7 });
    assert!((song.seconds() - 16.0).abs() < 0.1 && (song.melody().frames[3].hz - 349.23).abs() < 0.01);

    let query = tunes().find(|tune| tune.title == "Korobeiniki").unwrap().melody();
    assert_eq!(index.search(&query, 1).unwrap()[0].song, "Korobeiniki");
    assert_eq!(index.to_bytes(), FIXTURE);
}

#[test]
fn songs_are_replaced_and_removed_by_name() {
    let mut index = Index::from_bytes(FIXTURE).unwrap();
    let song = Song::from_melody("Korobeiniki", &tunes().next().unwrap().melody()).unwrap();
    assert!(index.insert(song.clone()).is_some() && index.len() == 3);
    assert_eq!(Index::from_bytes(&index.to_bytes()).unwrap(), index);
    assert_eq!([index.remove("Korobeiniki"), index.remove("Korobeiniki")], [Some(song), None]);
    assert!(Index::from_bytes(&Index::new().to_bytes()).unwrap().is_empty());
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    for at in 0..FIXTURE.len() {
        let mut changed = FIXTURE.to_vec();
        changed[at] ^= 1 << (at % 8);
        assert!(Index::from_bytes(&changed).is_err() && Index::from_bytes(&FIXTURE[..at]).is_err(), "at {at}");
    }
}

#[test]
fn a_record_that_overruns_is_refused_despite_its_checksum() {
    let mut bytes = FIXTURE[..FIXTURE.len() - 9].to_vec();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    assert!(matches!(Index::from_bytes(&bytes), Err(SearchError::DamagedIndex(_))));
}

#[test]
fn a_newer_version_and_a_foreign_file_are_told_from_damage() {
    let mut newer = FIXTURE.to_vec();
    newer[12] += 1;
    assert_eq!(Index::from_bytes(&newer), Err(SearchError::NewerIndex(FORMAT_VERSION + 1)));
    assert_eq!(Index::from_bytes(b"RIFF....WAVEfmt ...."), Err(SearchError::NotIndex));
}
