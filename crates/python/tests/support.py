"""What several tests share."""

import os
import signal
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest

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


def tone(hz, seconds=1.0, rate=16_000):
    phase = 2 * np.pi * hz * np.arange(round(seconds * rate)) / rate
    return sum(0.3 / k * np.sin(k * phase) for k in range(1, 6)).astype(np.float32)


def write_wav(path, samples, rate=16_000):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def convert(source, target):
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-i", source, target], check=True)
    return target


def pitch_of(frequencies):
    return pytest.approx(np.median(frequencies), rel=0.005)


def run_python(*arguments, timeout=120, **options):
    """The output of another interpreter, which must succeed. A hang is a failure, and leaves no process behind."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True, **options) as process:
        try:
            output, _ = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 0, output
    return output
