#!/usr/bin/env python3
"""Score `descant melody` on labelled recordings, on the CPU and on a GPU adapter, and fail if it falls short."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LEAST_ACCURACY = {"neural": {"mir1k/test": 92.0, "mirex05": 83.0}, "classic": {"mir1k/test": 75.0, "mirex05": 73.0}}
LARGEST_GAP = 0.2


def accuracy(descant: Path, clips: Path, method: str, device: str) -> float:
    with tempfile.TemporaryDirectory() as estimates:
        options = ["--quiet", "--method", method, "--device", device]
        subprocess.run([descant, "melody", *options, clips, "-o", estimates], check=True)
        scores = subprocess.run([descant, "eval", "--json", clips, estimates], check=True, stdout=subprocess.PIPE)
    return 100 * float(json.loads(scores.stdout)["overall_accuracy"])


def gap(descant: Path, clips: Path, method: str, every: int) -> float:
    """The adapter's accuracy less the CPU's, on one clip in `every`."""
    with tempfile.TemporaryDirectory() as chosen:
        for labels in sorted(clips.glob("*.f0.csv"))[::every]:
            for file in clips.glob(labels.name.replace("f0.csv", "*")):
                shutil.copy(file, chosen)
        return accuracy(descant, Path(chosen), method, "gpu") - accuracy(descant, Path(chosen), method, "cpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("descant", type=Path, help="the command")
    parser.add_argument("recordings", type=Path, help="a folder that holds mir1k/test and mirex05")
    parser.add_argument(
        "--every",
        type=int,
        default=22,
        help="the adapter runs the network on one clip in this many, as a software one takes as long as they play",
    )
    args = parser.parse_args()
    for method, targets in LEAST_ACCURACY.items():
        for name, least in targets.items():
            clips = args.recordings / name
            on_cpu = accuracy(args.descant, clips, method, "cpu")
            apart = gap(args.descant, clips, method, args.every if method == "neural" else 1)
            print(f"{method}, {name}: overall accuracy {on_cpu:.2f} % on the CPU, {apart:+.2f} on the adapter")
            if on_cpu < least or abs(apart) > LARGEST_GAP:
                sys.exit(f"that must reach {least} %, and the adapter must be within {LARGEST_GAP}")


if __name__ == "__main__":
    main()
