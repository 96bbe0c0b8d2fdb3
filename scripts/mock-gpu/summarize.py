"""Prints the driver's ledger after a run. The race check fails here, on a finding or if no instrumented kernel ran."""

import json
import os
import struct
import sys
from pathlib import Path

import sectors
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


def report_sectors(folder: Path, most: float) -> bool:
    """Prints each kernel's sectors, and returns whether all of them together are within `most` times the least."""
    all_touched = all_least = 0
    for module, (touched, least) in sorted(sectors.count((folder / "ledger").read_bytes()[LEDGER.size :]).items()):
        [label] = json.loads((folder / f"{module}.json").read_text())
        say(f"{label}: {touched} sectors in the sample, {touched / least:.2f} times the least")
        all_touched += touched
        all_least += least
    say(f"all kernels touched {all_touched / max(all_least, 1):.2f} times the least sectors")
    return 0 < all_touched <= most * all_least


def main() -> None:
    folder = Path(sys.argv[1])
    ledger = folder / "ledger"
    with ledger.open("a+b") as file:
        file.seek(0)
        values = LEDGER.unpack(file.read(LEDGER.size).ljust(LEDGER.size, b"\0"))
    if not os.environ.get("MOCK_QUIET"):
        say(", ".join(f"{count} {name}" for name, count in zip(COUNTERS, values)))
    if os.environ.get("MOCK_RACES") and not report_races(folder, values[len(COUNTERS) :]):
        sys.exit(1)
    if (most := os.environ.get("MOCK_SECTORS")) and not report_sectors(folder, float(most)):
        sys.exit(1)


if __name__ == "__main__":
    main()
