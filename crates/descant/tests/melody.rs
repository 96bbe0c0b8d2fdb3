//! Melody extraction through the library, on the CPU and on a GPU at default limits.

use std::sync::Mutex;

use descant::evaluate::{PitchTrack, score};
use descant::{Device, Extractor, Melody, SalienceSettings, Samples, Settings, notes, synth};

const RATE: u32 = 16_000;

fn devices() -> Vec<Device> {
    #[cfg(feature = "gpu")]
    {
        use descant::gpu::{Context, ContextOptions};
        let context = Context::new(ContextOptions { allow_software: true, default_limits: true });
        vec![Device::Cpu, Device::Shared(pollster::block_on(context).unwrap())]
    }
    #[cfg(not(feature = "gpu"))]
    vec![Device::Cpu]
}

fn extract(settings: &Settings, device: &Device, samples: &[f32]) -> Melody {
    Extractor::new(settings.clone(), device.clone()).unwrap().extract(samples, RATE).unwrap()
}

fn methods() -> [Settings; 2] {
    [Settings::default(), Settings::classic()]
}

fn on_cpu(samples: &[f32]) -> [Melody; 2] {
    methods().map(|settings| extract(&settings, &Device::Cpu, samples))
}

fn methods_on_devices() -> Vec<(Settings, Device)> {
    devices().into_iter().flat_map(|device| methods().map(|settings| (settings, device.clone()))).collect()
}

fn accuracy(reference: &Melody, estimate: &Melody) -> f64 {
    score(&PitchTrack::from(reference), &PitchTrack::from(estimate)).overall_accuracy
}

fn keys(melody: &Melody) -> Vec<u8> {
    notes::transcribe(melody, &Default::default()).unwrap().notes.iter().map(|note| note.pitch).collect()
}

fn play(keys: &[u8], seconds: f64) -> Vec<f32> {
    keys.iter().flat_map(|&key| synth::tone(440.0 * ((f64::from(key) - 69.0) / 12.0).exp2(), seconds, RATE)).collect()
}

#[test]
fn a_song_is_followed_alike_on_every_device() {
    let song = synth::song(7, 20.0, RATE);
    for settings in [Settings::default(), Settings::classic(), Settings::paper()] {
        let melodies: Vec<Melody> = devices().iter().map(|device| extract(&settings, device, &song.samples)).collect();
        for melody in &melodies {
            assert!(accuracy(&song.melody, melody) > 0.9, "{}", accuracy(&song.melody, melody));
            assert!(accuracy(&melodies[0], melody) >= 0.998);
        }
    }
}

#[test]
fn every_key_of_the_range_is_found_within_five_cents() {
    for key in 28..=96 {
        let hz = 440.0 * ((f32::from(key) - 69.0) / 12.0).exp2();
        for (method, melody) in on_cpu(&play(&[key], 0.5)).iter().enumerate() {
            let found = melody.frames[25].voiced_hz();
            assert!((1200.0 * (found / hz).log2()).abs() < 5.0, "{hz} Hz gave {found} by method {method}");
        }
    }
}

#[test]
fn a_solo_keeps_its_leaps() {
    let tune = [60, 62, 60, 84, 60, 48, 60, 72, 62, 40, 64, 62];
    assert_eq!(on_cpu(&play(&tune, 0.4)).each_ref().map(keys), [tune; 2]);
}

#[test]
fn level_and_offset_do_not_matter() {
    let samples = synth::song(8, 10.0, RATE).samples;
    for (gain, offset) in [(1e-3, 0.0), (32_768.0, 0.0), (0.1, 0.5)] {
        let changed: Vec<f32> = samples.iter().map(|sample| sample * gain + offset).collect();
        for (before, after) in on_cpu(&samples).iter().zip(on_cpu(&changed)) {
            assert!(accuracy(before, &after) > 0.98, "gain {gain}, offset {offset}");
        }
    }
}

#[test]
fn a_quiet_verse_survives_beside_a_loud_chorus() {
    let mut song = synth::song(9, 120.0, RATE);
    song.samples[..60 * RATE as usize].iter_mut().for_each(|sample| *sample *= 0.1);
    for found in on_cpu(&song.samples) {
        assert!(accuracy(&song.melody, &found) > 0.9, "{}", accuracy(&song.melody, &found));
    }
}

