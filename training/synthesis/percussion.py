"""Hand drums that ring, built from decaying inharmonic modes."""

import numpy as np
from numpy.random import Generator

from training.clips import RATE


def stroke(random: Generator) -> np.ndarray:
    age = np.arange(RATE) / RATE
    ratios = np.cumsum([1, *random.uniform(0.2, 0.9, random.integers(2, 12))])
    hz = np.exp(random.uniform(np.log(45), np.log(500))) * (1 + random.uniform(0, 0.4) * np.exp(-age / 0.04))
    decays = np.exp(-age * ratios[:, None] ** random.uniform(0, 1.2) / random.uniform(0.02, 0.25))
    modes = decays * np.sin(2 * np.pi * ratios[:, None] * np.cumsum(hz) / RATE)
    ring = (random.uniform(0.2, 1, len(ratios)) * ratios ** -random.uniform(0, 2)) @ modes
    slap = random.uniform(0, 0.6) * random.normal(size=RATE) * np.exp(-age / random.uniform(0.003, 0.06))
    return np.asarray((ring + slap) * (1 - age))


def pattern(random: Generator, seconds: float, beat: float, strokes: list[np.ndarray] | None = None) -> np.ndarray:
    """A rhythm on `strokes` of one second each, or else on new ones."""
    strokes, density = strokes or [stroke(random) for _ in range(random.integers(1, 5))], random.uniform(0.15, 0.9)
    samples = np.zeros(round((seconds + 1) * RATE))
    for time in np.arange(0, seconds, beat / 4):
        if random.random() < density:
            samples[round(time * RATE) :][:RATE] += random.uniform(0.3, 1) * strokes[random.integers(len(strokes))]
    return samples[:-RATE]
