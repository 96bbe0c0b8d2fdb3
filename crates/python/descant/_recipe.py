"""The options of a convolution as plain values, which the extension reads and a torch operator can carry."""

from collections.abc import Iterable, Sequence
from operator import index
from typing import NamedTuple, TypedDict

PerAxis = int | Sequence[int]
Padding = str | int | Sequence[int | tuple[int, int]]


class ConvOptions(TypedDict, total=False):
    """The keyword arguments of every convolution. In a harmonic one, stride, padding and dilation apply to time."""

    stride: PerAxis
    padding: Padding
    """A number; a number or a `(before, after)` pair for each axis; or "valid", "same" or "causal"."""
    padding_mode: str
    """One of "zeros" (or "constant"), "reflect", "replicate" or "circular"."""
    dilation: PerAxis
    groups: int
    algorithm: str
    """One of "auto", "direct", "winograd", "fft" or "lowered"."""
    scratch_bytes: int | None
    """The most working memory. The default is 256 MiB."""


class Recipe(NamedTuple):
    stride: Sequence[int]
    padding_rule: str | None
    padding_ends: Sequence[int]
    """Before and after, for each axis in turn."""
    padding_mode: str
    dilation: Sequence[int]
    groups: int
    anchor: int | None
    """None in an ordinary convolution."""
    bins_per_octave: float | None
    algorithm: str
    scratch_bytes: int | None
    device: str


def recipe(
    device: str,
    anchor: int | None = None,
    bins_per_octave: float | None = None,
    /,
    *,
    stride: PerAxis = 1,
    padding: Padding = "valid",
    padding_mode: str = "zeros",
    dilation: PerAxis = 1,
    groups: int = 1,
    algorithm: str = "auto",
    scratch_bytes: int | None = None,
) -> Recipe:
    rule, ends = (padding, ()) if isinstance(padding, str) else (None, _ends(padding))
    return Recipe(
        per_axis(stride),
        rule,
        ends,
        padding_mode,
        per_axis(dilation),
        index(groups),
        anchor,
        bins_per_octave,
        algorithm,
        None if scratch_bytes is None else index(scratch_bytes),
        device,
    )


def per_axis(values: PerAxis, axes: int = 1) -> tuple[int, ...]:
    """`values`, or a lone number once for each of `axes`."""
    if isinstance(values, int):
        return (values,) * axes
    return tuple(values) if isinstance(values, Iterable) else (index(values),) * axes


def _ends(padding: int | Sequence[int | tuple[int, int]]) -> tuple[int, ...]:
    if isinstance(padding, int) or not isinstance(padding, Iterable):
        return per_axis(padding, 2)
    pairs = [per_axis(ends, 2) for ends in padding]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"padding must be a number or a (before, after) pair for each axis, but is {padding}")
    return tuple(end for pair in pairs for end in pair)


def check_kernel_axes(weight_shape: Sequence[int], axes: int) -> None:
    if len(weight_shape) != axes + 2:
        allowed = f"[out, in / groups{', taps' * axes}]"
        raise ValueError(f"weight must be of shape {allowed} in conv{axes}d, but is of shape {list(weight_shape)}")
