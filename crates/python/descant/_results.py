"""What extraction finds. Times are in seconds and frequencies in Hz. Everything here can be pickled."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Floats
from ._settings import encode

Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Notes:
    """The written notes, in order. `intervals` and `frequencies` are what `mir_eval.transcription` takes."""

    intervals: Doubles
    """`[notes, 2]`: onsets and offsets."""
    frequencies: Doubles
    """The centre of each pitch as it was performed."""
    pitches: NDArray[np.int64]
    """MIDI note numbers, with the tuning allowed for."""
    confidence: Doubles
    tuning_cents: float
    """How far the recording is above A4 = 440 Hz."""

    def __len__(self) -> int:
        return len(self.pitches)


class Melody:
    """A pitch curve, whose `times` and `frequencies` are what `mir_eval.melody` takes.

    It unpacks as `times, frequencies, confidence, notes`.
    """

    def __init__(self, curve: tuple[Floats, float, float], settings: str, start: float = 0.0) -> None:
        self._curve, self._settings, self._start = curve, settings, start

    @cached_property
    def times(self) -> Doubles:
        """The centre of each frame."""
        rows, hop, _ = self._curve
        return self._start + np.arange(len(rows), dtype=np.float64) * hop

    @cached_property
    def frequencies(self) -> Floats:
        """The pitch of each frame, or 0 where it is unvoiced."""
        return np.maximum(self.signed_frequencies, 0)

    @property
    def signed_frequencies(self) -> Floats:
        """The same with the best guess negated where it is unvoiced, which mir_eval's raw accuracies count."""
        guesses = self._curve[0][:, 0]
        return np.where(self.voiced, guesses, 0 - guesses)

    @cached_property
    def voiced(self) -> NDArray[np.bool_]:
        """Whether the melody sounds in each frame."""
        return self._curve[0][:, 1] != 0

    @cached_property
    def confidence(self) -> Floats:
        """The probability that a melody sounds within 50 cents of each guess; from the classic method, a rank."""
        return self._curve[0][:, 2].copy()

    @cached_property
    def notes(self) -> Notes:
        """The notes, which are worked out when first read."""
        rows, tuning_cents = _native.transcribe(self._curve, self._settings)
        return Notes(
            self._start + rows[:, :2], rows[:, 2].copy(), rows[:, 3].astype(np.int64), rows[:, 4].copy(), tuning_cents
        )

    @property
    def duration(self) -> float:
        """The length of the recording."""
        return self._curve[2]

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that it was found with."""
        return json.loads(self._settings)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.times, self.frequencies, self.confidence, self.notes))

    def __repr__(self) -> str:
        return f"<Melody of {self.duration:.2f} s: {self.voiced.sum()} of {len(self.voiced)} frames voiced>"


class Salience(NamedTuple):
    """The strength of every pitch over time."""

    times: Doubles
    frequencies: Doubles
    values: Floats
    """`[frequencies, times]`."""


class Peaks:
    """The salience peaks of a recording: all that tracking needs, so that it can be rerun without the analysis."""

    def __init__(self, native: _native.Peaks) -> None:
        self._native = native

    def track(self, **settings: Any) -> Melody:
        """The melody, with changes to the settings of tracking and notes."""
        return track([self], **settings)[0]

    def arrays(self) -> tuple[Doubles, Floats, Floats]:
        """Times, then frequencies and saliences as `[frames, peaks]`, strongest first and filled up with zeros."""
        hop, (frequencies, saliences) = self._native.table()
        return np.arange(len(frequencies), dtype=np.float64) * hop, frequencies, saliences


def track(peaks: Iterable[Peaks], **settings: Any) -> list[Melody]:
    """`Peaks.track` for many recordings, on all threads."""
    return [Melody(*result) for result in _native.track([each._native for each in peaks], encode(settings))]
