"""Live melodies, and the network's input for training."""

from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Floats
from ._audio import mono, whole_rate
from ._results import Melody
from ._settings import encode


class LiveMelody:
    """Follows a melody as its samples arrive, in constant memory. `settings` are those of the neural method."""

    delay: float = _native.LiveMelody.DELAY
    """A pitch is returned, at the latest, by the push that brings the sample this many seconds after it."""

    def __init__(self, sample_rate: float, **settings: Any) -> None:
        self._settings = _native.settings("default", encode(settings))
        self._native = _native.LiveMelody(self._settings, whole_rate(sample_rate))

    def push(self, samples: ArrayLike) -> Melody:
        """Takes a block of mono samples of any size, and gives the frames that it completes. There may be none."""
        curve, start = self._native.advance(mono(samples))
        return Melody(curve, self._settings, start)

    def finish(self) -> Melody:
        """The frames that were still to come, as if silence followed."""
        curve, start = self._native.advance(None)
        return Melody(curve, self._settings, start)


def neural_features(samples: ArrayLike, sample_rate: float) -> tuple[Floats, Floats]:
    """What the salience network reads, as `[frames, bins, 2]`, and each frame's level.

    Frames are 20 ms apart, and run on past the end by the network's look-ahead.
    """
    return _native.neural_features(mono(samples), whole_rate(sample_rate))
