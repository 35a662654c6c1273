"""Runs programs, and says what they cost."""

import json
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "target/release/foldproof"


@dataclass
class Run:
    output: str
    cpu_seconds: float
    wall_seconds: float

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: object, allowed: tuple[int, ...] = (0,)) -> Run:
    cpu, wall = children_seconds(), time.monotonic()
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode not in allowed:
        sys.exit(f"{' '.join(words)} ended with {done.returncode}:\n{done.stderr[-2000:]}")
    return Run(
        done.stdout + done.stderr * (not done.stdout),
        children_seconds() - cpu,
        time.monotonic() - wall,
    )


def foldproof(command: str, *arguments: object) -> Run:
    return run(BINARY, command, "--format", "json", *arguments, allowed=(0, 1, 3))


def row(work: str, ours: str, peer: str, ratio: float, goal: str) -> None:
    print(f"| {work} | {ours} | {peer} | {ratio:.2f} | {goal} |", flush=True)
