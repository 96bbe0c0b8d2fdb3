//! Label files as people and spreadsheets save them.
#![cfg(feature = "formats")]

use descant::evaluate::PitchTrack;
use descant::formats::read_track;

fn read(text: &str) -> descant::Result<PitchTrack> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    read_track(&file)
}

#[test]
fn every_spelling_gives_the_same_track() {
    let expected = PitchTrack { seconds: vec![0.0, 0.01, 0.02], hz: vec![0.0, 220.5, -110.0] };
    for text in [
        "0,0\n0.01,220.5\n0.02,-110",
        "\u{feff}0.00,0\r\n0.01,220.5\r\n0.02,-110\r\n\r\n",
        "0,0\r0.01,220.5\r0.02,-110\r",
        "Take 2, verse\n\ntime,frequency,confidence\n0,0,0\n0.01,220.5,0.9\n,,\n0.02,-110,0.1\n",
        "time;hz\n0;0\n0.01;220.5\n0.02;-110\n",
        "# labels\n0\t0\ta rest, short\n1e-2\t2.205e2\n0.02\t-110\n",
        "Time (s) Frequency (Hz)\n  0.00     0\n  0.01   220.5\n  0.02  -110\n",
        "frequency,time\n0,0\n220.5,0.01\n-110,0.02\n",
        ",time,confidence,f0\n0,0,0,0\n1,0.01,0.9,220.5\n2,0.02,0.1,-110\n",
        "0, 0\n0.01 , 220.5\n0.02,\t-110\n",
        "0,0,a rest\n0.01,220.5,loud; clear\n0.02,-110,a guess\n",
        "\"time\",\"f0\"\n\"0\",\"0\"\n\"0.01\",\"220.5\"\n\"0.02\",\"-110\"\n",
    ] {
        assert_eq!(read(text).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn ambiguous_rows_are_refused_with_their_line_and_cause() {
    for (text, message) in [
        ("time;hz\n0,01;220,5\n", "line 2: the time `0,01` has a comma"),
        ("0,01\t220\n", "line 1: the time `0,01` has a comma"),
        ("0,01 220\n", "line 1: the time `0,01` has a comma"),
        ("0,00,0\n0,01,220,5\n", "line 2: the time 0 does not come after 0"),
        ("0.02,0\n\n0.01,220\n", "line 3: the time 0.01 does not come after 0.02"),
        ("0,0\n0.01,NaN\n", "line 2: the pitch `NaN` is not a finite number"),
        ("0,0\n0.01,\n", "line 2: the pitch is missing"),
        ("0,0\ntotal,5\n", "line 2: the time `total` is not"),
        ("220\n221\n", "line 1: expected a time and a pitch"),
        ("a,220\nb,221\n", "line 2: no row starts with a time"),
        ("0,\"1,220.5\"\n", "line 1: the pitch `1,220.5` has a comma"),
        ("time,hz\nn/a,220\n1,220\n", "line 2: the time `n/a` is not"),
        ("time (ms),hz\n10,220\n", "line 1: `time (ms)` is in milliseconds"),
        ("-1,220\n", "line 1: the time -1 is negative"),
        ("pitch,time\n57,0\n", "line 1: `time` and `pitch` are columns 2 and 1"),
        ("start time f0\n0 220\n", "line 1: `time` and `f0` are columns 2 and 3"),
        ("f0 time [ms]\n220 10\n", "line 1: `time [ms]` is in milliseconds"),
        ("onset,offset,pitch,confidence\n0,1,57,1\n", "line 1: `onset` and `pitch` are columns 1 and 3"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{text:?} gave {error}");
    }
}
