"""The trunk of the salience network. crates/core/src/neural/architecture.rs describes the same layers."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.torch import LogHarmonicConv2d

INPUT_BINS, BINS, BINS_PER_OCTAVE = 288, 224, 36
# The pitch of bin 0, C1, as a MIDI number.
LOWEST_PITCH = 24
FRAME_SECONDS = 0.02
# Every layer is causal, and the output of a frame describes the frame this many before it.
LOOK_AHEAD = 4
STEM, WIDTH, CONTEXT = 8, 16, 32
EMBEDDING = CONTEXT + 2 * WIDTH + 1


def delayed(x: Tensor) -> Tensor:
    return functional.pad(x, [0, 0, 0, 0, 1, -1])


class Plane(nn.Conv2d):
    """Three frames by some bins. Planes are [batch, time, bins, channels], the layout that oneDNN is fastest in."""

    def __init__(self, inputs: int, outputs: int, bins: int = 3, dilation: tuple[int, int] = (1, 1)) -> None:
        super().__init__(inputs, outputs, (3, bins), padding=(0, bins // 2 * dilation[1]), dilation=dilation)

    def forward(self, x: Tensor) -> Tensor:
        padded = functional.pad(x, [0, 0, 0, 0, 2 * self.dilation[0], 0])
        return super().forward(padded.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class Transpose(torch.autograd.Function):
    """Swaps axes 1 and 3 into a dense tensor, and does so for the gradient too, which would otherwise stay strided."""

    @staticmethod
    def forward(context: Any, x: Tensor, dtype: torch.dtype) -> Tensor:
        context.dtype = x.dtype
        return torch.empty(x.transpose(1, 3).shape, dtype=dtype).copy_(x.transpose(1, 3))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return Transpose.forward(context, gradients[0], context.dtype), None


class Harmonic(LogHarmonicConv2d):
    """Multiples of half of each bin's frequency."""

    def __init__(self, inputs: int, outputs: int, harmonics: int) -> None:
        super().__init__(inputs, outputs, (harmonics, 1), anchor=2, bins_per_octave=BINS_PER_OCTAVE)

    def forward(self, x: Tensor) -> Tensor:
        y = super().forward(Transpose.apply(x, torch.float32))
        return Transpose.apply(y[:, :, :BINS], x.dtype)


@lru_cache(256)
def lagged_rows(frames: int, lags: tuple[int, ...]) -> Tensor:
    """For each frame and lag, the row to read after `max(lags)` rows of padding."""
    return (torch.arange(frames)[:, None] + max(lags) - torch.tensor(lags)).flatten()


class Series(nn.Linear):
    """Frames at fixed distances into the past, or the future if negative, on [batch, time, channels]."""

    def __init__(self, inputs: int, outputs: int, lags: tuple[int, ...] = (0,)) -> None:
        super().__init__(inputs * len(lags), outputs)
        self.lags = lags

    def forward(self, x: Tensor) -> Tensor:
        if self.lags == (0,):
            return super().forward(x)
        past, frames = max(self.lags), x.shape[1]
        padded = functional.pad(x, [0, 0, past, -min(self.lags)])
        return super().forward(padded.index_select(1, lagged_rows(frames, self.lags)).view(len(x), frames, -1))


class Context(nn.Module):
    """What the whole spectrum has held lately, as a state and as a bias for every bin."""

    def __init__(self, inputs: int, dilation: int) -> None:
        super().__init__()
        self.update, self.bias = Series(inputs, CONTEXT, (2 * dilation, dilation, 0)), Series(CONTEXT, WIDTH)

    def forward(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        state = self.update(pooled).relu_()
        return state, self.bias(state)[:, :, None]


def pool(x: Tensor) -> Tensor:
    return functional.max_pool2d(x.permute(0, 3, 1, 2), (1, BINS)).permute(0, 2, 3, 1)[:, :, 0]


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem, self.texture = Plane(2, STEM, 7), Plane(STEM, STEM)
        self.harmonics, self.octaves = Harmonic(STEM, WIDTH, 24), Harmonic(WIDTH, WIDTH, 6)
        dilations = (1, 1), (1, 1), (1, 1), (2, 1), (4, 3), (10, 6)
        self.blocks = nn.ModuleList(Plane(WIDTH, WIDTH, dilation=dilation) for dilation in dilations)
        self.contexts = nn.ModuleList([Context(WIDTH, 4), Context(WIDTH + CONTEXT, 16)])
        self.stem_places = nn.Parameter(torch.zeros(INPUT_BINS, STEM))
        self.harmonic_places = nn.Parameter(torch.zeros(BINS, WIDTH))
        self.logit = nn.Parameter(0.1 * torch.randn(WIDTH))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """From [batch, time, INPUT_BINS, 2] to logits [batch, time, BINS] and [batch, time, EMBEDDING]."""
        x = self.stem(features)
        x = (x + self.stem_places.to(x.dtype)).relu_()
        x = x + self.texture(x).relu_()
        x = (self.harmonics(x) + self.harmonic_places.to(x.dtype)).relu_()
        x = delayed(x) + self.blocks[0](x).relu_()
        x = x + self.octaves(x).relu_()
        x = delayed(x) + self.blocks[1](x).relu_()
        state, bias = self.contexts[0](pool(x))
        x = delayed(x) + (self.blocks[2](x) + bias).relu_()
        x = x + self.blocks[3](x).relu_()
        state, bias = self.contexts[1](torch.cat([pool(x), state], 2))
        x = x + (self.blocks[4](x) + bias).relu_()
        x = x + self.blocks[5](x).relu_()
        logits = (x @ self.logit[:, None])[..., 0].float()
        shares = logits.softmax(2).detach()
        attended, certainty = (shares[:, :, None] @ x)[:, :, 0].float(), shares.amax(2, keepdim=True)
        embedding = torch.cat([state.float(), pool(x).float(), attended, 4 * certainty], 2)
        return logits[:, LOOK_AHEAD:], embedding[:, LOOK_AHEAD:]


class LiveHead(nn.Module):
    """Logits for whether there is a melody and whether it is a voice, from the past alone."""

    def __init__(
        self, inputs: int = EMBEDDING, width: int = 24, outputs: int = 2, spacings: tuple[int, ...] = (1, 3, 9)
    ) -> None:
        super().__init__()
        self.entry, self.exit = Series(inputs, width), Series(width, outputs)
        self.blocks = nn.ModuleList(Series(width, width, (2 * lag, lag, 0)) for lag in spacings)

    def forward(self, embedding: Tensor) -> Tensor:
        x = self.entry(embedding).relu_()
        for block in self.blocks:
            x = x + block(x).relu_()
        logits: Tensor = self.exit(x)
        return logits
