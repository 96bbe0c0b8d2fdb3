//! Finding a tune, and saying where and how it was sung.

use descant_core::melody::{Melody, Pitch};
use descant_search::{Index, SearchError, Song, tunes};

fn book() -> Index {
    tunes().map(|tune| Song::from_melody(tune.title, &tune.melody()).unwrap()).collect()
}

fn tune(title: &str) -> Melody {
    tunes().find(|tune| tune.title == title).unwrap().melody()
}

fn melody(frames: Vec<Pitch>) -> Melody {
    Melody { hop_seconds: 0.01, duration_seconds: frames.len() as f64 * 0.01, frames }
}

/// `song` at the time that `place` gives for each second of the query, moved by `semitones` of that second.
fn sing(song: &Melody, seconds: f64, place: impl Fn(f64) -> f64, semitones: impl Fn(f64) -> f64) -> Melody {
    let frame = |frame: usize| {
        let time = frame as f64 * 0.01;
        let pitch = song.frames.get((place(time) * 100.0) as usize).copied().unwrap_or_default();
        Pitch { hz: pitch.hz * (semitones(time) / 12.0).exp2() as f32, ..pitch }
    };
    melody((0..(seconds * 100.0) as usize).map(frame).collect())
}

#[test]
fn reports_place_key_and_tempo() {
    let (index, song) = (book(), tune("Scarborough Fair"));
    for (start, tempo, semitones) in [(0.0, 1.0, 0.0), (3.3, 0.5, -14.3), (6.0, 2.0, 25.6), (12.3, 1.27, 0.5)] {
        let query = sing(&song, 8.0 / tempo, |time| start + time * tempo, |_| semitones);
        let found = &index.search(&query, 1).unwrap()[0];
        let summary = (&found.song, found.start_seconds, found.end_seconds, found.tempo_ratio);
        assert_eq!(found.song, "Scarborough Fair");
        assert!(
            (found.start_seconds - start).abs() < 0.3 && (found.end_seconds - start - 8.0).abs() < 0.4,
            "{summary:?}"
        );
        assert!((f64::from(found.tempo_ratio) / tempo - 1.0).abs() < 0.05, "{summary:?}");
        assert!(
            (f64::from(found.transposition_semitones) - semitones).abs() < 0.3,
            "{}",
            found.transposition_semitones
        );
    }
}

#[test]
fn finds_every_tune_through_drift_rubato_gaps_and_octave_errors() {
    let (index, mut rng) = (book(), fastrand::Rng::with_seed(9));
    assert!(index.len() >= 36);
    for tune in tunes() {
        let song = tune.melody();
        let (start, tempo) = (rng.f64() * (song.duration_seconds - 9.0).max(0.0), 0.8 + 0.45 * rng.f64());
        let (key, drift) = (rng.f64() * 24.0 - 12.0, rng.f64() * 0.4 - 0.2);
        let place = |time: f64| start + tempo * time + 0.2 * time.sin();
        let mut query = sing(&song, 8.0, place, |time| key + drift * time + 0.3 * (35.0 * time).sin());
        for stretch in query.frames.chunks_mut(20) {
            match rng.u8(..10) {
                0 => stretch.fill(Pitch::default()),
                1 => stretch.iter_mut().for_each(|pitch| pitch.hz *= 2.0),
                _ => {}
            }
        }
        assert_eq!(index.search(&query, 1).unwrap()[0].song, tune.title);
    }
}

#[test]
fn the_alignment_lays_the_query_over_the_song() {
    let place = |time: f64| 2.0 + 1.2 * time + 0.25 * time.sin();
    let mut query = sing(&tune("Greensleeves"), 8.0, place, |_| -5.0);
    query.frames[..100].fill(Pitch::default());
    let frames = book().search(&query, 1).unwrap().remove(0).alignment;
    assert!((frames[0].query_seconds - 1.0).abs() < 0.06);
    assert!(frames.is_sorted_by(|a, b| a.query_seconds < b.query_seconds && a.song_seconds <= b.song_seconds));
    assert!(frames.iter().all(|frame| (frame.song_seconds - place(frame.query_seconds)).abs() < 0.35));
    let errors: Vec<f32> = frames.iter().filter_map(|frame| Some(frame.query_pitch? - frame.song_pitch?)).collect();
    assert!(errors.iter().filter(|error| error.abs() < 0.3).count() * 4 > frames.len() * 3);
}

