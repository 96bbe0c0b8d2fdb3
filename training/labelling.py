"""Labels for unlabelled recordings, from Descant itself. A frame is labelled only where both of its methods agree."""

from functools import cache

import numpy as np
from scipy.signal import butter, sosfiltfilt

import descant
from training.clips import RATE, midi_from_hz

AGREEMENT_SEMITONES = 0.4
BASS_BAND = butter(4, 320, fs=RATE, output="sos")


@cache
def extractors(min_hz: float, max_hz: float) -> list[descant.Extractor]:
    return [descant.Extractor(method=m, device="cpu", min_hz=min_hz, max_hz=max_hz) for m in ("neural", "classic")]


def label_solo(samples: np.ndarray, min_hz: float = 40, max_hz: float = 2300) -> np.ndarray:
    """MIDI numbers every 10 ms: 0 in rests, and NaN where the methods differ or the network is unsure."""
    neural, classic = (extractor.melody(samples, RATE) for extractor in extractors(min_hz, max_hz))
    pitches, second_opinion = midi_from_hz(neural.frequencies), midi_from_hz(abs(classic.signed_frequencies))
    sounding = (neural.confidence > 0.7) & (pitches > 0) & (abs(pitches - second_opinion) < AGREEMENT_SEMITONES)
    resting = (neural.confidence < 0.2) & (classic.frequencies == 0)
    return np.where(sounding, pitches, np.where(resting, 0, np.nan))


def label_bass(backing: np.ndarray) -> np.ndarray:
    """The same for the bass of a band. A bass that neither method hears may still play, so no frame is a rest."""
    pitches = label_solo(sosfiltfilt(BASS_BAND, backing).astype(np.float32), max_hz=170)
    return np.where(pitches > 0, pitches, np.nan)
