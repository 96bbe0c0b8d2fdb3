"""Compiles WGSL kernels with a real GPU compiler, on a machine that has no GPU.

Mesa's AMD driver can compile for a chip that is absent. This prints what it made of each kernel: registers, spills,
occupancy, the widths of global accesses, and the mix of instructions in each loop. Indices are clamped, as wgpu clamps
them on every backend. The figures can rank variants, but they are not timings.
"""

import argparse
import array
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

SHOWN_STATS = ("VGPRs", "Spilled VGPRs", "Scratch size", "LDS size", "Subgroups per SIMD", "Instructions")
# An instruction is of the first kind whose pattern it matches.
INSTRUCTION_KINDS = (
    ("fma", r"v_(pk_)?(fma|mac|mad_f|dot2)"),
    ("float", r"v_(pk_)?(add|sub|subrev|mul)_f(16|32)"),
    ("other-vector", r"v_"),
    ("workgroup-mem", r"ds_"),
    ("global-mem", r"(buffer|global)_"),
    ("scratch", r"scratch_"),
    ("barrier", r"s_barrier"),
    ("scalar", r"s_"),
)


def binding_kinds(wgsl: str) -> str:
    """One letter per binding of group 0: u for uniform, s for storage."""
    found = re.findall(r"@binding\((\d+)\)[^;]*?var<\s*(uniform|storage)", wgsl)
    kinds = {int(index): space[0] for index, space in found}
    return "".join(kinds.get(index, "s") for index in range(max(kinds, default=-1) + 1))


def without_zeroing(spirv: bytes) -> bytes:
    """Drops the stores by which naga clears workgroup memory. Descant turns them off, and they compile slowly."""
    op_variable, op_store, workgroup_class = 59, 62, 4
    words = array.array("I", spirv)
    kept, variables, at = words[:5], set(), 5
    while at < len(words):
        length, op = divmod(words[at], 1 << 16)
        if op == op_variable and words[at + 3] == workgroup_class:
            variables.add(words[at + 2])
        if op != op_store or words[at + 1] not in variables:
            kept += words[at : at + length]
        at += length
    return kept.tobytes()


def compile_kernel(kernel: Path, compiler: Path, chip: str, clamped: bool) -> list[str]:
    """The lines that compile.c prints for `kernel`."""
    with tempfile.TemporaryDirectory() as folder:
        spirv = Path(folder, "kernel.spv")
        policy = "Restrict" if clamped else "Unchecked"
        subprocess.run(["naga", "--index-bounds-check-policy", policy, kernel, spirv], check=True)
        spirv.write_bytes(without_zeroing(spirv.read_bytes()))
        [driver] = Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json")
        return subprocess.check_output(
            [compiler, spirv, "main", binding_kinds(kernel.read_text())],
            env={**os.environ, "RADV_FORCE_FAMILY": chip, "VK_DRIVER_FILES": str(driver)},
            text=True,
        ).splitlines()


def loops(assembly: list[str]) -> list[tuple[int, int]]:
    """Line spans from a label to the last branch back to it."""
    labels: dict[str, int] = {}
    spans: dict[int, int] = {}
    for number, line in enumerate(assembly):
        if label := re.match(r"(BB\d+):", line):
            labels[label[1]] = number
        elif (branch := re.search(r"branch\w*\s+(BB\d+)", line)) and branch[1] in labels:
            spans[labels[branch[1]]] = number
    return sorted(spans.items())


def instruction_kind(line: str) -> str | None:
    return next((kind for kind, pattern in INSTRUCTION_KINDS if re.match(pattern, line.strip())), None)


def describe_mix(assembly: list[str]) -> str:
    mix = Counter(filter(None, map(instruction_kind, assembly)))
    arithmetic = (mix["fma"] + mix["float"]) / max(mix.total(), 1)
    counts = ", ".join(f"{mix[kind]} {kind}" for kind, _ in INSTRUCTION_KINDS if mix[kind])
    return f"{arithmetic:4.0%} arithmetic: {counts}"


def describe_global_accesses(assembly: list[str]) -> str:
    """Loads and stores by their width in words. RDNA 3 spells the width in bits."""
    pattern = r"(?:buffer|global)_(load|store)_(?:dword(?:x(\d))?|b(\d+))"
    found = re.findall(pattern, "\n".join(assembly))
    widths = Counter((kind, int(bits) // 32 if bits else int(words or 1)) for kind, words, bits in found)
    return ", ".join(f"{count} {kind} x{words}" for (kind, words), count in sorted(widths.items()))


def print_report(report: list[str], with_assembly: bool) -> None:
    stats = dict(line.split("\t")[1:] for line in report if line.startswith("stat\t"))
    assembly = [line for line in report if not line.startswith("stat\t")]
    if with_assembly:
        print("\n".join(assembly))
    print(", ".join(f"{name} {stats[name]}" for name in SHOWN_STATS))
    print(f"whole kernel {describe_mix(assembly)}")
    print(f"global memory: {describe_global_accesses(assembly)}")
    spans = loops(assembly)
    for start, end in spans:
        depth = sum(outer_start < start and outer_end >= end for outer_start, outer_end in spans)
        print(f"{'  ' * (depth + 1)}loop {assembly[start]} {describe_mix(assembly[start : end + 1])}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="kernel-stats", description=__doc__)
    parser.add_argument("kernels", type=Path, nargs="+", help="WGSL files, as `descant-bench kernels` writes them")
    parser.add_argument("--chip", default="navi21", help="navi21 (RDNA 2), gfx1100 (RDNA 3) or vega10 (GCN)")
    parser.add_argument("--unchecked", action="store_true", help="leave out the clamps, to see what they cost")
    parser.add_argument("--asm", action="store_true", help="print the assembly too")
    arguments = parser.parse_args()
    compiler = Path(os.environ["KERNEL_STATS_COMPILER"])
    for kernel in arguments.kernels:
        if len(arguments.kernels) > 1:
            print(f"== {kernel}")
        try:
            report = compile_kernel(kernel, compiler, arguments.chip, clamped=not arguments.unchecked)
        except subprocess.CalledProcessError as error:
            sys.exit(f"kernel-stats: {error}")
        print_report(report, arguments.asm)


if __name__ == "__main__":
    main()
