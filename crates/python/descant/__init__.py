"""Melody extraction, FFT and convolution for pitched audio, on any WebGPU device or a tuned CPU path.

Functions take anything that NumPy reads as an array, compute in single precision and release the GIL. PyTorch layers
are in `descant.torch`.
"""

from ._audio import AudioWarning, find_audio, read_audio, read_track
from ._conv import (
    Gradients,
    conv1d,
    conv2d,
    conv3d,
    conv_gradients,
    harmonic_conv,
    harmonic_gradients,
    log_harmonic_conv,
)
from ._devices import Device, devices
from ._extractor import Extractor, melody, peaks, salience
from ._native import UNKNOWN_HZ, __version__, clear_plans, get_num_threads, set_num_threads
from ._neural import LiveMelody, neural_features
from ._recipe import ConvOptions
from ._results import Melody, Notes, Peaks, Salience, track
from ._search import Additions, Index, Match
from ._settings import settings
from ._transforms import LogAxis, fft, ifft, irfft, istft, lower, rfft, shift, spectrogram, stft

__all__ = [
    "UNKNOWN_HZ",
    "Additions",
    "AudioWarning",
    "ConvOptions",
    "Device",
    "Extractor",
    "Gradients",
    "Index",
    "LiveMelody",
    "LogAxis",
    "Match",
    "Melody",
    "Notes",
    "Peaks",
    "Salience",
    "__version__",
    "clear_plans",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_gradients",
    "devices",
    "fft",
    "find_audio",
    "get_num_threads",
    "harmonic_conv",
    "harmonic_gradients",
    "ifft",
    "irfft",
    "istft",
    "log_harmonic_conv",
    "lower",
    "melody",
    "neural_features",
    "peaks",
    "read_audio",
    "read_track",
    "rfft",
    "salience",
    "set_num_threads",
    "settings",
    "shift",
    "spectrogram",
    "stft",
    "track",
]
