#!/usr/bin/env python3
"""Time the whole `descant melody` command beside Essentia's Melodia, on one song saved in several ways.

Needs: what melody_peers.py needs for `melodia`.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from melody_peers import run_peer
from results import new_report, processor, save
from scipy.signal import resample_poly

RUNS = 5
# The classic method meets Melodia at its own hop, and the neural one meets it at its most accurate.
PEERS = {"classic": "melodia-441", "neural": "melodia"}


class Input(NamedTuple):
    clips: int
    seconds: float | None
    """Of each clip, if not the song's own length."""
    sample_rate: int
    channels: int
    format: str = "WAV"


INPUTS = {
    "1s_44k": Input(1, 1, 44_100, 2),
    "song_16k": Input(1, None, 16_000, 1),
    "song_44k": Input(1, None, 44_100, 2),
    "song_96k": Input(1, None, 96_000, 2),
    "song_flac": Input(1, None, 44_100, 2, "FLAC"),
    "song_mp3": Input(1, None, 44_100, 2, "MP3"),
    "15min_16k": Input(1, 900, 16_000, 1),
    "15min_44k": Input(1, 900, 44_100, 2),
    "100_files_44k": Input(100, 9, 44_100, 2),
    "10000_files_16k": Input(10_000, 0.5, 16_000, 1),
}


def write(folder: Path, song: np.ndarray, song_rate: int, given: Input, seconds: float) -> None:
    """Repeats the song as often as needed, and cuts it into clips."""
    samples = np.clip(resample_poly(song, given.sample_rate, song_rate, axis=0)[:, [0, -1][: given.channels]], -1, 1)
    length = round(seconds * given.sample_rate)
    for index in range(given.clips):
        clip = samples.take(np.arange(index * length, (index + 1) * length), axis=0, mode="wrap")
        soundfile.write(folder / f"{index}.{given.format.lower()}", clip, given.sample_rate)
    os.sync()


def seconds_taken(command: list[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def row(workload: str, peer: str, seconds: float, runs: int) -> dict[str, object]:
    return {
        "workload": workload,
        "peer": peer,
        "precision": "f32",
        "forward": {"median_ms": 1e3 * seconds, "runs": runs},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("descant", type=Path, help="the command")
    parser.add_argument("song", type=Path)
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the results here")
    parser.add_argument("--method", choices=PEERS, default="neural")
    args = parser.parse_args()
    version = subprocess.run([args.descant, "--version"], check=True, capture_output=True, text=True).stdout
    report = new_report(version.strip(), processor(2))
    song, song_rate = soundfile.read(args.song, always_2d=True)
    with tempfile.TemporaryDirectory() as name:
        write(Path(name), song, song_rate, INPUTS["song_44k"], len(song) / song_rate)
        peer = run_peer(PEERS[args.method], Path(name), Path(name, "out"))["times_real_time"]
    print(f"input               {PEERS[args.method]:>11}  1 thread  ratio  2 threads  ratio   (times real time)")
    for label, given in INPUTS.items():
        seconds = given.seconds or len(song) / song_rate
        with tempfile.TemporaryDirectory() as files, tempfile.TemporaryDirectory() as out:
            write(Path(files), song, song_rate, given, seconds)
            command = [args.descant, "melody", "-q", "--device", "cpu", files, "-o", out, "--method", args.method]
            runs = 1 if given.clips > 1000 else RUNS
            times = [[seconds_taken([*command, "--threads", threads]) for threads in "12"] for _ in range(runs)]
        single, double = (statistics.median(column) for column in zip(*times, strict=True))
        workload, length = f"command/{args.method}_{label}", given.clips * seconds
        report["workloads"].append({"name": workload, "op": "melody", **given._asdict(), "seconds": seconds})
        report["rows"] += [row(workload, "descant", single, runs), row(workload, "descant_2_threads", double, runs)]
        if label == "song_44k":
            report["rows"].append(row(workload, "melodia", length / peer, 1))
        if args.json:
            save(report, args.json)
        speeds = f"{length / single:10.0f}{length / single / peer:7.1f}{length / double:11.0f}{single / double:7.2f}"
        print(f"{label:20}{peer:11.0f}{speeds}", flush=True)


if __name__ == "__main__":
    main()
