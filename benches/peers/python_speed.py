#!/usr/bin/env python3
"""Time the installed `descant` Python package against its targets, and fail if it misses one.

    python_speed.py target/release/descant-bench --clips MIR1K_TEST

Build the package and descant-bench from the same commit, with the release profile. A time is the median of single
calls after warm-up, as in descant-bench. Rust and Python take turns for a few rounds, and each keeps its best median.
"""

import argparse
import copy
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from conv_peers import Workload, torch_lowering, workloads
from torch import Tensor, nn

import descant
import descant.torch

Call = Callable[[], object]

ROUNDS = 2
LARGE = [
    "harmonic/S3",
    "log_harmonic/S6",
    "conv1d/b8_c16x16_n65536_k1025",
    "conv2d/b4_c8x8_n256_k31",
    "rfft/b2100_n8192",
]
LARGE_MELODY, MELODY_SECONDS, MELODY_RATE = "neural/10min_16k", 600, 16_000
SONG = Path(__file__).parents[2] / "examples" / "song.flac"


def seconds(call: Call, budget: float = 0.5, most: int = 100) -> float:
    call(), call()
    times: list[float] = []
    while len(times) < 5 or (len(times) < most and sum(times) < budget):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def report(name: str, detail: str, met: bool) -> bool:
    print(f"  {name:42} {detail}{'' if met else '  MISSED'}", flush=True)
    return met


