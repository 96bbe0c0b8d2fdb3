"""Recordings as the extension takes them."""

import inspect
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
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


_held: ContextVar[dict[str, AudioWarning] | None] = ContextVar("held_warnings", default=None)


@contextmanager
def holding_raised_warnings() -> Iterator[dict[str, AudioWarning]]:
    """Collects the warnings that a filter makes errors, instead of raising them. Each is under its file's name."""
    held: dict[str, AudioWarning] = {}
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


def warn(message: str) -> None:
    """Issues an `AudioWarning` for the extension, at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    try:
        warnings.warn(message, AudioWarning, stacklevel=level)
    except AudioWarning as warning:
        if (held := _held.get()) is None:
            raise
        # The name ends at a colon, and may hold colons itself.
        held.update((message[: colon.start()], warning) for colon in re.finditer(": ", message))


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


def several(audios: Iterable[Audio]) -> list[Audio]:
    """Lists the recordings. One recording is refused, since iterating over it would make nonsense of it."""
    if isinstance(audios, str | bytes | bytearray | os.PathLike):
        raise TypeError("audios must be several recordings, but is one file")
    # Arrays and tensors of samples have these two, and an array of paths or of arrays has another kind of dtype.
    shape, kind = tuple(getattr(audios, "shape", ())), getattr(getattr(audios, "dtype", None), "kind", "f")
    if kind in "fiu":
        _refuse_shape_of_one(shape)
    items = list(audios)
    # A few tiny recordings are more likely than a recording of a few samples.
    if len(items) > _MOST_CHANNELS:
        _refuse_shape_of_one(_shape_of_list(items))
    return items


def _shape_of_list(items: list[Audio]) -> tuple[int, ...]:
    """The shape of a list of numbers, or of equally long rows of them. Any other list gives `()`."""
    shapes = {_shape_of_row(item) for item in items}
    row = shapes.pop()
    return () if shapes or row is None else (len(items), *row)


def _shape_of_row(item: object) -> tuple[int, ...] | None:
    if isinstance(item, list | tuple):
        return (len(item),) if item and isinstance(item[0], Real) else None
    if isinstance(item, str | bytes):
        return None
    return () if isinstance(item, Real) else getattr(item, "shape", None)


def _refuse_shape_of_one(shape: tuple[int, ...]) -> None:
    if not shape or not shape[0]:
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
