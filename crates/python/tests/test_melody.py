import pickle
import tracemalloc
from functools import partial

import mir_eval
import numpy as np
import pytest

import descant
from support import DEVICES, SONG, pitch_of, tone, write_wav

RATE = 16_000


def assert_same(got, want):
    for name in "times", "signed_frequencies", "confidence":
        np.testing.assert_array_equal(getattr(got, name), getattr(want, name))
    np.testing.assert_array_equal(got.notes.intervals, want.notes.intervals)
    assert got.settings == want.settings


@pytest.mark.parametrize("device", [*DEVICES, "gpu:0"])
def test_results_go_straight_into_mir_eval(device):
    samples = np.concatenate([tone(220), np.zeros(RATE // 2, np.float32), tone(330)])
    melody = descant.melody(samples, RATE, device=device)
    times, frequencies, confidence, notes = melody
    labels = np.select([times < 1, times >= 1.5], [220, 330])
    assert mir_eval.melody.evaluate(times, labels, times, frequencies)["Overall Accuracy"] > 0.95
    assert mir_eval.melody.evaluate(times, labels, times, melody.signed_frequencies)["Raw Pitch Accuracy"] > 0.95
    written = np.array([[0, 1], [1.5, 2.5]]), np.array([220, 330])
    assert mir_eval.transcription.evaluate(*written, notes.intervals, notes.frequencies)["F-measure"] == 1
    assert notes.pitches.tolist() == [57, 64] and melody.duration == 2.5
    assert confidence[melody.voiced].min() > 0 and confidence.max() <= 1


def test_the_device_is_the_one_asked_for():
    assert descant.Extractor(device="cpu").device_used == "CPU"
    for device in descant.devices():
        assert device.name in descant.Extractor(device=device.id).device_used


def test_paths_bytes_and_samples_agree():
    want = descant.melody(SONG)
    assert len(want.notes) > 5
    for arguments in [str(SONG)], [SONG.read_bytes()], descant.read_audio(SONG):
        assert_same(descant.melody(*arguments), want)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(np.float64),
        lambda x: x.astype(">f4"),
        lambda x: np.stack([x, 0 * x], axis=1)[:, 0],
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1),
        lambda x: x[None],
        lambda x: x.tolist(),
        lambda x: (x * 2**7).astype(np.int8),
        lambda x: (x * 2**7 + 2**7).astype(np.uint8),
        lambda x: (x * 2**15).astype(np.int16),
        lambda x: (x * 2**31).astype(np.int32),
    ],
)
def test_any_layout_and_dtype_gives_the_same_salience(convert):
    samples = np.round(tone(220, 0.3) * 128) / 128
    want = descant.salience(samples, RATE).values
    np.testing.assert_array_equal(descant.salience(convert(samples), float(RATE)).values, want)


def test_contiguous_samples_are_not_copied():
    samples = tone(220, 20)
    samples.flags.writeable = False
    tracemalloc.start()
    descant.melody(samples, RATE)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < samples.nbytes / 10


@pytest.mark.parametrize("length", [0, 1, RATE])
def test_silence_has_no_melody(length):
    silence = np.zeros(length, np.float32)
    melody = descant.melody(silence, RATE)
    assert not melody.frequencies.any() and melody.notes.intervals.shape == (0, 2)
    assert not descant.salience(silence, RATE).values.any()
    assert_same(pickle.loads(pickle.dumps(descant.peaks(silence, RATE))).track(), melody)


@pytest.mark.parametrize(
    ("arguments", "settings", "error", "words"),
    [
        ((np.zeros(9),), {}, ValueError, "needs its sample_rate"),
        ((SONG, RATE), {}, ValueError, "its own sample rate"),
        ((np.zeros(9), 0), {}, ValueError, "sample.rate"),
        ((np.zeros(9), -1), {}, ValueError, "sample_rate"),
        ((np.zeros(9), 8000.5), {}, ValueError, "whole number"),
        ((np.zeros((9, 2)), RATE), {}, ValueError, "mono"),
        ((np.zeros(9, np.int64), RATE), {}, TypeError, "int64"),
        ((np.zeros(9, complex), RATE), {}, TypeError, "complex"),
        ((np.r_[np.zeros(RATE), np.nan], RATE), {}, ValueError, r"at 1\.0000 s"),
        (("absent.wav",), {}, FileNotFoundError, "absent.wav"),
        ((__file__,), {}, ValueError, "test_melody.py: no audio"),
        ((SONG,), {"device": "cuda"}, ValueError, "gpu:N"),
        ((SONG,), {"preset": "fast"}, ValueError, "paper"),
        ((SONG,), {"min_Hz": 80}, TypeError, "min_Hz"),
        ((SONG,), {"tracking": {"min_hz": 80}}, TypeError, "min_hz"),
        ((SONG,), {"min_hz": "low"}, ValueError, "min_hz: invalid type"),
        ((SONG,), {"min_hz": 1}, ValueError, "min_hz must be from"),
        ((SONG,), {"min_note_ms": -1}, ValueError, "min_note_ms must be from"),
        ((SONG,), {"tuning_cents": np.nan}, ValueError, "finite"),
    ],
)
def test_mistakes_are_named(arguments, settings, error, words):
    with pytest.raises(error, match=words):
        descant.melody(*arguments, **settings)


