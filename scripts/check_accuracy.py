#!/usr/bin/env python3
"""Score `descant melody` on labelled recordings, on the CPU and on a GPU adapter, and fail if it falls short."""

import argparse
import json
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("descant", type=Path, help="the command")
    parser.add_argument("recordings", type=Path, help="a folder that holds mir1k/test and mirex05")
    args = parser.parse_args()
    for method, targets in LEAST_ACCURACY.items():
        for name, least in targets.items():
            cpu, gpu = (accuracy(args.descant, args.recordings / name, method, device) for device in ("cpu", "gpu"))
            print(f"{method}, {name}: overall accuracy {cpu:.2f} % on the CPU, {gpu:.2f} % on the adapter")
            if min(cpu, gpu) < least or abs(cpu - gpu) > LARGEST_GAP:
                sys.exit(f"that must reach {least} % on both, within {LARGEST_GAP} of each other")


if __name__ == "__main__":
    main()
