//! The formats that need no ffmpeg.

use descant::audio::{self, AudioError, Decoder, Fallback};
use descant::{Error, Source};

use crate::support::{Folder, RATE, wav};
use crate::{SECONDS, Sound, assert_is_sweep, correlation, decode, folder, refusal, sweep};

/// Converts the sweep, then decodes it from the file and from a pipe.
#[track_caller]
fn assert_converts(folder: &Folder, arguments: &str, spare_samples: usize) {
    folder.ffmpeg(&format!("-i in.wav {arguments}"));
    let name = arguments.rsplit(' ').next().unwrap();
    let Sound { samples, rate, warnings } = Sound::of(folder, name, Fallback::Refuse);
    assert_eq!(warnings, [], "{arguments}");
    assert_is_sweep(&samples, rate, spare_samples, arguments);
    let piped = Sound::piped(&folder.read(name), Fallback::Refuse).unwrap();
    assert!(piped.samples == samples && piped.warnings.is_empty(), "{arguments}: a pipe gives another result");
    let hint = Decoder::open(folder.path(name)).unwrap().seconds_hint();
    assert!(hint.is_some_and(|seconds| seconds > 0.0), "{arguments}: hint {hint:?}");
}

#[test]
fn uncompressed_and_lossless_files_keep_every_sample() {
    let folder = folder();
    for codec in ["u8", "s16le", "s24le", "s32le", "f32le", "f64le", "mulaw", "alaw"] {
        assert_converts(&folder, &format!("-c:a pcm_{codec} -ac 2 out.wav"), 0);
    }
    for codec in ["s16be", "s24be", "s24le", "s32be", "s32le", "f32be", "f32le", "f64be"] {
        assert_converts(&folder, &format!("-c:a pcm_{codec} -ac 2 out.mov"), 0);
    }
    for arguments in [
        "-rf64 always out.wav",
        "-ar 8000 out.wav",
        "-ar 192000 -c:a pcm_s24le out.wav",
        "out.aiff",
        "-c:a pcm_s24be -ac 2 out.aiff",
        "-c:a pcm_f32be out.aiff",
        "-ac 2 out.flac",
        "-ac 6 out.flac",
        "-ac 6 -c:a pcm_s24le out.wav",
        "-ac 6 -c:a alac out.m4a",
        "-c:a flac out.oga",
        "-c:a alac out.m4a",
        "-c:a alac -ar 96000 -ac 2 out.m4a",
    ] {
        assert_converts(&folder, arguments, 0);
    }
}

#[test]
fn full_scale_is_one() {
    let folder = folder();
    for codec in ["s16le", "s24le", "s32le", "f32le"] {
        let samples = decode(&folder.ffmpeg(&format!("-i in.wav -c:a pcm_{codec} -f wav -"))).unwrap();
        assert!(samples.iter().zip(sweep(RATE)).all(|(sample, expected)| (sample - expected).abs() < 1e-4), "{codec}");
    }
}

#[test]
fn lossy_files_start_at_time_zero() {
    let folder = folder();
    for (arguments, spare_samples) in [
        ("out.mp3", 0),
        ("-q:a 4 -ac 2 out.mp3", 0),
        ("-ar 22050 out.mp3", 0),
        ("-ar 8000 out.mp3", 0),
        ("-write_xing 0 out.mp3", 1152),
        ("-write_xing 0 -q:a 4 out.mp3", 1152),
        ("-c:a libvorbis out.ogg", 0),
        ("-c:a libvorbis -ac 6 out.ogg", 0),
        ("-c:a libvorbis out.webm", 2048),
        ("out.m4a", 45),
        ("-ar 48000 -ac 2 -movflags +faststart out.m4a", 48),
        ("-c:a libmp3lame out.mp4", 45),
        ("-c:a aac out.mkv", 1024),
        ("out.aac", 1024),
        ("-c:a adpcm_ms out.wav", 2048),
    ] {
        assert_converts(&folder, arguments, spare_samples);
    }
    assert_is_sweep(&decode(&folder.ffmpeg("-i in.wav -c:a libmp3lame -f wav -")).unwrap(), RATE, 1152, "MP3 in WAV");
    let fragmented = folder.ffmpeg("-i in.wav -movflags empty_moov -frag_duration 500000 -f mp4 -");
    assert_is_sweep(&decode(&fragmented).unwrap(), RATE, 1024, "fragmented MP4");
}

