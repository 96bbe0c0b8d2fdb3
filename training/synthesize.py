"""Write the stems on which the network is trained, in folders named voices, instruments, additive and drums."""

import argparse
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training.clips import RATE, Clip, read_folder, write_clip
from training.synthesis import additive, compose, percussion, sampled
from training.synthesis.compose import LABEL_HOP

SECONDS = 10.0
TIMES = np.arange(round(SECONDS / LABEL_HOP)) * LABEL_HOP


def write_stems(random: Generator, output: Path, font: sampled.Font, count: int, singers: list[Clip]) -> None:
    def beat() -> float:
        return 60 / random.uniform(60, 170)

    beats = [beat() for _ in range(count)]
    parts = [sampled.lead(random, SECONDS, beat) for beat in beats]
    sounds = sampled.play([[part] for part in parts], SECONDS, font)
    leads = [
        ("instruments", f"program{part.program}", sound, sampled.labels(part, sound), beat)
        for part, sound, beat in zip(parts, sounds, beats, strict=True)
        if sound.any()
    ]
    for style in random.choice([*additive.STYLES, "voice", "tone"], count // 2):
        leads.append(("additive", style, *additive.perform(random, style, SECONDS, tempo := beat()), tempo))
    for clip in singers:
        voice, times = clip.lead[: round(SECONDS * RATE)], TIMES[TIMES < len(clip.lead) / RATE]
        sounding = np.interp(times, clip.seconds, clip.pitches > 0)
        pitches = np.interp(times, clip.seconds, clip.pitches) / np.maximum(sounding, 0.01)
        edge = (sounding > 0.25) & (sounding < 0.75)
        leads.append(("voices", clip.name, voice, np.where(edge, np.nan, pitches * (sounding > 0.5)), beat()))

    scores = [compose.band(random, np.nan_to_num(lead[3]), lead[4]) for lead in leads]
    bands = sampled.play(scores, SECONDS, font)
    for index, ((kind, name, sound, pitches, _), band) in enumerate(zip(leads, bands, strict=True)):
        stems = {".voice": sound, ".backing": band[: len(sound)]}
        bass = compose.bass_line(scores[index], len(pitches))
        write_clip(output / kind, f"{name}_{font.file.stem}_{index}", stems, TIMES[: len(pitches)], pitches, bass)
    kits = [[compose.drums(random, SECONDS, beat())] for _ in range(count // 8 + 1)]
    hand_drums = [percussion.pattern(random, SECONDS, beat()) for _ in kits]
    for index, sound in enumerate(sampled.play(kits, SECONDS, font) + hand_drums):
        write_clip(output / "drums", f"{font.file.stem}_{index}", {".backing": sound}, TIMES, np.zeros_like(TIMES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("karaoke", type=Path, help="a labelled folder of stems, whose voices get new bands")
    parser.add_argument("output", type=Path)
    parser.add_argument("fonts", type=Path, nargs="+", help="General MIDI sound fonts")
    parser.add_argument("--count", type=int, default=320, help="instrumental pieces for each font")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--reserve-piano", type=Path, help="one of the fonts, whose pianos are not to be heard")
    args = parser.parse_args()
    singers = read_folder(args.karaoke)
    for index, file in enumerate(args.fonts):
        font = sampled.Font(file, has_piano=file != args.reserve_piano)
        random = np.random.default_rng([args.seed, index])
        write_stems(random, args.output, font, args.count, singers[index :: len(args.fonts)])


if __name__ == "__main__":
    main()
