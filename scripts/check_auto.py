#!/usr/bin/env python3
"""Checks that `--device auto` never loses or spoils a job, whatever the mock GPU does: check_auto.py FOLDER_OF_BINARIES

No case depends on how long anything takes. Each feeds the command until the driver has done what the case is about.
"""

import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARIES = Path(sys.argv[1]).resolve()
MOCK = ROOT / "scripts/mock-gpu/run"
SONG = ROOT / "examples/song.flac"
POSING = {"MOCK_VENDOR": "10de", "MOCK_QUIET": "1"}
RATE = 16_000
MOST_BLOCKS = 400
# Within this many submits, a GPU is opened, passes its trial and finishes at least one batch of the job.
EARLY_SUBMITS = 30

Events = list[str]


def require(condition: bool, what: object) -> None:
    if not condition:
        sys.exit(f"check_auto: {what}")


def run(*command: str | Path, audio: bytes = b"", **variables: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, input=audio, capture_output=True, env={**os.environ, **variables})


def wav(samples: bytes = b"") -> bytes:
    """A WAV file of 16-bit mono. With no samples, the header of a stream of unknown length."""
    size = len(samples) or 0xFFFFFFFF
    header = struct.pack(
        "<4sI8sIHHIIHH", b"RIFF", min(size + 36, 0xFFFFFFFF), b"WAVEfmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16
    )
    return header + struct.pack("<4sI", b"data", size) + samples


def melody(*options: str) -> list[str | Path]:
    return [BINARIES / "descant", "melody", "-", "--threads=1", "--format=csv", *options]


def wait_until_idle(process_id: int) -> None:
    """Waits until every thread of the command sleeps, so that its background work keeps up with the audio."""
    while True:
        statuses = Path(f"/proc/{process_id}/task").glob("*/status")
        if run("grep", "-qs", "^State:.[RD]", *statuses, "/dev/null").returncode != 0:
            return
        time.sleep(0.05)


def stream(
    block: bytes, is_over: Callable[[Events], bool], variables: dict[str, str]
) -> tuple[bytes, bytes, list[str]]:
    """Feeds `block` to the command until after `is_over`. Gives the audio, the curve and the messages."""
    with tempfile.TemporaryDirectory() as folder:
        events, curve, said, own_id = (Path(folder, name) for name in ("events", "curve", "said", "id"))
        events.touch()
        command = [MOCK, "sh", "-c", 'echo $$ >"$0" && exec "$@"', own_id, *melody()]
        environment = {**os.environ, **POSING, **variables, "MOCK_EVENTS": str(events)}
        with curve.open("wb") as out, said.open("wb") as err:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, stderr=err, env=environment)
        assert process.stdin
        process.stdin.write(wav())
        blocks, blocks_left = 0, 10
        while blocks_left:
            require(blocks < MOST_BLOCKS, f"with {variables}, the driver never got that far: {events.read_text()!r}")
            process.stdin.write(block)
            blocks += 1
            blocks_left -= is_over(events.read_text().split())
            wait_until_idle(int(own_id.read_text()))
        process.stdin.close()
        require(process.wait() == 0, f"with {variables}, the command failed: {said.read_text()}")
        return wav() + block * blocks, curve.read_bytes(), said.read_text().splitlines()


def share_of_different_frames(curve: bytes, expected: bytes) -> float:
    got, want = ([float(row.split(b",")[1]) for row in text.splitlines()[1:]] for text in (curve, expected))
    return sum(abs(a - b) > 1e-3 * abs(b) for a, b in zip(got, want, strict=True)) / len(want)


def check_long_job(block: bytes, variables: dict[str, str], is_over: Callable[[Events], bool], warning: str) -> None:
    audio, curve, said = stream(block, is_over, variables)
    *warnings, summary = said
    gpu_helps = "MOCK_FAST" in variables
    require([warning in line for line in warnings] == [True] * bool(warning), f"with {variables}, it said {said}")
    require(("llvmpipe" in summary) == gpu_helps, f"with {variables}, it said {summary}")
    expected = run(*melody("--device=cpu"), audio=audio).stdout
    is_right = share_of_different_frames(curve, expected) < 0.005 if gpu_helps else curve == expected
    require(is_right and len(expected) > 10_000, f"with {variables}, the melody is not the CPU's")
    print(f"ok  {variables or 'a slow GPU'}: {warnings[0] if warnings else summary}", flush=True)


