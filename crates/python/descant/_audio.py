"""Recordings as the extension takes them."""

import inspect
import os
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Floats, real

AudioFile = str | os.PathLike[str] | bytes
"""A path, or the content of a file."""
Audio = AudioFile | ArrayLike
# No recording is as short as this, so a last axis of this size holds channels.
_MOST_CHANNELS = 64


class AudioWarning(UserWarning):
    """A file gave only part of its sound, because it is cut short or damaged."""


def warn(message: str) -> None:
    """Issues an `AudioWarning` for the extension, at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, AudioWarning, stacklevel=level)


def find_audio(folder: str | os.PathLike[str]) -> list[Path]:
    """The recordings and videos that `descant melody` takes from a folder and those below it, in order of name.

    A broken link or a subfolder that cannot be listed is included, so that reading it raises the cause.
    """
    return _native.find_audio(os.fsdecode(folder))


def read_audio(file: AudioFile) -> tuple[Floats, int]:
    """Decodes a file into mono samples and their rate."""
    return _native.read_audio(file if isinstance(file, bytes) else os.fsdecode(file))


def read_track(file: str | os.PathLike[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The times and pitches of a label file, as `descant eval` reads it. `UNKNOWN_HZ` marks a row not to score."""
    seconds, hz = _native.read_track(os.fsdecode(file))
    return seconds, hz


def check_several(audios: object) -> None:
    """Refuses one recording where several are meant, since iterating over it would make nonsense of it."""
    if isinstance(audios, str | bytes | bytearray | os.PathLike):
        raise TypeError("audios must be several recordings, but is one file")
    # Arrays and tensors of samples have these two, and an array of paths or of arrays has another kind of dtype.
    shape, kind = tuple(getattr(audios, "shape", ())), getattr(getattr(audios, "dtype", None), "kind", "f")
    if kind not in "fiu" or not shape or not shape[0]:
        return
    if len(shape) == 1 or (len(shape) == 2 and shape[1] <= _MOST_CHANNELS):
        advice = "pass a list of mono arrays, or one of shape [recordings, samples]"
        layout = "[samples]" if len(shape) == 1 else "[samples, channels]"
        raise ValueError(f"audios must be several recordings, but its shape {shape} is that of one, {layout}: {advice}")


def recording(audio: Audio, sample_rate: float | None) -> str | bytes | tuple[Floats, int]:
    if isinstance(audio, str | bytes | os.PathLike):
        if sample_rate is not None:
            raise ValueError("a file has its own sample rate, so sample_rate must be None")
        return audio if isinstance(audio, bytes) else os.fsdecode(audio)
    samples = mono(audio)
    if sample_rate is None:
        raise ValueError("an array of samples needs its sample_rate")
    return samples, whole_rate(sample_rate)


def whole_rate(sample_rate: float) -> int:
    if not float(sample_rate).is_integer():
        raise ValueError(f"sample_rate must be a whole number, but is {sample_rate}")
    return int(sample_rate)


def mono(array: ArrayLike) -> Floats:
    samples = np.asarray(array)
    if samples.ndim == 0 or isinstance(array, bytearray):
        raise TypeError(f"samples must be an array, but are a {type(array).__name__}; np.frombuffer reads raw PCM")
    if samples.ndim == 2 and 1 in samples.shape:
        samples = samples.reshape(-1)
    if samples.ndim != 1:
        raise ValueError(f"samples must be mono, but have the shape {samples.shape}: take the mean over the channels")
    if samples.dtype.kind == "f":
        return real(samples, "samples")
    if samples.dtype.kind not in "iu" or samples.itemsize > 4:
        raise TypeError(f"samples must be floats, or PCM integers of 8 to 32 bits, but their dtype is {samples.dtype}")
    scaled = samples.astype(np.float32)
    scaled /= 2 ** (8 * samples.itemsize - 1)
    if samples.dtype.kind == "u":
        scaled -= 1
    return scaled
