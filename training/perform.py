"""Play real compositions into the folders of stems that BATCH names."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training.clips import RATE, Clip, read_folder, write_clip
from training.synthesis import arranging, recorded, sampled
from training.synthesis.arranging import FRAMES, SECONDS, Arrangement
from training.synthesis.compose import LABEL_HOP, Note, Part
from training.synthesis.scores import Score, read_lied, read_pop909
from training.synthesis.singing import Singer

TIMES = np.arange(FRAMES) * LABEL_HOP
# Songs from 800 on are reported on.
POP909_TRAINING, POP909_VALIDATION = range(1, 760), range(760, 800)
# How many pieces of each kind make a batch, which one font plays.
BATCH = {"keyboards": 12, "ensembles": 12, "orchestras": 5, "songs": 12, "sung": 12, "choirs": 3, "pianos": 12}
POP_SHARES = {"keyboards": 0.7, "songs": 0.7, "sung": 0.7, "pianos": 0.8}
PIANO_KINDS = ("keyboards", "pianos")
RECORDED_SHARE = 0.45
# Guitars, which may go through an overdriven amplifier, and are then played on the recorded electric one.
OVERDRIVEN, ELECTRIC_GUITAR = (29, 30), 27


class Repertoire:
    def __init__(self, checkouts: Path, held_out: bool) -> None:
        numbers = POP909_VALIDATION if held_out else POP909_TRAINING
        self.pop = [checkouts / f"POP909-Dataset/POP909/{number:03}/{number:03}.mid" for number in numbers]
        composers = sorted(folder for folder in (checkouts / "Lieder/scores").iterdir() if folder.is_dir())
        chosen = [folder for index, folder in enumerate(composers) if (index % 10 == 5) == held_out]
        self.lieder = [file for folder in chosen for file in sorted(folder.rglob("*.mxl"))]

    def draw(self, random: Generator, pop_share: float) -> Score:
        while True:
            files = self.pop if random.random() < pop_share else self.lieder
            score = read_score(files[random.integers(len(files))])
            if len(score.tune) > 40 and len(score.accompaniment) > len(score.tune):
                return score


@cache
def read_score(file: Path) -> Score:
    return read_pop909(file) if file.suffix == ".mid" else read_lied(file)


def levelled(sound: np.ndarray) -> np.ndarray:
    """The sound with its louder moments at 1, however many rests it has."""
    power = np.square(sound).reshape(-1, RATE // 10).mean(axis=1)
    return np.asarray(sound / (np.sqrt(np.square(power).sum() / (power.sum() + 1e-20)) + 1e-9))


@dataclass
class Studio:
    instruments: list[tuple[int, recorded.Instrument]]
    voices: list[Clip]

    def singer(self, random: Generator, lowest: float = 0, highest: float = 128) -> Singer:
        while True:
            clip = self.voices[random.integers(len(self.voices))]
            if lowest < np.median(clip.pitches[clip.pitches > 0]) < highest and (singer := Singer(clip)).vowels:
                return singer

    def record(self, random: Generator, part: Part) -> tuple[np.ndarray, Part] | None:
        """The part on a recorded instrument, if one can play it."""
        program = ELECTRIC_GUITAR if part.program in OVERDRIVEN else part.program
        able = [one for kind, one in self.instruments if kind == program and not part.is_drums and one.reaches(part)]
        if not able:
            return None
        sound, played = able[random.integers(len(able))].play(random, part, SECONDS)
        if part.program in OVERDRIVEN or (part.is_bass and random.random() < 0.3):
            sound = np.tanh(random.uniform(0.7, 5) * levelled(sound))
        return sound, played

    def play(
        self, random: Generator, pieces: list[list[Part]], font: sampled.Font
    ) -> list[list[tuple[np.ndarray, Part]]]:
        """Each part's own sound, and the part as it was played. A program has one source throughout a piece."""
        takes = []
        for parts in pieces:
            is_recorded = random.random(128) < RECORDED_SHARE
            takes.append([self.record(random, part) if is_recorded[part.program] else None for part in parts])
        pairs = [list(zip(parts, found, strict=True)) for parts, found in zip(pieces, takes, strict=True)]
        sounds = iter(sampled.play([[part] for piece in pairs for part, take in piece if not take], SECONDS, font))
        return [[take or (next(sounds), part) for part, take in piece] for piece in pairs]


def mixed(random: Generator, takes: list[tuple[np.ndarray, Part]]) -> np.ndarray:
    gains = [(part.volume / 100) ** 2 * np.exp(random.normal(0, 0.25)) for _, part in takes]
    return np.asarray(sum(gain * levelled(sound) for gain, (sound, _) in zip(gains, takes, strict=True)))


def lead_vocal(random: Generator, studio: Studio, singer: Singer, tune: list[Note]) -> tuple[np.ndarray, np.ndarray]:
    """The tune, at times with a quieter second take or a harmony, as on a record."""
    sound, pitches = singer.sing(random, tune, SECONDS)
    if random.random() < 0.35:
        scale, interval = {note.pitch % 12 for note in tune}, int(random.choice([0, 0, 3, -4, -4, -9, -12]))
        second = [replace(n, pitch=n.pitch + interval + ((n.pitch + interval) % 12 not in scale)) for n in tune]
        other, its_pitches = studio.singer(random).sing(random, arranging.humanised(random, second, 0.015), SECONDS)
        sound = sound + 10 ** (random.uniform(-14, -5 if interval else -2) / 20) * other
        pitches[(pitches == 0) & (its_pitches > 0)] = np.nan
    return sound, pitches


