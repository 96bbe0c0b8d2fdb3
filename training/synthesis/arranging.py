"""Arrangements of a real composition: for one keyboard, for an ensemble or an orchestra, or as a song with a band."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from training.synthesis import compose, sampled
from training.synthesis.compose import LABEL_HOP, Note, Part
from training.synthesis.scores import Score, chord_between, chords_of, passage

SECONDS = 12.0
FRAMES = round(SECONDS / LABEL_HOP)
KEYBOARDS = (0, 0, 0, 0, 0, 0, 0, 0, 1, 4, 6, 24, 24, 25, 27, 46)
# The General MIDI programs that play one part of an ensemble, and those that stand for a whole section.
CHAMBER = (20, 21, 40, 40, 40, 41, 42, 42, 43, 48, 56, 57, 58, 60, 64, 65, 66, 66, 67, 68, 69, 70, 70, 71, 71, 73, 74)
SECTIONS = (48, 48, 48, 49, 44, 50, 61)
# The accompaniment's lowest note is surely a bass only up to this pitch.
HIGHEST_BASS = 55


@dataclass
class Arrangement:
    # The first part plays the tune, and any others double it.
    lead: list[Part]
    backing: list[Part]
    # MIDI numbers every LABEL_HOP: 0 in rests, and NaN where unknown.
    bass: np.ndarray
    # Where the same instruments go on playing, a listener may hear a tune in the rests of the written one.
    rests_known: bool = True


def humanised(random: Generator, notes: list[Note], timing: float = 0.008) -> list[Note]:
    return [
        replace(
            note,
            start=max(note.start + random.normal(0, timing), 0),
            velocity=int(np.clip(note.velocity + random.normal(0, 6), 25, 127)),
        )
        for note in notes
    ]


def legato(random: Generator, notes: list[Note]) -> list[Note]:
    """The tune at one loudness, and mostly without its short gaps, which POP909 has after nearly every note."""
    longest_gap = random.choice([0, 0.2, 0.4, 0.6])
    notes = [replace(note, velocity=100) for note in notes]
    for note, following in pairwise(notes):
        if following.start - note.start - note.length < longest_gap:
            note.length = following.start - note.start
    return notes


def player(random: Generator, notes: list[Note], programs: tuple[int, ...]) -> Part:
    """A single line on one of `programs` that can reach it, with that player's own tuning and vibrato."""
    pitches = [note.pitch for note in notes]
    misses = [max(sampled.LEADS[p][0] - min(pitches), max(pitches) - sampled.LEADS[p][1], 0) for p in programs]
    program = int(random.choice([program for program, miss in zip(programs, misses) if miss == min(misses)]))
    amount = random.choice([0, random.uniform(0.1, 0.7)]) if program in sampled.SUSTAINED else 0
    bend = compose.expression(random, notes, FRAMES, amount) + random.normal(0, 0.06)
    return Part(program, notes, bend=bend.clip(-1.9, 1.9))


def low_notes(notes: list[Note]) -> np.ndarray:
    lowest = compose.lowest_line(notes, FRAMES)
    return np.where((lowest > 0) & (lowest <= HIGHEST_BASS), lowest, np.nan)


def keyboard(random: Generator, score: Score) -> Arrangement:
    part = passage(random, score, SECONDS, random.uniform(0.8, 1.25), random.triangular(61, 72, 84))
    program = int(random.choice(KEYBOARDS))
    others = humanised(random, part.accompaniment + part.counterpoint * (random.random() < 0.75))
    lead = [Part(program, humanised(random, legato(random, part.tune) if random.random() < 0.3 else part.tune))]
    return Arrangement(lead, [Part(program, others)], low_notes(others), rests_known=False)


def even_piano(random: Generator, score: Score) -> Arrangement:
    """A piano whose tune is played no harder than the rest, so that only its place in the music marks it out."""
    part = passage(random, score, SECONDS, random.uniform(0.85, 1.2), random.triangular(60, 70, 84))
    velocity = int(random.integers(60, 105))
    tune, others = (
        humanised(random, [replace(note, velocity=velocity) for note in notes], timing=0.003)
        for notes in (part.tune, part.accompaniment + part.counterpoint * (random.random() < 0.75))
    )
    return Arrangement([Part(0, tune)], [Part(0, others)], low_notes(others), rests_known=False)


