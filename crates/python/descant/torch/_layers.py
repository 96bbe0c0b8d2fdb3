"""Convolutions that own their parameters."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from .. import _native
from .._recipe import Padding, PerAxis, Recipe, per_axis, recipe
from ._autograd import convolve


class _Conv(nn.Module):
    """The parameters, attributes and initial distribution of `nn.ConvNd`."""

    axes: ClassVar[int]
    bias: Tensor | None
    mix: Tensor | None
    anchor: int | None = None
    bins_per_octave: float | None = None

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        padding: Padding = 0,
        padding_mode: str = "constant",
        stride: PerAxis = 1,
        dilation: PerAxis = 1,
        groups: int = 1,
        bias: bool = True,
        *,
        algorithm: str = "auto",
        scratch_bytes: int | None = None,
        run_on: str = "auto",
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size = per_axis(kernel_size, self.axes)
        if len(self.kernel_size) != self.axes or min(self.kernel_size) < 1:
            raise ValueError(f"kernel_size must be a positive number, or {self.axes} of them, but is {kernel_size}")
        if min(in_channels, out_channels) < 1:
            raise ValueError(f"the numbers of channels must be at least 1, but are {in_channels} and {out_channels}")
        if groups < 1 or in_channels % groups or out_channels % groups:
            channels = f"the {in_channels} input and {out_channels} output channels"
            raise ValueError(f"groups must be a divisor of {channels}, but is {groups}")
        if not isinstance(padding_mode, str):
            order = "as in fft-conv-pytorch, padding and padding_mode come before stride"
            raise TypeError(f"padding_mode must be a name, but is {padding_mode!r}: {order}")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.padding, self.padding_mode, self.stride, self.dilation = padding, padding_mode, stride, dilation
        self.algorithm, self.scratch_bytes, self.run_on = algorithm, scratch_bytes, run_on

        weight = torch.empty(out_channels, in_channels // groups, *self.kernel_size, device=device, dtype=dtype)
        self.weight = nn.Parameter(weight)
        self.register_parameter("bias", nn.Parameter(weight.new_empty(out_channels)) if bias else None)
        self.register_parameter("mix", None)
        self.reset_parameters()
        self._check()

    def reset_parameters(self) -> None:
        """Draws the weight and bias as PyTorch does, and makes any mix the mean of its anchors."""
        bound = 1 / math.sqrt(math.prod(self.weight.shape[1:]))
        nn.init.uniform_(self.weight, -bound, bound)
        if self.bias is not None:
            nn.init.uniform_(self.bias, -bound, bound)
        if self.mix is not None:
            nn.init.constant_(self.mix, 1 / len(self.mix))

    def forward(self, signal: Tensor) -> Tensor:
        return convolve(self._recipe(), signal, self.weight, self.bias, self.mix)

    def _check(self) -> None:
        _native.check_layer(self._recipe(), self.axes, None if self.mix is None else len(self.mix))

    def _recipe(self) -> Recipe:
        return recipe(
            self.run_on,
            self.anchor,
            self.bins_per_octave,
            stride=self.stride,
            padding=self.padding,
            padding_mode=self.padding_mode,
            dilation=self.dilation,
            groups=self.groups,
            algorithm=self.algorithm,
            scratch_bytes=self.scratch_bytes,
        )

    def extra_repr(self) -> str:
        usual = {"bins_per_octave": None, "anchor": None, "stride": 1, "padding": 0, "padding_mode": "constant"}
        usual |= {"dilation": 1, "groups": 1, "algorithm": "auto", "run_on": "auto"}
        shown = [f"{name}={getattr(self, name)!r}" for name, value in usual.items() if getattr(self, name) != value]
        shown += [] if self.mix is None else [f"mix_anchors={len(self.mix)}"]
        shown += ["bias=False"] if self.bias is None else []
        return ", ".join([f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}", *shown])


class FFTConv1d(_Conv):
    """`nn.Conv1d`, whose state dicts it loads, with the arguments of fft-conv-pytorch."""

    axes = 1


class FFTConv2d(_Conv):
    """`nn.Conv2d`, whose state dicts it loads, with the arguments of fft-conv-pytorch."""

    axes = 2


class FFTConv3d(_Conv):
    """`nn.Conv3d`, whose state dicts it loads, with the arguments of fft-conv-pytorch."""

    axes = 3


class HarmonicConv2d(_Conv):
    """Harmonic convolution of `[batch, in, bins, time]` on a linear frequency axis.

    `kernel_size` is `(harmonics, taps)`. The number of bins stays the same: `stride`, `padding` and `dilation` apply to
    time. `mix_anchors=N` sums the anchors from 1 to N, weighted by the learnt parameter `mix`.
    """

    axes = 2
    anchor = 1

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        *,
        anchor: int = 1,
        mix_anchors: int | None = None,
        stride: PerAxis = 1,
        padding: Padding = 0,
        dilation: PerAxis = 1,
        groups: int = 1,
        bias: bool = True,
        algorithm: str = "auto",
        scratch_bytes: int | None = None,
        run_on: str = "auto",
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            padding,
            stride=stride,
            dilation=dilation,
            groups=groups,
            bias=bias,
            algorithm=algorithm,
            scratch_bytes=scratch_bytes,
            run_on=run_on,
            device=device,
            dtype=dtype,
        )
        self.anchor = anchor
        if mix_anchors is not None:
            if mix_anchors < 1:
                raise ValueError(f"mix_anchors must be at least 1, but is {mix_anchors}")
            self.mix = nn.Parameter(self.weight.new_full((mix_anchors,), 1 / mix_anchors))
        self._check()


class LogHarmonicConv2d(HarmonicConv2d):
    """`HarmonicConv2d`, whose keyword arguments it takes, on a logarithmic frequency axis."""

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: PerAxis, bins_per_octave: float, **options: Any
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, **options)
        self.bins_per_octave = bins_per_octave
        self._check()
