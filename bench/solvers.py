#!/usr/bin/env python3
"""Gives plain z3 and Bitwuzla a seeded sample of a run's queries, and compares their answers.

Needs the z3-solver and bitwuzla packages, and `cargo build --release`. Further arguments go to
`foldproof prove`. It fails if a solver finds a model of a query that a proof rests on, or none for
the query that refuted a rule.
"""

import argparse
import importlib
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

BINARY = Path(__file__).resolve().parent.parent / "target/release/foldproof"


def ask_z3(query: Path, milliseconds: int) -> str:
    solver = importlib.import_module("z3").Solver()
    solver.set("timeout", milliseconds)
    solver.from_file(str(query))
    return str(solver.check())


def ask_bitwuzla(query: Path, milliseconds: int) -> str:
    if "-real-" in query.name:
        return "not asked, since it has no reals"
    bitwuzla = importlib.import_module("bitwuzla")
    options = bitwuzla.Options()
    options.set(bitwuzla.Option.TIME_LIMIT_PER, milliseconds)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(query.read_text().replace("(check-sat)", ""), True, False)
    return str(parser.bitwuzla().check_sat())


def expectations(results: list[dict[str, Any]], directory: Path) -> dict[Path, str]:
    """The answer that each query must have, where the verdict of its rule says."""
    by_rule = defaultdict(list)
    for query in sorted(directory.iterdir()):
        by_rule[int(query.name.split("-")[0])].append(query)
    expected = {}
    for number, queries in by_rule.items():
        result = results[number]
        is_exact = "~" not in result["rule"] and "mp " not in result["rule"]
        if result["verdict"] == "proved" and is_exact:
            expected.update(dict.fromkeys(queries, "unsat"))
        elif result["verdict"] == "proved-real":
            expected.update({query: "unsat" for query in queries if "-real-" in query.name})
        elif result["verdict"] == "refuted" and is_exact:
            # The prover stops at the query that refutes, so that is the last one written.
            expected[max(queries, key=lambda query: int(query.name.split("-")[1]))] = "sat"
    return expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--milliseconds", type=int, default=2000)
    options, further = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as scratch:
        prove = [str(BINARY), "prove", "--no-hints", "--format", "json", "--emit-smt", scratch]
        run = subprocess.run([*prove, *further], stdout=subprocess.PIPE, check=False)
        if run.returncode not in (0, 1, 3):
            return run.returncode
        expected = expectations(json.loads(run.stdout)["results"], Path(scratch))
        sample = random.Random(options.seed).sample(sorted(expected), options.count)
        contradictions = 0
        for name, ask in [("z3", ask_z3), ("Bitwuzla", ask_bitwuzla)]:
            answers = {query: ask(query, options.milliseconds) for query in sample}
            for query, answer in answers.items():
                if answer in ("sat", "unsat") and answer != expected[query]:
                    contradictions += 1
                    print(f"{name} says {answer}: {query.read_text().splitlines()[0]}")
            print(f"{name}: {dict(Counter(answers.values()))}", flush=True)
    print(f"{contradictions} contradictions in {len(sample)} of {len(expected)} queries")
    return 1 if contradictions else 0


if __name__ == "__main__":
    sys.exit(main())
