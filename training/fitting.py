"""The loop that both stages of training run: optimisers, schedule and checkpoints."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

CHECKPOINT_STEPS = 250
WARM_UP_STEPS = 100
# The share of the run over which the rate falls to zero.
COOL_DOWN = 0.7
WEIGHT_DECAY = 0.03


class Optimiser:
    """Muon for matrices, and AdamW for the rest."""

    def __init__(self, model: nn.Module) -> None:
        self.parameters = list(model.parameters())
        matrices = [p for name, p in model.named_parameters() if name.endswith("weight") and len(p) > 2]
        # Muon takes only two-dimensional tensors, so it is given views.
        self.views = {matrix: matrix.data.view(len(matrix), -1) for matrix in matrices}
        rest = [parameter for parameter in self.parameters if parameter not in self.views]
        self.parts = [
            torch.optim.Muon(self.views.values(), weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=WEIGHT_DECAY / 4, fused=True),
        ]

    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self.parameters, 2.0)
        for matrix, view in self.views.items():
            view.grad = None if matrix.grad is None else matrix.grad.reshape(view.shape)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()
        for parameter in self.parameters:
            parameter.grad = None


def is_before_cool_down(checkpoint: Path, steps: int) -> bool:
    """Whether every step so far had the rate that it would have in any run of `steps` or more."""
    return bool(torch.load(checkpoint)["step"] <= steps * (1 - COOL_DOWN))


def fit(
    model: nn.Module,
    losses: Callable[[Generator], Iterable[Tensor]],
    checkpoint: Path,
    steps: int,
    rate: float,
    seed: int,
    at_checkpoint: Callable[[], None] = lambda: None,
) -> None:
    """Minimises the sum of all that `losses` yields. A step's random numbers depend on its number and the seed alone,
    so a run that resumes from `checkpoint` ends as an unbroken one does."""
    optimiser, first, recent = Optimiser(model), 0, []
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        for part, state in zip(optimiser.parts, saved["optimiser"], strict=True):
            part.load_state_dict(state)
        first = saved["step"]
        print(f"{checkpoint.stem}: resuming after step {first} of {steps}")
    for step in range(first, steps):
        for terms in losses(np.random.default_rng([seed, step])):
            if not terms.isfinite().all():
                raise ValueError(f"the loss is not finite at step {step + 1}: lower --rate")
            torch.autograd.backward(terms.sum())
            recent.append(terms.detach())
        optimiser.step(rate * min((step + 1) / WARM_UP_STEPS, 1, (1 - step / steps) / COOL_DOWN))
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            states, draft = [part.state_dict() for part in optimiser.parts], checkpoint.with_suffix(".draft")
            torch.save({"model": model.state_dict(), "optimiser": states, "step": step + 1}, draft)
            draft.replace(checkpoint)
            at_checkpoint()
            means = " ".join(f"{mean:.4f}" for mean in torch.stack(recent).mean(0))
            progress = f"{checkpoint.stem}, step {step + 1} of {steps}, {time.process_time():.0f} CPU s"
            print(f"{time.strftime('%X')} {progress}: losses {means}", flush=True)
            recent.clear()
