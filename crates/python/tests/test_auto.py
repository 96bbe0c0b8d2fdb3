"""`device="auto"` on the mock GPU of scripts/mock-gpu, each time in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

MOCK = Path(__file__).resolve().parents[3] / "scripts/mock-gpu/run"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the mock wraps a Linux driver")

# On one thread, five minutes are enough to open the GPU.
LONG_SAMPLES = """
import logging, warnings
import numpy as np
import descant

warnings.simplefilter("error")
descant.set_num_threads(1)
time = np.arange(300 * 16_000) / 16_000
samples = np.sin(2 * np.pi * 220 * time + 40 * np.sin(time)).astype(np.float32)
"""

UNTIL_THE_FAULT = """
on_cpu, faults = descant.melody(samples, 16_000, device="cpu"), []
logging.getLogger("descant").addFilter(lambda record: faults.append(record) or True)
for _ in range(200):
    assert np.array_equal(descant.melody(samples, 16_000).frequencies, on_cpu.frequencies)
    if faults:
        break
assert np.array_equal(descant.melody(samples, 16_000).frequencies, on_cpu.frequencies)
"""


def run_on_mock(program, **variables):
    environment = {**os.environ, "MOCK_VENDOR": "10de", "MOCK_QUIET": "1", **variables}
    return subprocess.run([MOCK, sys.executable, "-c", program], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("fault", ["MOCK_LOSE", "MOCK_LOSE_IN_WAIT", "MOCK_SKIP"])
def test_the_cpu_does_the_work_of_a_faulty_gpu_and_one_line_says_so(fault):
    done = run_on_mock(LONG_SAMPLES + UNTIL_THE_FAULT, **{fault: "1"})
    assert done.returncode == 0, done.stderr
    [line] = done.stderr.splitlines()
    assert line.startswith("descant: the CPU took over, because the GPU was lost")


def test_the_interpreter_exits_cleanly_while_the_gpu_opens():
    done = run_on_mock(LONG_SAMPLES + "descant.melody(samples, 16_000)", MESA_SHADER_CACHE_DISABLE="true")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_named_gpu_that_computes_nothing_raises():
    done = run_on_mock("import descant; descant.rfft([1.0, 2.0], device='gpu')", MOCK_SKIP="1")
    assert done.returncode == 1 and "its driver runs no kernels" in done.stderr