#[cfg(feature = "opus")]
#[test]
fn opus_starts_at_time_zero_in_every_container() {
    let folder = folder();
    for (arguments, spare_samples) in [
        ("out.opus", 0),
        ("-ac 2 -frame_duration 60 out.ogg", 0),
        ("-frame_duration 2.5 -b:a 128k out.opus", 0),
        ("-ac 6 out.opus", 0),
        ("-ac 8 -mapping_family 1 out.opus", 0),
        ("out.webm", 960),
        ("-ac 6 out.mka", 960),
        ("out.mp4", 48),
        ("-ac 6 out.mp4", 48),
    ] {
        assert_converts(&folder, &format!("-c:a libopus {arguments}"), spare_samples);
    }
    let fragmented = folder.ffmpeg("-i in.wav -c:a libopus -movflags empty_moov -f mp4 -");
    assert_is_sweep(&decode(&fragmented).unwrap(), 48_000, 960, "fragmented MP4");
}

#[cfg(feature = "opus")]
#[test]
fn the_gain_in_an_opus_header_is_applied() {
    let folder = folder();
    folder.ffmpeg("-i in.wav -c:a libopus out.mp4");
    let mut file = folder.read("out.mp4");
    let plain = decode(&file).unwrap();
    let gain = file.windows(4).position(|bytes| bytes == b"dOps").unwrap() + 12;
    file[gain..gain + 2].copy_from_slice(&(-20i16 * 256).to_be_bytes());
    assert!(decode(&file).unwrap().iter().zip(plain).all(|(quiet, plain)| (10.0 * quiet - plain).abs() < 1e-3));
}

#[cfg(not(feature = "opus"))]
#[test]
fn opus_names_its_feature() {
    let error = refusal(&folder().ffmpeg("-i in.wav -f opus -"));
    assert!(matches!(&error, AudioError::Unsupported(what) if what.contains("opus feature")), "{error}");
}

/// ffmpeg has no encoder of HE-AAC, so these files only announce it.
#[test]
fn he_aac_gives_its_core() {
    let folder = folder();
    folder.ffmpeg("-i in.wav -ar 22050 out.m4a");
    let file = folder.read("out.m4a");
    let at = file.windows(5).position(|bytes| bytes == b"\x13\x88\x56\xe5\0").unwrap();
    for config in [b"\x13\x88\x56\xe5\xa0", b"\x2b\x8a\x08\0\0", b"\xeb\x8a\x08\0\0"] {
        let announced = [&file[..at], config, &file[at + 5..]].concat();
        assert_is_sweep(&decode(&announced).unwrap(), 22_050, 23, &format!("{config:x?}"));
    }
}

#[test]
fn pictures_and_video_are_passed_over() {
    let folder = folder();
    folder.ffmpeg("-f lavfi -i testsrc=s=640x480 -frames:v 1 -q:v 1 cover.jpg");
    assert_converts(&folder, "-i cover.jpg -map 0 -map 1 -c:v copy -q:a 2 out.mp3", 0);
    assert_converts(&folder, "-i cover.jpg -map 0 -map 1 -c:v copy -disposition:v attached_pic out.flac", 0);
    assert_converts(&folder, "-f lavfi -i testsrc=s=64x48:d=3 -c:v mpeg4 out.mp4", 45);
    assert_converts(&folder, "-f lavfi -i testsrc=s=64x48:d=3 -c:v mpeg4 out.mov", 45);
}

