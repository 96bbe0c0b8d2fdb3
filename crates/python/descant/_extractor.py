"""Melody extraction from files and arrays."""

import json
import os
import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal, overload

import numpy as np

from . import _native
from ._audio import Audio, AudioWarning, holding_raised_warnings, recording, several
from ._results import Melody, Peaks, Salience
from ._settings import encode


class Extractor:
    """Extracts melodies with one device and one set of settings. Threads may share it, and it can be pickled.

    `device` is "auto", "cpu", "gpu" or the `id` of one of `devices()`. `settings` amend `preset`, as in `settings()`.
    A recording is a path, the bytes of a file, or mono samples with their `sample_rate`.
    """

    def __init__(self, *, device: str = "auto", preset: str = "default", **settings: Any) -> None:
        self.__setstate__((_resolved(preset, encode(settings)), device))

    def __getstate__(self) -> tuple[str, str]:
        return self._settings, self._device

    def __setstate__(self, state: tuple[str, str]) -> None:
        self._settings, self._device = state
        self._native = _shared(*state, None)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, in its group."""
        return json.loads(self._settings)

    @property
    def device_used(self) -> str:
        """The device of the latest melody, in words."""
        return self._native.device_used()

    def melody(self, audio: Audio, sample_rate: float | None = None) -> Melody:
        """The melody of one recording."""
        return self.melody_many([audio], sample_rate)[0]

    def peaks(self, audio: Audio, sample_rate: float | None = None) -> Peaks:
        """The salience peaks of one recording, to track with any settings."""
        return self.peaks_many([audio], sample_rate)[0]

    def salience(self, audio: Audio, sample_rate: float | None = None, *, max_columns: int | None = None) -> Salience:
        """The salience of one recording. To fit `max_columns`, a column holds the largest values of several frames."""
        if max_columns is not None and max_columns < 1:
            raise ValueError(f"max_columns must be at least 1, but is {max_columns}")
        native = _shared(self._settings, self._device, max_columns or sys.maxsize)
        [(values, step, lowest_hz, cents_per_bin)] = native.analyze([recording(audio, sample_rate)], "salience", False)
        columns, bins = values.shape
        return Salience(np.arange(columns) * step, lowest_hz * 2 ** (np.arange(bins) * cents_per_bin / 1200), values.T)

    @overload
    def melody_many(
        self, audios: Iterable[Audio], sample_rate: float | None = None, *, return_exceptions: Literal[False] = False
    ) -> list[Melody]: ...
    @overload
    def melody_many(
        self, audios: Iterable[Audio], sample_rate: float | None = None, *, return_exceptions: bool
    ) -> list[Melody | Exception]: ...
    def melody_many(
        self, audios: Iterable[Audio], sample_rate: float | None = None, *, return_exceptions: bool = False
    ) -> list[Any]:
        """The melody of each recording, in order. They share the threads, and short ones share GPU dispatches.

        Each row of a 2-D array is a recording. The first failure is raised. With `return_exceptions`, each is put in
        the place of its melody, and so is an `AudioWarning` that a filter has made an error.
        """
        results = self._analyze(audios, sample_rate, "melody", return_exceptions)
        return [each if isinstance(each, Exception) else Melody(each, self._settings) for each in results]

    def peaks_many(self, audios: Iterable[Audio], sample_rate: float | None = None) -> list[Peaks]:
        """The salience peaks of each recording, in order."""
        return [Peaks(each) for each in self._analyze(audios, sample_rate, "peaks", False)]

    def _analyze(self, audios: Any, sample_rate: float | None, part: str, return_exceptions: bool) -> list[Any]:
        slots = [_recording_or_error(audio, sample_rate, return_exceptions) for audio in several(audios)]
        usable = [slot for slot in slots if not isinstance(slot, Exception)]
        results = iter(self._outcomes(usable, part) if return_exceptions else self._native.analyze(usable, part, False))
        return [slot if isinstance(slot, Exception) else next(results) for slot in slots]

    def _outcomes(self, recordings: list[Any], part: str) -> list[Any]:
        """The result of each recording, or its failure, or its warning if a filter has made that an error."""
        with holding_raised_warnings() as raised:
            results = self._native.analyze(recordings, part, True)
        for place, each in enumerate(recordings if raised else []):
            if isinstance(each, str):
                results[place] = raised.get(os.fsencode(each).decode(errors="replace"), results[place])
            elif isinstance(each, bytes) and not isinstance(results[place], Exception):
                # Content has no name, so only decoding it alone shows whether a warning was its own.
                try:
                    _native.read_audio(each)
                except AudioWarning as warning:
                    results[place] = warning
        return results


def _recording_or_error(audio: Audio, sample_rate: float | None, return_exceptions: bool) -> Any:
    try:
        return recording(audio, sample_rate)
    except (TypeError, ValueError) as error:
        if return_exceptions:
            return error
        raise


# Recent settings keep their tables and pipelines, so that the functions below cost no more than the methods.
_resolved = lru_cache(8)(_native.settings)
_recent = lru_cache(8)(_native.Extractor)


def _shared(settings: str, device: str, salience_columns: int | None) -> _native.Extractor:
    # A model file may have been written anew since it was last read.
    return (_native.Extractor if _names_model(settings) else _recent)(settings, device, salience_columns)


@lru_cache(8)
def _names_model(settings: str) -> bool:
    return json.loads(settings)["model"] is not None


def melody(
    audio: Audio, sample_rate: float | None = None, *, device: str = "auto", preset: str = "default", **settings: Any
) -> Melody:
    """The melody of a path, the bytes of a file, or mono samples. The keyword arguments are those of `Extractor`."""
    return Extractor(device=device, preset=preset, **settings).melody(audio, sample_rate)


def peaks(
    audio: Audio, sample_rate: float | None = None, *, device: str = "auto", preset: str = "default", **settings: Any
) -> Peaks:
    """The salience peaks of a recording, to track with any settings. The arguments are those of `melody`."""
    return Extractor(device=device, preset=preset, **settings).peaks(audio, sample_rate)


def salience(
    audio: Audio,
    sample_rate: float | None = None,
    *,
    max_columns: int | None = None,
    device: str = "auto",
    preset: str = "default",
    **settings: Any,
) -> Salience:
    """The salience of every pitch in a recording, pooled in time to at most `max_columns`."""
    return Extractor(device=device, preset=preset, **settings).salience(audio, sample_rate, max_columns=max_columns)