def test_settings_go_by_name_or_by_group():
    settings = descant.settings("paper", min_hz=np.float32(80), rounds=np.int64(2), weights={"bass": 1}, min_note_ms=5)
    assert (settings["salience"]["min_hz"], settings["salience"]["fft_size"]) == (80, 8192)
    assert (settings["tracking"]["rounds"], settings["tracking"]["weights"]["bass"]) == (2, 1)
    assert descant.Extractor(**settings).settings == settings
    melody = descant.melody(tone(220), RATE, hop_ms=5, min_note_ms=2000)
    assert melody.times[1] == 0.005 and melody.voiced.any() and len(melody.notes) == 0
    with pytest.raises(TypeError, match="goes with its samples"):
        descant.Extractor(sample_rate=44_100)


@pytest.mark.parametrize(
    ("method", "name", "values", "other"),
    [
        ("neural", "voicing_threshold", (0.99, 0.1), {"leap_cost": 0}),
        ("classic", "voicing_margin", (-1, 2), {"solo_margin": 0}),
    ],
)
def test_retracking_equals_extracting_afresh(method, name, values, other):
    found = [{"method": method}, {"method": method, "hop_ms": 20, **other}]
    peaks = [descant.peaks(SONG, **found[0]), pickle.loads(pickle.dumps(descant.peaks(SONG, **found[1])))]
    voiced = []
    for value in values:
        changes = {name: value, "min_note_ms": 200}
        first, second = descant.track(peaks, **changes)
        assert_same(first, descant.melody(SONG, **found[0], **changes))
        assert_same(second, descant.melody(SONG, **found[1], **changes))
        voiced.append(first.voiced.sum())
    assert voiced[0] < voiced[1]
    with pytest.raises(ValueError, match="only the settings of tracking"):
        peaks[0].track(min_hz=100)
    with pytest.raises(ValueError, match=f"{name} must be from"):
        peaks[0].track(**{name: 99})


@pytest.mark.parametrize("device", DEVICES)
def test_salience_and_its_peaks_are_at_the_pitch(device):
    for max_columns, step in (None, 0.02), (30, 0.04):
        times, frequencies, values = descant.salience(tone(220), RATE, max_columns=max_columns, device=device)
        assert values.shape == (len(frequencies), len(times)) and times[1] == step
        assert pitch_of(frequencies[values.argmax(axis=0)]) == 220
    times, frequencies, saliences = descant.peaks(tone(220), RATE, device=device).arrays()
    assert pitch_of(frequencies[:, 0]) == 220 and len(times) == len(saliences)
    assert (np.diff(saliences) <= 0).all()


def test_a_batch_keeps_its_order_and_reports_each_failure(tmp_path):
    pitches = [220, 330, 440, 262]
    paths = [write_wav(tmp_path / f"{hz} ♪.wav", tone(hz)) for hz in pitches]
    extractor = pickle.loads(pickle.dumps(descant.Extractor(hop_ms=20)))
    first, missing, *rest = extractor.melody_many([paths[0], tmp_path / "gone.wav", *paths[1:]], return_exceptions=True)
    assert isinstance(missing, FileNotFoundError)
    assert [pitch_of(melody.frequencies) for melody in [first, *rest]] == pitches
    assert_same(pickle.loads(pickle.dumps(first)), descant.melody(paths[0], hop_ms=20))
    assert extractor.melody_many([]) == []
    with pytest.raises(FileNotFoundError, match="gone.wav"):
        extractor.melody_many([*paths, tmp_path / "gone.wav", *paths])
    with pytest.raises(TypeError, match="one file"):
        extractor.melody_many(str(paths[0]))


@pytest.mark.parametrize("shape", [(4000, 2), (4000, 1), (4000, 6), (4000,)])
def test_one_array_of_samples_is_not_taken_for_many_recordings(shape):
    extractor, samples = descant.Extractor(), np.zeros(shape, np.float32)
    for many in extractor.melody_many, extractor.peaks_many, partial(extractor.melody_many, return_exceptions=True):
        for audios in samples, samples.tolist(), list(samples), iter(samples):
            with pytest.raises(ValueError, match=r"several recordings, but its shape \(4000,.*\) is that of one"):
                many(audios, 16_000)


def test_an_array_of_rows_or_of_paths_is_many_recordings(tmp_path):
    pitches, extractor = [220, 330], descant.Extractor()
    paths = np.array([str(write_wav(tmp_path / f"{hz}.wav", tone(hz))) for hz in pitches])
    for arguments in (np.stack([tone(hz) for hz in pitches]), 16_000), (paths,):
        assert [pitch_of(melody.frequencies) for melody in extractor.melody_many(*arguments)] == pitches


def test_labels_are_read_as_pandas_writes_them(tmp_path):
    (tmp_path / "a.f0.csv").write_text(",t,f\n0,0.0,\n1,0.01,220.5\n2,0.02,99999.0\n")
    np.testing.assert_equal(
        descant.read_track(tmp_path / "a.f0.csv"), ([0, 0.01, 0.02], [0, 220.5, descant.UNKNOWN_HZ])
    )
