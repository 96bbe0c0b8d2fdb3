"""Random excerpts: a lead and a backing, transposed, filtered, reverberated and mixed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import fft

from training.clips import RATE, Clip, read_folder
from training.network import FRAME_SECONDS
from training.synthesis import tones

# Reverberation wraps round in the FFT, so each excerpt is cut from a longer one.
LEAD_IN = 0.6


@dataclass(frozen=True)
class Kind:
    share: float
    # Folder names, but the lead "tones" is made on the spot, and the backing "own" is the lead's.
    lead: str | None
    backing: str | None
    # The lead over the backing, in dB.
    balance: tuple[float, float] = (0, 0)


KINDS = (
    Kind(0.17, "karaoke", "own", (-6, 5)),
    Kind(0.22, "karaoke", "karaoke", (-7, 6)),
    Kind(0.13, "voices", "own", (-7, 5)),
    Kind(0.05, "karaoke", None),
    Kind(0.2, "instruments", "own", (-5, 7)),
    Kind(0.03, "instruments", "karaoke", (1, 9)),
    Kind(0.07, "instruments", None),
    Kind(0.01, "instruments", "drums", (-5, 10)),
    Kind(0.03, "additive", "own", (-4, 7)),
    Kind(0.02, "additive", "karaoke", (-2, 8)),
    Kind(0.04, "additive", None),
    Kind(0.05, "tones", None),
    Kind(0.01, None, "instruments"),
    Kind(0.03, None, "drums"),
    Kind(0.015, None, None),
)


@dataclass
class Excerpt:
    samples: np.ndarray
    # The rest have a value every FRAME_SECONDS. Pitch is a MIDI number, and voicing is NaN where unknown.
    pitch: np.ndarray
    voicing: np.ndarray
    # 1 for a voice, 0 for an instrument, NaN if unknown.
    sung: float


def is_sung(folder: str, clip: Clip) -> float:
    if folder == "additive":
        return float(not clip.name.startswith(("tone", "whistle")))
    return {"karaoke": 1.0, "voices": 1.0, "instruments": 0.0}.get(folder, np.nan)


def read_labels(clip: Clip, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    voiced = np.where(np.isnan(clip.pitches), np.nan, clip.pitches > 0)
    voicing = np.interp(seconds, clip.seconds, voiced, left=np.nan, right=np.nan)
    voicing[(seconds < 0) | (seconds > len(clip.lead) / RATE)] = 0
    nearest = np.round(np.interp(seconds, clip.seconds, np.arange(len(clip.seconds)))).astype(int)
    pitches = np.nan_to_num(clip.pitches)
    between = np.interp(seconds, clip.seconds, pitches)
    pitch = np.where((voicing == 1) & (np.abs(between - pitches[nearest]) < 0.75), between, pitches[nearest])
    return np.where(voicing > 0, pitch, 0), voicing


class Sources:
    """The clips under `data`, mixed as in KINDS, and as many again from `labelled`, a folder of the user's."""

    def __init__(self, data: Path | None, labelled: Path | None) -> None:
        self.kinds = list(KINDS) if data else []
        names = {name for kind in self.kinds for name in (kind.lead, kind.backing) if name} - {"own", "tones"}
        self.folders = {name: read_folder(data / name) for name in names} if data else {}
        if labelled:
            self.folders["labelled"] = read_folder(labelled)
            self.kinds += [Kind(0.92, "labelled", "own", (-4, 4)), Kind(0.04, "tones", None), Kind(0.04, None, None)]

    def kind(self, random: Generator) -> Kind:
        shares = np.array([kind.share for kind in self.kinds])
        return self.kinds[random.choice(len(shares), p=shares / shares.sum())]

    def clip(self, random: Generator, folder: str) -> Clip:
        return self.folders[folder][random.integers(len(self.folders[folder]))]


