#!/usr/bin/env python3
"""Extract the melodies of a corpus on a Ray cluster, into Parquet with one row for each file.

Every node must see the corpus and the output folder at the same paths. RAY_ADDRESS names the cluster.
"""

import argparse
import os
from pathlib import Path

import pyarrow as pa
import ray

import descant

FILES_PER_BATCH = 64
# Stated, since a batch that only fails, or never does, would otherwise have columns of another type.
SCHEMA = pa.schema(
    {
        "path": pa.string(),
        "error": pa.string(),
        "times": pa.list_(pa.float64()),
        "frequencies": pa.list_(pa.float32()),
        "confidence": pa.list_(pa.float32()),
    }
)


class Melodies:
    """Ray builds one in each worker, which keeps its extractor from batch to batch."""

    def __init__(self, threads: int) -> None:
        descant.set_num_threads(threads)
        self.extractor = descant.Extractor()

    def __call__(self, batch: pa.Table) -> pa.Table:
        paths = batch["path"].to_pylist()
        rows = [
            {"path": path, "error": str(result)}
            if isinstance(result, Exception)
            else {
                "path": path,
                "times": result.times,
                "frequencies": result.frequencies,
                "confidence": result.confidence,
            }
            for path, result in zip(paths, self.extractor.melody_many(paths, return_exceptions=True), strict=True)
        ]
        return pa.Table.from_pylist(rows, SCHEMA)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1, help="in each worker")
    args = parser.parse_args()

    if not args.corpus.is_dir():
        parser.error(f"{args.corpus} is not a folder")
    files = [{"path": os.path.abspath(path)} for path in descant.find_audio(args.corpus)]
    if not files:
        parser.error(f"{args.corpus} holds no audio files")
    if args.output.exists():
        parser.error(f"{args.output} exists, and a second run would repeat its rows")
    blocks = min(len(files), max(args.workers, len(files) // FILES_PER_BATCH))
    melodies = ray.data.from_items(files, override_num_blocks=blocks).map_batches(
        Melodies,
        fn_constructor_args=(args.threads,),
        compute=ray.data.ActorPoolStrategy(size=args.workers),
        num_cpus=args.threads,
        batch_size=FILES_PER_BATCH,
        batch_format="pyarrow",
    )
    # Writing asks for no core, so that workers may take all that the cluster has.
    melodies.write_parquet(os.path.abspath(args.output), ray_remote_args={"num_cpus": 0})


if __name__ == "__main__":
    main()
