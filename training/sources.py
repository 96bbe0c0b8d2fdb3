"""The clips that training draws from, their labels at any time, and the kinds of excerpt to make of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training.clips import RATE, Clip, read_folder

SUNG_FOLDERS = ("karaoke", "voices", "singers", "speakers", "sung", "choirs")
# Clips that are named so are played on General MIDI's imitations of voices, which may be called a voice or not.
IMITATIONS = ("program53_", "program54_", "program85_")


@dataclass(frozen=True)
class Kind:
    share: float
    # Folder names, but the lead "tones" is made on the spot, and the backing "own" is the lead's.
    lead: str | None
    backing: str | None
    # The lead over the backing, in dB.
    balance: tuple[float, float] = (0, 0)
    # Whether the backing keeps its own lead, which then takes turns with this one or plays behind it.
    fills: bool = False
    # Whether one instrument plays both stems. They then share all effects, which would otherwise give the tune away.
    one_instrument: bool = False


KINDS = (
    Kind(0.17, "karaoke", "own", (-6, 5)),
    Kind(0.22, "karaoke", "karaoke", (-7, 6)),
    Kind(0.13, "voices", "own", (-7, 5)),
    Kind(0.05, "karaoke", None),
    Kind(0.2, "instruments", "own", (-5, 7)),
    Kind(0.03, "instruments", "karaoke", (1, 9)),
    Kind(0.07, "instruments", None),
    Kind(0.01, "instruments", "drums", (-5, 10)),
    Kind(0.03, "additive", "own", (-4, 7)),
    Kind(0.02, "additive", "karaoke", (-2, 8)),
    Kind(0.04, "additive", None),
    Kind(0.05, "tones", None),
    Kind(0.01, None, "instruments"),
    Kind(0.03, None, "drums"),
    Kind(0.015, None, None),
)


def is_sung(folder: str, clip: Clip) -> float:
    if folder == "additive":
        return float(not clip.name.startswith(("tone", "whistle")))
    return np.nan if folder == "labelled" or clip.name.startswith(IMITATIONS) else float(folder in SUNG_FOLDERS)


def read_labels(clip: Clip, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    voiced = np.where(np.isnan(clip.pitches), np.nan, clip.pitches > 0)
    voicing = np.interp(seconds, clip.seconds, voiced, left=np.nan, right=np.nan)
    voicing[(seconds < 0) | (seconds > len(clip.lead) / RATE)] = 0
    nearest = np.round(np.interp(seconds, clip.seconds, np.arange(len(clip.seconds)))).astype(int)
    pitches = np.nan_to_num(clip.pitches)
    between = np.interp(seconds, clip.seconds, pitches)
    pitch = np.where((voicing == 1) & (np.abs(between - pitches[nearest]) < 0.75), between, pitches[nearest])
    return np.where(voicing > 0, pitch, 0), voicing


def read_bass(clip: Clip, seconds: np.ndarray) -> np.ndarray:
    if clip.bass is None:
        # Drums are the only backings that have no lead and no labels for a bass.
        return np.full(len(seconds), np.nan if clip.pitches.any() else 0.0)
    pitch, voicing = read_labels(replace(clip, pitches=clip.bass), seconds)
    return np.where(np.isin(voicing, (0, 1)), pitch, np.nan)


def compact(clip: Clip) -> Clip:
    """The clip with each stem at a deviation of 1, in half precision, so that a day of stems fits in memory."""

    def stem(samples: np.ndarray) -> np.ndarray:
        return np.asarray(samples / (samples.std() + 1e-9), np.float16)

    return replace(clip, lead=stem(clip.lead), backing=None if clip.backing is None else stem(clip.backing))


class Sources:
    """The clips under `data`, mixed as in `kinds`, and as many again from `labelled`, a folder of the user's."""

    def __init__(self, data: Path | None, labelled: Path | None, kinds: Sequence[Kind] = KINDS) -> None:
        self.kinds = list(kinds) if data else []
        names = {name for kind in self.kinds for name in (kind.lead, kind.backing) if name} - {"own", "tones"}
        self.folders = {name: list(map(compact, read_folder(data / name))) for name in sorted(names)} if data else {}
        if labelled:
            self.folders["labelled"] = list(map(compact, read_folder(labelled)))
            self.kinds += [Kind(0.92, "labelled", "own", (-4, 4)), Kind(0.04, "tones", None), Kind(0.04, None, None)]

    def kind(self, random: Generator) -> Kind:
        shares = np.array([kind.share for kind in self.kinds])
        return self.kinds[random.choice(len(shares), p=shares / shares.sum())]

    def clip(self, random: Generator, folder: str) -> Clip:
        return self.folders[folder][random.integers(len(self.folders[folder]))]
