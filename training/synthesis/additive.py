"""Voices, speech, hums, whistles and plain tones, built from sinusoids so that their pitch is exact."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, sosfilt

from training.clips import RATE, hz_from_midi
from training.synthesis.compose import LABEL_HOP, steps, sung_curve, tune, wander

# The range of each style, as MIDI numbers.
STYLES = {"voice": (34, 88), "speech": (38, 66), "hum": (38, 76), "whistle": (70, 108), "tone": (26, 108)}
STYLES |= {"creak": (28, 48)}
SPOKEN = ("speech", "creak")
VOWELS = np.array([(730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480), (570, 840, 2410)])
MAX_PARTIALS = 64


def contour(random: Generator, style: str, seconds: float, beat: float) -> tuple[np.ndarray, np.ndarray]:
    """The pitch as a MIDI number, and whether it sounds, every LABEL_HOP."""
    frames, (lowest, highest) = round(seconds / LABEL_HOP), STYLES[style]
    floor = int(np.clip(random.integers(lowest - 4, highest - 9), lowest, highest - 13))
    notes = tune(random, seconds, 0.25 if style in SPOKEN else beat, floor, floor + 13)
    sounding = np.zeros(frames, bool)
    for note in notes:
        start, end = round(note.start / LABEL_HOP), round((note.start + note.length) / LABEL_HOP)
        consonant = random.integers(3, 9) if style in ("voice", "speech") and random.random() < 0.5 else 0
        sounding[start : end - consonant] = True
    if style in SPOKEN:
        return floor + 6 + 2.2 * wander(random, frames, 0.18) + 1.5 * wander(random, frames, 1.0), sounding
    if style == "tone" and random.random() < 0.6:
        return steps(notes, frames) + random.uniform(-0.5, 0.5), sounding
    return sung_curve(random, notes, frames), sounding


def amplitudes(random: Generator, style: str, hz: np.ndarray) -> np.ndarray:
    """The strength of partials at `hz`, which is [partials, frames]."""
    number, frames = np.arange(1, len(hz) + 1)[:, None], hz.shape[1]
    if style == "whistle":
        return np.asarray(np.where(number == 1, 1, random.uniform(0, 0.05) / number) * np.ones(frames))
    if style == "tone":
        count, evens = random.choice([1, 1, 2, 4, 8, 8, 20, MAX_PARTIALS]), random.choice([1, 1, 1, 0])
        rough = np.exp(random.normal(0, random.choice([0, 0.5, 1]), number.shape))
        slope = number ** -random.choice([1, random.uniform(0.3, 2.2)])
        return np.asarray((number <= count) * np.where(number % 2, 1, evens) * slope * rough * np.ones(frames))
    if style == "hum":
        return np.asarray(number ** -random.uniform(0.5, 2) / (1 + (hz / random.uniform(250, 900)) ** 2))
    vowels = VOWELS[random.integers(len(VOWELS), size=frames)].repeat(random.integers(12, 50), axis=0)[:frames]
    gains = number ** -random.uniform(0.6, 1.4) * np.ones(frames)
    for centre in (*gaussian_filter1d(vowels * random.uniform(0.9, 1.25), 4, axis=0).T, 3600.0, 4700.0):
        gains /= np.hypot(1 - (hz / centre) ** 2, hz * random.uniform(90, 220) / centre**2)
    return np.asarray(gains)


def perform(random: Generator, style: str, seconds: float, beat: float) -> tuple[np.ndarray, np.ndarray]:
    """Samples, and MIDI numbers every LABEL_HOP with 0 in rests."""
    pitch, sounding = contour(random, style, seconds, beat)
    frames, hz = len(pitch), hz_from_midi(pitch)
    places = np.arange(round(seconds * RATE)) / (LABEL_HOP * RATE)
    before, share = places.astype(int), (places % 1).astype(np.float32)

    def per_sample(values: np.ndarray) -> np.ndarray:
        values = np.append(values, values[-1]).astype(np.float32)
        return np.asarray(values[before] + np.diff(values)[before] * share)

    partials = np.arange(1, min(MAX_PARTIALS, int(RATE / 2 / hz.min())) + 1)[:, None] * hz
    gains = amplitudes(random, style, partials) * (partials < 0.48 * RATE)
    gains /= np.linalg.norm(gains, axis=0)
    natural = style != "tone"
    jitter = 1 + natural * random.uniform(0, 0.06 if style == "creak" else 0.004) * wander(random, frames, 0.012)
    phase = (2 * np.pi * (np.cumsum(per_sample(hz * jitter) / RATE, dtype=float) % 1)).astype(np.float32)
    samples = np.zeros(len(phase), np.float32)
    for index in np.flatnonzero(gains.max(axis=1) > 1e-3).tolist():
        # Creak is a train of pulses, so its partials are in phase.
        offset = (natural and style != "creak") * random.uniform(0, 6)
        samples += per_sample(gains[index]) * np.sin((index + 1) * phase + offset)
    hiss = sosfilt(butter(1, random.uniform(500, 4000), "high", fs=RATE, output="sos"), random.normal(size=len(phase)))
    loudness = gaussian_filter1d(sounding * 1.0, random.uniform(0.3, 1.5 if natural else 0.6))
    consonants = np.clip(gaussian_filter1d(sounding * 1.0, 3) - loudness, 0, 1) * (style in ("voice", "speech"))
    loudness *= np.exp(natural * 0.35 * wander(random, frames, 0.3))
    breath = natural * (random.uniform(0, 0.04) * loudness + random.uniform(0, 0.6) * consonants)
    return samples * per_sample(loudness) + hiss * per_sample(breath), pitch * sounding
