import os
import re
import select
import socket
import tempfile

import numpy as np
import pyarrow.parquet
import pytest

import descant
from support import ROOT, convert, run_python, tone, write_wav

EXAMPLES = ROOT / "crates" / "python" / "examples"
BLOCKS = re.findall(
    r"^```python\n(.*?)^```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL | re.MULTILINE
)


def test_the_manual_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert BLOCKS
    for block in BLOCKS:
        exec(block, {})


def test_the_sweep_finds_that_a_lower_threshold_voices_more(tmp_path):
    for hz in 220, 330:
        write_wav(tmp_path / f"{hz}.wav", np.r_[tone(hz), np.zeros(8000)])
        (tmp_path / f"{hz}.f0.csv").write_text("".join(f"{step / 100},{hz * (step < 100)}\n" for step in range(150)))
    write_wav(tmp_path / "unlabelled.wav", tone(440))
    _, strict, usual = run_python(EXAMPLES / "sweep_voicing.py", tmp_path, "--thresholds", "1", "0.5").splitlines()
    assert float(strict.split()[2]) < float(usual.split()[2])
    assert float(usual.split()[1]) > 95


@pytest.fixture
def private_ray():
    """The environment for a cluster of its own, on loopback, which asks nothing of any other host."""
    # Ray's socket paths must be short.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        socket.create_server(("127.0.0.1", 0)) as proxy,
    ):
        # Without this file Ray asks cloud metadata servers where it is, even with its usage statistics off.
        with open(f"{home}/ray_bootstrap_config.yaml", "w") as config:
            config.write("provider: {type: local}\n")
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        yield os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "http_proxy": address,
            "https_proxy": address,
            "no_proxy": "127.0.0.1,localhost",
        }
        assert not select.select([proxy], [], [], 0)[0], "Ray tried to reach another host"


def test_ray_writes_a_row_for_every_file(tmp_path, private_ray):
    paths = [write_wav(tmp_path / "corpus" / f"{hz % 3}" / f"{hz}.wav", tone(hz, 0.5)) for hz in range(200, 340)]
    for name in "a.opus", "b.aif", "c.aac", "d.webm", "e.mp4", "f.wma":
        paths.append(convert(paths[0], tmp_path / "corpus" / name))
    (tmp_path / "corpus" / "labels.csv").write_text("0,220")
    (tmp_path / "corpus" / "broken.mp3").write_text("not found")
    on_local_cluster = """
import ray, runpy, sys
ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=200 << 20)
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""
    arguments = EXAMPLES / "ray_corpus.py", tmp_path / "corpus", tmp_path / "out", "--workers", 2
    run_python("-c", on_local_cluster, *arguments, env=private_ray, timeout=300)

    table = pyarrow.parquet.read_table(tmp_path / "out")
    rows = {row["path"]: row for row in table.to_pylist()}
    assert len(table) == len(rows) == len(paths) + 1
    assert "no audio" in rows[str(tmp_path / "corpus" / "broken.mp3")]["error"]
    for path, melody in zip(paths, descant.Extractor().melody_many(paths), strict=True):
        assert rows[str(path)]["error"] is None
        for column in "times", "frequencies", "confidence":
            assert rows[str(path)][column] == getattr(melody, column).tolist()
