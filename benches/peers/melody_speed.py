#!/usr/bin/env python3
"""Time the whole `descant melody` command beside Essentia's Melodia, on one song saved as WAV in several ways.

Needs: what melody_peers.py needs for `melodia`.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from melody_peers import run_peer
from results import new_report, processor, save
from scipy.signal import resample_poly

RUNS = 5
# The classic method meets Melodia at its own hop, and the neural one meets it at its most accurate.
PEERS = {"classic": "melodia-441", "neural": "melodia"}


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
    print(f"input                     {PEERS[args.method]:>11}  1 thread  ratio  2 threads  ratio   (times real time)")
    for rate, channels in (16_000, 1), (44_100, 2):
        samples = np.clip(resample_poly(song, rate, song_rate, axis=0)[:, [0, -1][:channels]], -1, 1)
        with tempfile.TemporaryDirectory() as name:
            one, long, short, out = (Path(name, part) for part in ("one", "long", "short", "out"))
            for folder in one, long, short:
                folder.mkdir()
            soundfile.write(one / "song.wav", samples, rate)
            repeated = np.resize(samples, (900 * rate, channels))
            soundfile.write(long / "song.wav", repeated, rate)
            for index, clip in enumerate(np.split(repeated, 100)):
                soundfile.write(short / f"{index}.wav", clip, rate)
            os.sync()
            peer = run_peer(PEERS[args.method], one, out)["times_real_time"]
            for label, folder, clips, length in (
                ("song", one, 1, len(samples) / rate),
                ("15min", long, 1, 900),
                ("100_files", short, 100, 900),
            ):
                command = [args.descant, "melody", "-q", "--device", "cpu", folder, "-o", out]
                command += ["--method", args.method, "--threads"]
                times = [[seconds_taken([*command, threads]) for threads in "12"] for _ in range(RUNS)]
                single, double = (length / statistics.median(column) for column in zip(*times, strict=True))
                workload = f"command/{args.method}_{label}_{rate // 1000}k"
                shape = {"clips": clips, "seconds": length / clips, "sample_rate": rate, "channels": channels}
                report["workloads"].append({"name": workload, "op": "melody", **shape})
                report["rows"].append(row(workload, "descant", length / single, RUNS))
                report["rows"].append(row(workload, "descant_2_threads", length / double, RUNS))
                if folder == one:
                    report["rows"].append(row(workload, "melodia", length / peer, 1))
                if args.json:
                    save(report, args.json)
                label = f"{label}, {rate} Hz x {channels}"
                print(f"{label:26}{peer:11.0f}{single:10.0f}{single / peer:7.1f}{double:11.0f}{double / single:7.2f}")


if __name__ == "__main__":
    main()
