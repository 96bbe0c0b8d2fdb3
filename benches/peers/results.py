"""The results format that `descant-bench compare` reads. docs/benchmarks.md describes it."""

import json
import os
import platform
from pathlib import Path
from typing import Any


def processor(threads: int) -> dict[str, Any]:
    """This machine's CPU, under the name that descant-bench gives it."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.split(": ", 1)[1] for line in lines if line.startswith("model name")]
    return {"name": models[0] if models else platform.machine(), "kind": "cpu", "threads": threads}


def new_report(tool: str, device: dict[str, Any], **fields: object) -> dict[str, Any]:
    head = {"format": "descant-bench", "version": 1, "tool": tool, "device": device}
    return {**head, "workloads": [], "rows": [], **fields}


def save(report: dict[str, Any], path: Path) -> None:
    """A run that is killed leaves the last whole file."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    draft.write_text(json.dumps(report, indent=1) + "\n")
    draft.replace(path)
