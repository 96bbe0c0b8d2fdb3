"""Cut real recordings into model-labelled clips under WORK/train and WORK/validation. recipe.sh names the sources."""

import argparse
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from training.clips import BASS_LABELS, RATE, read_audio, read_folder, write_clip, write_labels
from training.labelling import label_bass, label_solo
from training.synthesis import percussion
from training.synthesis.compose import LABEL_HOP

CLIP_SECONDS = 12
SHARE = Path("/usr/share")
DRUM_LOOPS = ("amen_full", "breakbeat", "compus", "safari", "tabla", "perc1", "perc2", "industrial")
DRUM_STROKES = ("bd_*", "drum_*", "sn_*", "tabla_*")

# A recording's name, its samples, and whether it is held out for validation.
Recording = tuple[str, np.ndarray, bool]


def decode(source: Path | str, *options: str) -> np.ndarray:
    """ffmpeg reads the Opus and G.722 that Descant does not, and can seek."""
    command = ["ffmpeg", "-v", "error", "-threads", "1", *options, "-i", source, "-ac", "1", "-ar", str(RATE)]
    raw = subprocess.run([*command, "-f", "f32le", "-"], check=True, capture_output=True).stdout
    return np.frombuffer(raw, np.float32).copy()


def find(folder: Path, pattern: str) -> list[Path]:
    if not (files := sorted(folder.glob(pattern))):
        raise FileNotFoundError(f"{folder} has no {pattern}")
    return files


def singers(checkouts: Path, ssvd: Path, humming: Path) -> Iterator[Recording]:
    for file in find(checkouts / "turkish-makam-acapella-sections-dataset", "*/*.wav"):
        yield f"makam_{file.parent.name}_{file.stem}", read_audio(file), file.parent.name == "barbaros"
    for index, file in enumerate(find(ssvd, "*.ogg")):
        yield f"ssvd_{file.stem}", read_audio(file), index % 10 == 0
    # The singers after the fifth are reported on.
    for file in find(humming, "*_person0000[1-5].flac"):
        yield f"humming_{file.stem}", read_audio(file), file.stem.endswith("5")


def speakers() -> Iterator[Recording]:
    for folder in find(SHARE / "asterisk/sounds", "??_??_[fm]_*"):
        prompts = "|".join(map(str, find(folder, "vm-*.g722")))
        yield folder.name, decode(f"concat:{prompts}", "-f", "g722"), folder.name.startswith("ru")


def violins(checkouts: Path) -> Iterator[Recording]:
    for player in "john-garner", "minji-kim":
        for file in find(checkouts / "bach-violin-dataset/bach-violin/audio" / player, "*_bwv*"):
            yield file.stem, decode(file), file.stem.endswith("1002_mov6")


def backings() -> Iterator[Recording]:
    for song in find(SHARE / "games/fretsonfire/data/songs", "*/*/song.ogg"):
        band, guitar = decode(song), decode(song.with_name("guitar.ogg"))
        band[: len(guitar)] += guitar[: len(band)]
        yield f"rock_{song.parent.name}", band, song.parent.name in ("chaos_god", "Feelings")
    games = find(SHARE / "games/wesnoth", "*/data/core/music/*.ogg") + find(SHARE / "hyperrogue/music", "hr3-*.ogg")
    for index, file in enumerate(games):
        yield f"game_{file.stem}", decode(file, "-ss", "25", "-t", str(4 * CLIP_SECONDS)), index % 8 == 0


def drums() -> Iterator[Recording]:
    folder, random = SHARE / "sonic-pi/samples", np.random.default_rng(0)
    for name in DRUM_LOOPS:
        yield name, np.resize(read_audio(folder / f"loop_{name}.flac"), CLIP_SECONDS * RATE), name == "compus"
    files = [file for pattern in DRUM_STROKES for file in find(folder, pattern)]
    strokes = [np.pad(read_audio(file), (0, RATE))[:RATE] * np.linspace(1, 0, RATE) for file in files]
    for index in range(80):
        held_out = index < 8
        kit = [stroke for at, stroke in enumerate(strokes) if (at % 8 == 0) == held_out]
        chosen = [kit[at] for at in random.integers(len(kit), size=random.integers(1, 7))]
        yield f"strokes{index}", percussion.pattern(random, CLIP_SECONDS, random.uniform(0.35, 1), chosen), held_out


def write_recordings(work: Path, kind: str, recordings: Iterator[Recording]) -> None:
    for name, samples, held_out in recordings:
        folder = work / ("validation" if held_out else "train") / kind
        for index, clip in enumerate(np.array_split(samples, max(round(len(samples) / RATE / CLIP_SECONDS), 1))):
            if len(clip) < 3 * RATE or clip.std() < 1e-4:
                continue
            if kind in ("backings", "drums"):
                bass = label_bass(clip) if kind == "backings" else np.zeros(int(len(clip) / RATE / LABEL_HOP))
                stems, pitches = {".backing": clip}, np.zeros(len(bass))
            else:
                stems, pitches, bass = {".voice": clip}, label_solo(clip, min_hz=55), None
            write_clip(folder, f"{name}_{index}", stems, np.arange(len(pitches)) * LABEL_HOP, pitches, bass)


def label_karaoke_bass(folder: Path) -> None:
    for clip in read_folder(folder):
        if clip.backing is not None:
            bass = label_bass(clip.backing)
            nearest = np.round(clip.seconds / LABEL_HOP).astype(int).clip(max=len(bass) - 1)
            write_labels(folder / f"{clip.name}{BASS_LABELS}", clip.seconds, bass[nearest])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="its train/karaoke and validation/karaoke get bass labels")
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("ssvd", type=Path, help="the training clips of SSVD")
    parser.add_argument("humming", type=Path, help="the queries of MIR-QBSH")
    args = parser.parse_args()
    write_recordings(args.work, "singers", singers(args.checkouts, args.ssvd, args.humming))
    write_recordings(args.work, "speakers", speakers())
    write_recordings(args.work, "violins", violins(args.checkouts))
    write_recordings(args.work, "drums", drums())
    write_recordings(args.work, "backings", backings())
    for part in "train", "validation":
        label_karaoke_bass(args.work / part / "karaoke")


if __name__ == "__main__":
    main()
