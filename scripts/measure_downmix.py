#!/usr/bin/env python3
"""Score stereo mixes of MIR-1K's training clips as Descant reads them, and as their plain mean. It needs sox."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

CLIPS = 21
# The gains of the voice and the backing on the left, and then on the right.
MIXES = {
    "backing in opposite phase": (1, 1, 1, -1),
    "the same, 6 dB louder": (1, 2, 1, -2),
    "backing 70 % in opposite phase": (1, 1, 1, -0.7),
    "mono, one channel reversed": (1, 1, -1, -1),
    "backing half left, one channel reversed": (1, 1, -1, -0.5),
    "backing fully left, one channel reversed": (1, 1, -1, 0),
}


def overall_accuracy(descant: Path, labels: list[Path], channels: list[tuple[float, float]]) -> str:
    """The mean score of mixes with these gains of the voice and the backing in each channel."""
    with tempfile.TemporaryDirectory() as scratch:
        audio, estimates = Path(scratch, "audio"), Path(scratch, "estimates")
        audio.mkdir()
        remix = [f"1v{voice / 4},2v{backing / 4}" for voice, backing in channels]
        for label in labels:
            clip = label.name.removesuffix(".f0.csv")
            stems = [label.with_name(f"{clip}.{stem}.ogg") for stem in ("voice", "backing")]
            subprocess.run(["sox", "-R", "-V1", "-M", *stems, audio / f"{clip}.wav", "remix", *remix], check=True)
            shutil.copy(label, audio)
        subprocess.run([descant, "melody", audio, "-o", estimates, "--device", "cpu", "--quiet"], check=True)
        scores = json.loads(subprocess.check_output([descant, "eval", "--json", audio, estimates]))
    return f"{100 * scores['overall_accuracy']:.1f} %"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("descant", type=Path)
    parser.add_argument("clips", type=Path, help="holds CLIP.voice.ogg, CLIP.backing.ogg and CLIP.f0.csv")
    args = parser.parse_args()
    labels = sorted(args.clips.glob("*.f0.csv"))
    labels = [labels[index * len(labels) // CLIPS] for index in range(CLIPS)]
    for name, (left_voice, left_backing, right_voice, right_backing) in MIXES.items():
        stereo = overall_accuracy(args.descant, labels, [(left_voice, left_backing), (right_voice, right_backing)])
        mean = [((left_voice + right_voice) / 2, (left_backing + right_backing) / 2)]
        print(f"{name}: {stereo} as read, {overall_accuracy(args.descant, labels, mean)} as the plain mean", flush=True)


if __name__ == "__main__":
    main()