#[test]
fn edit_lists_delay_and_cut_the_sound() {
    let folder = folder();
    folder.ffmpeg("-f lavfi -i testsrc=s=64x48:d=4 -itsoffset 0.5 -i in.wav -c:v mpeg4 -c:a alac late.mp4");
    let (late, _) = audio::read(folder.path("late.mp4")).unwrap();
    assert!(late[..22_050].iter().all(|&sample| sample == 0.0));
    assert_is_sweep(&late[22_050..], RATE, 45, "late sound track");

    folder.ffmpeg("-i in.wav whole.m4a");
    folder.ffmpeg("-ss 1 -i whole.m4a -c copy cut.m4a");
    let (cut, _) = audio::read(folder.path("cut.m4a")).unwrap();
    assert!(correlation(&cut, &sweep(RATE)[44_100..]) > 0.99);
}

#[test]
fn the_default_sound_track_is_read() {
    let folder = folder();
    for name in ["out.mkv", "out.mp4"] {
        let tracks = "-f lavfi -i aevalsrc=0:d=3 -c:a alac -map 1 -map 0 -disposition:a:0 0 -disposition:a:1 default";
        assert_converts(&folder, &format!("{tracks} {name}"), 45);
    }
}

#[test]
fn time_counts_from_the_earliest_track() {
    let (folder, video) = (folder(), "-f lavfi -i testsrc=s=64x48:d=3:r=10 -c:v mpeg4");
    for offset in ["10", "90000"] {
        for arguments in ["-c:a flac out.mka", "-c:a alac out.m4a", &format!("{video} -c:a flac out.mkv")] {
            let (options, name) = arguments.rsplit_once(' ').unwrap();
            assert_converts(&folder, &format!("{options} -output_ts_offset {offset} {name}"), 45);
        }
    }
    // The video's frames are reordered, so its first is stamped late.
    let fragmented = folder.ffmpeg(&format!("-i in.wav {video} -bf 2 -movflags frag_keyframe+empty_moov -f mp4 -"));
    assert_is_sweep(&decode(&fragmented).unwrap(), RATE, 1024, "fragmented video");
}

#[test]
fn the_itunes_tag_gives_delay_and_length() {
    let boxed = |id: &[u8], body: &[u8]| [&(8 + body.len() as u32).to_be_bytes(), id, body].concat();
    let folder = Folder::new();
    // ffmpeg's delay of 1,024 samples and these zeros make up the 2,112 of Apple's encoder.
    folder.write("in.wav", wav(&[vec![0.0; 1088], sweep(RATE)].concat(), RATE));
    folder.ffmpeg("-i in.wav -use_editlist 0 out.m4a");
    let mut file = folder.read("out.m4a");
    let text = format!("\0\0\0\x01\0\0\0\0 00000000 00000840 00000000 {:016X}", sweep(RATE).len());
    let fields = [("mean", "\0\0\0\0com.apple.iTunes"), ("name", "\0\0\0\0iTunSMPB"), ("data", &text)];
    let tag = boxed(b"----", &fields.map(|(id, body)| boxed(id.as_bytes(), body.as_bytes())).concat());
    // These boxes all end where the file does.
    for id in [b"moov", b"udta", b"meta", b"ilst"] {
        let start = file.windows(4).rposition(|bytes| bytes == id).unwrap() - 4;
        let size = (file.len() - start + tag.len()) as u32;
        file[start..start + 4].copy_from_slice(&size.to_be_bytes());
    }
    assert_is_sweep(&decode(&[file, tag].concat()).unwrap(), RATE, 0, "iTunSMPB");
}

#[test]
fn streams_need_no_length() {
    let folder = folder();
    for format in ["wav", "wav -rf64 always", "aiff", "flac", "ogg"] {
        assert_is_sweep(&decode(&folder.ffmpeg(&format!("-i in.wav -f {format} -"))).unwrap(), RATE, 0, format);
    }
    for format in ["wav", "aiff"] {
        let from_sox = folder.tool("sox", &format!("--ignore-length in.wav -b 24 -t {format} -"));
        let sound = Sound::piped(&from_sox, Fallback::Refuse).unwrap();
        assert_is_sweep(&sound.samples, RATE, 0, format);
        assert_eq!(sound.warnings, [], "{format}");
    }
}

