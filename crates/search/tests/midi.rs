//! Finding the melody of a MIDI file.

use descant_core::notes::hz_to_midi;
use descant_search::{MAX_MIDI_BYTES, SearchError, midi_melody};

const TUNE: [u8; 16] = [64, 62, 60, 62, 64, 65, 67, 65, 69, 67, 65, 64, 62, 64, 62, 60];
/// Half a second, at the default tempo.
const BEAT: u32 = 96;

/// The tick and the bytes of each event.
type Track = Vec<(u32, Vec<u8>)>;

/// One key every `step` ticks from `start`.
fn play(channel: u8, start: u32, step: u32, keys: impl IntoIterator<Item = u8>) -> Track {
    let events = |(number, key)| {
        let tick = start + number * step;
        [(tick, vec![0x90 | channel, key, 80]), (tick + step, vec![0x90 | channel, key, 0])]
    };
    (0..).zip(keys).flat_map(events).collect()
}

fn meta(tick: u32, kind: u8, data: &[u8]) -> Track {
    vec![(tick, [&[0xff, kind, data.len() as u8], data].concat())]
}

fn file(format: u8, division: [u8; 2], tracks: &[Track]) -> Vec<u8> {
    let mut bytes = [&b"MThd\0\0\0\x06\0"[..], &[format, 0, tracks.len() as u8], &division].concat();
    for mut track in tracks.iter().cloned() {
        track.sort_by_key(|event| event.0);
        let (mut body, mut now) = (Vec::new(), 0);
        for (tick, event) in track {
            body.extend([21, 14, 7].map(|shift| ((tick - now) >> shift) as u8 | 0x80));
            body.push((tick - now) as u8 & 0x7f);
            body.extend(event);
            now = tick;
        }
        body.extend(b"\0\xff\x2f\0");
        bytes.extend([&b"MTrk"[..], &(body.len() as u32).to_be_bytes(), &body].concat());
    }
    bytes
}

fn song(tracks: &[Track]) -> Vec<u8> {
    file(1, [0, BEAT as u8], tracks)
}

/// The keys that sound, without repeats.
fn keys(bytes: &[u8]) -> Vec<u8> {
    let frames = midi_melody(bytes).unwrap().frames;
    let mut keys: Vec<u8> = frames.iter().filter(|f| f.voiced).map(|f| hz_to_midi(f.hz).round() as u8).collect();
    keys.dedup();
    keys
}

fn band() -> Vec<Track> {
    let chords = [0, 4, 7].map(|interval| play(1, 0, 4 * BEAT, [72, 77, 79, 72].map(|root| root + interval)));
    let bass = play(2, 0, BEAT, TUNE.map(|key| key - 24));
    let arpeggio = play(3, 0, BEAT / 4, [72, 76, 79, 84].repeat(16));
    let drums = play(9, 0, BEAT, TUNE.map(|key| key + 5));
    let fanfare = play(4, 0, BEAT / 2, [79, 81]);
    vec![chords.concat(), bass, arpeggio, drums, fanfare]
}

#[test]
fn picks_the_tune_from_a_band_in_tracks_or_channels() {
    let mut tracks = band();
    tracks.insert(3, play(0, 0, BEAT, TUNE));
    assert_eq!(keys(&song(&tracks)), TUNE);
    assert_eq!(keys(&file(0, [0, BEAT as u8], &[tracks.concat()])), TUNE);
}

#[test]
fn a_name_or_lyrics_outweigh_a_higher_line() {
    let (tune, descant) = (play(0, 0, BEAT, TUNE), play(1, BEAT / 2, BEAT, TUNE.map(|key| key + 9)));
    assert_ne!(keys(&song(&[descant.clone(), tune.clone()])), TUNE);
    assert_eq!(keys(&song(&[descant.clone(), [meta(0, 3, b"Lead Vocal"), tune.clone()].concat()])), TUNE);
    let lyrics = (0..16).flat_map(|beat| meta(beat * BEAT, 5, b"la")).collect();
    assert_eq!(keys(&song(&[descant, tune, lyrics])), TUNE);
}

#[test]
fn takes_the_top_of_a_piano_part() {
    let left_hand = play(0, 0, BEAT / 2, [43, 47].repeat(16));
    let thirds = play(0, 0, BEAT, TUNE.map(|key| key - 3));
    assert_eq!(keys(&song(&[[left_hand, thirds, play(0, 0, BEAT, TUNE)].concat()])), TUNE);
}

#[test]
fn follows_the_tune_to_another_instrument() {
    let second = TUNE.map(|key| key + 7);
    assert_eq!(keys(&song(&[play(0, 0, BEAT, TUNE), play(1, 16 * BEAT, BEAT, second)])), [TUNE, second].concat());
}

#[test]
fn keeps_legato_notes_and_notes_that_are_never_released() {
    let mut track = play(0, 0, BEAT, TUNE);
    track.iter_mut().skip(1).step_by(2).for_each(|release| release.0 += BEAT / 8);
    assert_eq!(keys(&song(&[track.clone()])), TUNE);
    assert_eq!(keys(&song(&[track.into_iter().step_by(2).collect()])), TUNE);
}