def check_long_jobs(block: bytes) -> None:
    def faulted(events: Events) -> bool:
        return "fault" in events

    def opened(events: Events) -> bool:
        return "open" in events

    late = str(EARLY_SUBMITS)
    check_long_job(block, {}, opened, "")
    check_long_job(block, {"MOCK_HANG": "1"}, opened, "")
    check_long_job(block, {"MOCK_LOSE": "3"}, faulted, "the GPU was lost")
    check_long_job(block, {"MOCK_SKIP": "1"}, faulted, "runs no kernels")
    check_long_job(block, {"MOCK_SPOIL": "1"}, faulted, "wrong result")
    check_long_job(block, {"MOCK_FAST": "1", "MOCK_LOSE": late}, faulted, "the GPU was lost")
    check_long_job(block, {"MOCK_FAST": "1", "MOCK_LOSE_IN_WAIT": late}, faulted, "the GPU was lost")
    check_long_job(block, {"MOCK_FAST": "1", "MOCK_SKIP_AFTER": late}, faulted, "runs no kernels")


def check_named_gpu(block: bytes) -> None:
    for fault in ("MOCK_LOSE", "MOCK_LOSE_IN_WAIT", "MOCK_SKIP"):
        done = run(MOCK, *melody("--device=gpu", "--quiet"), audio=wav(block[: 4 * RATE]), **POSING, **{fault: "0"})
        said = done.stderr.decode().splitlines()
        is_clear = len(said) == 1 and said[0].startswith("error: ") and "the GPU was lost" in said[0]
        require(done.returncode == 1 and not done.stdout and is_clear, f"--device gpu with {fault} said {said}")
        print(f"ok  --device gpu with {fault}: {said[0]}")


def check_short_job(block: bytes) -> None:
    done = run(MOCK, *melody("--quiet"), audio=wav(block), MOCK_VENDOR="10de", MOCK_QUIET="")
    require(
        done.returncode == 0 and done.stderr.startswith(b"mock-gpu: 0 submits"), f"a short job said {done.stderr!r}"
    )
    print("ok  a short job opens no GPU")


def check_no_gpu(long_song: Path) -> None:
    """The library must be silent where there is no GPU, and the command even if it is told of a software driver."""
    no_folder = ["env", "-u", "XDG_RUNTIME_DIR"]
    [lavapipe] = Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")
    for done in (
        run(*no_folder, BINARIES / "examples/melody", long_song, RAYON_NUM_THREADS="1"),
        run(*no_folder, *melody("--quiet"), audio=long_song.read_bytes(), VK_DRIVER_FILES=str(lavapipe)),
        # The mock wraps a newer Mesa, which keeps its memory in that folder if there is one.
        run(*no_folder, MOCK, BINARIES / "descant", "devices", MOCK_QUIET="1"),
    ):
        require(done.returncode == 0 and not done.stderr, f"with no GPU, {done.args} said {done.stderr!r}")
    print("ok  silence with no GPU and no XDG_RUNTIME_DIR")


def check_exit_of_library(long_song: Path) -> None:
    """The job is just long enough to open the GPU, so the program ends while the driver compiles."""
    variables = {**POSING, "RAYON_NUM_THREADS": "1", "MESA_SHADER_CACHE_DISABLE": "true"}
    done = run(MOCK, BINARIES / "examples/melody", long_song, audio=b"", **variables)
    require(done.returncode == 0 and not done.stderr, f"a program's exit gave {done.returncode}: {done.stderr!r}")
    print("ok  a program exits cleanly while the GPU opens")


def main() -> None:
    block = subprocess.check_output(
        ["ffmpeg", "-v", "error", "-i", SONG, "-ac", "1", "-ar", str(RATE), "-f", "s16le", "-"]
    )
    check_short_job(block)
    check_named_gpu(block)
    with tempfile.TemporaryDirectory() as folder:
        long_song = Path(folder, "long.wav")
        long_song.write_bytes(wav((block * 100)[: 2 * RATE * 300]))
        check_no_gpu(long_song)
        check_exit_of_library(long_song)
    check_long_jobs(block)


if __name__ == "__main__":
    main()
