"""Threads, signals and fork. Whatever might hang runs in another interpreter, under a time limit."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import descant
from support import SONG, noise, run_python, tone

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="they need fork, signals and named pipes")

PRELUDE = f"""
import multiprocessing, os, signal, sys, threading
import numpy as np
import descant

song = {str(SONG)!r}
signals = np.random.default_rng(0).standard_normal((8, 1 << 14), dtype=np.float32)

def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    assert child.exitcode == 0
"""


@pytest.mark.parametrize(
    "work",
    [
        lambda x: descant.melody(x.ravel(), 16_000),
        lambda x: descant.conv1d(x, x[None, :, :2000], algorithm="direct"),
        lambda x: descant.stft(x, 256, 16),
    ],
)
def test_the_gil_is_released(work):
    input, go, ran = noise(4, 1 << 16), threading.Event(), []
    work(input)
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    usual = sys.getswitchinterval()
    # The other thread now runs only when this one gives way.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(work(input) is not None and ran for _ in range(100))
    finally:
        sys.setswitchinterval(usual)
        other.join()


def test_threads_share_extractors_and_plans():
    extractor, weight = descant.Extractor(), noise(2, 1, 65)

    def work(hz):
        samples = tone(hz)
        return np.r_[extractor.melody(samples, 16_000).frequencies, descant.conv1d(samples[None], weight).ravel()]

    pitches = range(200, 440, 10)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, pitches)), [work(hz) for hz in pitches])


@pytest.mark.parametrize("function", ["melody", "read_audio"])
def test_ctrl_c_stops_a_recording_that_never_ends(function, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    script = f"""
import struct

def feed():
    with open(sys.argv[1], "wb", buffering=0) as pipe:
        unknown = 0xFFFFFFFF
        header = b"RIFF", unknown, b"WAVEfmt ", 16, 1, 1, 16000, 32000, 2, 16, b"data", unknown
        pipe.write(struct.pack("<4sI8sIHHIIHH4sI", *header) + bytes(1 << 20))
        os.kill(os.getpid(), signal.SIGINT)
        try:
            while True:
                pipe.write(bytes(1 << 16))
                threading.Event().wait(0.01)
        except BrokenPipeError:
            pass

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=feed).start()
try:
    descant.{function}(sys.argv[1])
except KeyboardInterrupt:
    print("stopped", descant.melody(song).voiced.any())
"""
    assert run_python("-c", PRELUDE + script, tmp_path / "pipe", timeout=60) == "stopped True\n"


@pytest.mark.parametrize("setup", ["", "descant.set_num_threads(3)", "work(); descant.set_num_threads(3)"])
def test_cpu_work_is_the_same_after_fork(setup):
    script = f"""
extractor = descant.Extractor()

def work():
    return extractor.melody(song).frequencies, descant.rfft(signals), descant.conv1d(signals, signals[None, :, :99])

{setup}
want, threads = work(), descant.get_num_threads()
assert threads == 3 or not {setup!r}

def check(generations=2):
    np.testing.assert_equal(work(), want)
    assert descant.get_num_threads() == threads
    if generations > 1:
        in_child(lambda: check(generations - 1))

in_child(check)
check(1)
"""
    run_python("-c", PRELUDE + script)


def test_a_fork_in_the_midst_of_work_leaves_nothing_locked():
    script = """
work = lambda: (descant.rfft(signals), descant.melody(signals[0], 16000))
done = threading.Event()

def keep_busy():
    while not done.is_set():
        work()

work()
threading.Thread(target=keep_busy).start()
try:
    for _ in range(20):
        in_child(work)
finally:
    done.set()
"""
    run_python("-c", PRELUDE + script)


def test_a_gpu_works_after_fork_or_says_why_not():
    script = """
in_child(lambda: descant.rfft(signals[0], device="gpu"))
extractor = descant.Extractor(device="gpu")

def check():
    for work in lambda: extractor.melody(song), lambda: descant.rfft(signals, device="gpu"), descant.devices:
        with np.testing.assert_raises_regex(RuntimeError, "after fork.*spawn"):
            work()
    assert descant.melody(song).voiced.any()

in_child(check)
assert extractor.melody(song).voiced.any()
"""
    run_python("-c", PRELUDE + script)


def test_data_loader_workers_use_what_the_parent_used():
    script = """
import torch
from descant.torch import FFTConv1d

layer = FFTConv1d(8, 2, 33).requires_grad_(False)

class Clips(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return torch.from_numpy(descant.melody(song).frequencies), layer(torch.from_numpy(signals))

want = list(Clips()[0])
batches = list(torch.utils.data.DataLoader(Clips(), batch_size=None, num_workers=2, multiprocessing_context="fork"))
torch.testing.assert_close(batches, [want] * 4, rtol=0, atol=0)
"""
    run_python("-c", PRELUDE + script)
