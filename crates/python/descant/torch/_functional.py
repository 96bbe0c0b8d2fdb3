"""The convolutions as differentiable functions. `run_on` names Descant's device, wherever the tensors are."""

from typing import Unpack

from torch import Tensor

from .._recipe import ConvOptions, Padding, PerAxis, recipe
from ._autograd import convolve


def fft_conv(
    signal: Tensor,
    kernel: Tensor,
    bias: Tensor | None = None,
    padding: Padding = 0,
    padding_mode: str = "constant",
    stride: PerAxis = 1,
    dilation: PerAxis = 1,
    groups: int = 1,
    *,
    algorithm: str = "auto",
    scratch_bytes: int | None = None,
    run_on: str = "auto",
) -> Tensor:
    """Convolution over as many axes as the kernel has, 1 to 3. It uses the FFT where that is fastest."""
    how = recipe(
        run_on,
        stride=stride,
        padding=padding,
        padding_mode=padding_mode,
        dilation=dilation,
        groups=groups,
        algorithm=algorithm,
        scratch_bytes=scratch_bytes,
    )
    return convolve(how, signal, kernel, bias, None)


def harmonic_conv(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    anchor: int = 1,
    mix: Tensor | None = None,
    run_on: str = "auto",
    **options: Unpack[ConvOptions],
) -> Tensor:
    """`descant.harmonic_conv`, with gradients for the input, weight, bias and mix."""
    return convolve(recipe(run_on, anchor, **options), input, weight, bias, mix)


def log_harmonic_conv(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    bins_per_octave: float,
    anchor: int = 1,
    mix: Tensor | None = None,
    run_on: str = "auto",
    **options: Unpack[ConvOptions],
) -> Tensor:
    """`descant.log_harmonic_conv`, with gradients for the input, weight, bias and mix."""
    return convolve(recipe(run_on, anchor, bins_per_octave, **options), input, weight, bias, mix)