#[test]
fn noise_and_constants_have_no_melody() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut sounds = vec![vec![0.3; 2 * RATE as usize], vec![0.0; 100], vec![0.5], Vec::new()];
    // From white noise to a rumble.
    for (memory, seconds) in [(0.0, 10), (0.8, 10), (0.99, 10)] {
        let mut level = 0.0;
        let next = |_| {
            level = memory * level + (1.0 - memory) * (random.f32() - 0.5);
            level
        };
        sounds.push((0..seconds * RATE).map(next).collect());
    }
    for (settings, device) in methods_on_devices().into_iter().chain([(Settings::paper(), Device::Cpu)]) {
        for (index, sound) in sounds.iter().enumerate() {
            let melody = extract(&settings, &device, sound);
            assert_eq!(melody.frames.len(), sound.len().div_ceil(160));
            let voiced = melody.frames.iter().filter(|frame| frame.voiced || !frame.hz.is_finite()).count();
            assert_eq!(voiced, 0, "sound {index}, {:?} at {} Hz", settings.method, settings.salience.sample_rate);
        }
    }
}

#[test]
fn a_lone_tone_is_one_note_and_what_surrounds_it_is_unvoiced() {
    let mut random = fastrand::Rng::with_seed(1);
    // Even noise of this width is at -70 dBFS.
    let noise = (0..44_100).map(|_| 0.0011 * (random.f32() - 0.5)).collect();
    let tone = synth::tone(220.0, 1.0, 44_100);
    let surrounded = [vec![0.0; 44_100], tone.clone(), noise].concat();
    for (settings, device) in methods_on_devices() {
        let extractor = Extractor::new(settings, device).unwrap();
        let [few, blip, alone, surrounded] =
            [&tone[..100], &tone[..2205], &tone, &surrounded].map(|sound| extractor.extract(sound, 44_100).unwrap());
        assert!(keys(&few).is_empty() && matches!(keys(&blip)[..], [] | [57]));
        assert!(blip.frames.iter().all(|frame| frame.hz.is_finite() && frame.confidence.is_finite()));
        assert_eq!([keys(&alone), keys(&surrounded)], [[57]; 2]);
        assert!(surrounded.frames[..95].iter().chain(&surrounded.frames[206..]).all(|frame| !frame.voiced));
    }
}

#[test]
fn the_sample_rate_changes_neither_pitch_nor_length() {
    for (settings, device) in methods_on_devices() {
        let extractor = Extractor::new(settings, device).unwrap();
        for rate in [8_000, 16_000, 22_050, 44_100, 48_000, 96_000] {
            let frames = extractor.extract(&synth::tone(440.0, 0.5, rate), rate).unwrap().frames;
            assert_eq!(frames.len(), 50);
            assert!(
                frames[10..40].iter().all(|frame| (frame.voiced_hz() / 440.0).log2().abs() < 10.0 / 1200.0),
                "{rate}"
            );
        }
    }
}

#[test]
fn low_and_narrow_ranges_work_or_are_refused_by_name() {
    for device in devices() {
        let within = |min_hz, max_hz| {
            let salience = SalienceSettings { min_hz, max_hz, ..Default::default() };
            Extractor::new(Settings { salience, ..Settings::classic() }, device.clone())
        };
        let melody = within(435.0, 445.0).unwrap().extract(&synth::tone(440.0, 1.0, 44_100), 44_100).unwrap();
        assert!((melody.frames[50].voiced_hz() - 440.0).abs() < 1.0);
        for (min_hz, max_hz, name) in [(10.0, 41.0, "min_hz"), (440.0, 440.0, "max_hz"), (500.0, 400.0, "max_hz")] {
            let message = within(min_hz, max_hz).err().expect("a refusal").to_string();
            assert!(message.contains(name) && message.contains("must be"), "{message}");
        }
    }
}

#[test]
fn every_device_keeps_the_same_short_notes_at_any_hop() {
    let notes = [(220.0, 0.04), (262.0, 0.07), (330.0, 0.1), (392.0, 0.15)];
    let spaced = |(hz, seconds)| [vec![0.0; 4800], synth::tone(hz, seconds, RATE), vec![0.0; 1600]].concat();
    let samples = notes.map(spaced).concat();
    let want = keys(&extract(&Settings::default(), &Device::Cpu, &samples));
    assert!(want.ends_with(&[64, 67]), "{want:?}");
    let mut halved = Settings::default();
    halved.salience.hop_ms /= 2.0;
    for device in devices() {
        for settings in [&Settings::default(), &halved] {
            assert_eq!(keys(&extract(settings, &device, &samples)), want);
        }
    }
}

#[test]
fn runs_repeat_with_any_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(2);
    let samples: Vec<f32> = (0..10_000).map(|_| random.f32() - 0.5).chain(synth::song(2, 8.0, RATE).samples).collect();
    for (settings, device) in methods_on_devices() {
        let run = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| extract(&settings, &device, &samples))
        };
        let first = run(1);
        assert!(first.frames.iter().any(|frame| frame.voiced));
        assert!([4, 1, 3, 4].into_iter().all(|threads| run(threads) == first));
    }
}

