"""Train the network that follows the lead, the voice and the bass. Run the same command again to resume."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from training.fitting import fit
from training.lines.kinds import KINDS
from training.lines.network import LineNetwork
from training.lines.objective import ANSWER_WEIGHTS, PITCH_WEIGHTS, answer_targets, pitch_targets
from training.mixing import Excerpt, Mixer
from training.objective import answer_loss, pitch_losses
from training.runs import claim_run, parse_with_schedule
from training.sources import Kind, Sources

EXCERPTS_IN_STEP = 6
# The seconds of the trunk's excerpts, and their shares. The short ones are whole recordings.
TRUNK_SECONDS = {4.0: 0.92, 1.2: 0.05, 0.4: 0.03}
# The prompt exit is meant for solos, and spends little of the early layers on mixtures.
EXIT_WEIGHTS, PROMPT_WEIGHT_IN_MIXTURES = {"prompt": 0.7, "live": 0.7, "offline": 1.0}, 0.1
# The heads learn from scenes, which go through the trunk once. The longest join up to three excerpts.
HEAD_SECONDS = {8.0: 0.6, 2.4: 0.1, 1.2: 0.1, 0.6: 0.1, 0.3: 0.05, 0.16: 0.05}
SCENES_IN_STEP = 16


class Lengths:
    """Chooses among mixers of several lengths."""

    def __init__(self, sources: Sources, shares: dict[float, float]) -> None:
        self.mixers, self.shares = [Mixer(sources, seconds) for seconds in shares], list(shares.values())

    def choose(self, random: Generator) -> Mixer:
        return self.mixers[random.choice(len(self.mixers), p=self.shares)]


def excerpt_losses(network: LineNetwork, excerpt: Excerpt, solo: bool, whole: bool, bfloat16: bool) -> Tensor:
    """The weighted losses for pitch and for the answers, at each exit."""
    places, terms = pitch_targets(excerpt), []
    for name, (reading, inputs) in network.read(excerpt.samples, bfloat16, to_the_end=whole).items():
        frames = len(reading.log_shares)
        weight = PROMPT_WEIGHT_IN_MIXTURES if name == "prompt" and not solo else EXIT_WEIGHTS[name]
        answers = answer_loss(network.heads[name](inputs)[0], answer_targets(excerpt, name)[:frames], ANSWER_WEIGHTS)
        terms += [weight * pitch_losses(reading.log_shares, places[:frames]).mean(0) @ PITCH_WEIGHTS, weight * answers]
    return torch.stack(terms)


def train_trunk(network: LineNetwork, sources: Sources, args: argparse.Namespace) -> None:
    lengths = Lengths(sources, TRUNK_SECONDS)

    def losses(random: Generator) -> Iterator[Tensor]:
        for _ in range(EXCERPTS_IN_STEP):
            mixer, kind = lengths.choose(random), sources.kind(random)
            excerpt, whole = mixer.draw(random, kind), mixer is not lengths.mixers[0]
            yield excerpt_losses(network, excerpt, kind.backing is None, whole, args.bfloat16) / EXCERPTS_IN_STEP

    save_draft = partial(network.save, args.run / "draft.safetensors")
    fit(network, losses, args.run / "trunk.pt", args.steps, args.rate, args.seed, save_draft)


def scene(random: Generator, lengths: Lengths) -> Excerpt:
    """One excerpt, or several in a row: more of the same music, other music, or a long pause."""
    mixer = lengths.choose(random)
    first = mixer.sources.kind(random)
    kinds = [first]
    for _ in range(random.integers(3) if mixer is lengths.mixers[0] else 0):
        other = [first, mixer.sources.kind(random), Kind(1, None, None)][random.choice(3, p=[0.55, 0.3, 0.15])]
        kinds.insert(random.integers(len(kinds) + 1), other)
    parts = [mixer.draw(random, kind) for kind in kinds]
    parts = [replace(part, samples=part.samples * np.float32(np.exp(random.normal(0, 0.4)))) for part in parts]
    return Excerpt(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


def train_heads(network: LineNetwork, sources: Sources, args: argparse.Namespace) -> None:
    lengths = Lengths(sources, HEAD_SECONDS)

    @torch.no_grad()
    def prepare(index: int) -> dict[str, tuple[Tensor, Tensor]]:
        excerpt = scene(np.random.default_rng([args.seed, index, 1]), lengths)
        readings = network.read(excerpt.samples, args.bfloat16)
        return {name: (inputs.half(), answer_targets(excerpt, name)) for name, (_, inputs) in readings.items()}

    scenes = [prepare(index) for index in range(args.head_steps)]

    def losses(random: Generator) -> Iterator[Tensor]:
        for index in random.integers(len(scenes), size=SCENES_IN_STEP):
            pairs = [(network.heads[name](x.float())[0], wanted) for name, (x, wanted) in scenes[index].items()]
            yield torch.stack([answer_loss(*pair, ANSWER_WEIGHTS) for pair in pairs]) / SCENES_IN_STEP

    fit(network.heads, losses, args.run / "heads.pt", args.head_steps, args.rate / 6, args.seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("run", type=Path, help="the folder for checkpoints, and for the result, lines.safetensors")
    parser.add_argument("--data", type=Path, required=True, help="the folder train that recipe.sh makes")
    parser.add_argument("--start", type=Path, help="a model file of version 2 to go on from")
    args = parse_with_schedule(parser, steps=60_000, head_steps=5000)
    torch.manual_seed(args.seed)
    try:
        network, sources = LineNetwork(file=args.start), Sources(args.data, None, KINDS)
        claim_run(args, sources)
        train_trunk(network, sources, args)
        train_heads(network, sources, args)
        network.save(args.run / "lines.safetensors")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
