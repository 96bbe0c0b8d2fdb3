"""The trunk that a design describes. It reads one excerpt at a time, whose planes then stay in cache.

Planes are [bins, time, channels], so that a shift along the bins is a slice of contiguous memory.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.lines.design import BANDS, BINS, LINES, STATE, Design, Grid, Layer
from training.network import INPUT_BINS, Series


class ShiftedProducts(torch.autograd.Function):
    """Adds to `bias`, for each shift, the product of its weights and the input so many bins higher."""

    @staticmethod
    def forward(context: Any, x: Tensor, weights: Tensor, bias: Tensor, shifts: list[int]) -> Tensor:
        bins, frames, _ = x.shape
        spans = [(max(-shift, 0), min(BINS, bins - shift), shift) for shift in shifts]
        context.rows = [(slice(a * frames, b * frames), slice((a + s) * frames, (b + s) * frames)) for a, b, s in spans]
        context.save_for_backward(x, weights)
        context.bias_shape = bias.shape
        y = bias.expand(BINS, frames, -1).contiguous()
        x_rows, y_rows = x.flatten(0, 1), y.flatten(0, 1)
        for (to, source), matrix in zip(context.rows, weights, strict=True):
            y_rows[to].addmm_(x_rows[source], matrix)
        return y

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        x, weights = context.saved_tensors
        x_rows = x.flatten(0, 1)
        of_y, of_x, of_weights = gradients[0].flatten(0, 1), torch.zeros_like(x_rows), []
        for (to, source), matrix in zip(context.rows, weights.mT.contiguous(), strict=True):
            of_x[source].addmm_(of_y[to], matrix)
            of_weights.append(x_rows[source].T @ of_y[to])
        return of_x.view_as(x), torch.stack(of_weights), gradients[0].sum_to_size(context.bias_shape), None


def band_maxima(x: Tensor) -> Tensor:
    """Each channel's maximum in each band, as [time, BANDS, channels]."""
    return functional.max_pool2d(x[None].permute(0, 3, 1, 2), (BINS // BANDS, 1))[0].permute(2, 1, 0)


class Context(nn.Module):
    """What each band has held lately, as a state and as a bias for each band."""

    def __init__(self, channels: int, lags: tuple[int, ...]) -> None:
        super().__init__()
        self.summary, self.update = Series(BANDS * channels, STATE), Series(STATE, STATE, lags)
        self.bias = Series(STATE, BANDS * channels)

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Takes and gives the state as [1, time, STATE]. The bias is [BANDS, 1, time, channels]."""
        state = state + self.summary(band_maxima(x).flatten(1)[None]).relu()
        state = state + self.update(state).relu()
        return state, self.bias(state).unflatten(2, (BANDS, -1)).permute(2, 0, 1, 3).contiguous()


class Plane(nn.Module):
    def __init__(self, layer: Layer, inputs: int, bins: int) -> None:
        super().__init__()
        self.layer, self.bins, self.taps = layer, bins, layer.reads.taps()
        bound = (len(self.taps) * inputs) ** -0.5
        self.weight = nn.Parameter(torch.empty(layer.channels, len(self.taps), inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros((bins, layer.channels) if layer.places else layer.channels))
        self.context = Context(inputs, layer.context) if layer.context else None

    def convolve(self, x: Tensor) -> Tensor:
        weight, bias, grid = self.weight.to(x.dtype), self.bias.to(x.dtype), self.layer.reads
        if not isinstance(grid, Grid):
            shifts = [shift for _, shift in self.taps]
            return ShiftedProducts.apply(x, weight.permute(1, 2, 0).contiguous(), bias[..., None, :], shifts)
        padded = functional.pad(x, [0, 0, (grid.frames - 1) * grid.frames_apart, 0])
        y = functional.conv2d(
            padded[None].permute(0, 3, 1, 2),
            weight.unflatten(1, (grid.bins, grid.frames)).permute(0, 3, 1, 2),
            None if self.layer.places else bias,
            padding=(grid.bins // 2 * grid.bins_apart, 0),
            dilation=(grid.bins_apart, grid.frames_apart),
        )
        y = y.permute(0, 2, 3, 1).squeeze(0)
        return y + bias[:, None] if self.layer.places else y

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        y, lag = self.convolve(x), self.layer.residual
        if self.context:
            state, bias = self.context(x, state)
            y = (y.unflatten(0, (BANDS, -1)) + bias).flatten(0, 1)
        if lag is None:
            return y.relu(), state
        return y.relu() + (functional.pad(x, [0, 0, lag, -lag]) if lag else x), state


@dataclass
class Reading:
    """What an exit says of each frame that it has described."""

    # [time, LINES, BINS]: the logarithm of each pitch's probability.
    log_shares: Tensor
    # [time, channels]: the state, each channel's mean under each line's shares, and each line's certainty.
    embedding: Tensor


class Exit(nn.Module):
    def __init__(self, channels: int, look_ahead: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(0.1 * torch.randn(len(LINES), channels))
        self.look_ahead, self.embedding = look_ahead, STATE + len(LINES) * (channels + 1)

    def forward(self, x: Tensor, state: Tensor) -> Reading:
        by_frame = x.transpose(0, 1)
        logits = (self.logits.to(x.dtype) @ x.flatten(0, 1).T).unflatten(1, (BINS, -1))
        log_shares = logits.permute(2, 0, 1).float().log_softmax(2)
        # The floor keeps the products clear of subnormal numbers, which are slow.
        shares = log_shares.detach().clamp(min=-30).exp()
        attended = (shares.to(x.dtype) @ by_frame).flatten(1)
        parts = state[0], attended, 4 * shares.amax(2)
        return Reading(log_shares[self.look_ahead :], torch.cat([p.float() for p in parts], 1)[self.look_ahead :])


class Trunk(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        planes, exits = [], {}
        channels, bins, look_ahead = 2, INPUT_BINS, 0
        for layer in design:
            bins = bins if isinstance(layer.reads, Grid) else BINS
            planes.append(Plane(layer, channels, bins))
            channels, look_ahead = layer.channels, look_ahead + (layer.residual or 0)
            if layer.exit:
                exits[layer.exit] = Exit(channels, look_ahead)
        self.design, self.look_ahead = design, look_ahead
        self.embeddings = {name: exit.embedding for name, exit in exits.items()}
        self.planes, self.exits = nn.ModuleList(planes), nn.ModuleDict(exits)

    def forward(self, features: Tensor) -> dict[str, Reading]:
        """From [time, INPUT_BINS, 2], in the precision that the planes are to have, to the reading of each exit."""
        x, readings = features.transpose(0, 1).contiguous(), {}
        state = x.new_zeros(1, len(features), STATE)
        for layer, plane in zip(self.design, self.planes, strict=True):
            x, state = plane(x, state)
            if layer.exit:
                readings[layer.exit] = self.exits[layer.exit](x, state)
        return readings
