"""Score a model beside the classic method on held-out stems, and show how well its confidence is calibrated."""

import argparse
import runpy
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import descant
from training.clips import RATE, Clip, midi_from_hz, read_folder
from training.sources import read_labels

# Times, and pitches in Hz that are negative where unvoiced.
Track = tuple[np.ndarray, np.ndarray]
Case = tuple[np.ndarray, Clip]


def cases(data: Path) -> Iterator[tuple[str, list[Case]]]:
    for folder in "karaoke", "voices", "instruments", "additive", "drums":
        clips = read_folder(data / folder)
        stems = [(clip, clip.backing) for clip in clips if clip.backing is not None]
        yield folder, [(clip.lead / (clip.lead.std() + 1e-9) + band / band.std(), clip) for clip, band in stems]
        if folder not in ("voices", "drums"):
            yield f"{folder}, solo", [(clip.lead, clip) for clip in clips]


def judge(clip: Clip, track: Track) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each frame: whether its label is clear, whether that is voiced, and whether the pitch is within 50 cents."""
    pitch, voicing = read_labels(clip, track[0])
    return np.isin(voicing, (0, 1)), voicing == 1, (voicing == 1) & (abs(midi_from_hz(abs(track[1])) - pitch) < 0.5)


def accuracy(clips: list[Clip], tracks: list[Track]) -> str:
    scores = []
    for clip, track in zip(clips, tracks, strict=True):
        clear, voiced, right = judge(clip, track)
        overall = np.where(track[1] > 0, right, ~voiced)[clear].mean()
        scores.append((overall, right.sum() / max(voiced.sum(), 1)))
    return "{:.1f} / {:.1f}".format(*100 * np.mean(scores, axis=0))


def track_of(melody: descant.Melody) -> Track:
    return melody.times, melody.signed_frequencies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as for training, of other singers and another sound font")
    parser.add_argument("--model", type=Path, help="in place of the built-in one")
    parser.add_argument("--swift-f0", action="store_true", help="also score that peer, which must be installed")
    args = parser.parse_args()
    neural, classic = descant.Extractor(model=args.model), descant.Extractor(method="classic")
    confidences, hits = [], []

    def live(samples: np.ndarray) -> Track:
        stream = descant.LiveMelody(RATE, model=args.model)
        parts = stream.push(samples), stream.finish()
        return np.concatenate([part.times for part in parts]), np.concatenate([p.signed_frequencies for p in parts])

    others: dict[str, Callable[[np.ndarray], Track]] = {
        "live": live,
        "classic": lambda samples: track_of(classic.melody(samples, RATE)),
    }
    if args.swift_f0:
        peer = runpy.run_path("benches/peers/melody_peers.py")["swift_f0"]()[1]
        others["swift-f0"] = lambda samples: peer((samples / abs(samples).max()).astype(np.float32))
    print("| Overall / raw pitch accuracy | neural |", " | ".join(others), "|")
    for name, chosen in cases(args.data):
        clips, melodies = [clip for _, clip in chosen], neural.melody_many([samples for samples, _ in chosen], RATE)
        columns = [list(map(track_of, melodies))] + [[run(samples) for samples, _ in chosen] for run in others.values()]
        print(f"| {name} |", " | ".join(accuracy(clips, tracks) for tracks in columns), "|", flush=True)
        for clip, melody in zip(clips, melodies, strict=True):
            clear, _, right = judge(clip, track_of(melody))
            confidences.append(melody.confidence[clear])
            hits.append(right[clear])
    confidence, hit = np.concatenate(confidences), np.concatenate(hits)
    for fifth in range(5):
        inside = (5 * confidence).astype(int).clip(0, 4) == fifth
        print(f"confidence {confidence[inside].mean():.2f}: right in {hit[inside].mean():.2f} of {inside.sum()} frames")


if __name__ == "__main__":
    main()
