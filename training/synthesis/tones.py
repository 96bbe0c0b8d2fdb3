"""Plain tones in digital silence, as from a tuner, a test signal or a simple synthesiser."""

import numpy as np
from numpy.random import Generator

from training.clips import RATE, hz_from_midi

LOWEST, HIGHEST = 26, 108.3


def phrase(random: Generator, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Samples, and the pitch of each as a MIDI number, which is 0 in rests."""
    length = round(seconds * RATE)
    samples, pitches = np.zeros(length, np.float32), np.zeros(length)
    numbers = np.arange(1, random.choice([1, 1, 3, 5, 8, 8, 8, 16, 40]) + 1, random.choice([1, 1, 1, 2]))
    gains = numbers ** -random.choice([1.0, 1.0, random.uniform(0, 2)])
    # A small loudspeaker or a telephone leaves little of a low fundamental.
    weak_fundamental = len(numbers) > 3 and random.random() < 0.25
    gains[0] *= random.choice([0, 0.03, 0.2]) if weak_fundamental else 1
    fade, decay = random.choice([1, 80, 160, 320]), random.choice([0, 0, 0, random.uniform(0.5, 6)])
    usual, rests, leaps = (
        np.exp(random.uniform(np.log(0.1), np.log(5))),
        random.uniform(0, 0.7),
        random.uniform(2, 14),
    )
    start, pitch = int(random.integers(RATE // 2) * random.integers(2)), random.uniform(LOWEST, HIGHEST)
    while start < length:
        age = np.arange(min(round(max(usual * np.exp(random.normal(0, 0.5)), 0.05) * RATE), length - start)) / RATE
        vibrato = random.uniform(0, 1) * np.sin(2 * np.pi * random.uniform(4, 8) * age) * (random.random() < 0.15)
        curve = (pitch + vibrato + random.normal(0, 8) * age * (random.random() < 0.07)).clip(LOWEST, HIGHEST)
        hz = hz_from_midi(curve)
        phase, audible = (2 * np.pi * (np.cumsum(hz / RATE) % 1)).astype(np.float32), numbers * hz.max() < 0.48 * RATE
        # A high note has too few audible partials to do without its first.
        heard = gains if audible.sum() > 3 else np.append(1, gains[1:])
        wave = heard[audible].astype(np.float32) @ np.sin(numbers[audible, None].astype(np.float32) * phase)
        envelope = (np.minimum(age, age[::-1]) * RATE / fade).clip(max=1) * np.exp(-decay * age).clip(min=1e-3)
        samples[start : start + len(age)] = wave * envelope * np.exp(random.normal(0, 0.25))
        pitches[start : start + len(age)] = curve
        start += len(age) + round(random.exponential(0.35) * RATE) * (random.random() < rests)
        pitch += np.round(random.normal(0, leaps))
        pitch = pitch if LOWEST <= pitch <= HIGHEST else random.uniform(LOWEST, HIGHEST)
    return samples, pitches
