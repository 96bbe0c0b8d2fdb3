"""Labelled folders.

A clip is CLIP.f0.csv, with rows of `seconds,hz`, and either a mixture CLIP.wav or its stems CLIP.voice.wav and
CLIP.backing.wav, of which one may be missing. A pitch of 0 is a rest, and UNKNOWN_HZ is left out of the loss.
CLIP.bass.csv, if it exists, labels the bass line at the same times.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

import descant

RATE = 16_000
LABELS, BASS_LABELS = ".f0.csv", ".bass.csv"
AUDIO = (".wav", ".flac", ".ogg", ".mp3", ".aiff", ".aif", ".m4a")
# Far above any pitch, so it can mark the frames of a stem for which neither answer is wrong.
UNKNOWN_HZ = 99_999


@dataclass
class Clip:
    name: str
    # The melody alone, or the whole mixture if there are no stems.
    lead: np.ndarray
    backing: np.ndarray | None
    seconds: np.ndarray
    # MIDI numbers: 0 in rests, and NaN where unknown.
    pitches: np.ndarray
    bass: np.ndarray | None = None


def hz_from_midi(pitches: np.ndarray) -> np.ndarray:
    return np.asarray(np.where(pitches == 0, 0, 440 * 2 ** ((pitches - 69) / 12)))


def midi_from_hz(hz: np.ndarray) -> np.ndarray:
    return np.asarray(np.where(hz <= 0, 0, 69 + 12 * np.log2(np.maximum(hz, 1) / 440)))


def labelled_pitches(hz: np.ndarray) -> np.ndarray:
    return np.where(hz == UNKNOWN_HZ, np.nan, midi_from_hz(hz))


def read_audio(file: Path) -> np.ndarray:
    samples, rate = descant.read_audio(file)
    if len(samples) == 0 or not np.isfinite(samples).all():
        raise ValueError(f"{file} is empty, or has samples that are not finite")
    return np.asarray(resample_poly(samples, RATE, rate), np.float32)


def read_clip(labels: Path, audio: dict[str, Path]) -> Clip:
    """`audio` holds every audio file by its path in lower case, without its extension."""
    stem = str(labels)[: -len(LABELS)]
    mixture, voice, backing = (audio.get(stem.lower() + part) for part in ("", ".voice", ".backing"))
    files = (mixture, None) if mixture and not (voice and backing) else (voice, backing)
    lead, band = (read_audio(file) if file else None for file in files)
    seconds, hz = descant.read_track(labels)
    if lead is None:
        if band is None or (hz > 0).any():
            raise ValueError(f"{labels} has no audio of its melody beside it")
        lead = np.zeros_like(band)
    length = len(lead) / RATE
    if len(seconds) == 0 or seconds[-1] > 1.05 * length + 0.5:
        raise ValueError(f"{labels} must hold rows of seconds and Hz, for the {length:.2f} s of its audio")
    if band is not None:
        band = np.pad(band, (0, len(lead)))[: len(lead)].copy()
    clip = Clip(Path(stem).name, lead, band, seconds, labelled_pitches(hz))
    if (bass_labels := Path(stem + BASS_LABELS)).exists():
        bass_seconds, bass_hz = descant.read_track(bass_labels)
        if len(bass_seconds) != len(seconds) or not np.allclose(bass_seconds, seconds, atol=1e-3):
            raise ValueError(f"{bass_labels} must have the times of {labels}")
        clip.bass = labelled_pitches(bass_hz)
    return clip


def read_folder(folder: Path) -> list[Clip]:
    """The clips in and below `folder`."""
    files = sorted(file for file in folder.rglob("*") if not file.name.startswith("._"))
    audio = {str(file.with_suffix("")).lower(): file for file in files if file.suffix.lower() in AUDIO}
    clips = [read_clip(file, audio) for file in files if file.name.lower().endswith(LABELS)]
    if not clips:
        raise ValueError(f"{folder} has no CLIP{LABELS}")
    return clips


def write_labels(file: Path, seconds: np.ndarray, pitches: np.ndarray) -> None:
    hz = np.nan_to_num(hz_from_midi(pitches), nan=UNKNOWN_HZ)
    file.write_text("".join(f"{time:.3f},{value:.3f}\n" for time, value in zip(seconds.tolist(), hz.tolist())))


def write_clip(
    folder: Path,
    name: str,
    stems: dict[str, np.ndarray],
    seconds: np.ndarray,
    pitches: np.ndarray,
    bass: np.ndarray | None = None,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for part, samples in stems.items():
        soundfile.write(folder / f"{name}{part}.wav", 0.9 * samples / (np.abs(samples).max() + 1e-12), RATE)
    write_labels(folder / f"{name}{LABELS}", seconds, pitches)
    if bass is not None:
        write_labels(folder / f"{name}{BASS_LABELS}", seconds, bass)
