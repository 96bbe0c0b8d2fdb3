#!/usr/bin/env python3
"""Build the labelled clips on which the melody defaults are tuned.

Karaoke alone would teach the tracker that a melody is a voice, so the set also has synthesised bands, instrumental
leads, solos, plain tones, and sounds with no melody. Each kind gets a folder of CLIP.wav and CLIP.f0.csv.

Needs: pip install mido scipy soundfile, fluidsynth, and one or more General MIDI sound fonts.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
import soundfile
from scipy.signal import butter, fftconvolve, resample_poly, sosfiltfilt

RATE = 16_000
LABEL_HOP = 0.01
SECONDS = 16.0
DRUM_CHANNEL = 9
SCALE = (0, 2, 4, 5, 7, 9, 11)
# General MIDI programs that sound at their written pitch, with the middle of a usual range for a tune.
LEADS = {0: 72, 4: 70, 11: 72, 22: 70, 24: 62, 26: 63, 29: 65, 40: 74, 42: 55, 53: 64, 56: 68, 57: 55, 60: 62}
LEADS |= {64: 72, 65: 66, 66: 58, 68: 73, 71: 67, 73: 78, 74: 79, 75: 74, 80: 70, 81: 68}
CHORDS = (0, 0, 2, 4, 5, 16, 24, 25, 27, 29, 46, 48, 49, 61, 89)
BASSES = (32, 33, 34, 35, 38)

Clip = tuple[np.ndarray, np.ndarray]  # samples, and rows of seconds and Hz
random = np.random.default_rng(1)


@dataclass
class Note:
    start: float
    length: float
    pitch: int
    channel: int = 0


def degree_pitch(key: int, degree: int) -> int:
    return key + 12 * (degree // 7) + SCALE[degree % 7]


def tune(key: int, middle: int, beat: float) -> list[Note]:
    centre = round((middle + random.integers(-5, 5) - key) * 7 / 12)
    rests, legato = random.uniform(0.02, 0.15), random.uniform(0.8, 1.0)
    notes, time, degree = [], random.uniform(0, 1), centre
    while time < SECONDS - 1:
        length = beat * random.choice([0.25, 0.5, 0.5, 0.5, 1, 1, 1.5, 2])
        degree = np.clip(degree + random.choice([-4, -2, -1, -1, 0, 1, 1, 2, 3, 7]), centre - 6, centre + 6)
        notes.append(Note(time, length * legato, degree_pitch(key, int(degree))))
        time += length + (beat * random.integers(1, 5) if random.random() < rests else 0)
    return notes


def drums(beat: float) -> list[Note]:
    pattern = [(36, 42), (42,), (38, 42), (42,), (36, 42), (36,), (38, 42), (46,)]
    steps = range(int(2 * SECONDS / beat))
    return [Note(step * beat / 2, 0.1, drum, DRUM_CHANNEL) for step in steps for drum in pattern[step % 8]]


def band(key: int, beat: float) -> list[Note]:
    notes = drums(beat) if random.random() < 0.8 else []
    strikes, broken, pad = random.choice([1, 2, 4, 8]), random.random() < 0.3, random.random() < 0.5
    for bar in np.arange(0, SECONDS, 4 * beat):
        root = random.choice([0, 1, 3, 4, 5])
        chord = [52 + (degree_pitch(key, root + third) - 52) % 12 for third in (0, 2, 4)]
        chord.append(min(chord) + 12)
        notes += [Note(bar + step * beat, 0.9 * beat, 31 + (chord[0] - 31) % 12, 1) for step in range(4)]
        if broken:
            notes += [Note(bar + step * beat / 2, beat, chord[step % 4], 2) for step in range(8)]
        else:
            gap = 4 * beat / strikes
            notes += [Note(bar + step * gap, 0.9 * gap, pitch, 2) for step in range(strikes) for pitch in chord]
        if pad:
            notes += [Note(bar, 4 * beat, pitch + 7 * (pitch < 55), 3) for pitch in chord[:3]]
    return notes


def play(notes: list[Note], programs: list[int], fonts: list[Path]) -> np.ndarray:
    events = [(n.start, n.channel, n.pitch, int(random.integers(80, 105))) for n in notes]
    events += [(n.start + n.length - 0.002, n.channel, n.pitch, 0) for n in notes]
    track = mido.MidiTrack(mido.Message("program_change", channel=c, program=p) for c, p in enumerate(programs))
    now = 0
    for time, channel, pitch, velocity in sorted(events):
        tick = round(time * 960)
        track.append(mido.Message("note_on", channel=channel, note=pitch, velocity=velocity, time=tick - now))
        now = tick
    with tempfile.TemporaryDirectory() as folder:
        score, sound = f"{folder}/score.mid", f"{folder}/sound.wav"
        mido.MidiFile(tracks=[track]).save(score)
        font = fonts[random.integers(len(fonts))]
        options = ["-qi", "-C0", "-r32000", "-Ofloat", "-osynth.dynamic-sample-loading=1", "-F", sound]
        subprocess.run(["fluidsynth", *options, font, score], check=True)
        samples = resample_poly(soundfile.read(sound)[0].mean(axis=1), 1, 2)
    return np.pad(samples, (0, int(SECONDS * RATE)))[: int(SECONDS * RATE)]


def note_labels(notes: list[Note]) -> np.ndarray:
    seconds = np.arange(0, SECONDS, LABEL_HOP)
    hz = np.zeros_like(seconds)
    for note in notes:  # Instruments speak a little late, and ring on.
        hz[(seconds >= note.start + 0.015) & (seconds < note.start + note.length + 0.04)] = midi_hz(note.pitch)
    return np.column_stack([seconds, hz])


def midi_hz(pitch: float) -> float:
    return 440 * 2 ** ((pitch - 69) / 12)


def mix(lead: np.ndarray, backing: np.ndarray, lead_db: float) -> np.ndarray:
    backing = np.resize(backing, len(lead))
    backing /= backing.std()
    bass = sosfiltfilt(butter(2, 150, fs=RATE, output="sos"), backing)  # Records have more bass than sound fonts.
    return lead / lead.std() * 10 ** (lead_db / 20) + backing + random.uniform(0, 2) * bass


def reverberate(samples: np.ndarray) -> np.ndarray:
    seconds = np.arange(RATE) / RATE
    tail = random.normal(size=RATE) * 10 ** (-3 * seconds / random.uniform(0.5, 1.6)) * (seconds > 0.02)
    tail *= 10 ** (random.uniform(-20, -8) / 20) / np.linalg.norm(tail)
    return samples + fftconvolve(samples, tail)[: len(samples)]


def synthetic_clips(fonts: list[Path], voices: list[Clip]) -> Iterator[tuple[str, Clip]]:
    for index, (voice, labels) in enumerate(voices):
        key, beat = int(random.integers(12)), 60 / random.uniform(70, 140)
        program = list(LEADS)[index % len(LEADS)]
        notes = tune(key, LEADS[program], beat)
        lead = play(notes, [program], fonts)
        backing = play(band(key, beat), [0, random.choice(BASSES), *random.choice(CHORDS, 2)], fonts)
        yield "instruments", (mix(lead, backing, random.uniform(-3, 4)), note_labels(notes))
        yield "band", (mix(reverberate(voice), backing, random.uniform(-3, 4)), labels)
        if index < len(LEADS):
            yield "solo", (lead, note_labels(notes))
            yield "solo", (voice, labels)
        if index < 4:
            yield "nothing", (play(drums(beat), [], fonts), note_labels([]))


def plain_clips() -> Iterator[tuple[str, Clip]]:
    seconds = np.arange(int(SECONDS * RATE)) / RATE
    for lowest in range(33, 83, 7):
        for partials in 1, 8:
            notes = [Note(0.5 * step + 0.1, 0.4, lowest + 5 * step % 12) for step in range(30)]
            hz = np.zeros_like(seconds)
            for note in notes:
                hz[(seconds >= note.start) & (seconds < note.start + note.length + 0.04)] = midi_hz(note.pitch)
            phase = 2 * np.pi * np.cumsum(hz) / RATE
            tone = np.sum([np.sin(k * phase) / k * (0 < hz) * (k * hz < RATE / 2) for k in range(1, partials + 1)], 0)
            yield "tones", (tone, note_labels(notes))
    for slope in 0, 0.5, 0.75, 1, 1.25, 1.5, 2:
        spectrum = np.fft.rfft(random.normal(size=len(seconds)))
        yield "nothing", (np.fft.irfft(spectrum / np.maximum(np.arange(len(spectrum)), 300) ** slope), note_labels([]))


def clips(karaoke: Path, fonts: list[Path]) -> Iterator[tuple[str, Clip]]:
    voices = []
    for path in sorted(karaoke.glob("*.f0.csv")):
        stem = str(path).removesuffix(".f0.csv")
        voice, backing = (soundfile.read(f"{stem}.{part}.ogg")[0] for part in ("voice", "backing"))
        voices.append((voice, np.loadtxt(path, delimiter=",")))
        yield "karaoke", (voice + backing, voices[-1][1])
    yield from synthetic_clips(fonts, [voices[index] for index in random.permutation(len(voices))[: 4 * len(LEADS)]])
    yield from plain_clips()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("karaoke", type=Path, help="CLIP.voice.ogg, CLIP.backing.ogg and CLIP.f0.csv at 16 kHz")
    parser.add_argument("output", type=Path)
    parser.add_argument("fonts", type=Path, nargs="+")
    args = parser.parse_args()
    for number, (kind, (samples, labels)) in enumerate(clips(args.karaoke, args.fonts)):
        folder = args.output / kind
        folder.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{number:04}.wav", 0.9 * samples / np.abs(samples).max(), RATE)
        np.savetxt(folder / f"{number:04}.f0.csv", labels, fmt="%.3f", delimiter=",")


if __name__ == "__main__":
    main()
