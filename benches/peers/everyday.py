#!/usr/bin/env python3
"""Time the `descant` Python package beside PyTorch and SciPy on everyday shapes: small kernels, strides, groups, odd
lengths, and sizes from tiny to large. Each result is first compared with a peer's.

    everyday.py [--only GLOB] [--random SEED] [--json FILE]

`--random` draws fresh convolution shapes in place of the listed ones, to show what has not been tuned to.
"""

import argparse
import fnmatch
import random
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
import torch
from results import new_report, processor, save

import descant

Call = Callable[[], Any]
THREADS = 2
TOLERANCE = 1e-3
RANDOM = np.random.default_rng(0)


@dataclass
class Case:
    op: str
    forward: dict[str, Call]
    """Descant's call first."""
    backward: dict[str, Call] = field(default_factory=dict)


# The input, output channels, kernel and options.
Layer = tuple[tuple[int, ...], int, tuple[int, ...], dict[str, Any]]
LAYERS: dict[str, Layer] = {
    "1d_tiny": ((1, 2, 100), 3, (5,), {}),
    "1d_fir": ((1, 1, 441_000), 1, (15,), {"padding": 7}),
    "1d_decimate": ((2, 1, 480_000), 1, (97,), {"stride": 6}),
    "1d_filter_bank": ((4, 1, 64_000), 80, (251,), {}),
    "1d_framing": ((4, 1, 160_000), 256, (400,), {"stride": 160}),
    "1d_encoder_first": ((4, 1, 48_000), 128, (10,), {"stride": 5}),
    "1d_encoder": ((4, 128, 4_799), 128, (3,), {"stride": 2}),
    "1d_downsample": ((4, 48, 16_000), 96, (8,), {"stride": 4, "padding": 2}),
    "1d_dilated": ((4, 64, 8_000), 64, (3,), {"dilation": 27, "padding": 27}),
    "1d_pointwise": ((8, 256, 1_001), 192, (1,), {}),
    "1d_depthwise": ((8, 256, 501), 256, (31,), {"groups": 256, "padding": 15}),
    "1d_depthwise_short": ((8, 256, 2_001), 256, (3,), {"groups": 256, "padding": 1}),
    "1d_grouped": ((4, 64, 8_191), 128, (41,), {"groups": 16, "stride": 4, "padding": 20}),
    "1d_wide_short": ((32, 256, 25), 256, (5,), {"padding": 2}),
    "2d_tiny": ((1, 3, 13, 9), 4, (3, 3), {"padding": 1}),
    "2d_blur": ((1, 1, 1_080, 1_920), 1, (5, 5), {"padding": 2}),
    "2d_first": ((8, 1, 128, 431), 32, (3, 3), {"padding": 1}),
    "2d_stem": ((8, 3, 224, 224), 64, (7, 7), {"stride": 2, "padding": 3}),
    "2d_3x3": ((8, 64, 56, 56), 64, (3, 3), {"padding": 1}),
    "2d_3x3_one": ((1, 32, 97, 131), 48, (3, 3), {"padding": 1}),
    "2d_3x3_deep": ((8, 256, 14, 14), 256, (3, 3), {"padding": 1}),
    "2d_3x3_deepest": ((8, 512, 7, 7), 512, (3, 3), {"padding": 1}),
    "2d_3x3_strided": ((8, 64, 57, 57), 128, (3, 3), {"stride": 2, "padding": 1}),
    "2d_5x5": ((4, 16, 88, 173), 32, (5, 5), {"padding": 2}),
    "2d_dilated": ((4, 32, 65, 129), 32, (3, 3), {"dilation": 4, "padding": 4}),
    "2d_pointwise": ((8, 256, 28, 28), 64, (1, 1), {}),
    "2d_depthwise": ((8, 96, 56, 56), 96, (3, 3), {"groups": 96, "padding": 1}),
    "2d_depthwise_7x7": ((8, 192, 28, 28), 192, (7, 7), {"groups": 192, "padding": 3}),
    "2d_depthwise_strided": ((8, 96, 57, 57), 96, (3, 3), {"groups": 96, "stride": 2, "padding": 1}),
    "2d_grouped": ((8, 128, 28, 28), 128, (3, 3), {"groups": 32, "padding": 1}),
    "2d_patches": ((4, 1, 128, 1_024), 192, (16, 16), {"stride": 16}),
    "2d_tall": ((4, 8, 360, 100), 8, (65, 1), {"padding": (32, 0)}),
    "3d_3x3x3": ((2, 16, 31, 33, 35), 32, (3, 3, 3), {"padding": 1}),
    "3d_strided": ((2, 3, 16, 112, 112), 32, (3, 7, 7), {"stride": (1, 2, 2), "padding": (1, 3, 3)}),
}
# The shape, and how many of its axes are transformed.
TRANSFORMS = {
    "tiny": ((64,), 1),
    "frame": ((2_048,), 1),
    "short_rows": ((20_000, 32), 1),
    "frames": ((431, 2_048), 1),
    "400": ((3_000, 400), 1),
    "odd": ((300, 2_205), 1),
    "prime": ((200, 1_009), 1),
    "one_second": ((44_100,), 1),
    "minute": ((2_646_000,), 1),
    "4m": ((1 << 22,), 1),
    "long_prime": ((100_003,), 1),
    "2d_small": ((64, 32, 32), 2),
    "2d": ((1_024, 1_024), 2),
    "2d_odd": ((3, 375, 499), 2),
    "3d": ((96, 100, 128), 3),
}
# The input, the FFT's length and the hop.
FRAMINGS = {
    "tiny": ((4_000,), 256, 64),
    "speech": ((16, 160_000), 400, 160),
    "song": ((1, 7_938_000), 2_048, 512),
}


