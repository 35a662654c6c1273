#!/usr/bin/env python3
"""Times the staged prover against plain z3 on the same rules, and compares their verdicts.

Usage: `bench/engines.py PATH [PROVE OPTIONS...]`, after `cargo build --release`.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

BINARY = Path(__file__).resolve().parent.parent / "target/release/foldproof"
DECIDED = {"proved", "proved-real", "refuted", "vacuous"}


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure(engine: str, arguments: list[str]) -> tuple[float, list[dict[str, Any]]]:
    """The CPU time of one run, importing included, and its results."""
    before = cpu_seconds()
    command = [str(BINARY), "prove", "--engine", engine, "--no-cache", "--no-hints"]
    command += ["--format", "json", *arguments]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if run.returncode not in (0, 1, 3):
        sys.exit(run.returncode)
    seconds, results = cpu_seconds() - before, json.loads(run.stdout)["results"]
    verdicts = Counter(result["verdict"] for result in results)
    print(f"{engine}: {seconds:.1f} CPU seconds; {dict(sorted(verdicts.items()))}", flush=True)
    return seconds, results


def main() -> int:
    staged_seconds, staged = measure("staged", sys.argv[1:])
    plain_seconds, plain = measure("z3", sys.argv[1:])
    print(f"ratio: {plain_seconds / staged_seconds:.1f}")
    contradictions = [
        f"{a['file']}:{a['line']}: staged says {a['verdict']}, z3 says {b['verdict']}"
        for a, b in zip(staged, plain)
        if a["verdict"] != b["verdict"] and {a["verdict"], b["verdict"]} <= DECIDED
    ]
    print(*contradictions, f"{len(contradictions)} contradictions", sep="\n")
    return 1 if contradictions else 0


if __name__ == "__main__":
    sys.exit(main())
