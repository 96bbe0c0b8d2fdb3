//! Label files as people and spreadsheets save them.
#![cfg(feature = "formats")]

use descant::evaluate::PitchTrack;
use descant::formats::read_track;

fn read(text: impl AsRef<[u8]>) -> descant::Result<PitchTrack> {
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
        // pandas, NumPy, R and Praat.
        ",t,f\n0,0.0,\n1,0.01,220.5\n2,0.02,-110.0\n",
        ",0,1\n0,0.0,NaN\n1,0.01,220.5\n2,0.02,-110.0\n",
        "0,1\n0.0,0.0\n0.01,220.5\n0.02,-110.0\n",
        "0\t1\t2\n0.0\t\t0.1\n0.01\t220.5\t0.9\n0.02\t-110.0\t0.1\n",
        ",f0,confidence\n0.0,,0.1\n0.01,220.5,0.9\n0.02,-110.0,0.1\n",
        ",0\n0.0,\n0.01,220.5\n0.02,-110.0\n",
        ",zeit,tonhöhe\n0,0.0,\n1,0.01,220.5\n2,0.02,-110.0\n",
        "Unnamed: 0,time,voiced_flag,f0_confidence,pitch\n7,0,False,0,\n8,0.01,True,1,220.5\n9,0.02,False,0,-110\n",
        "clip,t,f\nmy song,0.0,\nmy song,0.01,220.5\nmy song,0.02,-110\n",
        "f0,time\nnan,0\n220.5,0.01\n-110,0.02\n",
        "t f p\n0.0  0.1\n0.01 220.5 0.9\n0.02 -110 0.1\n",
        "0.0 \n0.01 220.5\n0.02 -110\n",
        "# time,confidence,frequency\n0,0.1,nan\n0.01,0.9,220.5\n0.02,0.1,-110\n",
        "# time,confidence,frequency\n# by pyin\n0 0.1 nan\n0.01 0.9 220.5\n0.02 0.1 -110\n",
        "# frequency against time\n0 0\n0.01 220.5\n0.02 -110\n",
        "\"time\" \"f0\"\n\"1\" 0 NA\n\"2\" 0.01 220.5\n\"3\" 0.02 -110\n",
        "Time_s   F0_Hz\n0.000000   --undefined--\n0.010000   220.5\n0.020000   -110\n",
        // Sonic Annotator.
        "\"01 my song, live.wav\",0.000000000,0\n,0.010000000,220.5\n,0.020000000,-110\n",
        "a.wav\t0\t0\n\t0.01\t220.5\n\t0.02\t-110\n",
        // Spreadsheets.
        "sep=;\nZeit;Frequenz\n0;0\n0,01;220,5\n0,02;-110\n",
        "0,00\t\n0,01\t220,5\n0,02\t-110\n",
        "0,0\n\"0,01\",\"220,5\"\n\"0,02\",-110\n",
        ",0,0\n,0.01,220.5\n,0.02,-110\n",
        ";;time;f0\n;;0;#N/A\n;;0,01;220,5\n;;0,02;-110\n",
        "01 My song\nRate,44100\ntime,f0\ns,Hz\n0,0\n0.01,220.5\n0.02,-110\n",
        "My report,\n,\n0,0\n0.01,220.5\n0.02,-110\n",
        "# hop 10 ms, offset 0\n0,0\n0.01,220.5\n0.02,-110\n",
        "Pitch labels\n0|0\n0.01|220.5\n0.02|-110\n",
    ] {
        assert_eq!(read(text).map_err(|error| error.to_string()), Ok(expected.clone()), "{text:?}");
    }
    let utf16 = "\u{feff}time\tf0\r\n0\t0\r\n0.01\t220.5\r\n0.02\t-110\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(utf16.collect::<Vec<_>>()).unwrap(), expected);
    assert_eq!(read(b"temps;fr\xe9quence\n0;0\n0,01;220,5\n0,02;-110\n").unwrap(), expected);
}

#[test]
fn a_header_alone_is_an_empty_track() {
    for text in ["", "# nothing\n", "time,frequency,confidence\n"] {
        assert_eq!(read(text).unwrap(), PitchTrack::default(), "{text:?}");
    }
}

#[test]
fn ambiguous_rows_are_refused_with_their_line_and_cause() {
    for (text, message) in [
        ("0.00;0\n0.01;1,220\n", "line 2: the pitch `1,220` has a comma"),
        ("0,00;0\n0,01;1.220\n", "line 1: the time `0,00` has a comma"),
        ("0,00,0\n0,01,220,5\n", "line 2: the time 0 does not come after 0"),
        ("0.02,0\n\n0.01,220\n", "line 3: the time 0.01 does not come after 0.02"),
        ("0,0\n0.01,inf\n", "line 2: the pitch `inf` is not a finite number"),
        ("0,0\n,220\n", "line 2: the time is missing"),
        ("{\"curve\": []}", "line 1: no row starts with a time"),
        ("0,0\ntotal,5\n", "line 2: the time `total` is not"),
        ("220\n221\n", "line 1: expected a time and a pitch"),
        ("a,220\nb,221\n", "line 2: no row starts with a time"),
        ("0,\"1,220.5\"\n", "line 1: the pitch `1,220.5` has a comma"),
        ("time,hz\nn/a,220\n1,220\n", "line 2: the time `n/a` is not"),
        ("time (ms),hz\n10,220\n", "line 1: `time (ms)` is in milliseconds"),
        ("-1,220\n", "line 1: the time -1 is negative"),
        ("pitch,time\n57,0\n", "line 2: column 1 may hold MIDI numbers"),
        ("time,midi\n0,57\n", "line 1: no column is a pitch in Hz"),
        ("frame,f0\n0,220\n", "line 1: no column is a time in seconds"),
        ("start time f0\n0 220\n", "line 1: the header has 3 names"),
        ("f0 time [ms]\n220 10\n", "line 1: `time [ms]` is in milliseconds"),
        ("onset,offset,pitch,confidence\n0,1,57,1\n", "line 1: `offset` shows a list of notes"),
        ("0,0.9,220\n0.01,0.8,221\n", "line 1: column 2 never passes 0.9"),
        ("0,30.0,220\n1,30.01,0\n2,30.02,220\n", "line 1: column 2 rises like a time"),
        ("0\t\t220\n0.01\t\t221\n", "line 1: column 2 is empty"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{text:?} gave {error}");
    }
}
