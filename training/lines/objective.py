"""What each exit should say of an excerpt, and what its errors cost."""

import numpy as np
import torch
from torch import Tensor

from training.lines.design import BINS, LINES
from training.mixing import Excerpt
from training.network import BINS_PER_OCTAVE, FRAME_SECONDS, LOWEST_PITCH

# An instrument is no lead within the first of these times of a voice, and is one beyond the second. Offline, the voice
# may also be still to come. The causal heads remember less.
SECONDS_FROM_A_VOICE = {"prompt": (0.5, 2.0), "live": (1.5, 3.5), "offline": (6.0, 9.0)}
PITCH_WEIGHTS = torch.tensor([1.0, 0.7, 0.35])
ANSWER_WEIGHTS = torch.tensor([1.2, 1.5, 0.3, 0.15, 0.1])


def voice_of(excerpt: Excerpt) -> np.ndarray:
    return np.where((excerpt.sung == 0) | (excerpt.voicing == 0), 0, excerpt.voicing * excerpt.sung)


def seconds_since(happens: np.ndarray) -> np.ndarray:
    frames = np.arange(len(happens))
    return np.asarray(FRAME_SECONDS * (frames - np.maximum.accumulate(np.where(happens, frames, -np.inf))))


def pitch_targets(excerpt: Excerpt) -> Tensor:
    """[time, LINES, 1]: each line's pitch in bins. NaN leaves a frame out."""
    pitches = np.column_stack([excerpt.pitch, excerpt.pitch * (excerpt.sung == 1), excerpt.bass])
    places = (pitches - LOWEST_PITCH) * BINS_PER_OCTAVE / 12
    return torch.from_numpy(np.where((places > 1) & (places < BINS - 2), places, np.nan)).float()[..., None]


def answer_targets(excerpt: Excerpt, exit: str) -> Tensor:
    """[time, ANSWERS]: probabilities. NaN leaves a frame out."""
    voice, (near, far) = voice_of(excerpt), SECONDS_FROM_A_VOICE[exit]
    distance = seconds_since(voice > 0.5)
    if exit == "offline":
        distance = np.minimum(distance, seconds_since(voice[::-1] > 0.5)[::-1])
    lead = np.where(distance <= near, voice, np.where((distance > far) | (excerpt.sung == 1), excerpt.voicing, np.nan))
    lead = np.where(excerpt.voicing == 0, 0, lead)
    bass, sung = (
        np.where(np.isnan(excerpt.bass), np.nan, excerpt.bass > 0),
        np.where(excerpt.pitch > 0, excerpt.sung, np.nan),
    )
    answers = torch.from_numpy(np.column_stack([lead, voice, bass, sung, excerpt.hum])).float()
    # A pitch that the network cannot name is neither a line nor a rest.
    sounding = answers[:, : len(LINES)]
    sounding[(sounding == 1) & pitch_targets(excerpt)[..., 0].isnan()] = torch.nan
    return answers
