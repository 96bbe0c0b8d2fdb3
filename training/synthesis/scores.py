"""Real compositions with a marked tune: POP909's MIDI files, and OpenScore's Lieder in compressed MusicXML."""

import zipfile
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import mido
import numpy as np
from numpy.random import Generator

from training.synthesis.compose import CHORDS, Note

SUSTAIN_PEDAL = 64
SEMITONES_OF_STEP = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))


@dataclass
class Score:
    tune: list[Note]
    # Notes under the sustain pedal last until it lifts.
    accompaniment: list[Note]
    # Fills and second lines.
    counterpoint: list[Note]
    beat: float


def one_at_a_time(notes: list[Note]) -> list[Note]:
    """The top note of each chord, cut off by the next one."""
    line: list[Note] = []
    for note in sorted(notes, key=lambda note: note.start):
        if line and note.start - line[-1].start < 0.04:
            line[-1] = max(line[-1], note, key=lambda note: note.pitch)
        else:
            line.append(note)
    return [replace(a, length=min(a.length, b.start - a.start)) for a, b in pairwise(line)] + line[-1:]


def read_pop909(file: Path) -> Score:
    midi = mido.MidiFile(file)
    tempos = [message.tempo for track in midi.tracks for message in track if message.type == "set_tempo"]
    # A few files change tempo. They are played at their middle one.
    beat = float(np.median(tempos)) / 1e6
    parts: dict[str, list[Note]] = {"MELODY": [], "PIANO": [], "BRIDGE": []}
    for track in (track for track in midi.tracks if track.name in parts):
        now, held, pedal = 0.0, dict[int, Note](), [(0.0, False)]
        for message in track:
            now += message.time * beat / midi.ticks_per_beat
            if message.is_cc(SUSTAIN_PEDAL):
                pedal.append((now, message.value >= 64))
            elif message.type in ("note_on", "note_off"):
                if note := held.pop(message.note, None):
                    parts[track.name].append(replace(note, length=now - note.start))
                if message.type == "note_on" and message.velocity:
                    held[message.note] = Note(now, 0, message.note, message.velocity)
        for note in parts[track.name]:
            after = bisect_right(pedal, (note.start + note.length, True))
            if pedal[after - 1][1]:
                note.length = next((time for time, down in pedal[after:] if not down), now) - note.start
    return Score(one_at_a_time(parts["MELODY"]), parts["PIANO"], parts["BRIDGE"], beat)


def read_part(part: ElementTree.Element, beat: float) -> list[Note]:
    """Ties are joined, and grace notes and repeats are left out."""
    notes: list[Note] = []
    now, start, divisions, tied = 0.0, 0.0, 1.0, dict[int, Note]()
    for element in part.iterfind("measure/*"):
        divisions = float(element.findtext("divisions", divisions))
        length = float(element.findtext("duration", 0)) / divisions * beat
        if element.tag in ("backup", "forward"):
            now += length if element.tag == "forward" else -length
        elif element.tag == "note" and length:
            if element.find("chord") is None:
                start, now = now, now + length
            if step := element.findtext("pitch/step"):
                pitch = 12 * int(element.findtext("pitch/octave", 4)) + 12 + SEMITONES_OF_STEP[step]
                pitch += round(float(element.findtext("pitch/alter", 0)))
                if element.find("tie[@type='stop']") is not None and pitch in tied:
                    tied[pitch].length += length
                else:
                    tied[pitch] = Note(start, length, pitch, 80)
                    notes.append(tied[pitch])
    return notes


def read_lied(file: Path) -> Score:
    """The first part is the tune, and the last is the piano's."""
    with zipfile.ZipFile(file) as archive:
        name = next(name for name in archive.namelist() if "/" not in name and name.endswith("xml"))
        root = ElementTree.fromstring(archive.read(name))
    marking = root.find(".//sound[@tempo]")
    beat = 60 / float(np.clip(90 if marking is None else float(marking.attrib["tempo"]), 40, 200))
    parts = root.findall("part")
    return Score(one_at_a_time(read_part(parts[0], beat)), read_part(parts[-1], beat), [], beat)


def passage(random: Generator, score: Score, seconds: float, stretch: float, centre: float) -> Score:
    """`seconds` of the score, `stretch` times as slow, and transposed so that the tune lies around `centre`."""
    window = seconds / stretch
    starts = [note.start for note in score.tune if note.start < score.tune[-1].start - 0.7 * window]
    first = starts[random.integers(len(starts))] if starts else score.tune[0].start
    start = (first // score.beat - random.integers(2)) * score.beat

    def inside(notes: list[Note]) -> list[Note]:
        return [note for note in notes if start <= note.start < start + window - 0.2 / stretch]

    shift = round(centre - np.median([note.pitch for note in inside(score.tune) or score.tune]))

    def moved(notes: list[Note], semitones: int) -> list[Note]:
        timed = [((note.start - start) * stretch, note) for note in inside(notes)]
        return [
            Note(at, float(np.clip(note.length * stretch, 0.04, seconds - at)), note.pitch + semitones, note.velocity)
            for at, note in timed
            if 21 <= note.pitch + semitones <= 108
        ]

    # The other parts keep their register where the tune moves by an octave or more.
    near = shift if abs(shift) <= 7 else (shift + 6) % 12 - 6
    parts = moved(score.tune, shift), moved(score.accompaniment, near), moved(score.counterpoint, near)
    return Score(*parts, score.beat * stretch)


def chord_between(score: Score, start: float, end: float) -> list[int]:
    """The pitch classes of the chord that fits that stretch best, after that of its lowest note."""
    weights, lowest = np.zeros(12), []
    for note in score.accompaniment + score.tune:
        if (overlap := min(note.start + note.length, end) - max(note.start, start)) > 0.03:
            weights[note.pitch % 12] += overlap
            lowest.append(note.pitch)
    choices = [[(root + step) % 12 for step in chord] for root in range(12) for chord in CHORDS[:-1]]
    chord = max(choices, key=lambda chord: np.sqrt(weights[chord]).sum() / len(chord) ** 0.5)
    return list(dict.fromkeys([min(lowest, default=chord[0]) % 12, *chord]))


def chords_of(score: Score, seconds: float, span: float) -> list[list[int]]:
    return [chord_between(score, start, start + span) for start in np.arange(0, seconds, span).tolist()]
