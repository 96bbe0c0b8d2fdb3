"""A sampler for recorded notes of real instruments. It measures each note's pitch, so it needs no SFZ file."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.signal import resample_poly

import descant
from training.clips import RATE, midi_from_hz, read_audio
from training.synthesis.compose import LABEL_HOP, Part

# The files in each checkout, by the General MIDI program that they can stand in for.
LIBRARIES = (
    (0, "upright-piano-KW/samples/*.flac"),
    (24, "spanish-classical-guitar/samples/*.flac"),
    (27, "karoryfer.emilyguitar/notes/*.wav"),
    (33, "karoryfer.growlybass/sustain/*.wav"),
    (33, "electric-bass-YR/samples/finger/*.flac"),
    (34, "electric-bass-YR/samples/pick/*.flac"),
    (40, "aliexpress-erhu/Samples/sus/*.wav"),
    (42, "karoryfer-bigcat.cello/Samples/sus/*.wav"),
    (64, "MTG.SoloSax/*/Samples/sop_[fp]_*.flac"),
    (65, "MTG.SoloSax/*/Samples/alt_[fp]_*.flac"),
    (66, "MTG.SoloSax/*/Samples/ten_[fp]_*.flac"),
    (67, "MTG.SoloSax/*/Samples/bar_[fp]_*.flac"),
    (73, "Ixox.Flute/Samples/nor_*.flac"),
)
HELD_OUT_LIBRARIES = ((65, "karoryfer.weresax/Samples/alto/*_cnd.wav"),)
MOST_NOTES, NOTE_SECONDS, JUDGED_FRAMES = 70, 4, 150
# Notes are kept at twice the rate, so that linear interpolation is clean enough.
OVERSAMPLING = 2


@dataclass
class Sample:
    sound: np.ndarray
    pitch: float
    # How far the note is from `pitch`, in semitones, every LABEL_HOP.
    drift: np.ndarray


def read_sample(file: Path) -> Sample | None:
    """None if the note has no steady pitch."""
    sound = read_audio(file)
    sound = sound[max(np.argmax(abs(sound) > 0.08 * abs(sound).max()) - 80, 0) :][: NOTE_SECONDS * RATE]
    # The network's best guess is right where it is steady, even for the low notes that it does not call voiced.
    melody = descant.melody(sound, RATE, device="cpu")
    pitches = midi_from_hz(abs(melody.signed_frequencies))
    start, pitch = pitches[:JUDGED_FRAMES], float(np.median(pitches[:JUDGED_FRAMES]))
    if np.mean(abs(start - pitch) < 0.6) < 0.9 or melody.confidence[:JUDGED_FRAMES].mean() < 0.05:
        return None
    steady = np.flatnonzero(abs(pitches - pitch) < 0.8)
    drift = np.interp(np.arange(len(pitches)), steady, pitches[steady] - pitch)
    return Sample(resample_poly(sound / sound[: RATE // 2].std(), OVERSAMPLING, 1), pitch, drift)


class Instrument:
    def __init__(self, files: list[Path]) -> None:
        chosen = np.random.default_rng(0).permutation(len(files))[:MOST_NOTES]
        self.samples = [sample for index in chosen if (sample := read_sample(files[index]))]
        self.pitches = np.array([sample.pitch for sample in self.samples])

    def reaches(self, part: Part) -> bool:
        """Whether nearly every note is near enough to a recorded one."""
        return bool(np.mean([abs(self.pitches - note.pitch).min() <= 5 for note in part.notes]) > 0.9)

    def play(self, random: Generator, part: Part, seconds: float) -> tuple[np.ndarray, Part]:
        """The samples, and the part as it sounded: with each recording's drift, and no note longer than its own."""
        frames, hop = round(seconds / LABEL_HOP), round(LABEL_HOP * RATE)
        sound, bend, notes = np.zeros(frames * hop, np.float32), np.resize(part.bend, frames), []
        drift, release = np.zeros(frames), random.uniform(0.03, 0.12)
        for note in (note for note in part.notes if note.start < seconds - 0.05):
            sample = self.samples[np.argmin(abs(self.pitches - note.pitch) + random.uniform(0, 2, len(self.pitches)))]
            first = round(note.start / LABEL_HOP)
            speeds = 2 ** (
                (note.pitch + bend[first:][: round((note.length + release) / LABEL_HOP)] - sample.pitch) / 12
            )
            speeds = speeds[np.cumsum(speeds) < len(sample.drift) - 2]
            places = OVERSAMPLING * np.cumsum(speeds.repeat(hop))
            source = sample.sound[: int(places[-1]) + 2]
            fade = (np.arange(len(places), 0, -1) / (release * RATE)).clip(max=1) ** 2
            played = np.interp(places, np.arange(len(source)), source) * fade * (note.velocity / 100) ** 2
            sound[first * hop :][: len(places)] += played
            drift[first:][: len(speeds)] = sample.drift[np.cumsum(speeds).astype(int)]
            notes.append(replace(note, length=max(len(speeds) * LABEL_HOP - release, 0.03)))
        return sound, replace(part, notes=notes, bend=bend + drift)


def read_instruments(checkouts: Path, libraries: tuple[tuple[int, str], ...]) -> list[tuple[int, Instrument]]:
    instruments = [(program, Instrument(sorted(checkouts.glob(files)))) for program, files in libraries]
    for (_, instrument), (_, files) in zip(instruments, libraries, strict=True):
        if not instrument.samples:
            raise ValueError(f"{checkouts / files} holds no usable note")
    return instruments
