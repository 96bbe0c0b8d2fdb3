#!/usr/bin/env python3
"""Runs the shell examples of the manual, and checks that something runs each of its other examples.

The blocks of a page run in order in one empty folder, beside links to the checkout's folders. A block that cannot run
begins with the comment `# Not run in CI:` and the reason.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LINKED = "benches", "crates", "examples", "scripts", "training"
EXEMPT = "# Not run in CI: "
# The pages whose blocks of each language are run by something else.
ELSEWHERE = {
    "rust": r"README\.md|crates/descant/README\.md|docs/[^/]*",  # crates/manual
    "python": r"docs/python\.md",  # crates/python/tests/test_examples.py
    "ts": r"docs/javascript\.md|web/package/README\.md",  # web/tests/package.spec.ts
    "sh": r"README\.md",  # scripts/check-packages, and .ci/run itself
    "text": r".*",
}


def check(page: str, programs: Path) -> list[str]:
    """The faults of a page."""
    text, faults = (ROOT / page).read_text("utf-8"), []
    with tempfile.TemporaryDirectory() as folder:
        for name in LINKED:
            Path(folder, name).symlink_to(ROOT / name)
        path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "DESCANT_CACHE_DIR": f"{folder}/cache"}
        for block in re.finditer(r"^ *```(.*)\n((?s:.*?))^ *```", text, re.MULTILINE):
            (language, code), line = block.groups(), text.count("\n", 0, block.start()) + 1
            if language in ELSEWHERE and re.fullmatch(ELSEWHERE[language], page):
                continue
            if language != "sh":
                faults.append(f"{page}:{line}: nothing runs a block marked {language!r} on this page")
            elif not code.startswith(EXEMPT):
                command = ["bash", "-euo", "pipefail", "-c", code]
                run = subprocess.run(command, cwd=folder, env=environment, input=b"", capture_output=True, timeout=600)
                print(f"{page}:{line}", "failed" if run.returncode else "ran", flush=True)
                if run.returncode:
                    faults.append(f"{page}:{line}: {(run.stdout[-1000:] + run.stderr).decode(errors='replace')}")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of descant and descant-bench")
    parser.add_argument("pages", nargs="*", help="from the root of the checkout; all by default")
    args = parser.parse_args()
    pages = args.pages or subprocess.check_output(["git", "ls-files", "*.md"], cwd=ROOT, text=True).splitlines()
    if faults := [fault for page in pages for fault in check(page, args.programs.resolve())]:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
