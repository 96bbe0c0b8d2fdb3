"""The folder of a training run, and the options that decide its result."""

import argparse
import json
import zlib

import numpy as np

from training.clips import RATE
from training.fitting import is_before_cool_down
from training.sources import Sources


def parse_with_schedule(parser: argparse.ArgumentParser, steps: int, head_steps: int) -> argparse.Namespace:
    parser.add_argument("--steps", type=int, default=steps, help="of the trunk")
    parser.add_argument("--head-steps", type=int, default=head_steps, help="of the voicing heads")
    parser.add_argument("--rate", type=float, default=3e-3, help="the peak learning rate")
    parser.add_argument("--bfloat16", action="store_true", help="faster on processors with AVX512-BF16 or AMX")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if min(args.steps, args.head_steps) < 1:
        parser.error("--steps and --head-steps must be at least 1")
    return args


def claim_run(args: argparse.Namespace, sources: Sources) -> None:
    """Refuses a folder whose checkpoints come from other options or data. A stage's length may change while it has
    had no effect: the trunk's until its rate starts to fall, and the heads' until they start."""
    plan = {f"--{name.replace('_', '-')}": getattr(args, name) for name in ("steps", "head_steps", "rate", "seed")}
    plan["--start"] = args.start and zlib.crc32(args.start.read_bytes())
    for name, clips in sources.folders.items():
        pitches = np.concatenate([clip.pitches for clip in clips])
        minutes = sum(len(clip.lead) for clip in clips) / RATE / 60
        print(f"{name}: {len(clips)} clips, {minutes:.1f} minutes, {np.mean(pitches > 0):.0%} voiced")
        plan[f"{name} clips"] = [minutes, zlib.crc32(pitches.tobytes())]
    args.run.mkdir(parents=True, exist_ok=True)
    record = args.run / "plan.json"
    if record.exists() and (args.run / "trunk.pt").exists():
        earlier = json.loads(record.read_text())
        if is_before_cool_down(args.run / "trunk.pt", min(args.steps, earlier["--steps"])):
            earlier["--steps"] = args.steps
        if not (args.run / "heads.pt").exists():
            earlier["--head-steps"] = args.head_steps
        if changed := sorted(name for name in plan | earlier if plan.get(name) != earlier.get(name)):
            raise ValueError(f"{args.run} holds a run with other {', '.join(changed)}: use a new folder")
    record.write_text(json.dumps(plan))
