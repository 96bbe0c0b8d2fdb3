"""Random tunes, and bands that accompany any pitch curve."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, median_filter

LABEL_HOP = 0.01
DRUM_CHANNEL = 9
SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 4, 7, 9), (0, 3, 5, 6, 7, 10), tuple(range(12)))
CHORDS = ((0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 7, 10), (0, 4, 7, 11), (0, 5, 7), (0, 7))
# General MIDI programs.
STRUCK = (0, 0, 0, 1, 2, 4, 5, 6, 7, 8, 11, 12, 24, 24, 25, 25, 26, 27, 27, 28, 29, 30, 45, 46, 105)
HELD = (16, 17, 18, 19, 21, 29, 30, 44, 48, 48, 49, 49, 50, 52, 53, 60, 61, 62, 88, 89, 90, 91, 95)
SECOND_LINES = (0, 0, 4, 11, 24, 26, 27, 41, 42, 48, 48, 52, 57, 60, 61, 66, 71)
BASSES = (0, 32, 32, 33, 33, 34, 35, 36, 38, 39, 42, 43, 58)
DRUM_KITS = (0, 0, 8, 16, 24, 25, 32, 40)


@dataclass
class Note:
    start: float
    length: float
    pitch: int
    velocity: int = 96


@dataclass
class Part:
    program: int
    notes: list[Note]
    volume: int = 100
    is_drums: bool = False
    # Semitones, every LABEL_HOP.
    bend: np.ndarray = field(default_factory=lambda: np.zeros(1))
    is_bass: bool = False


def tune(random: Generator, seconds: float, beat: float, lowest: int, highest: int) -> list[Note]:
    scale, key = SCALES[random.choice(len(SCALES), p=[0.4, 0.25, 0.15, 0.12, 0.08])], random.integers(12)
    pitches = [pitch for pitch in range(lowest, highest + 1) if (pitch - key) % 12 in scale]
    lengths = np.array([0.25, 1 / 3, 0.5, 0.75, 1, 1.5, 2, 4])
    taste = random.dirichlet([0.8, 0.2, 2.5, 0.5, 2, 0.7, 0.7, 0.25])
    rests, legato = random.uniform(0.03, 0.2), min(random.uniform(0.65, 1.4), 1.0)
    notes: list[Note] = []
    time, index = beat * random.integers(3) + 0.05, int(random.integers(len(pitches)))
    while time < seconds - 0.5:
        length = min(beat * random.choice(lengths, p=taste), seconds - 0.3 - time)
        index += random.choice([-1, 1]) * random.choice([0, 1, 2, 3, 4, 7], p=[0.12, 0.5, 0.2, 0.09, 0.06, 0.03])
        index = int(np.clip(abs(index), 0, len(pitches) - 1 - random.integers(2)))
        notes.append(Note(time, length * legato, pitches[index], int(random.integers(78, 115))))
        time += length + (beat * random.choice([0.5, 1, 1, 2, 3]) if random.random() < rests else 0)
    return notes


def wander(random: Generator, frames: int, seconds: float) -> np.ndarray:
    """Noise of about unit size that changes over `seconds`."""
    knots = random.normal(size=int(frames * LABEL_HOP / seconds) + 2)
    return np.asarray(np.interp(np.arange(frames) * LABEL_HOP / seconds, np.arange(len(knots)), knots))


def expression(random: Generator, notes: list[Note], frames: int, amount: float) -> np.ndarray:
    """Vibrato, scoops and drift, in semitones."""
    seconds = np.arange(frames) * LABEL_HOP
    swing = np.sin(2 * np.pi * LABEL_HOP * np.cumsum(random.uniform(4.5, 7) + 0.3 * wander(random, frames, 0.5)))
    bend, depth = 0.08 * wander(random, frames, 0.25), random.uniform(0, 0.7)
    for note in notes:
        age = seconds - note.start
        scoop = random.normal(-0.4, 0.6) * (random.random() < 0.4) * np.exp(-np.abs(age) / random.uniform(0.03, 0.1))
        vibrato = depth * swing * np.clip((age - random.uniform(0, 0.2)) / 0.25, 0, 1)
        bend += ((age >= 0) & (age < note.length)) * (scoop + vibrato)
    return np.asarray(np.clip(amount * bend, -1.9, 1.9))


def sung_curve(random: Generator, notes: list[Note], frames: int) -> np.ndarray:
    """The pitch of every frame as a singer would glide through `notes`, rests included."""
    glided = gaussian_filter1d(steps(notes, frames), random.uniform(0.5, 4))
    return np.asarray(glided + expression(random, notes, frames, random.uniform(0.3, 1.6)))


def steps(notes: list[Note], frames: int) -> np.ndarray:
    """The pitch of the latest note at every frame."""
    pitch = np.full(frames, float(notes[0].pitch))
    for note in notes:
        pitch[round(note.start / LABEL_HOP) :] = note.pitch
    return pitch


def lowest_line(notes: list[Note], frames: int) -> np.ndarray:
    """The lowest note that is held at every frame: 0 in rests, and NaN while a note starts or dies away."""
    pitches = np.zeros(frames)
    spans = [(round(n.start / LABEL_HOP), round((n.start + n.length) / LABEL_HOP), n.pitch) for n in notes]
    for _, end, _ in spans:
        pitches[end : end + 10] = np.nan
    for start, end, pitch in sorted(spans, key=lambda span: -span[2]):
        pitches[start:end] = pitch
        pitches[start : start + 2] = np.nan
    return pitches


def bass_line(parts: list[Part], frames: int) -> np.ndarray:
    """Labels for the bass of a band. Without a bass part the low notes of its chords may be one, so all are NaN."""
    notes = [note for part in parts if part.is_bass for note in part.notes]
    return lowest_line(notes, frames) if notes else np.full(frames, np.nan)


def drums(random: Generator, seconds: float, beat: float) -> Part:
    def hits_on(usual: tuple[int, ...], extra: float) -> list[int]:
        return [step for step in range(16) if step in usual or random.random() < extra]

    cymbal = int(random.choice([42, 42, 44, 46, 51, 54, 69, 70]))
    pattern = {36: hits_on((0, 8), 0.12), int(random.choice([37, 38, 38, 39, 40])): hits_on((4, 12), 0.06)}
    pattern[cymbal] = hits_on(tuple(range(0, 16, random.choice([1, 2, 2, 4]))), 0)
    for drum in random.integers(41, 78, random.integers(5)):
        pattern[int(drum)] = hits_on((), 0.2)
    notes = [
        Note(bar + step * beat / 4, 0.1, drum, int(random.integers(60, 120)))
        for bar in np.arange(0.0, seconds, 4 * beat).tolist()
        for drum, hits in pattern.items()
        for step in hits
    ]
    return Part(int(random.choice(DRUM_KITS)), notes, int(random.integers(70, 127)), is_drums=True)


def harmonise(random: Generator, pitches: np.ndarray, span: float) -> list[list[int]]:
    """A chord for each `span` seconds of `pitches` (MIDI numbers, 0 in rests), as pitch classes from the root."""
    choices = [[(root + step) % 12 for step in chord] for root in range(12) for chord in CHORDS]
    templates = np.array([np.isin(np.arange(12), chord) / len(chord) ** 0.3 for chord in choices])

    def chroma(part: np.ndarray) -> np.ndarray:
        return np.bincount(np.round(part[part > 0]).astype(int) % 12, minlength=12) / max(len(part), 1)

    edges = np.round(np.arange(0, len(pitches) * LABEL_HOP + span, span) / LABEL_HOP).astype(int)
    fits = [templates @ (chroma(pitches[a:b]) + chroma(pitches)) for a, b in pairwise(edges)]
    return [choices[np.argmax(fit + random.normal(0, 0.06, len(fit)))] for fit in fits]


def voicing(chord: list[int], floor: int, count: int) -> list[int]:
    return [pitch for pitch in range(floor, floor + 40) if pitch % 12 in chord][:count]


def comping(random: Generator, chords: list[list[int]], span: float, beat: float, top: int) -> Part:
    style = random.choice(["held", "struck", "broken"], p=[0.35, 0.4, 0.25])
    floor, count = int(np.clip(top - random.integers(6, 24), 40, 70)), int(random.integers(3, 6))
    step, roll = beat / random.choice([1, 2, 2, 4], p=[0.3, 0.3, 0.3, 0.1]), random.choice([0, 0.003, 0.012])
    slots = max(round(span / step), 1)
    hits = [slot for slot in range(slots) if random.random() < 0.6] or [0]
    order, ring = random.integers(count, size=slots), random.choice([0.5, 0.95, 2, 3])
    notes = []
    for index, chord in enumerate(chords):
        start, pitches = index * span, voicing(chord, floor, count)
        if style == "held":
            notes += [Note(start, span * 0.99, pitch, int(random.integers(60, 95))) for pitch in pitches]
        elif style == "broken":
            for slot in range(slots):
                notes.append(Note(start + slot * step, ring * step, pitches[order[slot]], int(random.integers(60, 95))))
        else:
            for slot, end in zip(hits, [*hits[1:], slots], strict=True):
                length, velocity = min(ring, 0.95) * (end - slot) * step, int(random.integers(60, 100))
                notes += [Note(start + slot * step + roll * n, length, p, velocity) for n, p in enumerate(pitches)]
    return Part(int(random.choice(HELD if style == "held" else STRUCK)), notes, int(random.integers(60, 110)))


def bass(random: Generator, chords: list[list[int]], span: float, beat: float) -> Part:
    step, walks = min(beat * random.choice([0.25, 0.5, 0.5, 0.5, 1, 1, 2, 4]), span), random.choice([0, 0.3, 0.8])
    floor, legato = int(random.integers(26, 39)), min(random.uniform(0.55, 1.3), 1)
    slots, density = round(span / step), random.uniform(0.3, 1.4)
    hits = [slot for slot in range(slots) if slot == 0 or random.random() < density]
    notes = []
    for index, chord in enumerate(chords):
        for slot, end in pairwise([*hits, slots]):
            pitch = floor + (chord[0] - floor) % 12
            if slot and random.random() < walks:
                pitch = floor + (int(random.choice(chord)) - floor) % 12 + int(random.choice([0, 0, 0, 0, 2, -1, 12]))
            if random.random() < 0.95:
                length = legato * (end - slot) * step
                notes.append(Note(index * span + slot * step, length, pitch, int(random.integers(80, 115))))
    return Part(int(random.choice(BASSES)), notes, int(random.integers(85, 127)), is_bass=True)


def shadow(random: Generator, pitches: np.ndarray) -> Part:
    """Doubles the tune, or harmonises under it."""
    keys, below = np.round(median_filter(pitches, 15)).astype(int), random.choice([0, 12, 12, 3, 4, 5, 8, 9])
    edges = np.flatnonzero(np.diff(keys, prepend=0, append=0)).tolist()
    spans = [(start, end) for start, end in pairwise(edges) if keys[start] > 40 and end - start >= 10]
    notes = [Note(start * LABEL_HOP, (end - start) * LABEL_HOP, int(keys[start] - below), 80) for start, end in spans]
    return Part(int(random.choice(SECOND_LINES)), notes, int(random.integers(60, 100)))


def band(
    random: Generator, pitches: np.ndarray, beat: float, harmony: Callable[[float], list[list[int]]] | None = None
) -> list[Part]:
    """Drums, bass and chords under `pitches`, which are MIDI numbers every LABEL_HOP, and 0 in rests.

    `harmony` gives a chord for each span of so many seconds. Without it, the chords are fitted to the pitches.
    """
    seconds, span = len(pitches) * LABEL_HOP, beat * random.choice([2, 4])
    chords = harmony(span) if harmony else harmonise(random, pitches, span)
    top = int(np.median(pitches[pitches > 0]) if pitches.any() else 60) + int(random.integers(10))
    parts = [comping(random, chords, span, beat, max(top, 62)) for _ in range(random.choice([1, 2, 2, 3]))]
    if random.random() < 0.25:
        parts.append(shadow(random, pitches))
    if random.random() < 0.2:
        notes = tune(random, seconds, 2 * beat, max(top - 22, 40), max(top - 6, 56))
        parts.append(Part(int(random.choice(SECOND_LINES)), notes, int(random.integers(50, 75))))
    if random.random() < 0.85:
        parts.append(bass(random, chords, span, beat))
    if random.random() < 0.75:
        parts.append(drums(random, seconds, beat))
    return parts
