#!/usr/bin/env python3
"""Runs the fuzz checks against a seeded sample of mutants of the passes.

Needs cargo-mutants. Further arguments go to it, and its results are in mutants.out.
"""

import argparse
import random
import re
import subprocess

MUTANTS = ["cargo", "mutants", "--package", "foldproof-opt"]
FUZZ_CHECKS = ["--test-package", "foldproof-fuzz", "--cargo-arg=--test=passes", "--timeout", "120"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=150)
    options, further = parser.parse_known_args()

    listing = subprocess.run([*MUTANTS, "--list"], check=True, capture_output=True, text=True)
    sample = random.Random(options.seed).sample(listing.stdout.splitlines(), options.count)
    patterns = [f"--re=^{re.escape(mutant)}$" for mutant in sample]
    command = [*MUTANTS, *FUZZ_CHECKS, "--baseline=skip", *patterns, *further]
    return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    raise SystemExit(main())
