"""Melody extraction, FFT and convolution for pitched audio, on any WebGPU device or a tuned CPU path.

Functions take anything that NumPy reads as an array, compute in single precision and release the GIL. PyTorch layers
are in `descant.torch`.
"""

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
from ._native import __version__, clear_plans, get_num_threads, set_num_threads
from ._recipe import ConvOptions
from ._transforms import LogAxis, fft, ifft, irfft, istft, lower, rfft, shift, spectrogram, stft

__all__ = [
    "ConvOptions",
    "Device",
    "Gradients",
    "LogAxis",
    "__version__",
    "clear_plans",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_gradients",
    "devices",
    "fft",
    "get_num_threads",
    "harmonic_conv",
    "harmonic_gradients",
    "ifft",
    "irfft",
    "istft",
    "log_harmonic_conv",
    "lower",
    "rfft",
    "set_num_threads",
    "shift",
    "spectrogram",
    "stft",
]
