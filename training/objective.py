"""What the network should say of an excerpt, and what its errors cost."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.mixing import Excerpt
from training.network import BINS, BINS_PER_OCTAVE, LOWEST_PITCH

TARGET_WIDTH_BINS = 0.7


def targets(excerpts: list[Excerpt]) -> Tensor:
    """[batch, time, 3]: the pitch in bins, the voicing, and whether a voice sings. NaN leaves a frame out."""
    rows = []
    for excerpt in excerpts:
        place = (excerpt.pitch - LOWEST_PITCH) * BINS_PER_OCTAVE / 12
        known = (excerpt.pitch > 0) & (place > 1) & (place < BINS - 2)
        voicing = np.where((excerpt.pitch > 0) & ~known, np.nan, excerpt.voicing)
        rows.append(np.column_stack([np.where(known, place, np.nan), voicing, np.where(known, excerpt.sung, np.nan)]))
    return torch.from_numpy(np.stack(rows)).float()


def pitch_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    place = wanted[..., :1]
    distance = (torch.arange(BINS) - place.nan_to_num()) / TARGET_WIDTH_BINS
    shares = (-0.5 * distance.square().clamp(max=100)).softmax(2) * place.isfinite()
    return -(shares * logits.log_softmax(2)).sum(2).mean()


def voicing_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    answers = wanted[..., 1:]
    losses = functional.binary_cross_entropy_with_logits(logits.float(), answers.nan_to_num(), reduction="none")
    return (losses * answers.isfinite() * torch.tensor([1.0, 0.15])).sum(2).mean()