def write_choir(random: Generator, studio: Studio, score: Score, folder: Path, name: str) -> None:
    lines, size, sections = arranging.part_song(random, score, random.uniform(63, 74)), random.choice([1, 1, 3]), []
    for line in lines:
        pitch = np.clip(np.median([note.pitch for note in line]), 50, 68)
        takes = [studio.singer(random, pitch - 10, pitch + 4).sing(random, line, SECONDS) for _ in range(size)]
        curves = np.array([pitches for _, pitches in takes])
        pitches = np.where(np.ptp(curves, axis=0) < 1.5, curves.mean(axis=0), np.nan)
        sections.append((levelled(np.sum([sound for sound, _ in takes], axis=0)), pitches))
    (top, pitches), *others = sections
    # The other sections may still sing while the top one takes a breath.
    pitches[(pitches == 0) & np.any([curve != 0 for _, curve in others], axis=0)] = np.nan
    bass = np.where(others[-1][1] > arranging.HIGHEST_BASS, np.nan, others[-1][1])
    write_clip(folder, name, {".voice": top, ".backing": np.sum([s for s, _ in others], axis=0)}, TIMES, pitches, bass)


def write_batch(
    random: Generator,
    output: Path,
    name: str,
    repertoire: Repertoire,
    studio: Studio,
    font: sampled.Font,
    kinds: list[str],
) -> None:
    styles: dict[str, Callable[[Generator, Score], Arrangement]] = {
        "keyboards": arranging.keyboard,
        "ensembles": arranging.ensemble,
        "orchestras": arranging.orchestra,
        "songs": arranging.song,
        "pianos": arranging.even_piano,
    }
    pieces: list[tuple[str, Arrangement, tuple[np.ndarray, np.ndarray] | None]] = []
    for kind in kinds:
        for index in range(BATCH[kind]):
            score = repertoire.draw(random, POP_SHARES.get(kind, 0.4))
            if kind == "choirs":
                write_choir(random, studio, score, output / kind, f"{name}_{index}")
            elif kind == "sung":
                singer = studio.singer(random)
                piece = arranging.song(random, score, singer.pitch + random.uniform(-1, 10))
                pieces.append((kind, replace(piece, lead=[]), lead_vocal(random, studio, singer, piece.lead[0].notes)))
            else:
                pieces.append((kind, styles[kind](random, score), None))
    played = studio.play(random, [[p for p in piece.lead + piece.backing if p.notes] for _, piece, _ in pieces], font)
    for index, ((kind, piece, vocal), takes) in enumerate(zip(pieces, played, strict=True)):
        lead, backing = takes[: len(piece.lead)], takes[len(piece.lead) :]
        sound, pitches = vocal or (mixed(random, lead), sampled.labels(lead[0][1], lead[0][0]))
        if not piece.rests_known:
            pitches[pitches == 0] = np.nan
        if backing and sound.any():
            stems = {".voice": sound, ".backing": mixed(random, backing)}
            prefix = "voice" if vocal else f"program{piece.lead[0].program}"
            write_clip(output / kind, f"{prefix}_{name}_{index}", stems, TIMES, pitches, piece.bass)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("data", type=Path, help="the output, whose karaoke, singers and speakers lend their voices")
    parser.add_argument("fonts", type=Path, nargs="+", help="General MIDI sound fonts, which take turns")
    parser.add_argument("--batches", type=int, default=40, help=f"each has {BATCH} pieces")
    parser.add_argument("--kinds", nargs="+", choices=BATCH, default=list(BATCH))
    parser.add_argument("--held-out", action="store_true", help="use the songs and instruments kept for validation")
    parser.add_argument("--reserve-piano", type=Path, help="a font whose pianos are kept for the held-out keyboards")
    args = parser.parse_args()
    repertoire = Repertoire(args.checkouts, args.held_out)
    libraries = recorded.HELD_OUT_LIBRARIES if args.held_out else recorded.LIBRARIES
    voices = [clip for folder in ("karaoke", "singers", "speakers") for clip in read_folder(args.data / folder)]
    studio = Studio(recorded.read_instruments(args.checkouts, libraries), [c for c in voices if (c.pitches > 0).any()])
    for batch in range(args.batches):
        random = np.random.default_rng([args.held_out, batch, list(BATCH).index(args.kinds[0])])
        file = args.fonts[batch % len(args.fonts)]
        if args.held_out and args.reserve_piano:
            pianos = [kind for kind in args.kinds if kind in PIANO_KINDS]
            others = [kind for kind in args.kinds if kind not in PIANO_KINDS]
            plan = [(sampled.Font(args.reserve_piano), pianos), (sampled.Font(file), others)]
        else:
            plan = [(sampled.Font(file, has_piano=file != args.reserve_piano), args.kinds)]
        for font, kinds in (step for step in plan if step[1]):
            write_batch(random, args.data, f"{font.file.stem}_{batch}", repertoire, studio, font, kinds)


if __name__ == "__main__":
    main()
