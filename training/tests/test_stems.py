"""The sources of training data: each must sound as its labels say."""

import zipfile

import mido
import numpy as np
import pytest
import soundfile

import descant
from training import gather, perform
from training.clips import RATE, Clip, hz_from_midi, midi_from_hz, read_folder, write_clip
from training.labelling import label_bass, label_solo
from training.mixing import Mixer
from training.sources import Kind, Sources
from training.synthesis import additive, arranging, mains, recorded, sampled, scores
from training.synthesis.compose import Note, Part
from training.synthesis.singing import Singer

TUNE = [Note(0.2 + 0.5 * index, 0.45, pitch) for index, pitch in enumerate((60, 64, 67, 62, 57))]


def tone(pitch, seconds):
    phase = 2 * np.pi * hz_from_midi(np.array(pitch)) * np.arange(round(seconds * RATE)) / RATE
    return sum(np.sin(number * phase) / number for number in range(1, 6)).astype(np.float32) / 3


def median_error(samples, pitches, hop_ms=10, **settings):
    found = descant.melody(samples, RATE, method="classic", hop_ms=hop_ms, **settings).frequencies[: len(pitches)]
    assert (found[pitches > 0] > 0).mean() > 0.7
    return np.median(abs(midi_from_hz(found) - pitches)[(pitches > 0) & (found > 0)])


@pytest.fixture(scope="module")
def score():
    random = np.random.default_rng(0)
    tune = [Note(0.5 * index, 0.4, int(random.choice([67, 69, 71, 72, 74, 76]))) for index in range(120)]
    chords = [Note(2.0 * bar, 2, pitch) for bar in range(30) for pitch in ((48, 55, 64), (43, 59, 62))[bar % 2]]
    return scores.Score(tune, chords, [], 0.5)


def test_pop909_keeps_its_parts_apart_and_obeys_the_pedal(tmp_path):
    def note(pitch, wait, ticks):
        return [mido.Message("note_on", note=pitch, time=wait), mido.Message("note_off", note=pitch, time=ticks)]

    down, up = (mido.Message("control_change", control=64, value=v, time=t) for v, t in ((127, 0), (0, 720)))
    tracks = [
        [mido.MetaMessage("set_tempo", tempo=1_000_000)],
        [mido.MetaMessage("track_name", name="MELODY"), *note(72, 480, 240)],
        [mido.MetaMessage("track_name", name="PIANO"), down, *note(48, 0, 240), up, *note(50, 0, 240)],
    ]
    mido.MidiFile(tracks=list(map(mido.MidiTrack, tracks))).save(tmp_path / "001.mid")
    expected = scores.Score([Note(1, 0.5, 72, 64)], [Note(0, 2, 48, 64), Note(2, 0.5, 50, 64)], [], 1)
    assert scores.read_pop909(tmp_path / "001.mid") == expected


def test_a_lied_has_its_ties_joined_and_its_chords_and_voices_aligned(tmp_path):
    def note(step, octave, more="", alter=0):
        pitch = f"<pitch><step>{step}</step><alter>{alter}</alter><octave>{octave}</octave></pitch>"
        return f"<note>{more}{pitch}<duration>2</duration></note>"

    def part(notes):
        return f"<part><measure><attributes><divisions>2</divisions></attributes>{notes}</measure></part>"

    voice = "<sound tempo='120'/><note><rest/><duration>2</duration></note>" + note("B", 4, alter=-1)
    voice += note("B", 4, "<tie type='stop'/>", -1)
    piano = note("C", 4) + note("E", 4, "<chord/>") + "<backup><duration>2</duration></backup>" + note("C", 2)
    with zipfile.ZipFile(tmp_path / "lied.mxl", "w") as archive:
        archive.writestr("META-INF/container.xml", "<container/>")
        archive.writestr("lied.xml", f"<score-partwise>{part(voice)}{part(piano)}</score-partwise>")
    expected = scores.Score([Note(0.5, 1, 70, 80)], [Note(0, 0.5, pitch, 80) for pitch in (60, 64, 36)], [], 0.5)
    assert scores.read_lied(tmp_path / "lied.mxl") == expected


@pytest.mark.parametrize("seed", range(4))
def test_an_ensemble_has_its_tune_on_top_and_its_bass_below(score, seed):
    piece = arranging.ensemble(np.random.default_rng(seed), score)
    moments = [note.start + note.length / 4 for note in piece.lead[0].notes]
    for moment, top in zip(moments, piece.lead[0].notes, strict=True):
        under = [n.pitch for part in piece.backing for n in part.notes if n.start <= moment < n.start + n.length]
        assert under and max(under) < top.pitch
        assert piece.bass[round(moment * 100)] == min(under) or np.isnan(piece.bass[round(moment * 100)])


