//! Model files, live use, and what carries the network from one batch to the next.

use descant_core::evaluate::{PitchTrack, score};
use descant_core::melody::{Melody, Method, Settings, track};
use descant_core::neural::{CpuNetwork, LiveMelody, LivePitch, Model, Row, Voicer};
use descant_core::salience::{Batch, BatchOutput, Candidates, Framer};
use descant_core::synth;

const BUILT_IN: &[u8] = include_bytes!("../models/salience.safetensors");

fn edited(from: &str, to: &str) -> Vec<u8> {
    let at = BUILT_IN.windows(from.len()).position(|bytes| bytes == from.as_bytes()).unwrap();
    [&BUILT_IN[..at], to.as_bytes(), &BUILT_IN[at + from.len()..]].concat()
}

#[test]
fn the_built_in_model_is_tiny() {
    let file = safetensors::SafeTensors::deserialize(BUILT_IN).unwrap();
    assert!(file.iter().map(|(_, tensor)| tensor.shape().iter().product::<usize>()).sum::<usize>() <= 90_000);
}

#[test]
fn a_damaged_or_mismatched_model_is_refused_with_the_cause() {
    let mut flipped = BUILT_IN.to_vec();
    flipped[BUILT_IN.len() - 1000] ^= 1;
    for (bytes, cause) in [
        (Vec::new(), "not a safetensors file"),
        (vec![0xff; 64], "not a safetensors file"),
        (BUILT_IN[..BUILT_IN.len() / 2].to_vec(), "is damaged"),
        (flipped, "checksum"),
        (edited("descant-salience", "another-networks"), "not a salience network"),
        (edited("\"version\":\"1\"", "\"version\":\"2\""), "format version \"2\""),
        (edited("trunk.logit", "trunk.logiu"), "lacks the tensor trunk.logit"),
        (edited("[8,2,3,7]", "[8,2,7,3]"), "trunk.stem.weight"),
    ] {
        let message = Model::from_bytes(&bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_setting_that_the_method_would_ignore_is_refused() {
    type Change = fn(&mut Settings);
    let changes: [(Method, Change); 4] = [
        (Method::Neural, |settings| settings.salience.harmonics = 5),
        (Method::Neural, |settings| settings.tracking.voicing_margin = 2.0),
        (Method::Classic, |settings| settings.tracking.voicing_threshold = 0.2),
        (Method::Classic, |settings| settings.model = Some(Model::built_in())),
    ];
    for (method, change) in changes {
        let mut settings = Settings { method, ..Settings::default() };
        change(&mut settings);
        assert!(settings.check().unwrap_err().to_string().starts_with("method must be"));
        settings.method = if method == Method::Neural { Method::Classic } else { Method::Neural };
        settings.check().unwrap();
    }
}

/// With a batch for every `block` of samples, and a judgement of the voicing after each.
fn candidates(samples: &[f32], block: usize) -> Candidates {
    let (model, mut batch, mut output) = (Model::built_in(), Batch::default(), BatchOutput::default());
    let (network, mut voicer) = (CpuNetwork::new(model.clone()), Voicer::new(&model, &Settings::default()));
    let mut framer = Framer::with_framing(model.framing(), 16_000).unwrap();
    let mut run = |batch: &mut Batch| {
        network.run(batch, false, &mut output);
        voicer.extend(Row::all(&output), None);
        voicer.judge();
        batch.clear();
    };
    for block in samples.chunks(block) {
        framer.push(block, &mut batch).unwrap();
        if block.len() < samples.len() {
            run(&mut batch);
        }
    }
    let seconds = framer.finish(&mut batch);
    run(&mut batch);
    let mut candidates = voicer.finish();
    candidates.duration_seconds = seconds;
    candidates
}

#[test]
fn no_bit_depends_on_where_batches_end() {
    let samples = synth::song(5, 70.0, 16_000).samples;
    assert!(candidates(&samples, 123_457) == candidates(&samples, samples.len()));
}

#[test]
fn candidates_can_be_stored_and_tracked_at_another_threshold() {
    let found = candidates(&synth::song(6, 5.0, 16_000).samples, usize::MAX);
    assert_eq!(Candidates::restore(&Settings::default(), found.rows(), found.duration_seconds).unwrap(), found);
    assert!(Candidates::restore(&Settings::default(), &found.rows()[1..], 0.0).is_err());
    let voiced = [0.01, 0.5, 0.999].map(|voicing_threshold| {
        let tracking = descant_core::melody::TrackingSettings { voicing_threshold, ..Default::default() };
        track(&found, &tracking).unwrap().frames.iter().filter(|frame| frame.voiced).count()
    });
    assert!(voiced[0] > voiced[1] && voiced[1] > voiced[2], "{voiced:?}");
}

/// The pitches, and the longest that any of them waited.
fn listen(samples: &[f32], rate: u32, block: usize) -> (Vec<LivePitch>, f64) {
    let (mut live, mut heard, mut delay) = (LiveMelody::new(Settings::default(), rate).unwrap(), Vec::new(), 0.0f64);
    for (index, samples) in samples.chunks(block).enumerate() {
        for ready in live.push(samples).unwrap() {
            delay = delay.max((index * block) as f64 / f64::from(rate) - ready.seconds);
            heard.push(*ready);
        }
    }
    heard.extend(live.finish());
    (heard, delay)
}

#[test]
fn live_pitches_come_within_the_stated_delay_whatever_the_blocks() {
    const { assert!(LiveMelody::DELAY_SECONDS <= 0.15) };
    for rate in [8000, 11_025, 16_000, 44_100, 48_000] {
        let samples = synth::tone(330.0, 0.735, rate);
        let (heard, delay) = listen(&samples, rate, 1);
        assert!(delay > 0.1 && delay <= LiveMelody::DELAY_SECONDS, "{delay} s at {rate} Hz");
        assert!(heard.iter().enumerate().all(|(frame, heard)| (heard.seconds - frame as f64 / 100.0).abs() < 1e-9));
        assert_eq!(heard.len(), 74);
        assert!(heard[10..64].iter().all(|heard| (heard.pitch.voiced_hz() - 330.0).abs() < 2.0), "at {rate} Hz");
        assert!([441, samples.len()].iter().all(|&block| listen(&samples, rate, block).0 == heard));
    }
}

#[test]
fn a_song_is_followed_live() {
    let song = synth::song(7, 20.0, 44_100);
    let frames = listen(&song.samples, 44_100, 512).0.iter().map(|heard| heard.pitch).collect();
    let heard = Melody { frames, ..song.melody.clone() };
    let accuracy = score(&PitchTrack::from(&song.melody), &PitchTrack::from(&heard)).overall_accuracy;
    assert!(accuracy > 0.88, "{accuracy}");
}

#[test]
fn live_use_survives_a_bad_block_and_refuses_bad_settings() {
    let mut live = LiveMelody::new(Settings::default(), 16_000).unwrap();
    let bad = [vec![0.1; 40_000], vec![f32::NAN]].concat();
    assert!(live.push(&bad).unwrap_err().to_string().contains("2.5000 s"));
    assert!(live.push(&[]).unwrap().is_empty() && live.finish().is_empty());
    assert!(LiveMelody::new(Settings::classic(), 16_000).is_err_and(|error| error.to_string().contains("neural")));
    assert!(LiveMelody::new(Settings::default(), 100).is_err_and(|error| error.to_string().contains("sample rate")));
}
