"""Labelled folders.

A clip is CLIP.f0.csv, with rows of `seconds,hz`, and either a mixture CLIP.wav or its stems CLIP.voice.wav and
CLIP.backing.wav, of which one may be missing. A pitch of 0 is a rest, and `nan` is left out of the loss.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

RATE = 16_000
LABELS = ".f0.csv"
AUDIO = (".wav", ".flac", ".ogg", ".mp3", ".aiff")


@dataclass
class Clip:
    name: str
    # The melody alone, or the whole mixture if there are no stems.
    lead: np.ndarray
    backing: np.ndarray | None
    seconds: np.ndarray
    # MIDI numbers: 0 in rests, and NaN where unknown.
    pitches: np.ndarray


def hz_from_midi(pitches: np.ndarray) -> np.ndarray:
    return np.asarray(np.where(pitches == 0, 0, 440 * 2 ** ((pitches - 69) / 12)))


def midi_from_hz(hz: np.ndarray) -> np.ndarray:
    return np.asarray(np.where(hz <= 0, 0, 69 + 12 * np.log2(np.maximum(hz, 1) / 440)))


def read_audio(stem: Path) -> np.ndarray | None:
    for path in (stem.with_name(stem.name + suffix) for suffix in AUDIO):
        if path.exists():
            samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
            return np.asarray(resample_poly(samples.mean(axis=1), RATE, rate), np.float32)
    return None


def read_clip(labels: Path) -> Clip:
    name = labels.name.removesuffix(LABELS)
    mixture, voice, backing = (read_audio(labels.with_name(name + part)) for part in ("", ".voice", ".backing"))
    lead = voice if voice is not None else mixture if backing is None else np.zeros_like(backing)
    if lead is None:
        raise SystemExit(f"{labels} has no audio beside it")
    if backing is not None:
        backing = np.pad(backing, (0, len(lead)))[: len(lead)].copy()
    seconds, hz = np.loadtxt(labels, delimiter=",", usecols=(0, 1), ndmin=2).T
    return Clip(name, lead, backing, seconds, midi_from_hz(hz))


def read_folder(folder: Path) -> list[Clip]:
    clips = [read_clip(labels) for labels in sorted(folder.glob(f"*{LABELS}"))]
    if not clips:
        raise SystemExit(f"{folder} has no CLIP{LABELS}")
    return clips


def write_clip(folder: Path, name: str, stems: dict[str, np.ndarray], seconds: np.ndarray, pitches: np.ndarray) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for part, samples in stems.items():
        soundfile.write(folder / f"{name}{part}.wav", 0.9 * samples / (np.abs(samples).max() + 1e-12), RATE)
    np.savetxt(folder / f"{name}{LABELS}", np.column_stack([seconds, hz_from_midi(pitches)]), "%.3f", ",")