#[test]
fn keeps_time_in_every_form_of_file() {
    let seconds = |bytes: &[u8]| midi_melody(bytes).unwrap().duration_seconds;
    let tune = play(0, 0, BEAT, TUNE);
    assert!(
        (seconds(&song(&[meta(8 * BEAT, 0x51, &1_000_000u32.to_be_bytes()[1..]), tune.clone()])) - 12.0).abs() < 1e-6
    );
    assert!((seconds(&file(2, [0, BEAT as u8], &[tune.clone(), tune.clone()])) - 16.0).abs() < 1e-6);
    let timecode = file(1, [-24i8 as u8, 4], &[tune]);
    assert!((seconds(&timecode) - 16.0).abs() < 1e-6);
    let size = |more: usize| ((timecode.len() + more) as u32).to_le_bytes();
    assert_eq!(keys(&[&b"RIFF"[..], &size(12), b"RMIDdata", &size(0), &timecode].concat()), TUNE);
}

#[test]
fn refuses_bad_files_by_cause() {
    let (tune, refusal) = ([play(0, 0, BEAT, TUNE)], |bytes: &[u8]| midi_melody(bytes).unwrap_err());
    for bytes in [&b""[..], b"not music", &song(&tune)[..100], &file(1, [0, 0], &tune), &file(1, [0x80, 4], &tune)] {
        assert!(matches!(refusal(bytes), SearchError::Midi(_)), "{bytes:?}");
    }
    assert_eq!(refusal(&song(&[play(9, 0, BEAT, TUNE)])), SearchError::NoMelody);
    assert_eq!(refusal(&song(&[play(0, 0, 0xfff_ffff, [60, 62])])), SearchError::LongSong);
    assert_eq!(refusal(&vec![0; MAX_MIDI_BYTES + 1]), SearchError::LargeMidi);
}

#[test]
fn damaged_files_give_a_melody_or_an_error() {
    let (whole, mut rng) = (song(&band()[..2]), fastrand::Rng::with_seed(2));
    let read = (0..500).filter(|_| {
        let mut bytes = whole.clone();
        (0..3).for_each(|_| bytes[rng.usize(..whole.len())] = rng.u8(..));
        midi_melody(&bytes).is_ok()
    });
    assert!((1..500).contains(&read.count()));
}

#[test]
fn irregular_events_that_players_accept_lose_no_note() {
    let plain = play(0, 0, BEAT, TUNE);
    // Each stands before the ninth event, the start of a note. After the last two, that goes by running status.
    for (odd, dropped) in [(&[0xb0, 7, 128][..], 0), (&[0xf2, 1, 2], 0), (&[0xf8], 1), (&[0xff, 0x06, 1, b'B'], 1)] {
        let mut track = plain.clone();
        track[8].1.drain(..dropped);
        track.insert(8, (track[8].0, odd.to_vec()));
        assert_eq!(midi_melody(&song(&[track])), midi_melody(&song(std::slice::from_ref(&plain))), "{odd:x?}");
    }
    let overrun = [plain, vec![(9999, vec![0xf0, 0x7f])]].concat();
    assert!(midi_melody(&song(&[overrun])).unwrap_err().to_string().contains("past the end"));
}

#[test]
fn a_wrong_length_or_padding_loses_no_track() {
    let tracks = [play(2, 0, BEAT, TUNE.map(|key| key - 24)), band().remove(0), play(0, 0, BEAT, TUNE)];
    let whole = song(&tracks);
    let starts: Vec<usize> = (0..whole.len()).filter(|&at| whole[at..].starts_with(b"MTrk")).collect();
    assert_eq!((starts.len(), keys(&whole)), (3, TUNE.to_vec()));
    for start in [0].into_iter().chain(starts.clone()) {
        let len = u32::from_be_bytes(whole[start + 4..start + 8].try_into().unwrap());
        let to_the_end = (whole.len() - start - 8) as u32;
        for wrong in (len.saturating_sub(20)..len + 20).chain([0, to_the_end, u32::MAX]) {
            let bytes = [&whole[..start + 4], &wrong.to_be_bytes(), &whole[start + 8..]].concat();
            assert_eq!(midi_melody(&bytes), midi_melody(&whole), "{wrong} for {len} at {start}");
        }
    }
    for at in starts.iter().copied().chain([whole.len()]) {
        for padding in [&b"\0"[..], &[0x1a; 50], b"XFIH\0\0\0\x04MTrk"] {
            let bytes = [&whole[..at], padding, &whole[at..]].concat();
            assert_eq!(midi_melody(&bytes), midi_melody(&whole), "{padding:?} at {at}");
        }
    }
    let renamed = [&whole[..starts[2]], b"MTrX", &whole[starts[2] + 4..]].concat();
    for bytes in [&renamed, &whole[..starts[2] + 5]] {
        assert!(midi_melody(bytes).unwrap_err().to_string().contains("only 2 of its 3 tracks"));
    }
}

#[test]
fn a_title_does_not_make_the_tune_a_backing_part() {
    let (lower, tune) = (play(0, 0, BEAT, TUNE.map(|key| key - 5)), play(1, 0, BEAT, TUNE));
    let named = |name: &[u8]| keys(&song(&[lower.clone(), [meta(0, 3, name), tune.clone()].concat()]));
    assert_eq!(named(b"Back in the Valley"), TUNE);
    assert_ne!(named(b"Backing"), TUNE);
}
