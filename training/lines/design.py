"""The layers of the network as plain data, which the model file repeats."""

import math
from dataclasses import dataclass

from training.network import BINS_PER_OCTAVE

LINES = ("lead", "voice", "bass")
# A head says whether each line sounds, whether the lead is a voice, and whether the sound is mains hum alone.
ANSWERS = (*LINES, "sung", "hum")
# The pitches that the network can name, which reach 4,435 Hz. A context pools them in equal bands.
BINS, BANDS = 256, 8
STATE, HEAD_WIDTH = 48, 32


@dataclass(frozen=True)
class Grid:
    """The taps of an ordinary convolution. They end at the newest frame, and are centred on a bin."""

    frames_apart: int = 1
    bins_apart: int = 1
    frames: int = 3
    bins: int = 3

    def taps(self) -> list[tuple[int, int]]:
        """The lag in frames and the shift in bins of each."""
        shifts = [(step - self.bins // 2) * self.bins_apart for step in range(self.bins)]
        return [(lag * self.frames_apart, shift) for shift in shifts for lag in reversed(range(self.frames))]


@dataclass(frozen=True)
class Harmonics:
    """The taps of a log-harmonic convolution, at the bins nearest to these multiples of a bin's frequency."""

    ratios: tuple[float, ...]

    def taps(self) -> list[tuple[int, int]]:
        return [(0, round(BINS_PER_OCTAVE * math.log2(ratio))) for ratio in self.ratios]


@dataclass(frozen=True)
class Layer:
    """A convolution and a ReLU. The first Harmonics layer keeps only the lowest BINS bins."""

    reads: Grid | Harmonics
    channels: int = 16
    # If set, the input of this many frames ago is added after the ReLU. The sum of these lags is the look-ahead.
    residual: int | None = 0
    # Whether each bin has its own bias, so that the layer knows its frequency.
    places: bool = False
    # If set, a summary of the whole spectrum at these lags adds a bias to each band.
    context: tuple[int, ...] | None = None
    # If set, the name of a readout of this layer's output.
    exit: str | None = None


Design = tuple[Layer, ...]

HALVES = Harmonics(tuple(number / 2 for number in range(1, 25)))
OVERTONES = Harmonics((1 / 2, 1, 3 / 2, 2, 5 / 2, 3))
RELATIVES = Harmonics((1 / 3, 1 / 2, 2 / 3, 1, 3 / 2, 2))

DESIGN: Design = (
    Layer(Grid(bins=7), channels=8, residual=None, places=True),
    Layer(Grid(), channels=8),
    Layer(HALVES, residual=None, places=True),
    Layer(Grid()),
    Layer(OVERTONES),
    Layer(Grid(), context=(8, 4, 0), exit="prompt"),
    Layer(Grid(), residual=1),
    Layer(RELATIVES, places=True),
    Layer(Grid(3), residual=3),
    Layer(Grid(4, 3), context=(32, 16, 0)),
    Layer(Grid(10, 6), exit="live"),
    Layer(Grid(14, 3), residual=14, context=(28, 14, 0)),
    Layer(Grid(4), residual=4, exit="offline"),
)
