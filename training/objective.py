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


def pitch_losses(log_shares: Tensor, places: Tensor) -> Tensor:
    """The cross-entropy over the last axis against a Gaussian around each place, or 0 where that is NaN."""
    distance = (torch.arange(log_shares.shape[-1]) - places.nan_to_num()) / TARGET_WIDTH_BINS
    shares = (-0.5 * distance.square().clamp(max=100)).softmax(-1) * places.isfinite()
    return -(shares * log_shares).sum(-1)


def answer_loss(logits: Tensor, answers: Tensor, weights: Tensor) -> Tensor:
    """The mean over frames of the weighted cross-entropies of the answers that are not NaN."""
    losses = functional.binary_cross_entropy_with_logits(logits.float(), answers.nan_to_num(), reduction="none")
    return (losses * answers.isfinite() * weights).sum(-1).mean()


def pitch_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    return pitch_losses(logits.log_softmax(2), wanted[..., :1]).mean()


def voicing_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    return answer_loss(logits, wanted[..., 1:], torch.tensor([1.0, 0.15]))
