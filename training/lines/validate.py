"""Score each exit of a model on held-out stems, beside the built-in model.

The exits are read frame by frame, with none of the tracking and refinement that the built-in model's scores include.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import descant
from training.clips import RATE, Clip, hz_from_midi, read_folder
from training.lines.design import BINS, LINES
from training.lines.network import LineNetwork
from training.network import BINS_PER_OCTAVE, FRAME_SECONDS, LOWEST_PITCH
from training.synthesis import mains
from training.validate import Case, Track, accuracy, track_of

PEAK_RADIUS = 2
# The folders of the lead and of the backing, the lead's level over the backing in dB, and the lines to score.
MIXTURES = (
    ("karaoke", "own", 0, ("voice", "lead")),
    ("karaoke", "backings", -4, ("voice",)),
    ("singers", "backings", -4, ("voice",)),
    ("sung", "own", -2, ("voice", "bass")),
    ("choirs", "own", -4, ("lead",)),
    ("keyboards", "own", -2, ("lead",)),
    ("pianos", "own", -7, ("lead",)),
    ("ensembles", "own", -5, ("lead", "bass")),
    ("orchestras", "own", 0, ("lead",)),
    ("songs", "own", 0, ("lead", "bass")),
    ("karaoke", None, 0, ("lead",)),
    ("speakers", None, 0, ("voice",)),
    ("instruments", None, 0, ("lead",)),
    ("additive", None, 0, ("lead",)),
    ("violins", None, 0, ("lead",)),
    (None, "karaoke", 0, ("voice",)),
    (None, "backings", 0, ("voice",)),
    (None, "drums", 0, ("lead",)),
)


def silent(clip: Clip) -> Clip:
    return replace(clip, pitches=np.zeros(len(clip.pitches)))


def cases(data: Path, most: int) -> Iterator[tuple[str, str, list[Case]]]:
    """The name, the line and the recordings of each row of the table."""

    @cache
    def clips(folder: str) -> list[Clip]:
        found = read_folder(data / folder)
        return found[:: -(-len(found) // most)]

    def mixture(index: int, clip: Clip, backing: str | None, db: float) -> np.ndarray:
        lead = clip.lead / (clip.lead.std() + 1e-9)
        band = backing and (clip if backing == "own" else clips(backing)[index % len(clips(backing))]).backing
        return (
            lead + 10 ** (-db / 20) * np.resize(band / band.std(), len(lead)) if isinstance(band, np.ndarray) else lead
        )

    for lead, backing, db, lines in MIXTURES:
        if lead:
            chosen = [(mixture(index, clip, backing, db), clip) for index, clip in enumerate(clips(lead))]
            name = f"{lead} over {backing}" if backing else f"{lead} alone"
        else:
            chosen = [(clip.backing, silent(clip)) for clip in clips(str(backing)) if clip.backing is not None]
            name = f"only the backing of {backing}"
        for line in lines:
            basses = [(x, replace(c, pitches=c.bass)) for x, c in chosen if c.bass is not None and (c.bass > 0).any()]
            yield name, line, basses if line == "bass" else chosen
    yield "violins alone, as no voice", "voice", [(clip.lead, silent(clip)) for clip in clips("violins")]
    random, hums, pauses = np.random.default_rng(1), [], []
    for clip in clips("karaoke"):
        hums.append((mains.hum(random, len(clip.lead)), silent(clip)))
        late = np.pad(clip.lead / clip.lead.std(), (10 * RATE, 0))
        pause = Clip(clip.name, late, None, np.array([0, 9.9]), np.zeros(2))
        pauses.append((late + 0.01 * mains.hum(random, len(late)), pause))
    yield "hum alone", "lead", hums
    yield "hum in a pause of 10 s", "lead", pauses


def likeliest_pitch(log_shares: Tensor) -> np.ndarray:
    """In Hz: the centroid of the bins around each frame's largest share."""
    near = (torch.arange(BINS) - log_shares.argmax(1, keepdim=True)).abs() <= PEAK_RADIUS
    shares = log_shares.exp() * near
    places = (shares @ torch.arange(BINS).float() / shares.sum(1)).numpy()
    return hz_from_midi(LOWEST_PITCH + places * 12 / BINS_PER_OCTAVE)


@torch.no_grad()
def tracks(network: LineNetwork, line: str, bfloat16: bool, samples: np.ndarray) -> dict[str, Track]:
    """The line as each exit gives it."""
    found, index = {}, LINES.index(line)
    for name, (reading, inputs) in network.read(samples.astype(np.float32), bfloat16).items():
        hz, voiced = likeliest_pitch(reading.log_shares[:, index]), network.heads[name](inputs)[0, :, index] > 0
        found[name] = np.arange(len(hz)) * FRAME_SECONDS, np.where(voiced.numpy(), hz, -hz)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder validation that recipe.sh makes")
    parser.add_argument("model", type=Path)
    parser.add_argument("--clips", type=int, default=60, help="the most that are taken from a folder")
    parser.add_argument("--bfloat16", action="store_true")
    args = parser.parse_args()
    network = LineNetwork(file=args.model)
    built_in = {line: descant.Extractor(hop_ms=20, max_hz=200 if line == "bass" else 2300) for line in LINES}
    print("| Overall / raw pitch accuracy | line |", " | ".join(network.heads), "| built in |")
    for name, line, chosen in cases(args.data, args.clips):
        recordings, clips = [samples for samples, _ in chosen], [clip for _, clip in chosen]
        found = list(map(partial(tracks, network, line, args.bfloat16), recordings))
        columns = [[exits[exit] for exits in found] for exit in network.heads]
        columns.append(list(map(track_of, built_in[line].melody_many(recordings, RATE))))
        print(f"| {name} | {line} |", " | ".join(accuracy(clips, column) for column in columns), "|", flush=True)


if __name__ == "__main__":
    main()
