//! Files that are joined end to end, and streams whose rate or channels change.

use descant::audio::{AudioWarning, Fallback};

use crate::support::Folder;
use crate::{SECONDS, Sound, folder};

/// Converts the sweep in each way, and joins the files with `between` after each.
fn join(folder: &Folder, conversions: &[&str], between: &[u8]) -> Vec<Vec<u8>> {
    let part = |arguments: &&str| {
        folder.ffmpeg(&format!("-i in.wav {arguments}"));
        [&folder.read(arguments.rsplit(' ').next().unwrap()), between].concat()
    };
    let parts: Vec<_> = conversions.iter().map(part).collect();
    folder.write("joined", parts.concat());
    parts
}

/// Checks that each part starts where the one before it would end if it were read alone.
#[track_caller]
fn assert_joins(folder: &Folder, conversions: &[&str], between: &[u8]) {
    let (parts, case) = (join(folder, conversions, between), format!("{conversions:?}"));
    let (sound, mut seconds) = (Sound::of(folder, "joined", Fallback::Refuse), 0.0);
    for part in &parts {
        sound.assert_sweep_at(seconds, 2e-4, &case);
        seconds += Sound::piped(part, Fallback::Refuse).unwrap().seconds();
    }
    assert!((sound.seconds() - seconds).abs() < 1e-3, "{case}: {} s", sound.seconds());
    assert_eq!(sound.warnings, [], "{case}");
    assert!(Sound::piped(&parts.concat(), Fallback::Refuse).unwrap().samples == sound.samples, "{case}: piped");
}

#[test]
fn every_part_keeps_its_time_and_pitch() {
    let folder = folder();
    for conversions in [
        &["-ac 2 a.mp3", "a.mp3", "-ac 2 a.mp3"][..],
        &["a.mp3", "a.mp3", "-ac 2 -q:a 4 a.mp3"],
        &["-ar 22050 a.mp3", "-ar 48000 -ac 2 a.mp3", "-ar 8000 a.mp3", "-ar 22050 -ac 2 a.mp3"],
        &["a.mp3", "-write_xing 0 a.mp3", "-write_xing 0 -id3v2_version 0 -ac 2 a.mp3", "a.mp3"],
        &["a.aac", "-ac 2 -write_id3v2 1 a.aac", "-ar 32000 a.aac"],
        &["a.ogg", "-ac 2 -ar 22050 a.ogg", "a.ogg"],
        &["a.flac", "a.flac", "-ac 2 -ar 48000 a.flac"],
        &["a.wav", "-ac 2 -ar 11127 -c:a pcm_u8 a.wav", "-ar 11127 -c:a pcm_u8 a.wav", "a.wav"],
        &["a.wav", "a.mp3", "-ar 48000 a.aac", "a.flac"],
    ] {
        assert_joins(&folder, conversions, b"");
    }
    #[cfg(feature = "opus")]
    assert_joins(&folder, &["a.ogg", "-ac 2 a.opus", "a.opus"], b"");
}

#[test]
fn tags_between_files_take_no_time() {
    let folder = folder();
    let id3v1 = [&b"TAG"[..], &[b' '; 125]].concat();
    let ape_with_cover = [&b"APETAGEX"[..], &[0x55; 20_000], b"APETAGEX", &[0; 24], &id3v1].concat();
    for tag in [id3v1, ape_with_cover] {
        assert_joins(&folder, &["-b:a 32k a.mp3", "-b:a 32k a.mp3"], &tag);
        // Without encoder tags the frames run on as one stream, so the second file keeps its delay.
        let parts = join(&folder, &["-b:a 32k -write_xing 0 -id3v2_version 0 a.mp3"; 2], &tag);
        let first = Sound::piped(&parts[0], Fallback::Refuse).unwrap();
        let start = first.seconds() + 1105.0 / f64::from(first.rate);
        Sound::of(&folder, "joined", Fallback::Refuse).assert_sweep_at(start, 0.0, "no encoder tags");
    }
}

#[test]
fn a_wrong_count_of_frames_loses_no_part() {
    let folder = folder();
    let [first, second] = <[_; 2]>::try_from(join(&folder, &["a.mp3", "-ac 2 a.mp3"], b"")).unwrap();
    let count_at = first.windows(4).position(|bytes| bytes == b"Info").unwrap() + 11;
    for count in [0, 50, first[count_at] - 1, first[count_at] + 1] {
        let mut file = [&first[..], &second].concat();
        file[count_at] = count;
        Sound::piped(&file, Fallback::Refuse).unwrap().assert_sweep_at(SECONDS, 0.06, &format!("{count} frames"));
    }
}

#[test]
fn ffmpeg_takes_over_where_the_built_in_decoders_stop() {
    let folder = folder();
    join(&folder, &["-ac 2 a.aac", "-ac 6 a.aac", "-ac 2 a.aac"], b"");
    let sound = Sound::of(&folder, "joined", Fallback::Ffmpeg);
    (0..3).for_each(|part| sound.assert_sweep_at(f64::from(part) * SECONDS, 0.15, "surround in the middle"));
    let error = Sound::piped(&folder.read("joined"), Fallback::Ffmpeg).err().unwrap().to_string();
    assert!(error.contains("give its path") && !error.contains("install"), "{error}");

    join(&folder, &["-ac 2 a.mp3", "b.mp3", "-ac 2 -ar 48000 c.mp3"], b"");
    folder.write("list", "file a.mp3\nfile a.mp3\nfile a.mp3\nfile b.mp3\nfile a.mp3\nfile a.mp3\n");
    folder.ffmpeg("-f concat -i list -c copy out.mka");
    let sound = Sound::of(&folder, "out.mka", Fallback::Ffmpeg);
    (0..6).for_each(|part| sound.assert_sweep_at(f64::from(part) * (SECONDS + 0.03), 0.1, "mono in a stereo track"));
    let without = Sound::of(&folder, "out.mka", Fallback::Refuse);
    assert!(matches!(without.warnings[..], [AudioWarning::Damaged(_)]), "{:?}", without.warnings);
}
