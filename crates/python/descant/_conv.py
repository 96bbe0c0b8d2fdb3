"""Convolutions of NumPy arrays, with PyTorch's meaning."""

from typing import NamedTuple, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Floats, optional_real, real
from ._recipe import ConvOptions, Recipe, check_kernel_axes, recipe


class Gradients(NamedTuple):
    """The gradients of a convolution's operands. One that was not given has none."""

    input: Floats
    weight: Floats
    bias: Floats | None
    mix: Floats | None


def conv1d(
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    out: Floats | None = None,
    device: str = "auto",
    **options: Unpack[ConvOptions],
) -> Floats:
    """The convolution of `[batch, in, length]` with `[out, in / groups, taps]`. The batch axis may be left out."""
    return _convolve(recipe(device, **options), 1, input, weight, bias, None, out)


def conv2d(
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    out: Floats | None = None,
    device: str = "auto",
    **options: Unpack[ConvOptions],
) -> Floats:
    """`conv1d` over two axes."""
    return _convolve(recipe(device, **options), 2, input, weight, bias, None, out)


def conv3d(
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    out: Floats | None = None,
    device: str = "auto",
    **options: Unpack[ConvOptions],
) -> Floats:
    """`conv1d` over three axes."""
    return _convolve(recipe(device, **options), 3, input, weight, bias, None, out)


def harmonic_conv(
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    anchor: int = 1,
    mix: ArrayLike | None = None,
    out: Floats | None = None,
    device: str = "auto",
    **options: Unpack[ConvOptions],
) -> Floats:
    """The harmonic convolution of `[batch, in, bins, time]` with `[out, in / groups, harmonics, taps]`.

    Harmonic `k` of bin `f` is read at `k * f / anchor`. With `mix`, the result is the sum of the convolutions for
    anchors 1, 2, ..., each times its value in `mix`, plus the bias.
    """
    return _convolve(recipe(device, anchor, **options), 2, input, weight, bias, mix, out)


def log_harmonic_conv(
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    bins_per_octave: float,
    anchor: int = 1,
    mix: ArrayLike | None = None,
    out: Floats | None = None,
    device: str = "auto",
    **options: Unpack[ConvOptions],
) -> Floats:
    """`harmonic_conv` on a logarithmic axis, where harmonic `k` is `bins_per_octave * log2(k / anchor)` bins up."""
    return _convolve(recipe(device, anchor, bins_per_octave, **options), 2, input, weight, bias, mix, out)


def conv_gradients(
    grad_output: ArrayLike,
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    device: str = "auto",
    **options: Unpack[ConvOptions],
) -> Gradients:
    """The gradients of an ordinary convolution over as many axes as the kernel has."""
    return _differentiate(recipe(device, **options), grad_output, input, weight, bias, None)


def harmonic_gradients(
    grad_output: ArrayLike,
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    bins_per_octave: float | None = None,
    anchor: int = 1,
    mix: ArrayLike | None = None,
    device: str = "auto",
    **options: Unpack[ConvOptions],
) -> Gradients:
    """The gradients of `harmonic_conv` or, given `bins_per_octave`, of `log_harmonic_conv`."""
    return _differentiate(recipe(device, anchor, bins_per_octave, **options), grad_output, input, weight, bias, mix)


def _convolve(
    how: Recipe,
    axes: int,
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None,
    mix: ArrayLike | None,
    out: Floats | None,
) -> Floats:
    weight = real(weight, "weight")
    if how.anchor is None:
        check_kernel_axes(weight.shape, axes)
    return _native.conv(how, real(input, "input"), weight, optional_real(bias, "bias"), optional_real(mix, "mix"), out)


def _differentiate(
    how: Recipe,
    grad_output: ArrayLike,
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None,
    mix: ArrayLike | None,
) -> Gradients:
    operands = real(grad_output, "grad_output"), real(input, "input"), real(weight, "weight")
    vectors = optional_real(bias, "bias"), optional_real(mix, "mix")
    return Gradients._make(_native.conv_gradients(how, *operands, *vectors, (True, True)))
