#!/usr/bin/env python3
"""Sweep the voicing threshold over a labelled folder. Each clip is analysed once, and only tracked again.

Labels are `seconds,hz` rows in CLIP.f0.csv, beside the audio. Tune on other clips than those that you report on.
"""

import argparse
from pathlib import Path

import mir_eval
import numpy as np

import descant

AUDIO = {".wav", ".flac", ".ogg", ".mp3", ".m4a", ".aiff"}
MEASURES = ["Overall Accuracy", "Voicing Recall", "Voicing False Alarm"]


def known_labels(file: Path) -> tuple[np.ndarray, np.ndarray]:
    seconds, hz = descant.read_track(file)
    is_known = hz != descant.UNKNOWN_HZ
    return seconds[is_known], hz[is_known]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--thresholds", type=float, nargs="+", default=np.linspace(0.1, 0.9, 9))
    args = parser.parse_args()

    audio = sorted(path for path in args.folder.rglob("*") if path.suffix.lower() in AUDIO)
    clips = [clip for clip in audio if clip.with_suffix(".f0.csv").exists()]
    if not clips:
        parser.error(f"no audio file in {args.folder} has a CLIP.f0.csv beside it")
    labels = [known_labels(clip.with_suffix(".f0.csv")) for clip in clips]
    peaks = descant.Extractor().peaks_many(clips)

    print("voicing_threshold", *MEASURES, sep="\t")
    for threshold in args.thresholds:
        melodies = descant.track(peaks, voicing_threshold=threshold)
        scores = [
            mir_eval.melody.evaluate(*label, melody.times, melody.frequencies)
            for label, melody in zip(labels, melodies, strict=True)
        ]
        means = [100 * np.mean([score[measure] for score in scores]) for measure in MEASURES]
        print(f"{threshold:g}", *(f"{mean:.1f}" for mean in means), sep="\t")


if __name__ == "__main__":
    main()