#[test]
fn finds_a_place_deep_in_a_long_song_with_a_long_query() {
    let (mut frames, mut start) = (Vec::new(), 0.0);
    for tune in tunes() {
        if tune.title == "Silent Night" {
            start = frames.len() as f64 * 0.01;
        }
        frames.extend(tune.melody().frames);
    }
    let medley = melody(frames);
    let query = sing(&medley, 60.0, |time| start + 0.9 * time, |_| 3.0);
    let found = &Index::from_iter([Song::from_melody("medley", &medley).unwrap()]).search(&query, 5).unwrap()[0];
    assert!((found.start_seconds - start).abs() < 0.3 && (found.end_seconds - start - 18.0).abs() < 0.5);
}

#[test]
fn quiet_notes_that_were_called_unvoiced_still_count() {
    let mut query = sing(&tune("Sakura"), 8.0, |time| time + 6.0, |_| 0.0);
    query.frames[50..].iter_mut().for_each(|pitch| *pitch = Pitch { voiced: false, level: 0.2, ..*pitch });
    assert_eq!(book().search(&query, 1).unwrap()[0].song, "Sakura");
    query.frames[50..].iter_mut().for_each(|pitch| pitch.level = 0.001);
    assert!(matches!(book().search(&query, 1), Err(SearchError::ShortQuery { .. })));
}

#[test]
fn ranks_each_song_once_on_any_number_of_threads() {
    let (mut index, query) = (book(), sing(&tune("Aura Lee"), 6.0, |time| time, |_| 1.0));
    index.insert(Song::from_melody("blip", &melody(query.frames[..5].to_vec())).unwrap());
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| index.search(&query, usize::MAX).unwrap())
    });
    assert_eq!(one, three);
    assert!(one.is_sorted_by(|a, b| a.score >= b.score) && one.iter().all(|found| (0.0..=1.0).contains(&found.score)));
    let mut names: Vec<_> = one.iter().map(|found| found.song.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, index.songs().map(Song::name).collect::<Vec<_>>());
    assert_eq!(index.search(&query, 0).unwrap(), []);
    assert_eq!(Index::new().search(&query, 3).unwrap(), []);
}

#[test]
fn refuses_what_has_no_tune() {
    let (index, song) = (book(), tune("Frère Jacques"));
    let refusal = |query: Melody| index.search(&query, 1).unwrap_err();
    assert_eq!(refusal(melody(Vec::new())), SearchError::SilentQuery);
    assert_eq!(refusal(melody(vec![Pitch::default(); 800])), SearchError::SilentQuery);
    assert_eq!(refusal(melody(vec![Pitch { hz: f32::NAN, ..song.frames[0] }; 800])), SearchError::SilentQuery);
    assert_eq!(refusal(melody(vec![song.frames[0]; 800])), SearchError::FlatQuery);
    assert!(matches!(refusal(melody(song.frames[..80].to_vec())), SearchError::ShortQuery { .. }));
    for hop_seconds in [0.0, -1.0, f64::NAN, 1e9] {
        assert!(matches!(refusal(Melody { hop_seconds, ..song.clone() }), SearchError::Hop(_)));
    }
    assert_eq!(Song::from_melody("", &melody(vec![Pitch::default(); 99])), Err(SearchError::NoMelody));
    let endless = Melody { hop_seconds: 1.0, ..melody(vec![song.frames[0]; 22_000]) };
    assert_eq!(Song::from_melody("", &endless), Err(SearchError::LongSong));
}

#[test]
fn wild_curves_give_finite_matches() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut wild = || {
        let (octaves, voicing) = (rng.f32().powi(3) * 200.0, rng.f32());
        let frames = (0..rng.usize(..1500)).map(|_| {
            let hz = 300.0 * ((rng.f32() - 0.5) * octaves).exp2();
            Pitch { hz, voiced: rng.f32() < voicing, confidence: rng.f32(), level: rng.f32() }
        });
        Melody { hop_seconds: 0.05, ..melody(frames.collect()) }
    };
    let index: Index = (0..6).filter_map(|number| Song::from_melody(number.to_string(), &wild()).ok()).collect();
    let matches: Vec<_> = (0..20).filter_map(|_| index.search(&wild(), 6).ok()).flatten().collect();
    assert!(matches.len() > 30);
    for found in matches {
        assert!((found.score + found.tempo_ratio + found.transposition_semitones).is_finite());
        assert!(0.0 <= found.start_seconds && found.start_seconds <= found.end_seconds);
    }
}