def lower_parts(random: Generator, part: Score) -> list[list[Note]]:
    """Alto, tenor and bass. They move with the tune to near notes of the chord, with some ties and passing notes."""
    lines: list[list[Note]] = [[], [], []]
    ties, passing = random.uniform(0, 0.9), random.uniform(0, 0.4)
    for note in part.tune:
        chord = chord_between(part, note.start, note.start + note.length)
        above, taken = note.pitch, {note.pitch % 12}
        for line, (nearest, furthest) in zip(lines, ((3, 9), (3, 10), (3, 17)), strict=True):
            before = line[-1].pitch if line else above - 6
            options = [pitch for pitch in range(above - furthest, above - nearest + 1) if pitch % 12 in chord]
            costs = [abs(pitch - before) + 4 * (pitch % 12 in taken) + random.uniform(0, 3) for pitch in options]
            if line is lines[-1]:
                costs = [abs(pitch - 47) + 10 * (pitch % 12 != chord[0]) + random.uniform(0, 9) for pitch in options]
            above = pitch = max(options[np.argmin(costs)] if options else above - 7, 28)
            taken.add(pitch % 12)
            joined = line and note.start - line[-1].start - line[-1].length < 0.05
            if joined and pitch == before and random.random() < ties:
                line[-1].length = note.start + note.length - line[-1].start
                continue
            if joined and abs(pitch - before) in (3, 4) and line[-1].length > 0.3 and random.random() < 2 * passing:
                line[-1].length /= 2
                line.append(replace(line[-1], start=line[-1].start + line[-1].length, pitch=(pitch + before + 1) // 2))
            line.append(replace(note, pitch=pitch))
    return lines


def part_song(random: Generator, score: Score, centre: float) -> list[list[Note]]:
    """The tune, slowed and joined up, then one to three parts under it."""
    usual = np.median(np.diff([note.start for note in score.tune]))
    part = passage(random, score, SECONDS, float(np.exp(random.uniform(np.log(0.22), 0)) / usual), centre)
    for note, following in pairwise(part.tune):
        gap = following.start - note.start
        note.length = gap if gap < 1.2 else min(gap - random.uniform(0, 0.4), 3.5)
    part.tune = [replace(note, velocity=90) for note in part.tune]
    alto, tenor, bass = lower_parts(random, part)
    under = [[alto, tenor, bass], [alto, bass], [tenor, bass], [alto]][random.choice(4, p=[0.76, 0.08, 0.08, 0.08])]
    return [humanised(random, line, timing=0.018) for line in (part.tune, *under)]


def ensemble(random: Generator, score: Score) -> Arrangement:
    programs = [CHAMBER, CHAMBER, CHAMBER, (40, 41, 42), (56, 57, 58, 60), (64, 65, 66, 67), (20,)][random.integers(7)]
    lines = part_song(random, score, random.triangular(60, 70, 80))
    top, *others = (player(random, line, programs) for line in lines)
    return Arrangement(
        [top], others, low_notes(lines[-1]) if len(lines) == 2 else compose.lowest_line(lines[-1], FRAMES)
    )


def orchestra(random: Generator, score: Score) -> Arrangement:
    part = passage(random, score, SECONDS, random.uniform(0.6, 1.4), random.triangular(58, 72, 88))
    tune = legato(random, part.tune)
    # Several players, each a little off in time and tuning, make a section.
    lead = [player(random, tune, (40, 48, 48, 48, 42, 68, 73, 56))]
    lead += [player(random, humanised(random, tune, 0.015), (40, 41, 48)) for _ in range(random.integers(3))]
    programs = random.choice([*SECTIONS, 45, 45, 46, 60, 71], random.integers(1, 3))
    backing = [Part(int(program), humanised(random, part.accompaniment, 0.015)) for program in programs]
    if random.random() < 0.4:
        backing.append(Part(int(random.choice(SECTIONS)), [replace(note, pitch=note.pitch - 12) for note in tune], 80))
        return Arrangement(lead, backing, low_notes(part.accompaniment + backing[-1].notes), rests_known=False)
    return Arrangement(lead, backing, low_notes(part.accompaniment), rests_known=False)


def song(random: Generator, score: Score, centre: float | None = None) -> Arrangement:
    """The tune on any lead instrument, over the written accompaniment or over a band that plays its chords."""
    part = passage(random, score, SECONDS, random.uniform(0.8, 1.25), centre or random.triangular(52, 69, 86))
    favourites = (0, 26, 27, 29, 30, 40, 40, 42, 56, 64, 65, 65, 66, 66, 73, 73)
    lead = [player(random, legato(random, part.tune), (*sampled.LEADS, *favourites))]
    written = Part(int(random.choice([*KEYBOARDS, 48, 49])), humanised(random, part.accompaniment))
    if random.random() < 0.25:
        return Arrangement(lead, [written], low_notes(written.notes))
    pitches = compose.lowest_line(part.tune, FRAMES)
    backing = compose.band(random, np.nan_to_num(pitches), part.beat, partial(chords_of, part, SECONDS))
    if random.random() < 0.6:
        backing[0] = replace(written, notes=[note for note in written.notes if note.pitch > 47])
    if random.random() < 0.5:
        backing.append(Part(int(random.choice(compose.SECOND_LINES)), part.counterpoint, int(random.integers(55, 90))))
    return Arrangement(lead, backing, compose.bass_line(backing, FRAMES))