class Mixer:
    """Draws excerpts of `seconds`."""

    def __init__(self, sources: Sources, seconds: float) -> None:
        self.sources = sources
        self.seconds, self.length = seconds, fft.next_fast_len(round((seconds + LEAD_IN) * RATE), real=True)
        self.hz = fft.rfftfreq(self.length, 1 / RATE).astype(np.float32)
        self.octaves = np.log2(np.maximum(self.hz, 20) / 20)
        random = np.random.default_rng(0)
        self.rooms = [self.room(random) for _ in range(48)]
        self.noises = [self.noise(random) for _ in range(96)]

    def room(self, random: Generator) -> np.ndarray:
        seconds = np.arange(round(LEAD_IN * RATE)) / RATE
        tail = random.normal(size=len(seconds)) * 10 ** (-3 * seconds / random.uniform(0.25, 1.8))
        tail *= (seconds > random.uniform(0.005, 0.04)) * np.minimum(1, 6 * (LEAD_IN - seconds))
        return np.asarray(fft.rfft((tail / np.linalg.norm(tail)).astype(np.float32), self.length))

    def noise(self, random: Generator) -> np.ndarray:
        white = fft.rfft(random.normal(size=self.length).astype(np.float32))
        slope = np.maximum(self.hz, random.uniform(10, 200)) ** -random.choice([0, 0.5, 1, random.uniform(-0.5, 2)])
        samples = fft.irfft(white * slope * self.equaliser(random, 5), self.length)
        return np.asarray(samples / samples.std(), np.float32)

    def equaliser(self, random: Generator, db: float) -> np.ndarray:
        knots = random.normal(0, db, 7) + random.normal(0, db / 4) * np.arange(-3, 4)
        return np.asarray(np.exp(np.interp(self.octaves, np.linspace(0, 8.7, 7), knots * 0.115).astype(np.float32)))

    def cut(self, samples: np.ndarray, start: int, length: int) -> np.ndarray:
        """The spectrum of `length` samples when played in the time of an excerpt, scaled by the whole clip's level."""
        piece = np.zeros(length, np.float32)
        inside = samples[max(start, 0) : start + length]
        piece[max(-start, 0) :][: len(inside)] = inside
        spectrum, bins = np.zeros(len(self.hz), np.complex64), min(len(self.hz), length // 2)
        spectrum[:bins] = fft.rfft(piece)[:bins]
        return np.asarray(spectrum * np.float32(self.length / length / (samples[::7].std() + 1e-9)))

    def place(self, random: Generator, clip: Clip, semitones: float) -> tuple[int, int]:
        length = fft.next_fast_len(round(self.length * 2 ** (semitones / 12)))
        earliest = -round((LEAD_IN + 0.2) * RATE * length / self.length)
        return int(random.integers(earliest, max(len(clip.lead) - length + RATE // 4, earliest + 1))), length

    def colour(self, random: Generator, spectrum: np.ndarray, reverb_chance: float) -> np.ndarray:
        if random.random() < 0.7:
            spectrum = spectrum * self.equaliser(random, 3)
        if random.random() < reverb_chance:
            spectrum = spectrum * (1 + 10 ** (random.uniform(-22, -5) / 20) * self.rooms[random.integers(48)])
        return spectrum

    def degrade(self, random: Generator, spectrum: np.ndarray, solo: bool) -> np.ndarray:
        """The samples of the excerpt, as a poor microphone, line or file might give them."""
        samples = fft.irfft(spectrum, self.length)
        if random.random() < (0.7 if solo else 0.25) or not samples.any():
            noise = np.roll(self.noises[random.integers(96)], random.integers(self.length))
            if not samples.any() and random.random() < 0.5:
                noise = noise * np.repeat(random.normal(size=self.length // 4000 + 1).clip(0), 4000)[: self.length]
            samples = samples + 10 ** (random.uniform(-55, -6 if solo else -12) / 20) * noise
        if random.random() < 0.03:
            phase = 2 * np.pi * random.choice([50, 60]) / RATE * np.arange(self.length)
            samples = samples + 10 ** (random.uniform(-45, -25) / 20) * (np.sin(phase) + 0.4 * np.sin(3 * phase))
        if random.random() < 0.04:
            samples = samples.clip(*(random.uniform(0.8, 2.5) * np.array([-1, 1])))
        if solo and random.random() < 0.1:
            samples = np.round(samples * (steps := random.uniform(3, 30))) / steps
        if random.random() < (0.25 if solo else 0.12):
            low, high = random.choice([20, 100, 300]), random.choice([3400, 3900, 3900, 5200])
            band = (self.hz < 1.08 * high) / (1 + (self.hz / high) ** 16) * (1 - 1 / (1 + (self.hz / low) ** 4))
            samples = fft.irfft(fft.rfft(samples) * band, self.length)
        return self.trim(samples)

    def plain(self, random: Generator, times: np.ndarray) -> Excerpt:
        samples, pitches = tones.phrase(random, self.length / RATE)
        near = pitches[(np.round(times * RATE).astype(int)[:, None] + [-80, 0, 80]).clip(max=self.length - 1)]
        degraded = self.degrade(random, fft.rfft(samples), solo=True) if random.random() < 0.35 else self.trim(samples)
        return Excerpt(degraded, near[:, 1], (near > 0).mean(axis=1), 0)

    def trim(self, samples: np.ndarray) -> np.ndarray:
        return np.asarray(samples[round(LEAD_IN * RATE) :][: round(self.seconds * RATE)], np.float32)

    def draw(self, random: Generator) -> Excerpt:
        kind = self.sources.kind(random)
        times = LEAD_IN + np.arange(round(self.seconds / FRAME_SECONDS)) * FRAME_SECONDS
        if kind.lead == "tones":
            return self.plain(random, times)
        spectrum, pitch, voicing = np.zeros(len(self.hz), np.complex64), np.zeros(len(times)), np.zeros(len(times))
        backing, sung = None, np.nan
        if kind.lead:
            clip = self.sources.clip(random, kind.lead)
            sung = is_sung(kind.lead, clip)
            wide = kind.lead in ("karaoke", "voices")
            start, length = self.place(random, clip, random.triangular(-6, 0, 9) if wide else random.uniform(-2, 2))
            pitch, voicing = read_labels(clip, start / RATE + times * length / self.length)
            pitch = np.where(pitch > 0, pitch + 12 * np.log2(length / self.length), 0)
            spectrum = self.colour(random, self.cut(clip.lead, start, length), 0.25 if kind.lead == "karaoke" else 0.6)
            if kind.backing == "own" and clip.backing is not None:
                backing = self.cut(clip.backing, start, length)
        if kind.backing and kind.backing != "own":
            clip = self.sources.clip(random, kind.backing)
            if clip.backing is not None:
                backing = self.cut(clip.backing, *self.place(random, clip, random.uniform(-4, 4)))
        if backing is not None:
            spectrum = spectrum + self.colour(random, backing, 0.4) * 10 ** (-random.uniform(*kind.balance) / 20)
        samples = self.degrade(random, spectrum, kind.backing is None)
        if random.random() < (0.03 if spectrum.any() else 0.2):
            # An offset makes a step at each end of a recording.
            samples = samples * spectrum.any() + np.float32(random.normal(0, 3))
        return Excerpt(samples, pitch, voicing, sung)