def noise(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def convolution(layer: Layer) -> Case:
    shape, outputs, kernel, options = layer
    op = f"conv{len(kernel)}d"
    operands = noise(*shape), noise(outputs, shape[1] // options.get("groups", 1), *kernel), noise(outputs)
    tensors = [torch.from_numpy(operand).requires_grad_() for operand in operands]
    ours, theirs = partial(getattr(descant, op), *operands, **options), getattr(torch.nn.functional, op)
    gradient = noise(*ours().shape)
    forward: dict[str, Call] = {
        "descant": ours,
        "torch": partial(theirs, *(tensor.detach() for tensor in tensors), **options),
    }
    backward = {
        "descant": lambda: (ours(), descant.conv_gradients(gradient, *operands, **options)[:3])[1],
        "torch": lambda: torch.autograd.grad(theirs(*tensors, **options), tensors, torch.from_numpy(gradient)),
    }
    return Case(op, forward, backward)


def random_layer(draw: random.Random) -> Layer:
    """Of 10 thousand to 3 billion multiply-adds."""
    while True:
        axes, groups = draw.choice([1, 1, 2, 2, 2, 3]), draw.choice([1, 1, 1, 1, 2, 8, 48])
        inputs, outputs = (groups * max(1, round(2 ** draw.uniform(-1, 8) / groups)) for _ in range(2))
        kernel = tuple(max(1, round(2 ** draw.uniform(0, [8, 3.5, 2.5][axes - 1]))) for _ in range(axes))
        stride, dilation = draw.choice([(1, 1), (1, 1), (1, 1), (2, 1), (3, 1), (1, 2), (1, 5)])
        size = tuple(dilation * taps + round(2 ** draw.uniform(3, [17, 9, 6][axes - 1])) for taps in kernel)
        shape = (draw.choice([1, 2, 5, 16]), inputs, *size)
        padding = draw.choice([0, tuple(dilation * (taps // 2) for taps in kernel)])
        results = shape[0] * outputs * np.prod(size) / stride**axes
        if 1e4 < results * inputs / groups * np.prod(kernel) < 3e9 and max(results, np.prod(shape)) < 2e7:
            options = {"stride": stride, "dilation": dilation, "groups": groups, "padding": padding}
            return shape, outputs, kernel, options


def transform(op: str, shape: tuple[int, ...], ndim: int) -> Case:
    values, axes, lengths = noise(*shape), tuple(range(-ndim, 0)), shape[-ndim:]
    if op == "fft":
        values = noise(*shape, 2).view(np.complex64)[..., 0]
    if op == "irfft":
        values = scipy.fft.rfftn(values, axes=axes)
    length = lengths[-1:] if op == "irfft" else ()
    calls: dict[str, Call] = {
        "descant": partial(getattr(descant, op), values, *length, ndim=ndim),
        "torch": partial(getattr(torch.fft, f"{op}n"), torch.from_numpy(values), lengths, axes),
        "scipy": partial(getattr(scipy.fft, f"{op}n"), values, lengths, axes, workers=THREADS),
    }
    return Case(op, calls)


def framed(op: str, shape: tuple[int, ...], n_fft: int, hop: int) -> Case:
    values, options = noise(*shape), {"window": torch.hann_window(n_fft)}
    if op == "istft":
        values = descant.stft(values, n_fft, hop)
    theirs = partial(getattr(torch, op), torch.from_numpy(values), n_fft, hop, **options, return_complex=op == "stft")
    return Case(op, {"descant": partial(getattr(descant, op), values, n_fft, hop), "torch": theirs})


def cases(seed: int | None) -> Iterator[tuple[str, Callable[[], Case]]]:
    if seed is not None:
        draw = random.Random(seed)
        for shape, outputs, kernel, options in (random_layer(draw) for _ in range(40)):
            sizes = ["x".join(map(str, sizes)) for sizes in (shape, (outputs, *kernel))]
            flags = [f"{name[0]}{value}" for name, value in options.items() if name != "padding" and value > 1]
            name = "_".join([*sizes, *flags, *(["padded"] if options["padding"] else [])])
            yield f"random/{name}", partial(convolution, (shape, outputs, kernel, options))
        return
    for name, layer in LAYERS.items():
        yield f"layer/{name}", partial(convolution, layer)
    for op in "fft", "rfft", "irfft":
        for name, (shape, ndim) in TRANSFORMS.items():
            yield f"{op}/{name}", partial(transform, op, shape, ndim)
    for op in "stft", "istft":
        for name, framing in FRAMINGS.items():
            yield f"{op}/{name}", partial(framed, op, *framing)


def check(calls: dict[str, Call]) -> None:
    results = [calls[peer]() for peer in ("descant", "torch")]
    for ours, theirs in zip(*(result if isinstance(result, tuple) else [result] for result in results), strict=True):
        expected = theirs.numpy()
        np.testing.assert_array_less(np.abs(ours - expected).max(), TOLERANCE * np.abs(expected).max())


def median_ms(call: Call) -> float:
    # The other side's threads spin for a while after its last call.
    time.sleep(0.02)
    call()
    times: list[float] = []
    while len(times) < 3 or (len(times) < 200 and sum(times) < 0.05):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def best_medians(calls: dict[str, Call]) -> dict[str, float]:
    """The sides take turns, so that a slow moment of the machine does not fall on one alone."""
    check(calls)
    rounds = [{peer: median_ms(call) for peer, call in calls.items()} for _ in range(2)]
    return {peer: min(times[peer] for times in rounds) for peer in calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", metavar="GLOB", action="append", help="time only the workloads that match")
    parser.add_argument("--random", metavar="SEED", type=int, help="time 40 random convolutions")
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the results here")
    args = parser.parse_args()
    torch.set_num_threads(THREADS)
    descant.set_num_threads(THREADS)
    peers = {name: version(name) for name in ("torch", "scipy")}
    report = new_report(f"descant {descant.__version__}", processor(THREADS), peers=peers)
    print(f"{'workload':52} descant ms, the fastest peer's, and the ratio: forward | with backward")
    for name, make in cases(args.random):
        if not any(fnmatch.fnmatch(name, glob) for glob in args.only or ["*"]):
            continue
        case = make()
        calls = {"forward": case.forward, "forward_backward": case.backward}
        passes = {key: best_medians(calls) for key, calls in calls.items() if calls}
        report["workloads"].append({"name": name, "op": case.op})
        for peer in case.forward:
            times = {key: {"median_ms": round(times[peer], 5)} for key, times in passes.items()}
            report["rows"].append({"workload": name, "peer": peer, "precision": "f32", **times})
        pairs = [(times.pop("descant"), min(times.values())) for times in passes.values()]
        print(
            f"{name:52}", " | ".join(f"{ours:8.3f} {peer:8.3f} {peer / ours:6.2f}" for ours, peer in pairs), flush=True
        )
        if args.json:
            save(report, args.json)


if __name__ == "__main__":
    main()
