//! The files that go to the `ffmpeg` program.

use std::io::{ErrorKind, Read};
use std::net::TcpListener;

use descant::Error;
use descant::audio::{self, AudioError, Decoder, Fallback};

use crate::support::Folder;
use crate::{SECONDS, Sound, folder, refusal};

const VIDEO: &str = "-f lavfi -i testsrc=s=64x48:d=3:r=25";
/// Several of these codecs have a delay that their files do not state.
const SLACK_SECONDS: f64 = 0.05;

/// Checks that the file gives the sweep, also from a pipe, and that a walk would take it under any name.
#[track_caller]
fn assert_is_read(folder: &Folder, file: &[u8], case: &str) {
    folder.write("unnamed", file);
    let sound = Sound::of(folder, "unnamed", Fallback::Ffmpeg);
    sound.assert_sweep_at(0.0, SLACK_SECONDS, case);
    assert!((sound.seconds() - SECONDS).abs() < 0.15, "{case}: {} s", sound.seconds());
    assert_eq!(sound.warnings, [], "{case}");
    assert!(audio::has_audio_content(&folder.path("unnamed")), "{case}");
}

#[test]
fn other_formats_are_read_with_ffmpeg_and_named_without_it() {
    let folder = folder();
    folder.write("chapters", ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=2\ntitle=One\n");
    for (arguments, name) in [
        (&*format!("{VIDEO} -c:v libx265 -x265-params log-level=none a.mp4"), "MP4"),
        ("-i chapters -c:a libvorbis a.webm", "Matroska"),
        (&format!("{VIDEO} -c:a libmp3lame a.avi"), "AVI"),
        (&format!("{VIDEO} a.flv"), "FLV"),
        (&format!("{VIDEO} a.ts"), "MPEG-TS"),
        (&format!("{VIDEO} -c:a ac3 a.m2ts"), "MPEG-TS"),
        (&format!("{VIDEO} -c:a libmp3lame a.mpg"), "MPEG video"),
        ("-ac 6 a.m4a", "surround"),
        ("-ac 6 a.aac", "surround"),
        ("-ac 6 -c:a pcm_s16le a.mov", "MP4"),
        ("-c:a libopus -ac 3 -mapping_family 255 a.webm", "Opus"),
        ("-c:a libopus -ac 3 -mapping_family 255 a.opus", "Opus"),
        ("-c:a ac3 a.mka", "AC-3"),
        ("a.ac3", "AC-3"),
        ("a.eac3", "AC-3"),
        ("a.mp2", "MP2"),
        ("a.wma", "Windows Media"),
        ("-c:a alac a.caf", "Core Audio"),
        ("a.au", "Sun audio"),
        ("a.w64", "Wave64"),
        ("a.wv", "WavPack"),
        ("a.ast", "AST"),
        ("a.sf", "IRCAM"),
        ("a.tta", "True Audio"),
        ("-ar 16000 -q:a 10 a.spx", "Speex"),
        ("-ar 8000 -c:a gsm_ms a.wav", "WAV"),
    ] {
        folder.ffmpeg(&format!("-i in.wav {arguments}"));
        let file = folder.read(arguments.rsplit(' ').next().unwrap());
        assert_is_read(&folder, &file, arguments);
        let error = Decoder::open_with(folder.path("unnamed"), Fallback::Refuse).expect_err(arguments).to_string();
        assert!(error.contains(name) && error.contains("install ffmpeg"), "{arguments}: {error}");
    }
}

#[test]
fn unusual_files_of_built_in_formats_are_read() {
    let folder = folder();
    let mut file = folder.tool("sox", "in.wav -b 24 -t wavpcm -");
    file[34] = 20;
    assert_is_read(&folder, &file, "20-bit WAV");

    folder.ffmpeg("-i in.wav -id3v2_version 0 a.mp3");
    let mut random = fastrand::Rng::with_seed(3);
    let mut after_junk = |bytes| [(0..bytes).map(|_| random.u8(..)).collect(), folder.read("a.mp3")].concat();
    Sound::piped(&after_junk(2000), Fallback::Refuse).unwrap().assert_sweep_at(0.0, 0.0, "a little junk");
    Sound::piped(&after_junk(9000), Fallback::Ffmpeg).unwrap().assert_sweep_at(0.0, 0.06, "much junk");
}

#[test]
fn tracks_times_and_channels_follow_the_same_rules() {
    let folder = folder();
    folder.ffmpeg(&format!("{VIDEO} -itsoffset 0.5 -i in.wav -c:v mpeg4 -c:a wavpack late.mkv"));
    Sound::of(&folder, "late.mkv", Fallback::Ffmpeg).assert_sweep_at(0.5, 0.0, "a late sound track");

    let silence = "-f lavfi -i aevalsrc=0|0:d=3 -map 1 -map 0 -disposition:a:0 0 -disposition:a:1 default";
    folder.ffmpeg(&format!("-i in.wav {silence} -c:a wavpack second.mka"));
    Sound::of(&folder, "second.mka", Fallback::Ffmpeg).assert_sweep_at(0.0, 0.0, "the default track");

    folder.tool("sox", "in.wav -b 16 opposed.au remix 1 1v-1");
    Sound::of(&folder, "opposed.au", Fallback::Ffmpeg).assert_sweep_at(0.0, 0.0, "a reversed channel");
}

#[test]
fn the_first_default_track_is_read_whatever_its_channels() {
    let folder = folder();
    let tracks =
        format!("-i in.wav -f lavfi -i aevalsrc=0|0:d=3 {VIDEO} -map 2 -map 0 -map 1 -c:a ac3 -c:v mpeg2video");
    for output in ["-disposition:a default a.mkv", "a.avi", "a.ts"] {
        folder.ffmpeg(&format!("{tracks} {output}"));
        assert_is_read(&folder, &folder.read(output.rsplit(' ').next().unwrap()), output);
    }
}

#[test]
fn sound_that_starts_after_its_video_keeps_its_time() {
    let folder = folder();
    for name in ["a.ts", "a.m2ts", "a.mpg", "a.vob"] {
        folder.ffmpeg(&format!("{VIDEO} -itsoffset 1 -i in.wav -c:a ac3 {name}"));
        let piped = Sound::piped(&folder.read(name), Fallback::Ffmpeg).unwrap();
        for sound in [Sound::of(&folder, name, Fallback::Ffmpeg), piped] {
            sound.assert_sweep_at(1.0, 0.02, name);
            assert_eq!(sound.warnings, [], "{name}");
        }
    }
}

#[test]
fn big_endian_wav_gives_its_sound_or_is_named() {
    let folder = folder();
    for encoding in ["unsigned -b 8", "signed -b 16", "signed -b 24 -t wavpcm", "signed -b 32 -t wavpcm"] {
        folder.tool("sox", &format!("in.wav -B -e {encoding} big.wav"));
        assert_is_read(&folder, &folder.read("big.wav"), encoding);
    }
    // Whether ffmpeg reads these depends on its version.
    for encoding in ["-e float -b 32", "-e signed -b 24", "-e u-law", "-e ima-adpcm"] {
        folder.tool("sox", &format!("in.wav -B {encoding} big.wav"));
        match Sound::read(Decoder::open(folder.path("big.wav"))) {
            Ok(sound) => sound.assert_sweep_at(0.0, 0.0, encoding),
            Err(error) => assert!(error.to_string().contains("cannot read big-endian WAV"), "{encoding}: {error}"),
        }
    }
}

#[test]
fn a_walk_finds_rare_formats_and_they_are_read() {
    let folder = folder();
    folder.write("rare/Project.sf", "Signature-Version: 1.0\n");
    folder.ffmpeg("-i in.wav -ar 16000 rare/a.g722 -ar 48000 -ac 2 rare/a.aptx rare/a.sbc rare/a.ast rare/a.sf");
    folder.tool("sox", "in.wav rare/a.8svx");
    let found: Vec<_> = audio::recordings(&folder.path("rare")).map(Result::unwrap).collect();
    assert_eq!(found.len(), 6, "{found:?}");
    for path in found {
        Sound::read(Decoder::open(&path)).unwrap().assert_sweep_at(0.0, 0.01, &path.to_string_lossy());
    }
}

#[test]
fn a_video_without_sound_is_called_that() {
    let folder = folder();
    for name in ["a.avi", "a.mp4", "a.mkv", "a.ts", "a.ogv"] {
        folder.ffmpeg(&format!("{VIDEO} {name}"));
        let result = audio::read(folder.path(name)).map(|(samples, _)| samples.len());
        assert!(matches!(result, Err(Error::Audio(AudioError::NoSoundTrack))), "{name}: {result:?}");
    }
}

#[test]
fn a_name_is_never_an_option_or_a_url() {
    let folder = folder();
    let file = folder.ffmpeg("-i in.wav -f au -");
    let names = ["-y", "a b%03d.au", "é#?.au", "concat:in.wav|in.wav", "pipe:0", "a\n[error] b"];
    for name in &names[..if cfg!(unix) { names.len() } else { 2 }] {
        folder.write(name, &file);
        let sound = Sound::of(&folder, name, Fallback::Ffmpeg);
        assert_eq!((sound.seconds(), sound.warnings), (SECONDS, vec![]), "{name}");
    }
}

#[test]
fn a_playlist_leads_to_no_other_file_and_no_server() {
    let (folder, server) = (folder(), TcpListener::bind("127.0.0.1:0").unwrap());
    server.set_nonblocking(true).unwrap();
    folder.ffmpeg("-i in.wav part.ts");
    let playlist = |part: &str| format!("#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{part}\n#EXT-X-ENDLIST\n");
    for (name, text) in [
        ("local.m3u8", playlist("part.ts")),
        ("remote.m3u8", playlist(&format!("http://{}/part.ts", server.local_addr().unwrap()))),
        ("script.wav", "ffconcat version 1.0\nfile in.wav\n".into()),
    ] {
        folder.write(name, text);
        assert!(matches!(audio::read(folder.path(name)), Err(Error::Audio(AudioError::NotAudio))), "{name}");
    }
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn ffmpeg_finds_no_sound_in_other_files() {
    let (folder, mut random) = (folder(), fastrand::Rng::with_seed(4));
    let labels = "\u{feff}time,frequency\n".to_owned() + &"0.01,220.0\n".repeat(20_000);
    folder.write("utf16.mp3", labels.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    folder.write("noise.mp3", (0..500_000).map(|_| random.u8(..)).collect::<Vec<_>>());
    folder.ffmpeg(&format!("{VIDEO} -frames:v 1 cover.png"));
    for name in ["utf16.mp3", "noise.mp3", "cover.png"] {
        let result = audio::read(folder.path(name)).map(|(samples, _)| samples.len());
        assert!(matches!(result, Err(Error::Audio(AudioError::NotAudio))), "{name}: {result:?}");
        assert!(!result.unwrap_err().to_string().contains("install"));
    }
}

#[test]
fn an_endless_stream_is_refused() {
    let header = folder().ffmpeg("-i in.wav -f au -");
    assert!(matches!(refusal(&header), AudioError::Unsupported(_)));
    let error = Decoder::from_reader(std::io::Cursor::new(header).chain(std::io::repeat(0))).unwrap_err();
    assert!(error.to_string().contains("256 MiB"), "{error}");
}
