"""What several tests share."""

from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[3]
SONG = ROOT / "examples" / "song.flac"
DEVICES = ["cpu", "gpu"]
# That of the golden files: the largest difference, as a share of the largest expected value.
TOLERANCE = 2e-5


def assert_close(got, want, tolerance=TOLERANCE):
    got, want = (np.asarray(x.detach() if hasattr(x, "detach") else x) for x in (got, want))
    assert got.shape == want.shape
    assert np.abs(got - want).max() <= tolerance * np.abs(want).max()


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)
