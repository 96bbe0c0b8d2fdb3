#!/usr/bin/env python3
"""Recomputes the expected tensors of golden files in PyTorch, in f64, and checks or rewrites them."""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from torchvision.ops import deform_conv2d

Params = dict[str, Any]
Tensors = dict[str, Tensor]

# A stored tensor differs from ours only by its rounding to f32.
TOLERANCE = 2e-7


def pad(x: Tensor, kernel: list[int], dilation: list[int], padding: str | list[int], mode: str) -> Tensor:
    if isinstance(padding, str):
        totals = [d * (k - 1) if padding == "same" else 0 for k, d in zip(kernel, dilation)]
    else:
        totals = [2 * each for each in padding]
    ends = [end for total in reversed(totals) for end in (total // 2, total - total // 2)]
    return F.pad(x, ends, mode="constant" if mode == "zeros" else mode)


def harmonic(x: Tensor, weight: Tensor, anchor: int, p: Params) -> Tensor:
    """A deformable convolution whose offsets move each row of the kernel onto its harmonic."""
    count, taps = weight.shape[2:]
    stride, dilation, padding = p.get("stride", 1), p.get("dilation", 1), p.get("padding", 0)
    x = pad(x, [taps], [dilation], padding if isinstance(padding, str) else [padding], "zeros")
    bins, steps = x.shape[2], (x.shape[3] - dilation * (taps - 1) - 1) // stride + 1
    f, octave = torch.arange(bins, dtype=x.dtype), p.get("bins_per_octave")
    offsets = x.new_zeros(len(x), count, taps, 2, bins, steps)
    for k in range(1, count + 1):
        position = k * f / anchor if octave is None else f + octave * math.log2(k / anchor)
        offsets[:, k - 1, :, 0] = (position - f - (k - 1))[:, None]
    x = F.pad(x, [0, 0, 0, count - 1])
    return deform_conv2d(x, offsets.flatten(1, 3), weight, stride=(1, stride), dilation=(1, dilation))


def forward(op: str, p: Params, t: Tensors) -> Tensor:
    x = t["input"]
    if op in ("conv1d", "conv2d", "conv3d"):
        x = pad(x, list(t["weight"].shape[2:]), p["dilation"], p["padding"], p["padding_mode"])
        return getattr(F, op)(x, t["weight"], t.get("bias"), p["stride"], 0, p["dilation"], p["groups"])
    if op in ("lower", "shift"):
        picks = torch.eye(p["harmonics"], dtype=x.dtype).repeat(x.shape[1], 1)
        return harmonic(x, picks[:, None, :, None], p["anchor"], p)
    if op in ("harmonic_conv", "log_harmonic_conv", "anchor_mix"):
        shares = enumerate(t["mix"], 1) if op == "anchor_mix" else [(p["anchor"], 1.0)]
        y = torch.stack([share * harmonic(x, t["weight"], anchor, p) for anchor, share in shares]).sum(0)
        return y + t["bias"][:, None, None] if "bias" in t else y
    if op == "stft":
        window = torch.hann_window(p["win_length"], dtype=x.dtype)
        return torch.view_as_real(torch.stft(x, window=window, return_complex=True, **p))
    if op in ("fft", "ifft", "rfft"):
        x = x if op == "rfft" else torch.view_as_complex(x)
        return torch.view_as_real(getattr(torch.fft, op + "n")(x, dim=list(range(-p["ndim"], 0))))
    if op == "irfft":
        x = torch.view_as_complex(x)
        for axis in range(-p["ndim"], -1):
            x = torch.fft.ifft(x, dim=axis)
        return torch.fft.irfft(x, p["n"])
    raise ValueError(f"unknown op {op}")


def expected(op: str, params: Params, inputs: Tensors) -> Tensors:
    leaves = {name: tensor.double().requires_grad_() for name, tensor in inputs.items() if name != "grad_output"}
    results = {"want_output": forward(op, params, leaves)}
    if "grad_output" in inputs:
        gradients = torch.autograd.grad(results["want_output"], list(leaves.values()), inputs["grad_output"].double())
        results |= {f"want_grad_{name}": gradient for name, gradient in zip(leaves, gradients)}
    return {name: tensor.detach().float().contiguous() for name, tensor in results.items()}


def agrees(stored: Tensor, ours: Tensor) -> bool:
    return stored.shape == ours.shape and bool((stored - ours).abs().max() <= TOLERANCE * ours.abs().max())


def recompute(path: Path, write: bool) -> bool:
    with safe_open(path, "pt") as file:
        metadata, stored = file.metadata(), {name: file.get_tensor(name).clone() for name in file.keys()}
    inputs = {name: stored.pop(name) for name in list(stored) if not name.startswith("want_")}
    ours = expected(metadata["op"], json.loads(metadata["params"]), inputs)
    same = stored.keys() == ours.keys() and all(agrees(stored[name], ours[name]) for name in ours)
    if not same:
        print("rewriting" if write else "differs:", path.name)
        if write:
            save_file(inputs | ours, path, metadata)
    return same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the expected tensors of files that differ")
    arguments = parser.parse_args()
    same = [recompute(path, arguments.write) for path in sorted(arguments.folder.glob("*.safetensors"))]
    if not same:
        parser.error(f"{arguments.folder} holds no .safetensors file")
    print(f"{sum(same)} agreed, {same.count(False)} differed")
    return 0 if all(same) or arguments.write else 1


if __name__ == "__main__":
    sys.exit(main())
