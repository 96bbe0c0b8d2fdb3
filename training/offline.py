"""The head that judges voicing from both sides of a frame. crates/core/src/neural/heads.rs is its twin."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.network import CONTEXT, EMBEDDING, Series

GROUP, GROUPS_AROUND = 32, 12


def around(x: Tensor) -> tuple[Tensor, Tensor]:
    """The maximum and the mean of the groups of frames near each frame's own, for [batch, time, channels] >= 0."""
    frames, span = x.shape[1], 2 * GROUPS_AROUND + 1

    def near(values: Tensor, pool: str) -> Tensor:
        groups = functional.pad(values, [0, 0, 0, -frames % GROUP]).unflatten(1, (-1, GROUP))
        pooled = functional.pad(getattr(groups, pool)(2), [0, 0, GROUPS_AROUND, GROUPS_AROUND])
        wide: Tensor = getattr(pooled.unfold(1, span, 1), pool)(3)
        return wide.repeat_interleave(GROUP, 1)[:, :frames]

    return near(x, "amax"), near(x, "sum") / near(torch.ones_like(x[..., :1]), "sum")


def head_inputs(logits: Tensor, embedding: Tensor, levels: Tensor) -> Tensor:
    """The embedding, then the level beside the loudest nearby, the likeliest pitch, and its change.

    `logits` is [batch, time, bins], or [batch, time, lines, bins] for a pitch and a change of each line.
    """
    top, levels = logits.argmax(-1, keepdim=True).flatten(2).float(), levels[:, : logits.shape[1], None]
    change = top.diff(dim=1, prepend=top[:, :1]).abs().clamp(max=9)
    loudness = 0.5 * (levels / (around(levels)[0] + 1e-12) + 1e-3).log()
    return torch.cat([embedding, loudness, top / logits.shape[-1] * 2, change / 4], 2)


class OfflineHead(nn.Module):
    """Logits for whether there is a melody and whether it is a voice."""

    def __init__(self, inputs: int = EMBEDDING + 3, outputs: int = 2) -> None:
        super().__init__()
        self.entry, self.exit = Series(inputs, CONTEXT), Series(CONTEXT, outputs)
        self.before = nn.ModuleList(Series(CONTEXT, CONTEXT, (lag, 0, -lag)) for lag in (1, 2, 4, 8, 16))
        self.surroundings = Series(3 * CONTEXT, CONTEXT)
        self.after = nn.ModuleList(Series(CONTEXT, CONTEXT, (lag, 0, -lag)) for lag in (27, 9, 3, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        x = self.entry(inputs).relu()
        for block in self.before:
            x = x + block(x).relu()
        x = x + self.surroundings(torch.cat([x, *around(x)], 2)).relu()
        for block in self.after:
            x = x + block(x).relu()
        logits: Tensor = self.exit(x)
        return logits
