"""The prover against plain z3 and Bitwuzla, on the direct encoding of the same obligations."""

import hashlib
import importlib
import json
import multiprocessing
import random
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from common import foldproof, row

CAP_SECONDS = 5
TIMEOUT = "timeout"


@dataclass
class Query:
    path: Path
    rule: int
    #: What the rule's verdict says that the answer must be, if it says.
    expected: str | None


def ask_z3(text: str) -> str:
    solver = importlib.import_module("z3").Solver()
    solver.from_string(text)
    return str(solver.check())


def ask_bitwuzla(text: str) -> str:
    bitwuzla = importlib.import_module("bitwuzla")
    parser = bitwuzla.Parser(bitwuzla.TermManager(), bitwuzla.Options())
    parser.parse(text.replace("(check-sat)", ""), True, False)
    return str(parser.bitwuzla().check_sat())


SOLVERS: dict[str, Callable[[str], str]] = {"z3": ask_z3, "Bitwuzla": ask_bitwuzla}


def serve(name: str, pipe: Connection) -> None:
    """The cap is on CPU time, so that a busy machine changes nothing. It ends this process."""
    SOLVERS[name]("(set-logic ALL)(assert false)")
    while True:
        text, started = pipe.recv(), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, CAP_SECONDS)
        answer = SOLVERS[name](text)
        signal.setitimer(signal.ITIMER_PROF, 0)
        pipe.send((answer, time.process_time() - started))


def answers(name: str, texts: list[str], log: Path) -> Iterator[tuple[str, float]]:
    """Each answer and its CPU time. One that is in the log is not sought again."""
    lines = log.read_text().splitlines() if log.exists() else []
    known = {key: (answer, seconds) for key, answer, seconds in map(json.loads, lines)}
    worker = None
    for text in texts:
        key = hashlib.sha256(f"{name} {text}".encode()).hexdigest()
        if key not in known:
            if worker is None:
                worker, theirs = multiprocessing.Pipe()
                process = multiprocessing.Process(target=serve, args=(name, theirs), daemon=True)
                process.start()
                theirs.close()
            try:
                worker.send(text)
                known[key] = worker.recv()
            except EOFError:
                process.join()
                if process.exitcode != -signal.SIGPROF:
                    sys.exit(f"{name} failed on\n{text}")
                known[key], worker = (TIMEOUT, CAP_SECONDS), None
            with log.open("a") as file:
                print(json.dumps([key, *known[key]]), file=file)
        yield known[key]


def queries(results: list[dict[str, Any]], directory: Path) -> list[Query]:
    by_rule = defaultdict(list)
    for path in directory.iterdir():
        rule, position = map(int, path.name.split("-")[:2])
        by_rule[rule].append((position, path))
    found = []
    for rule, paths in sorted(by_rule.items()):
        verdict, text = results[rule]["verdict"], results[rule]["rule"]
        is_exact = "~" not in text and "mp " not in text
        for position, path in sorted(paths):
            holds = verdict == "proved" and is_exact
            holds |= verdict == "proved-real" and "-real-" in path.name
            # The prover stops at the query that refutes, so that is the last one written.
            fails = verdict == "refuted" and is_exact and position == max(paths)[0]
            found.append(Query(path, rule, "unsat" if holds else "sat" if fails else None))
    return found


def on_our_terms(asked: list[Query], texts: list[str], times: list[float]) -> float:
    """What a peer takes if equal queries are free, and all the modes of a size share one cap."""
    seen: set[str] = set()
    by_size: dict[tuple[object, ...], float] = defaultdict(float)
    for query, text, seconds in zip(asked, texts, times, strict=True):
        kind, *rest = query.path.stem.split("-")[2:]
        by_size[query.rule, kind, *filter(str.isdigit, rest)] += 0 if text in seen else seconds
        seen.add(text)
    return sum(min(seconds, CAP_SECONDS) for seconds in by_size.values())


def compare(
    work: str, prove: list[object], goals: dict[str, str], every: int, scratch: Path, logs: Path
) -> bool:
    """Takes one query in `every`, evenly, which keeps the share of hard ones. False on a contradiction."""
    prove, directory = ["--no-cache", "--no-hints", *prove], scratch / f"queries of {work}"
    ours = foldproof("prove", *prove)
    reasons = [result.get("reason", "") for result in ours.json["results"]]
    late = sum("out of time" in reason or "z3 failed" in reason for reason in reasons)
    whole = queries(foldproof("prove", *prove, "--emit-smt", directory).json["results"], directory)
    sample, agrees = whole[random.Random(1).randrange(every) :: every], True
    for name, goal in goals.items():
        asked = [query for query in sample if name == "z3" or "-real-" not in query.path.name]
        # The first line is a comment that names the rule.
        texts = [query.path.read_text().split("\n", 1)[1] for query in asked]
        given = list(answers(name, texts, logs / f"{name}.jsonl"))
        for query, (answer, _) in zip(asked, given, strict=True):
            if {answer, query.expected} == {"sat", "unsat"}:
                print(f"{name} says {answer} to {query.path}", file=sys.stderr)
                agrees = False
        seconds = sum(seconds for _, seconds in given) * len(whole) / len(sample)
        open_rules = {
            query.rule
            for query, (answer, _) in zip(asked, given, strict=True)
            if answer not in ("sat", "unsat")
        }
        peer = f"{name}: {seconds:.0f} s; {len(open_rules)} rules open in {len(asked)} of {len(whole)} queries"
        row(
            work,
            f"{ours.cpu_seconds:.1f} s; {late} rules open",
            peer,
            seconds / ours.cpu_seconds,
            goal,
        )
        if every == 1:
            thrifty = on_our_terms(asked, texts, [seconds for _, seconds in given])
            cells = f"{ours.cpu_seconds:.1f} s", f"{name}: {thrifty:.0f} s"
            row("The same, on our terms", *cells, thrifty / ours.cpu_seconds, "")
    return agrees
