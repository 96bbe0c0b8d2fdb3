"""Singing with words and exact labels: a real voice's syllables, bent to a tune by pitch-synchronous overlap-add."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import resample_poly

from training.clips import RATE, Clip, hz_from_midi
from training.synthesis.compose import LABEL_HOP, Note, sung_curve, wander

HOP = round(LABEL_HOP * RATE)
SHORTEST_VOWEL_SECONDS = 0.1


@dataclass
class Vowel:
    # The sample at which each period has most of its energy.
    marks: np.ndarray
    level: float


class Singer:
    """The voiced stretches of one clip of a solo voice."""

    def __init__(self, clip: Clip) -> None:
        self.sound, self.doubled = clip.lead, resample_poly(clip.lead, 2, 1)
        self.pitch = float(np.median(clip.pitches[clip.pitches > 0])) if (clip.pitches > 0).any() else 0.0
        edges = np.flatnonzero(np.diff(clip.pitches > 0, prepend=False, append=False)).reshape(-1, 2)
        spans = [slice(a, b) for a, b in edges if clip.seconds[b - 1] - clip.seconds[a] >= SHORTEST_VOWEL_SECONDS]
        self.vowels = [self.vowel(clip.seconds[span], clip.pitches[span]) for span in spans]

    def vowel(self, seconds: np.ndarray, pitches: np.ndarray) -> Vowel:
        places = np.arange(round(seconds[0] * RATE), min(round(seconds[-1] * RATE), len(self.sound)))
        sound, hz = self.sound[places], np.interp(places / RATE, seconds, hz_from_midi(pitches))
        phase = 2 * np.pi * np.cumsum(hz) / RATE
        # The labels are only nearly right, so the phase is locked to that of the fundamental.
        width = round(3 * RATE / hz.mean())
        phase += np.unwrap(np.angle(uniform_filter1d(uniform_filter1d(sound * np.exp(-1j * phase), width), width)))
        cycles = np.maximum.accumulate(phase - np.angle(np.sum(sound**2 * np.exp(1j * phase)))) / (2 * np.pi)
        return Vowel(np.interp(np.arange(np.ceil(cycles[0]), cycles[-1]), cycles, places), float(sound.std()) + 1e-9)

    def sing(self, random: Generator, notes: list[Note], seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """Samples, and MIDI numbers every LABEL_HOP with 0 in rests."""
        frames = round(seconds / LABEL_HOP)
        pitch, sounding = sung_curve(random, notes, frames), np.zeros(frames, bool)
        hz = hz_from_midi(pitch) * (1 + random.uniform(0, 0.004) * wander(random, frames, 0.012))
        periods = RATE / np.interp(np.arange(frames * HOP) / HOP, np.arange(frames), hz)
        cycles, sound = np.cumsum(1 / periods), np.zeros(frames * HOP)
        formants, turn = np.exp(random.normal(0, 0.06)), random.integers(len(self.vowels))
        for index, (start, end, consonant) in enumerate(syllables(random, notes, frames)):
            vowel, span = self.vowels[(turn + index) % len(self.vowels)], slice(start * HOP, end * HOP)
            gain = np.exp(random.normal(0, 0.25)) / vowel.level
            sound[span] += gain * self.stretch(vowel, cycles[span], periods[span], formants)
            sounding[start:end] = True
            onset = int(vowel.marks[0])
            if length := min(consonant * HOP, start * HOP, onset):
                # The first difference leaves the hiss, and takes away most of what remains of the old pitch.
                hiss = np.diff(self.sound[onset - length : onset + 1]) * np.hanning(length)
                sound[span.start - length : span.start] += gain * hiss
        return sound * gaussian_filter1d(np.exp(0.2 * wander(random, frames, 0.3)), 2).repeat(HOP), pitch * sounding

    def stretch(self, vowel: Vowel, cycles: np.ndarray, periods: np.ndarray, formants: float) -> np.ndarray:
        """Each new period overlaps two of the vowel's. A long note lingers on the middle of the vowel."""
        old_period = np.diff(vowel.marks).mean()
        marks = vowel.marks[vowel.marks < vowel.marks[0] + max(1.3 * len(cycles), 3 * old_period)]
        progress = np.linspace(-1, 1, int(cycles[-1]) - int(cycles[0]) + 2)
        lingering = np.clip(1 - (marks[-1] - marks[0]) / len(cycles), 0, 0.7)
        progress += lingering * (progress**3 - progress)
        chosen = marks[np.round((progress + 1) / 2 * (len(marks) - 1)).astype(int)]
        number, sound = cycles.astype(int) - int(cycles[0]), np.zeros(len(cycles))
        for side in 0, 1:
            offsets = (cycles % 1 - side) * periods
            window = np.cos(np.pi / 2 * (offsets / np.minimum(periods, old_period / formants)).clip(-1, 1)) ** 2
            places = (2 * (chosen[number + side] + formants * offsets)).clip(0, len(self.doubled) - 2)
            below = places.astype(int)
            sound += window * (self.doubled[below] + places % 1 * (self.doubled[below + 1] - self.doubled[below]))
        age = np.arange(len(sound))
        # A pitch far from the vowel's own loses much of its energy, which is put back.
        sound *= vowel.level / (sound.std() + 1e-3 * vowel.level)
        return np.asarray(sound * (np.minimum(age, age[::-1]) / HOP).clip(max=1))


def syllables(random: Generator, notes: list[Note], frames: int) -> list[tuple[int, int, int]]:
    """The first and last frame of each vowel, and the frames of the consonant before it. A vowel may span notes."""
    spans: list[list[int]] = []
    slurs, legato = random.uniform(0.1, 0.7), random.choice([3, 12, 25])
    for note in notes:
        start, end = round(note.start / LABEL_HOP), min(round((note.start + note.length) / LABEL_HOP), frames)
        consonant = int(random.choice([0, 0, 3, 5, 8]))
        joined = spans and start - spans[-1][1] <= legato
        if joined and random.random() < slurs:
            spans[-1][1] = end
            continue
        if joined:
            spans[-1][1] = start - consonant
        spans.append([start, end, consonant])
    return [(start, end, consonant) for start, end, consonant in spans if end - start >= 5]
