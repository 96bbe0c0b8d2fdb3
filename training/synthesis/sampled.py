"""Parts played by fluidsynth."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
import soundfile
from numpy.random import Generator
from scipy.signal import resample_poly

from training.clips import RATE
from training.synthesis.compose import DRUM_CHANNEL, LABEL_HOP, Part, expression, tune

TICKS_PER_SECOND = 960
# General MIDI programs that sound at their written pitch, with the range of a tune.
PLUCKED = {0: (48, 96), 1: (55, 91), 4: (55, 88), 6: (55, 86), 11: (57, 89), 12: (55, 91), 24: (43, 81), 25: (43, 81)}
PLUCKED |= {26: (48, 84), 27: (48, 86), 32: (28, 55), 33: (28, 57), 46: (55, 88), 105: (52, 81), 107: (55, 84)}
SUSTAINED = {20: (55, 88), 21: (55, 88), 22: (60, 91), 29: (48, 88), 30: (48, 88), 40: (55, 96), 41: (48, 84)}
SUSTAINED |= {42: (36, 74), 43: (28, 57), 48: (55, 93), 53: (48, 81), 54: (52, 84), 56: (55, 84), 57: (38, 72)}
SUSTAINED |= {58: (29, 58), 59: (58, 82), 60: (43, 77), 61: (53, 82), 64: (56, 88), 65: (49, 81), 66: (44, 76)}
SUSTAINED |= {67: (36, 69), 68: (58, 91), 69: (52, 81), 70: (34, 70), 71: (50, 89), 72: (74, 98), 73: (60, 96)}
SUSTAINED |= {74: (62, 96), 75: (60, 91), 77: (57, 86), 78: (69, 98), 79: (60, 93), 80: (48, 93), 81: (48, 93)}
SUSTAINED |= {82: (60, 91), 85: (53, 86), 110: (55, 91), 111: (55, 84)}
LEADS = PLUCKED | SUSTAINED
# The programs that a font may play on the samples of its grand piano, and the one that can stand in for them.
PIANOS, ELECTRIC_PIANO = (0, 1, 2, 3), 4


@dataclass(frozen=True)
class Font:
    file: Path
    # A font whose piano is kept for validation plays an electric piano in its place.
    has_piano: bool = True

    def program(self, part: Part) -> int:
        return ELECTRIC_PIANO if part.program in PIANOS and not (self.has_piano or part.is_drums) else part.program


def lead(random: Generator, seconds: float, beat: float) -> Part:
    program = int(random.choice([*LEADS, 0, 0, 0, 26, 40, 42, 56, 65, 66, 73]))
    lowest, highest = LEADS[program]
    floor = int(random.integers(lowest, highest - 14))
    notes = tune(random, seconds, beat, floor, min(floor + 19, highest))
    amount = random.choice([0, random.uniform(0.1, 0.7)]) if program in SUSTAINED else 0
    return Part(program, notes, bend=expression(random, notes, round(seconds / LABEL_HOP), amount))


def labels(part: Part, samples: np.ndarray) -> np.ndarray:
    """MIDI numbers every LABEL_HOP: 0 in rests, and NaN where a note is too faint for either answer to be wrong."""
    hop = round(LABEL_HOP * RATE)
    power = np.convolve(np.square(samples).reshape(-1, hop).mean(axis=1), np.ones(3) / 3, "same")
    pitches = np.zeros(len(power))
    for note in part.notes:
        start, end = (round(time / LABEL_HOP) for time in (note.start + 0.015, note.start + note.length))
        ringing = power[end : end + 30] / (power[start : end + 1].max() + 1e-20)
        pitches[start : end + 30] = 0
        pitches[end : end + int(np.cumprod(ringing > 0.003).sum())] = np.nan
        pitches[start : end + int(np.cumprod(ringing[:8] > 0.05).sum())] = note.pitch
    pitches[(pitches > 0) & (power < 1e-3 * power.max())] = np.nan
    return np.asarray(np.where(pitches > 0, pitches + part.bend, pitches))


def messages(parts: list[Part], seconds: float, font: Font) -> list[tuple[float, mido.Message]]:
    timed = []
    for index, part in enumerate(parts):
        channel = DRUM_CHANNEL if part.is_drums else index
        timed.append((0.0, mido.Message("program_change", channel=channel, program=font.program(part))))
        timed.append((0.0, mido.Message("control_change", channel=channel, control=7, value=part.volume)))
        for step in np.flatnonzero(np.diff(part.bend, prepend=np.inf)):
            wheel = round(4096 * part.bend[step])
            timed.append((max(step - 0.5, 0) * LABEL_HOP, mido.Message("pitchwheel", channel=channel, pitch=wheel)))
        for note in (note for note in part.notes if note.start < seconds - 0.01):
            for time, velocity in (note.start, note.velocity), (min(note.start + note.length, seconds) - 0.002, 0):
                timed.append((time, mido.Message("note_on", channel=channel, note=note.pitch, velocity=velocity)))
        timed.append((seconds + 0.1, mido.Message("control_change", channel=channel, control=120)))
    return sorted(timed, key=lambda event: event[0])


def play(pieces: list[list[Part]], seconds: float, font: Font) -> list[np.ndarray]:
    """Every piece in one run, since loading a sound font takes longer than playing a piece."""
    slot, track, now = seconds + 0.5, mido.MidiTrack(), 0
    for index, parts in enumerate(pieces):
        for time, message in messages(parts, seconds, font):
            tick = round((index * slot + time) * TICKS_PER_SECOND)
            message.time, now = tick - now, tick
            track.append(message)
    with tempfile.TemporaryDirectory() as folder:
        score, sound = f"{folder}/score.mid", f"{folder}/sound.wav"
        mido.MidiFile(tracks=[track]).save(score)
        options = ["-qi", "-C0", "-R0", f"-r{2 * RATE}", "-Ofloat", "-F", sound]
        subprocess.run(["fluidsynth", *options, font.file, score], check=True, capture_output=True)
        spans = [(round(index * slot * 2 * RATE), round(seconds * 2 * RATE)) for index in range(len(pieces))]
        played = (soundfile.read(sound, frames, start, dtype="float32", fill_value=0)[0] for start, frames in spans)
        return [resample_poly(stereo[:, 0] + stereo[:, 1], 1, 2) for stereo in played]