def rust_rows(bench: Path, name: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        options = ["--device", "cpu", "--checks", "reference/istft", "--only", name]
        subprocess.run([bench, "report", *options, "--json", results], check=True, stdout=subprocess.DEVNULL)
        return {row["peer"]: row for row in json.loads(results.read_text())["rows"]}


def python_calls(name: str) -> dict[str, Call]:
    """The workload's calls, under the names of descant-bench's rows."""
    if name == LARGE_MELODY:
        # The benchmark's synthesiser has no binding, so this repeats the bundled song, which it made.
        samples, rate = descant.read_audio(SONG)
        slowed = np.interp(np.arange(0, len(samples), rate / MELODY_RATE), np.arange(len(samples)), samples)
        song = np.resize(slowed.astype(np.float32), MELODY_SECONDS * MELODY_RATE)
        return {"descant": lambda: tuple(descant.melody(song, MELODY_RATE, device="cpu"))}
    load = next(load for load in workloads() if load.name == name)
    operands, options = [noise(*load.input)], {}
    if load.weight is not None:
        operands += [noise(*load.weight), noise(load.weight[0])]
        names = "padding", "groups", "anchor", "bins_per_octave"
        options = {name: getattr(load, name) for name in names if getattr(load, name) is not None}
    function = getattr(descant, load.op)
    out = function(*operands, **options)
    return {
        "descant": lambda: function(*operands, **options),
        "descant_reuse": lambda: function(*operands, **options, out=out),
    }


def large_calls(bench: Path) -> list[bool]:
    print("Large calls: at most 1.10 times the Rust time")
    met = []
    for name in [LARGE_MELODY, *LARGE]:
        calls = python_calls(name)
        rounds = [(rust_rows(bench, name), {row: seconds(call) for row, call in calls.items()}) for _ in range(ROUNDS)]
        for row in calls:
            rust = min(rows[row]["forward"]["median_ms"] for rows, _ in rounds)
            python = 1e3 * min(times[row] for _, times in rounds)
            detail = f"Rust {rust:7.2f} ms, Python {python:7.2f} ms: {python / rust:.2f}"
            met.append(report(name + (", out=" if row == "descant_reuse" else ""), detail, python <= 1.1 * rust))
    return met


def small_calls() -> list[bool]:
    print("Small calls: at most 50 microseconds added. These are whole calls, so they bound that from above")
    signal, kernel, picture, weight = noise(1, 64), noise(1, 1, 3), noise(1, 1, 8, 8), noise(1, 1, 3, 3)
    layer, input = descant.torch.HarmonicConv2d(1, 1, 3, padding=1), torch.from_numpy(picture)
    calls: dict[str, Call] = {
        "rfft": lambda: descant.rfft(signal),
        "stft": lambda: descant.stft(signal, 32),
        "conv1d": lambda: descant.conv1d(signal, kernel),
        "harmonic_conv": lambda: descant.harmonic_conv(picture, weight, padding=1),
        "HarmonicConv2d, recording for autograd": lambda: layer(input),
    }
    times = {name: 1e6 * seconds(call, most=5000) for name, call in calls.items()}
    return [report(name, f"{microseconds:.1f} us", microseconds <= 50) for name, microseconds in times.items()]


class Lowered(nn.Module):
    """A copy of a harmonic layer that lowers and convolves in PyTorch."""

    def __init__(self, layer: descant.torch.HarmonicConv2d, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.layer = copy.deepcopy(layer)
        weight = tuple(layer.weight.shape)
        load = Workload("", "", shape, weight, (weight[3] // 2,), 1, layer.anchor, layer.bins_per_octave)
        self.convolve = torch_lowering(load, "cpu")

    def forward(self, input: Tensor) -> Tensor:
        return self.convolve(input, self.layer.weight, self.layer.bias)


def training_step(layers: list[Any], input: Tensor) -> Callable[[], float]:
    network = nn.Sequential(*[each for layer in layers for each in (layer, nn.ReLU())][:-1])
    optimiser, target = torch.optim.Adam(network.parameters()), (input > 1).float()

    def step() -> float:
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(network(input), target)
        loss.backward()
        optimiser.step()
        return loss.item()

    return step


def training() -> list[bool]:
    print("An Adam step of 1-16-16-1 channels, 7x3 kernels, on [8, 1, 216, 100]: at least 2 times as fast as lowering")
    input, channels, met = torch.from_numpy(noise(8, 1, 216, 100)), [(1, 16), (16, 16), (16, 1)], []
    networks: dict[str, list[Any]] = {
        "linear axis": [descant.torch.HarmonicConv2d(*pair, (7, 3), padding=1) for pair in channels],
        "log axis, anchor 2": [
            descant.torch.LogHarmonicConv2d(*pair, (7, 3), 36, anchor=2, padding=1) for pair in channels
        ],
    }
    for name, layers in networks.items():
        steps = [training_step(each, input) for each in (layers, [Lowered(layer, input.shape) for layer in layers])]
        for _ in range(2):
            np.testing.assert_allclose(steps[0](), steps[1](), rtol=1e-3)
        ours, theirs = (1e3 * seconds(step, budget=1) for step in steps)
        detail = f"Descant {ours:.1f} ms, PyTorch {theirs:.1f} ms: {theirs / ours:.1f}"
        met.append(report(name, detail, theirs >= 2 * ours))
    return met


def retracking(folder: Path) -> list[bool]:
    clips = sorted(path for path in folder.rglob("*") if path.suffix in (".ogg", ".wav", ".flac"))
    print(f"Retracking {len(clips)} clips: at least 5 times as fast as extracting afresh")
    extractor = descant.Extractor(device="cpu", voicing_threshold=0.3)
    peaks = descant.Extractor(device="cpu").peaks_many(clips)
    decoded = [descant.read_audio(clip) for clip in clips]
    [rate] = {rate for _, rate in decoded}
    again, met = 1e3 * seconds(lambda: descant.track(peaks, voicing_threshold=0.3)), []
    calls: dict[str, Call] = {
        "from the files": lambda: extractor.melody_many(clips),
        "from samples in memory": lambda: extractor.melody_many([samples for samples, _ in decoded], rate),
    }
    for name, call in calls.items():
        afresh = 1e3 * seconds(call)
        met.append(
            report(name, f"afresh {afresh:.1f} ms, again {again:.1f} ms: {afresh / again:.1f}", afresh >= 5 * again)
        )
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench", type=Path, help="the descant-bench executable")
    parser.add_argument("--clips", type=Path, required=True, help="a folder of recordings at one rate, to retrack")
    args = parser.parse_args()
    print(f"descant {descant.__version__}, torch {torch.__version__}, {descant.get_num_threads()} threads")
    met = [*large_calls(args.bench), *small_calls(), *retracking(args.clips), *training()]
    if not all(met):
        sys.exit(f"{met.count(False)} of {len(met)} targets were missed")


if __name__ == "__main__":
    main()