def test_a_band_plays_the_chords_of_the_score(score):
    assert [sorted(chord) for chord in scores.chords_of(scores.Score([], score.accompaniment, [], 0.5), 4, 2)] == [
        [0, 4, 7],
        [2, 7, 11],
    ]


def test_a_voice_sings_the_tune_that_it_is_bent_to():
    random = np.random.default_rng(0)
    samples, pitches = additive.perform(random, "speech", 4, 0.5)
    singer = Singer(Clip("speech", samples, None, np.arange(len(pitches)) / 100, pitches))
    sung, labels = singer.sing(random, TUNE, 3)
    assert median_error(sung, labels) < 0.1
    assert [round(np.median(labels[round(100 * n.start) :][10:35])) for n in TUNE] == [n.pitch for n in TUNE]


def test_the_sampler_plays_in_tune_from_a_note_that_is_not(tmp_path):
    soundfile.write(tmp_path / "note.wav", tone(62.3, 1.5), RATE)
    [(_, instrument)] = recorded.read_instruments(tmp_path, ((40, "*.wav"),))
    samples, played = instrument.play(np.random.default_rng(0), Part(40, TUNE), 3)
    labels = sampled.labels(played, samples)
    assert median_error(samples, labels) < 0.05 and np.nanmax(abs(labels - labels.round())) < 0.1
    assert instrument.reaches(Part(40, TUNE[:4])) and not instrument.reaches(Part(40, [Note(0, 1, 80)]))
    with pytest.raises(ValueError, match="no usable note"):
        recorded.read_instruments(tmp_path, ((40, "*.flac"),))


def test_model_labels_give_the_pitch_the_rests_and_the_bass():
    pitches = label_solo(np.pad(tone(60, 1), RATE))
    assert abs(pitches[110:190] - 60).max() < 0.05 and not pitches[:90].any()
    assert abs(np.nanmedian(label_bass(tone(38, 2) + 2 * tone(73, 2))) - 38) < 0.1


def test_held_out_recordings_and_reported_songs_stay_out_of_training(tmp_path):
    gather.write_recordings(tmp_path, "singers", iter([("a", tone(60, 4), False), ("b", tone(62, 4), True)]))
    assert [clip.name for clip in read_folder(tmp_path / "train")] == ["a_0"]
    for composer in range(12):
        (folder := tmp_path / f"Lieder/scores/{composer:02}").mkdir(parents=True)
        (folder / "song.mxl").touch()
    used, held_out = (perform.Repertoire(tmp_path, held_out) for held_out in (False, True))
    assert held_out.lieder and not {*used.pop, *used.lieder} & {*held_out.pop, *held_out.lieder}
    assert max(int(file.stem) for file in used.pop + held_out.pop) == 799


def test_hum_is_periodic_at_the_frequency_of_a_grid():
    for seed in range(8):
        samples = mains.hum(np.random.default_rng(seed), 4 * RATE)
        hz = np.argmax(abs(np.fft.rfft(samples))) / 4
        assert min(abs(hz / grid / max(round(hz / grid), 1) - 1) for grid in (50, 60)) < 0.008


def test_the_bass_and_the_fills_are_labelled_as_they_are_mixed(tmp_path):
    seconds, ones = np.arange(800) / 100, np.ones(800)
    write_clip(tmp_path / "karaoke", "voice", {".voice": tone(60, 8)}, seconds, 60 * ones)
    write_clip(
        tmp_path / "songs", "sax", {".voice": tone(80, 8), ".backing": tone(40, 8)}, seconds, 80 * ones, 40 * ones
    )
    band, both = Kind(1, None, "songs"), Kind(1, "karaoke", "songs", (20, 20), fills=True)
    mixer, fills = Mixer(Sources(tmp_path, None, [band, both]), 2.0), 0
    for seed in range(4):
        alone, mixed = (mixer.draw(np.random.default_rng(seed), kind) for kind in (band, both))
        assert median_error(alone.samples, alone.bass, 20, max_hz=120) < 0.15 and not alone.sung.any()
        played = (mixed.voicing == 1) & (mixed.sung == 0)
        assert (mixed.pitch[played] > 72).all() and (mixed.pitch[mixed.sung == 1] < 72).all()
        if played.sum() > 20:
            assert median_error(mixed.samples, mixed.pitch * played, 20) < 0.15
            fills += 1
    assert fills
    piano = mixer.draw(np.random.default_rng(0), Kind(1, "songs", "own", (20, 20), one_instrument=True))
    assert median_error(piano.samples, piano.pitch, 20) < 0.15 and np.allclose(piano.pitch - piano.bass, 40, atol=0.01)
