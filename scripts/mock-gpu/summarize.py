"""Prints the driver's ledger after a run. The race check fails here, on a finding or if no instrumented kernel ran."""

import json
import os
import struct
import sys
from pathlib import Path

from findings import MAX_MODULES, MAX_VARIABLES, Finding

# These are the first fields of `Ledger` in driver.c.
COUNTERS = (
    "submits",
    "dispatches",
    "workgroups",
    "barriers",
    "copies",
    "bytes copied",
    "buffers",
    "allocations",
    "bytes allocated",
    "modules",
    "waits",
)
LEDGER = struct.Struct(f"{len(COUNTERS)}q{MAX_MODULES * MAX_VARIABLES}I")


def say(line: str) -> None:
    print(f"mock-gpu: {line}", file=sys.stderr)


def report_races(folder: Path, words: tuple[int, ...]) -> bool:
    """Prints each finding, and returns whether the check passed."""
    ran = faulty = 0
    for path in sorted(folder.glob("[0-9]*.json"), key=lambda path: int(path.stem)):
        first = int(path.stem) * MAX_VARIABLES
        ran += bool(words[first] & Finding.RAN)
        for label, word in zip(json.loads(path.read_text()), words[first : first + MAX_VARIABLES]):
            if found := [str(each.name) for each in Finding(word) if each != Finding.RAN]:
                faulty += 1
                say(f"{label}: {', '.join(found).lower().replace('_', ' ')}")
    say(f"{ran} instrumented kernels ran, and {faulty} of their variables have findings")
    return ran > 0 and faulty == 0


def main() -> None:
    folder = Path(sys.argv[1])
    ledger = folder / "ledger"
    values = LEDGER.unpack(ledger.read_bytes() if ledger.exists() else bytes(LEDGER.size))
    if not os.environ.get("MOCK_QUIET"):
        say(", ".join(f"{count} {name}" for name, count in zip(COUNTERS, values)))
    if os.environ.get("MOCK_RACES") and not report_races(folder, values[len(COUNTERS) :]):
        sys.exit(1)


if __name__ == "__main__":
    main()
