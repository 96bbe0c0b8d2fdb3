"""PyTorch functions and layers whose forward and backward passes run on Descant's kernels.

They need the `torch` extra. `fft_conv` and the `FFTConv` layers take the arguments of fft-conv-pytorch.
"""

from ._functional import fft_conv, harmonic_conv, log_harmonic_conv
from ._layers import FFTConv1d, FFTConv2d, FFTConv3d, HarmonicConv2d, LogHarmonicConv2d

__all__ = [
    "FFTConv1d",
    "FFTConv2d",
    "FFTConv3d",
    "HarmonicConv2d",
    "LogHarmonicConv2d",
    "fft_conv",
    "harmonic_conv",
    "log_harmonic_conv",
]