#[test]
fn a_wav_may_hold_no_samples() {
    let mut file = wav(&[], RATE);
    assert!(decode(&file).unwrap().is_empty());
    file.extend(b"LIST\x04\0\0\0INFO");
    file[4] += 12;
    assert!(decode(&file).unwrap().is_empty());
}

#[test]
fn no_layout_of_channels_cancels_the_sound() {
    let folder = folder();
    let many = "1 ".repeat(audio::MAX_CHANNELS);
    for layout in ["1 0", "0 1", "1 1v-1", "0 0 1 0 0 0", "0 1 1v-1", "1v-0.01 0 1", "1 1v-1 1 1v-1", &many] {
        folder.tool("sox", &format!("in.wav -b 16 out.wav remix {layout}"));
        let (samples, _) = audio::read(folder.path("out.wav")).unwrap_or_else(|error| panic!("{layout}: {error}"));
        assert_is_sweep(&samples, RATE, 0, layout);
        assert!(samples.iter().any(|&sample| sample > 0.08), "{layout}");
    }
    folder.tool("sox", "in.wav -b 16 out.wav remix 1v0.2 1v-0.2 dcshift 0.3");
    let (samples, _) = audio::read(folder.path("out.wav")).unwrap();
    assert_is_sweep(&samples, RATE, 0, "opposed channels with a DC offset");
}

#[test]
fn unrelated_channels_are_averaged() {
    let folder = folder();
    let other = descant::synth::tone(220.0, SECONDS, RATE);
    folder.write("other.wav", wav(&other, RATE));
    folder.tool("sox", "-M in.wav other.wav out.wav");
    let (samples, _) = audio::read(folder.path("out.wav")).unwrap();
    let means = sweep(RATE).into_iter().zip(other).map(|(left, right)| (left + right) / 2.0);
    assert!(samples.iter().zip(means).all(|(sample, mean)| (sample - mean).abs() < 1e-6));
}

#[test]
fn damage_does_not_shift_what_follows() {
    let folder = folder();
    for (name, filler) in [("out.mp3", 0), ("out.mp3", 0xff), ("out.flac", 0), ("out.m4a", 0), ("out.m4a", 0x55)] {
        folder.ffmpeg(&format!("-i in.wav {name}"));
        let mut file = folder.read(name);
        let third = file.len() / 3;
        file[third..third + 1500].fill(filler);
        let samples = decode(&file).unwrap_or_else(|error| panic!("{name}: {error}"));
        let last_second = 2 * RATE as usize;
        assert!(correlation(&samples[last_second..], &sweep(RATE)[last_second..]) > 0.99, "{name}");
    }
}

#[test]
fn a_lost_ogg_page_is_refused() {
    let mut file = folder().ffmpeg("-i in.wav -page_duration 300000 -f ogg -");
    let at = file.len() * 2 / 3;
    file[at] ^= 0xff;
    assert!(matches!(refusal(&file), AudioError::Damaged(how) if how.contains("Ogg page")));
}

#[test]
fn corrupt_bytes_give_bounded_audio_or_an_error() {
    let (folder, mut random) = (folder(), fastrand::Rng::with_seed(1));
    let plain = ["out.wav", "out.aiff", "out.mp3", "out.flac", "out.ogg", "out.m4a", "out.mka", "out.aac"];
    for name in plain.into_iter().chain(["-c:a libopus out.webm"]) {
        folder.ffmpeg(&format!("-i in.wav -t 0.3 {name}"));
        let file = folder.read(name.rsplit(' ').next().unwrap());
        for _ in 0..200 {
            let mut corrupt = file.clone();
            for reach in [64, 800, file.len()].map(|reach| reach.min(file.len())) {
                let offset = random.usize(..reach);
                corrupt[if random.bool() { offset } else { file.len() - 1 - offset }] = random.u8(..);
            }
            match decode(&corrupt) {
                Ok(samples) => assert!(samples.len() <= 601 * 48_000, "{name}"),
                Err(error) => assert!(!matches!(error, Error::Io(_)), "{name}: {error}"),
            }
        }
    }
}