#[test]
fn clips_that_share_batches_get_their_own_results() {
    let mut clips: Vec<Vec<f32>> = (0..16).map(|seed| synth::song(seed, 0.17 * seed as f64, RATE).samples).collect();
    clips[11][20_000] = f32::NAN;
    for (settings, device) in methods_on_devices() {
        let extractor = Extractor::new(settings, device).unwrap().keep_salience(100);
        let results = Mutex::new(Vec::new());
        let keep = |index, result| results.lock().unwrap().push((index, result));
        extractor.analyze_all(clips.len(), |index| Ok(Samples::new(&clips[index], RATE)), keep);
        let mut results = results.into_inner().unwrap();
        results.sort_by_key(|(index, _)| *index);
        assert!(results.iter().map(|(index, _)| *index).eq(0..clips.len()));
        for (index, result) in results {
            if index == 11 {
                assert!(result.unwrap_err().to_string().contains("1.2500 s"));
            } else {
                assert!(
                    result.unwrap() == extractor.analyze(Samples::new(&clips[index], RATE)).unwrap(),
                    "clip {index}"
                );
            }
        }
    }
}

#[test]
fn half_an_hour_has_no_seams() {
    let scale = [60, 62, 64, 65, 67, 69, 71, 72];
    let once = play(&scale, 0.37);
    // A software adapter is too slow for the whole, but a minute or three already cross its batches.
    for ((settings, device), repeats) in methods_on_devices().iter().zip([609, 609, 16, 61]) {
        assert!(keys(&extract(settings, device, &once.repeat(repeats))) == scale.repeat(repeats));
    }
}

#[test]
fn more_frames_than_one_dispatch_holds_are_right_to_the_last() {
    let settings =
        Settings { salience: SalienceSettings { hop_ms: 128.0 / 44.1, ..Default::default() }, ..Settings::classic() };
    let samples = play(&[57], 200.0);
    for device in devices() {
        let frames = extract(&settings, &device, &samples).frames;
        assert_eq!(frames.len(), 68_907);
        assert!(frames[10..68_897].iter().all(|frame| (frame.voiced_hz() - 220.0).abs() < 0.5));
        #[cfg(feature = "gpu")]
        if let Device::Shared(context) = device {
            // That of one batch, however long the recording is.
            let peak = context.take_peak_bytes();
            assert!((1..32 << 20).contains(&peak), "{peak} bytes");
        }
    }
}

#[test]
fn kept_candidates_can_be_tracked_again() {
    let extractor = Extractor::new(Settings::classic(), Device::Cpu).unwrap();
    let analysis = extractor.analyze(Samples::new(&synth::song(4, 10.0, RATE).samples, RATE)).unwrap();
    let mut tracking = Settings::default().tracking;
    assert_eq!(descant::track(&analysis.candidates, &tracking).unwrap(), analysis.melody);
    tracking.voicing_margin = 5.0;
    let voiced = |melody: &Melody| melody.frames.iter().filter(|frame| frame.voiced).count();
    assert!(voiced(&descant::track(&analysis.candidates, &tracking).unwrap()) > voiced(&analysis.melody));
    tracking.weights.vibrato = f32::NAN;
    assert!(descant::track(&analysis.candidates, &tracking).unwrap_err().to_string().contains("weights.vibrato"));
}

#[test]
fn a_last_note_is_not_lost_to_its_long_decay() {
    let mut samples = play(&[72, 69, 67], 0.4);
    let fading = |(index, sample): (usize, f32)| sample * (0.7 - index as f32 / 4000.0).exp().clamp(1e-3, 1.0);
    samples.extend(play(&[65], 8.0).into_iter().enumerate().map(fading));
    assert_eq!(on_cpu(&samples).each_ref().map(keys), [[72, 69, 67, 65]; 2]);
}

#[test]
fn narrowed_candidates_give_the_quieter_of_two_tones() {
    let (low, high) = (synth::tone(220.0, 1.0, RATE), synth::tone(622.0, 1.0, RATE));
    let both: Vec<f32> = low.iter().zip(high).map(|(low, high)| low + 0.6 * high).collect();
    for settings in methods() {
        let candidates =
            Extractor::new(settings, Device::Cpu).unwrap().analyze(Samples::new(&both, RATE)).unwrap().candidates;
        assert_eq!(candidates.narrow(0.0, f32::INFINITY).unwrap(), candidates);
        for (min_hz, max_hz, hz) in [(150.0, 400.0, 220.0), (500.0, 800.0, 622.0)] {
            let melody = descant::track(&candidates.narrow(min_hz, max_hz).unwrap(), &Default::default()).unwrap();
            assert!((melody.frames[50].hz - hz).abs() < 4.0, "{:?}", melody.frames[50]);
        }
        assert!(candidates.narrow(500.0, 400.0).unwrap_err().to_string().contains("above min_hz"));
    }
}
