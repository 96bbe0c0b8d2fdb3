"""Train the salience network, or fine-tune one. Run the same command again to resume."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

import descant
from training.clips import RATE
from training.fitting import fit
from training.mixing import Excerpt, Mixer
from training.model_file import Network
from training.objective import pitch_loss, targets, voicing_loss
from training.offline import head_inputs
from training.runs import claim_run, parse_with_schedule
from training.sources import Sources

# The trunk learns from short excerpts, a few at a time so that its planes stay in cache.
TRUNK_SECONDS, PASSES, EXCERPTS_IN_PASS = 3.0, 2, 3
VOICING_WEIGHT = 1.5
# The heads learn from long ones, which go through the trunk once.
HEAD_SECONDS, HEAD_BATCH = 8.0, 16


def features(excerpts: list[Excerpt]) -> tuple[Tensor, Tensor]:
    planes, levels = zip(*(descant.neural_features(excerpt.samples, RATE) for excerpt in excerpts), strict=True)
    return torch.from_numpy(np.stack(planes)), torch.from_numpy(np.stack(levels))


def train_trunk(network: Network, sources: Sources, args: argparse.Namespace) -> None:
    mixer = Mixer(sources, TRUNK_SECONDS)

    def losses(random: Generator) -> Iterator[Tensor]:
        for _ in range(PASSES):
            excerpts = [mixer.draw(random) for _ in range(EXCERPTS_IN_PASS)]
            with torch.autocast("cpu", torch.bfloat16, enabled=args.bfloat16):
                logits, embedding = network.trunk(features(excerpts)[0])
                voicing = network.live(embedding)
            wanted = targets(excerpts)
            yield torch.stack([pitch_loss(logits, wanted), VOICING_WEIGHT * voicing_loss(voicing, wanted)]) / PASSES

    learning = nn.ModuleDict({"trunk": network.trunk, "live": network.live})
    fit(learning, losses, args.run / "trunk.pt", args.steps, args.rate, args.seed)


def train_heads(network: Network, sources: Sources, args: argparse.Namespace) -> None:
    mixer = Mixer(sources, HEAD_SECONDS)

    def prepare(index: int) -> tuple[Tensor, Tensor]:
        excerpts = [mixer.draw(np.random.default_rng([args.seed, index, 1]))]
        planes, levels = features(excerpts)
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=args.bfloat16):
            logits, embedding = network.trunk(planes)
            return head_inputs(logits, embedding, levels).half(), targets(excerpts)

    inputs, wanted = (torch.cat(parts) for parts in zip(*map(prepare, range(args.head_steps)), strict=True))

    def losses(random: Generator) -> Iterator[Tensor]:
        chosen = torch.from_numpy(random.integers(len(inputs), size=HEAD_BATCH))
        x = inputs[chosen].float()
        heads = network.live(x[..., : network.live.entry.in_features]), network.offline(x)
        yield torch.stack([voicing_loss(logits, wanted[chosen]) for logits in heads])

    learning = nn.ModuleDict({"live": network.live, "offline": network.offline})
    fit(learning, losses, args.run / "heads.pt", args.head_steps, args.rate / 2, args.seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("run", type=Path, help="the folder for checkpoints, and for the result, salience.safetensors")
    parser.add_argument("--data", type=Path, help="the output of training.synthesize, with a folder karaoke added")
    parser.add_argument(
        "--labelled", type=Path, help="a labelled folder of your own; with --data, half of all excerpts"
    )
    parser.add_argument("--start", type=Path, help="a model file to fine-tune")
    args = parse_with_schedule(parser, steps=25_000, head_steps=4000)
    if not (args.data or args.labelled):
        parser.error("give --data, --labelled or both")
    torch.manual_seed(args.seed)
    try:
        network, sources = Network(args.start), Sources(args.data, args.labelled)
        claim_run(args, sources)
        train_trunk(network, sources, args)
        train_heads(network, sources, args)
        network.save(args.run / "salience.safetensors")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