#[test]
fn other_files_are_not_audio() {
    let (folder, mut random) = (folder(), fastrand::Rng::with_seed(2));
    let labels = "time,frequency\n0.01,220.0\n".repeat(2000);
    let utf16: Vec<u8> = format!("\u{feff}{labels}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut files = vec![labels.into_bytes(), utf16, b"ID3 tags to fix".to_vec(), vec![0; 50_000], vec![0xff; 50_000]];
    files.extend((0..300).map(|_| (0..random.usize(1..20_000)).map(|_| random.u8(..)).collect()));
    for name in ["mute.mp4", "mute.mkv"] {
        folder.ffmpeg(&format!("-f lavfi -i testsrc -frames:v 1 {name}"));
        assert_eq!(refusal(&folder.read(name)), AudioError::NoSoundTrack, "{name}");
    }
    for name in ["cover.jpg", "cover.png"] {
        folder.ffmpeg(&format!("-f lavfi -i testsrc -frames:v 1 {name}"));
        files.push(folder.read(name));
    }
    for (index, file) in files.iter().enumerate() {
        assert_eq!(refusal(file), AudioError::NotAudio, "file {index}");
    }
    assert_eq!(refusal(&[]), AudioError::Empty);
}

#[test]
fn absurd_headers_are_refused() {
    let patched = |offset: usize, bytes: &[u8]| {
        let mut file = wav(&[0.0; 100], RATE);
        file[offset..offset + bytes.len()].copy_from_slice(bytes);
        file
    };
    for (file, cause) in [
        (patched(16, &[0xf0, 0xff, 0xff, 0xff]), "format chunk"),
        (patched(22, &[0, 0]), "channels"),
        (patched(22, &[0xff, 0xff]), "channels"),
        (wav(&[0.0; 100], 0), "sample rate"),
        (wav(&[0.0; 100], 4_000_000_000), "sample rate"),
        (b"\0\0\0\x10ftypM4A \0\0\0\0\xff\xff\xff\xf0moov".to_vec(), "index claims"),
    ] {
        let error = decode(&file).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn padded_24_bit_samples_are_read_unless_their_layout_is_unknown() {
    let padded = |pad: fn(i32) -> i32| {
        let samples = sweep(RATE).into_iter().flat_map(|sample| pad((sample * 8_388_608.0) as i32).to_le_bytes());
        let mut file = wav(&sweep(RATE), RATE);
        file[20..36].copy_from_slice(b"\x01\0\x01\0\x44\xac\0\0\x10\xb1\x02\0\x04\0\x18\0");
        file.splice(44.., samples);
        decode(&file)
    };
    assert_is_sweep(&padded(|sample| sample << 8).unwrap(), RATE, 0, "in the high bytes");
    assert_is_sweep(&padded(|sample| sample).unwrap(), RATE, 0, "in the low bytes");
    for pad in [|sample| sample & 0xff_ffff, |sample| sample & 0xff_ff00, |sample| (sample as f32).to_bits() as i32] {
        assert!(padded(pad).unwrap_err().to_string().contains("padded to 32 bits"));
    }
}

#[test]
fn a_tag_after_a_flac_file_costs_no_sound() {
    let folder = folder();
    folder.ffmpeg("-i in.wav a.flac");
    let (flac, id3v1) = (folder.read("a.flac"), [&b"TAG"[..], &[b' '; 125]].concat());
    let ape = [&b"APETAGEX\xd0\x07\0\0"[..], &[1; 100_000]].concat();
    let id3v2 = [&b"ID3\x03\0\0\0\0\0\x10"[..], &[0; 16]].concat();
    for tag in [id3v1.clone(), [&ape[..], &id3v1].concat(), id3v2] {
        let tagged = [&flac[..], &tag].concat();
        assert_is_sweep(&decode(&tagged).unwrap(), RATE, 0, "one file");
        assert_eq!(decode(&tagged.repeat(2)).unwrap().len(), 2 * sweep(RATE).len());
    }
}
