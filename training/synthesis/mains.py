"""Mains hum and buzz, which are as periodic as any note and are no melody."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from training.clips import RATE

PERIOD_POINTS = 2048


def hum(random: Generator, length: int) -> np.ndarray:
    """Samples with a deviation of 1, from a 50 or 60 Hz grid or from a rectifier on one."""
    hz = random.choice([50, 60, 100, 120]) * (1 + random.choice([0, random.normal(0, 0.0015)]))
    count = min(random.choice([1, 2, 3, 5, 8, 12, 20, 40, 200]), int(0.48 * RATE / hz))
    numbers = np.arange(1, count + 1)
    gains = numbers ** -random.choice([1, 1, 2, random.uniform(0, 2)])
    gains *= np.where(numbers % 2, 1, random.choice([1, 1, 1, 0, 0.2, 4]))
    gains *= np.exp(random.normal(0, random.choice([0, 0, 0.5, 1.2]), count))
    phases = -np.pi / 2 + random.choice([0, 2 * np.pi]) * random.random(count)
    period = fft.irfft(np.append(0, gains * np.exp(1j * phases)), PERIOD_POINTS)
    places = (random.random() + hz / RATE * np.arange(length)) % 1 * PERIOD_POINTS
    samples = np.interp(places, np.arange(PERIOD_POINTS + 1), np.append(period, period[0]))
    return np.asarray(samples / samples.std(), np.float32)
