"""Query by humming."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._audio import Audio
from ._extractor import Extractor
from ._results import Doubles, Melody

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Match:
    """A song that is like a query, and how."""

    song: str
    score: float
    """The fit, from 0 to 1."""
    start_seconds: float
    end_seconds: float
    transposition_semitones: float
    """How far the query is above the song."""
    tempo_ratio: float
    """The query's speed over the song's."""
    alignment: Doubles = field(compare=False, repr=False)
    """Rows of a time in the query and in the song, then each pitch as a MIDI number in the song's key, or NaN."""
    missing: bool = False
    """Whether the song's file is no longer at its path."""


class Additions(NamedTuple):
    """How many songs `Index.add` stored or left alone."""

    added: int
    updated: int
    """Songs whose file had changed or moved."""
    unchanged: int
    skipped: dict[Path, str]
    """Each file that could not be used, and why."""


class Index:
    """The index file of `descant index`, which the first `add` creates. `extractor` finds the melody of recordings."""

    def __init__(self, path: AnyPath, extractor: Extractor | None = None) -> None:
        self.path, self.extractor = Path(path).absolute(), extractor or Extractor()
        self._kept: tuple[tuple[int, int, int], _native.Index] | None = None

    def __reduce__(self) -> tuple[type, tuple[Path, Extractor]]:
        return Index, (self.path, self.extractor)

    def add(self, *paths: AnyPath) -> Additions:
        """Adds the MIDI files and recordings, in folders too, that are new, changed or moved.

        It raises `ValueError` if the paths hold none at all.
        """
        added, updated, unchanged, skipped = _native.add_songs(self.path, paths, self.extractor._native)
        if not (added or updated or unchanged or skipped):
            raise ValueError(f"no MIDI files or recordings found in {[str(path) for path in paths]}")
        return Additions(added, updated, unchanged, dict(skipped))

    def remove(self, *paths: AnyPath) -> list[str]:
        """Takes out these songs and those below these folders, and returns their names. No file is deleted.

        A path that names no song raises `ValueError`, after the others have been taken out.
        """
        removed, unknown = _native.remove_songs(self.path, paths)
        if unknown:
            raise ValueError(f"not in the index: {', '.join(map(str, unknown))}; {len(removed)} removed")
        return removed

    def songs(self) -> dict[str, float]:
        """The length in seconds of each song."""
        return dict(self._content().songs())

    def search(self, query: Audio | Melody, sample_rate: float | None = None, *, top: int = 10) -> list[Match]:
        """The songs most like `query`, best first. One that is silent, too short or on one note raises `ValueError`."""
        content = self._content()
        melody = query if isinstance(query, Melody) else self.extractor.melody(query, sample_rate)
        return [Match(*found) for found in content.search(melody._curve, top)]

    def _content(self) -> _native.Index:
        """Read again only when a writer has replaced the file."""
        status = self.path.stat()
        stamp = status.st_ino, status.st_size, status.st_mtime_ns
        if self._kept is None or self._kept[0] != stamp:
            self._kept = stamp, _native.Index(self.path)
        return self._kept[1]
