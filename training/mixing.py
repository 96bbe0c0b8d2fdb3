"""Random excerpts: a lead and a backing, transposed, filtered, reverberated and mixed."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from training.clips import RATE, Clip, hz_from_midi
from training.network import FRAME_SECONDS
from training.sources import Kind, Sources, is_sung, read_bass, read_labels
from training.synthesis import mains, tones

# Reverberation wraps round in the FFT, so each excerpt is cut from a longer one.
LEAD_IN = 0.6
# A span of seconds that holds any excerpt.
WHOLE = (-1.0, 1e6)
# A narrow band would take away the only partial of a whistle above this MIDI number.
HIGHEST_BY_TELEPHONE = 103
# A backing from any other folder may have a tune of its own.
TUNELESS_BACKINGS = (None, "own", "instruments", "drums")
# An instrument alone is also the bass below the first of these MIDI numbers, and surely none above the second.
SURELY_BASS, SURELY_NO_BASS = 48, 55


@dataclass
class Excerpt:
    samples: np.ndarray
    # The rest have a value every FRAME_SECONDS. Pitch is a MIDI number, and voicing is NaN where unknown.
    pitch: np.ndarray
    voicing: np.ndarray
    # 1 for a voice, 0 for an instrument, NaN if unknown.
    sung: np.ndarray
    # A MIDI number, 0 in rests, and NaN if unknown.
    bass: np.ndarray
    # 1 where mains hum is all that sounds, 0 without hum, and otherwise NaN.
    hum: np.ndarray


@dataclass
class Stem:
    """The spectrum of one source in an excerpt, and its labels, which are those of an Excerpt."""

    spectrum: np.ndarray
    pitch: np.ndarray
    voicing: np.ndarray
    sung: np.ndarray


def bass_of_solo(pitch: np.ndarray, voicing: np.ndarray, sung: np.ndarray) -> np.ndarray:
    is_bass = (voicing == 1) & (pitch < SURELY_BASS) & (sung == 0)
    return np.where(is_bass, pitch, np.where((voicing == 0) | (pitch > SURELY_NO_BASS) | (sung == 1), 0, np.nan))


class Mixer:
    """Draws excerpts of `seconds`."""

    def __init__(self, sources: Sources, seconds: float) -> None:
        self.sources = sources
        self.seconds, self.length = seconds, fft.next_fast_len(round((seconds + LEAD_IN) * RATE), real=True)
        self.hz = fft.rfftfreq(self.length, 1 / RATE).astype(np.float32)
        self.times = LEAD_IN + np.arange(round(seconds / FRAME_SECONDS)) * FRAME_SECONDS
        self.octaves = np.log2(np.maximum(self.hz, 20) / 20)
        random = np.random.default_rng(0)
        self.rooms = [self.room(random) for _ in range(48)]
        self.noises = [self.noise(random) for _ in range(96)]
        self.hums = [mains.hum(random, self.length) for _ in range(192)]

    def room(self, random: Generator) -> np.ndarray:
        seconds = np.arange(round(LEAD_IN * RATE)) / RATE
        tail = random.normal(size=len(seconds)) * 10 ** (-3 * seconds / random.uniform(0.25, 1.8))
        tail *= (seconds > random.uniform(0.005, 0.04)) * np.minimum(1, 6 * (LEAD_IN - seconds))
        if random.random() < 0.3:
            # A studio adds distinct echoes.
            delay = random.integers(RATE // 60, RATE // 3)
            tail[delay::delay] += np.linalg.norm(tail) * 0.5 ** np.arange(len(tail[delay::delay]))
        return np.asarray(fft.rfft((tail / np.linalg.norm(tail)).astype(np.float32), self.length))

    def noise(self, random: Generator) -> np.ndarray:
        white = fft.rfft(random.normal(size=self.length).astype(np.float32))
        slope = np.maximum(self.hz, random.uniform(10, 200)) ** -random.choice([0, 0.5, 1, random.uniform(-0.5, 2)])
        samples = fft.irfft(white * slope * self.equaliser(random, 5), self.length)
        return np.asarray(samples / samples.std(), np.float32)

    def equaliser(self, random: Generator, db: float) -> np.ndarray:
        knots = random.normal(0, db, 7) + random.normal(0, db / 4) * np.arange(-3, 4)
        return np.asarray(np.exp(np.interp(self.octaves, np.linspace(0, 8.7, 7), knots * 0.115).astype(np.float32)))

    def cut(self, samples: np.ndarray, start: int, length: int) -> np.ndarray:
        piece = np.zeros(length, np.float32)
        inside = samples[max(start, 0) : max(start + length, 0)]
        piece[max(-start, 0) :][: len(inside)] = inside
        return piece

    def spectrum(self, piece: np.ndarray) -> np.ndarray:
        """The spectrum of `piece` when it is played in the time of an excerpt."""
        spectrum, bins = np.zeros(len(self.hz), np.complex64), min(len(self.hz), len(piece) // 2)
        spectrum[:bins] = fft.rfft(piece)[:bins]
        return np.asarray(spectrum * np.float32(self.length / len(piece)))

    def place(self, random: Generator, clip: Clip, semitones: float) -> tuple[int, int]:
        length = fft.next_fast_len(round(self.length * 2 ** (semitones / 12)))
        earliest = -round((LEAD_IN + 0.2) * RATE * length / self.length)
        return int(random.integers(earliest, max(len(clip.lead) - length + RATE // 4, earliest + 1))), length

    def clip_seconds(self, start: int, length: int) -> np.ndarray:
        """The time in a clip of each frame of the excerpt."""
        return np.asarray(start / RATE + self.times * length / self.length)

    def transposed(self, pitch: np.ndarray, length: int) -> np.ndarray:
        return np.where(pitch == 0, 0, pitch + 12 * np.log2(length / self.length))

    def creak(self, random: Generator, piece: np.ndarray, pitch: np.ndarray) -> np.ndarray:
        """A rough voice, whose periods are by turns strong and weak for a moment. Its pitch stays the same."""
        centres = self.times * RATE * len(piece) / self.length
        roughness = np.repeat(random.normal(0, 0.6, len(pitch) // 15 + 1).clip(0, 0.9), 15)[: len(pitch)]
        steps = hz_from_midi(pitch) / RATE / random.choice([2, 2, 3]) * random.normal(1, 0.04, len(pitch))
        depth, step = (np.interp(np.arange(len(piece)), centres, values) for values in (roughness, steps))
        return np.asarray(piece * (1 + depth * np.cos(2 * np.pi * np.cumsum(step))), np.float32)

    def lead(
        self, random: Generator, folder: str, clip: Clip, place: tuple[int, int], span: tuple[float, float]
    ) -> Stem:
        """The clip's lead, which is silent outside the seconds of `span`."""
        piece, sung = self.cut(clip.lead, *place), is_sung(folder, clip)
        pitch, voicing = read_labels(clip, self.clip_seconds(*place))
        if sung == 1 and random.random() < 0.08:
            piece = self.creak(random, piece, pitch)
        if random.random() < 0.08:
            piece = np.tanh(piece * (drive := random.uniform(0.4, 2))) / drive**0.5
        if span != WHOLE:
            seconds = np.linspace(0, self.length / RATE, len(piece), dtype=np.float32)
            piece *= (np.minimum(seconds - span[0], span[1] - seconds) / FRAME_SECONDS).clip(0, 1)
            inside = (self.times > span[0]) & (self.times < span[1])
            pitch, voicing = np.where(inside, pitch, 0), np.where(inside, voicing, 0)
        pitch, spectrum = self.transposed(pitch, len(piece)), self.spectrum(piece)
        if pitch.any() and random.random() < 0.12:
            # This weakens the fundamental, and for a low note the next few partials too.
            corner = np.float32(min(hz_from_midi(np.median(pitch[pitch > 0])) * random.uniform(1.2, 2.6), 700))
            weakened = spectrum * (1.02 - 1 / (1 + (self.hz / corner) ** 6))
            spectrum = weakened * min(np.linalg.norm(spectrum) / (np.linalg.norm(weakened) + 1e-9), np.float32(4))
        reverb_chance = {"karaoke": 0.25, "violins": 0.1}.get(folder, 0.6)
        return Stem(self.colour(random, spectrum, reverb_chance), pitch, voicing, np.full(len(pitch), sung))

    def dry(self, folder: str, clip: Clip, place: tuple[int, int]) -> Stem:
        """The clip's lead with no effects."""
        pitch, voicing = read_labels(clip, self.clip_seconds(*place))
        spectrum, sung = self.spectrum(self.cut(clip.lead, *place)), np.full(len(pitch), is_sung(folder, clip))
        return Stem(spectrum, self.transposed(pitch, place[1]), voicing, sung)

    def halves(self, random: Generator) -> tuple[tuple[float, float], tuple[float, float]]:
        """The times before and after a random moment, in either order."""
        moment = LEAD_IN + random.uniform(0.15, 0.85) * self.seconds
        before, after = (WHOLE[0], moment), (moment, WHOLE[1])
        return (before, after) if random.random() < 0.5 else (after, before)

    def colour(self, random: Generator, spectrum: np.ndarray, reverb_chance: float) -> np.ndarray:
        if random.random() < 0.7:
            spectrum = spectrum * self.equaliser(random, 3)
        if random.random() < reverb_chance:
            spectrum = spectrum * (1 + 10 ** (random.uniform(-22, -5) / 20) * self.rooms[random.integers(48)])
        return spectrum

    def degrade(
        self, random: Generator, spectrum: np.ndarray, solo: bool, top_pitch: float
    ) -> tuple[np.ndarray, float]:
        """The samples of the excerpt, as a poor microphone, line or file might give them, and its label for hum."""
        samples, empty, hum = fft.irfft(spectrum, self.length), not spectrum.any(), 0.0
        hums = random.random() < (0.6 if empty else 0.22 if solo else 0.03)
        noise_db = random.uniform(-55, -6 if solo else -12)
        if hums:
            hum_db = random.uniform(-65, -18)
            noise_db = min(noise_db, hum_db + random.uniform(-35, 10))
            samples = samples + 10 ** (hum_db / 20) * self.hums[random.integers(len(self.hums))]
            hum = 1.0 if empty and noise_db < hum_db - 10 else np.nan
        if random.random() < (0.7 if solo else 0.25) or (empty and not hums):
            noise = np.roll(self.noises[random.integers(96)], random.integers(self.length))
            if empty and random.random() < (0.15 if hums else 0.5):
                noise = noise * np.repeat(random.normal(size=self.length // 4000 + 1).clip(0), 4000)[: self.length]
            samples = samples + 10 ** (noise_db / 20) * noise
        if random.random() < 0.04:
            samples = samples.clip(*(random.uniform(0.8, 2.5) * np.array([-1, 1])))
        if solo and hum != 1 and random.random() < 0.1:
            samples = np.round(samples * (steps := random.uniform(3, 30))) / steps
        if random.random() < (0.25 if solo else 0.12) and top_pitch < HIGHEST_BY_TELEPHONE:
            low, high = random.choice([20, 100, 300]), random.choice([3400, 3900, 3900, 5200])
            band = (self.hz < 1.08 * high) / (1 + (self.hz / high) ** 16) * (1 - 1 / (1 + (self.hz / low) ** 4))
            samples = fft.irfft(fft.rfft(samples) * band, self.length)
        return self.trim(samples), hum

    def plain(self, random: Generator) -> Excerpt:
        samples, pitches = tones.phrase(random, self.length / RATE)
        near = pitches[(np.round(self.times * RATE).astype(int)[:, None] + [-80, 0, 80]).clip(max=self.length - 1)]
        degraded = random.random() < 0.35
        samples, hum = (
            self.degrade(random, fft.rfft(samples), True, near.max()) if degraded else (self.trim(samples), 0.0)
        )
        labels = near[:, 1], (near > 0).mean(axis=1), np.zeros(len(near))
        return Excerpt(samples, *labels, bass_of_solo(*labels), np.full(len(near), hum))

    def trim(self, samples: np.ndarray) -> np.ndarray:
        return np.asarray(samples[round(LEAD_IN * RATE) :][: round(self.seconds * RATE)], np.float32)

    def draw(self, random: Generator, kind: Kind | None = None) -> Excerpt:
        kind = kind or self.sources.kind(random)
        if kind.lead == "tones":
            return self.plain(random)
        lead = Stem(np.zeros(len(self.hz), np.complex64), *np.zeros((3, len(self.times))))
        takes_turns = random.random() < (0.7 if kind.fills else 0.2 if kind.backing is None else 0)
        # The other turn of a solo is a long pause.
        turn, other_turn = self.halves(random) if takes_turns else (WHOLE, WHOLE)
        if kind.lead:
            clip = self.sources.clip(random, kind.lead)
            wide = kind.lead in ("karaoke", "voices", "singers", "speakers")
            place = self.place(random, clip, random.triangular(-6, 0, 9) if wide else random.uniform(-2, 2))
            lead = (
                self.dry(kind.lead, clip, place)
                if kind.one_instrument
                else self.lead(random, kind.lead, clip, place, turn)
            )
        if kind.backing and kind.backing != "own":
            clip = self.sources.clip(random, kind.backing)
            place = self.place(random, clip, random.uniform(-4, 4))
        if kind.backing and kind.fills:
            fill = self.lead(random, kind.backing, clip, place, other_turn)
            lead = relieved(lead, fill, random.uniform(-6, 2) if takes_turns else random.uniform(-12, -2))
        spectrum, bass = lead.spectrum, bass_of_solo(lead.pitch, lead.voicing, lead.sung)
        if kind.backing and clip.backing is not None:
            backing = self.spectrum(self.cut(clip.backing, *place)) * 10 ** (-random.uniform(*kind.balance) / 20)
            if kind.one_instrument:
                spectrum = self.colour(random, spectrum + backing, 0.6)
            else:
                spectrum = spectrum + self.colour(random, backing, 0.4)
            below = self.transposed(read_bass(clip, self.clip_seconds(*place)), place[1])
            bass = np.where(bass > 0, np.nan, np.where(below == 0, bass, below))
        if kind.backing not in TUNELESS_BACKINGS and not lead.pitch.any():
            lead.voicing, lead.sung = np.full(len(bass), np.nan), np.where(lead.voicing == 0, 0, lead.sung)
        samples, hum = self.degrade(random, spectrum, kind.backing is None, lead.pitch.max())
        if random.random() < (0.03 if spectrum.any() else 0.1):
            # An offset makes a step at each end of a recording.
            samples = samples * spectrum.any() + np.float32(random.normal(0, 3))
            hum = hum if spectrum.any() else 0.0
        return Excerpt(samples, lead.pitch, lead.voicing, lead.sung, bass, np.full(len(bass), hum))


def relieved(voice: Stem, instrument: Stem, db: float) -> Stem:
    """Both together. The instrument, `db` louder, has the labels wherever the voice rests."""
    plays = (voice.voicing == 0) & (instrument.voicing != 0)
    pairs = (instrument.pitch, voice.pitch), (instrument.voicing, voice.voicing), (instrument.sung, voice.sung)
    return Stem(voice.spectrum + instrument.spectrum * 10 ** (db / 20), *(np.where(plays, *pair) for pair in pairs))
