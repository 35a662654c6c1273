#!/usr/bin/env python3
"""Measures each of foldproof's speed goals beside its peer, and prints a table.

It builds what it needs with cargo and cc. The rows need the z3-solver and bitwuzla packages, LLVM 22
and cargo-fuzz. It fails if a peer contradicts a verdict.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import solvers
from common import BINARY, ROOT, foldproof, row, run

PASSES = ["algebraic", "conversions", "modifiers", "contraction", "precision"]
TARGETS = {"llvm-opt": 10_000, "llc": 3_000, "spirv-opt": 5_000, "vulkan": 300, "aco": 1_000}
EXAMPLE = ROOT / "target/release/examples/interpreter_speed"


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch, self.agrees = options, scratch, True
        self.logs: Path = options.keep or scratch
        self.logs.mkdir(parents=True, exist_ok=True)
        # A campaign that several rows need is run once, so that they agree.
        self.campaigns: dict[tuple[object, ...], dict[str, float]] = {}

    def fuzz(self, programs: int, *arguments: object, jobs: int = 1) -> dict[str, float]:
        options = ["--programs", programs, "--jobs", jobs, "--seed", 99, "--out", self.scratch]
        words = (*options, *arguments)
        if words not in self.campaigns:
            self.campaigns[words] = foldproof("fuzz", *words).json
        return self.campaigns[words]

    def rate(self, name: str, jobs: int = 1) -> float:
        result = self.fuzz(50_000, "--pass", name, jobs=jobs)
        return result["programs"] / result["seconds"]

    def mesa(self) -> None:
        goals = {"z3": "30", "Bitwuzla": "20"}
        self.agrees &= solvers.compare(
            "Mesa", [self.options.mesa], goals, self.options.every, self.scratch, self.logs
        )

    def identities(self) -> None:
        prove = [self.options.identities, "--denormals", "keep", "--rounding", "rtne"]
        self.agrees &= solvers.compare(
            "Identities", prove, {"Bitwuzla": "5"}, 1, self.scratch, self.logs
        )

    def interpreter(self) -> None:
        run("cc", "-O3", "-march=native", ROOT / "bench/half_pairs.c", "-o", self.scratch / "pairs")
        ours, peer = float(run(EXAMPLE, "pairs").output), float(run(self.scratch / "pairs").output)
        row("All pairs of halves", f"{ours:.2f} s", f"by hand: {peer:.2f} s", peer / ours, "0.33")
        for line in run(EXAMPLE).output.splitlines():
            mode, ours, peer = line.split()[0], *map(float, line.split()[1:])
            row(
                f"50 instructions, {mode}",
                f"{ours:.0f} ns",
                f"rustc_apfloat: {peer:.0f} ns",
                peer / ours,
                "100",
            )

    def passes(self) -> None:
        result = self.fuzz(TARGETS["llvm-opt"], "--target", "llvm-opt", "--exe", "opt-22")
        peer = result["programs"] / result["compiler_seconds"]
        for name in PASSES:
            ours = self.rate(name)
            row(
                f"`fuzz --pass {name}`",
                f"{ours:.0f}/s",
                f"`opt` alone: {peer:.0f}/s",
                ours / peer,
                "5",
            )

    def targets(self) -> None:
        for name, programs in TARGETS.items():
            exe = {"llvm-opt": ["--exe", "opt-22"], "llc": ["--exe", "llc-22"]}.get(name, [])
            result = self.fuzz(programs, "--target", name, *exe)
            ours, peer = programs / result["seconds"], programs / result["compiler_seconds"]
            row(
                f"`fuzz --target {name}`",
                f"{ours:.0f}/s",
                f"the compiler alone: {peer:.0f}/s",
                ours / peer,
                "0.5",
            )

    def libfuzzer(self) -> None:
        corpus = tempfile.mkdtemp(dir=self.scratch)
        limits = ["-max_total_time=20", "-len_control=0", "-max_len=2432"]
        said = run(
            "cargo", "fuzz", "run", "-s", "none", "-O", "algebraic", corpus, "--", *limits
        ).output
        runs, seconds = re.findall(r"Done (\d+) runs in (\d+) second", said)[-1]
        ours, peer = int(runs) / int(seconds), self.rate("algebraic")
        row("cargo-fuzz", f"{ours:.0f}/s", f"`fuzz --pass`: {peer:.0f}/s", ours / peer, "0.2")

    def reduction(self) -> None:
        case, module, test = (self.scratch / name for name in ["long.ssa", "long.ll", "test.sh"])
        for path, text in zip([case, module], long_finding(), strict=True):
            path.write_text(text)
        test.write_text(
            f'#!/bin/sh\nllc-22 -mtriple=amdgcn -mcpu=gfx1030 "$1" -o "$1.s" || exit 1\n'
            f'"{BINARY}" tv "$1" "$1.s" --timeout 0.2 --jobs 1 >/dev/null\nstatus=$?\nrm "$1.s"\n[ $status = 1 ]\n'
        )
        test.chmod(0o755)
        ours = run(BINARY, "reduce", case, allowed=(1,))
        peer = run("llvm-reduce-22", "--test", test, module, "-o", self.scratch / "short.ll")
        sizes = [
            len(re.findall(r"^ +%\S+ = ", text, re.MULTILINE))
            for text in [ours.output, (self.scratch / "short.ll").read_text()]
        ]
        cells = (
            f"{ours.wall_seconds:.2f} s, to {sizes[0]}",
            f"`llvm-reduce`: {peer.wall_seconds:.1f} s, to {sizes[1]}",
        )
        row("Reducing 100 instructions", *cells, peer.wall_seconds / ours.wall_seconds, "10")

    def cores(self) -> None:
        prove = [self.options.mesa, "--no-cache", "--no-hints", "--jobs"]
        one, two = (foldproof("prove", *prove, jobs).wall_seconds for jobs in (1, 2))
        row("Mesa on two cores", f"{two:.1f} s", f"one: {one:.1f} s", one / two, "1.8")
        one, two = (self.rate("algebraic", jobs) for jobs in (1, 2))
        row("A campaign on two cores", f"{two:.0f}/s", f"one: {one:.0f}/s", two / one, "1.8")


def long_finding() -> tuple[str, str]:
    """One program as a case and as LLVM IR. In its middle is a narrowed product, which llc 22 gets wrong."""
    dice, names, ours, theirs = random.Random(1), ["%a", "%b", "%c"], [], []
    for index in range(97):
        opcode, operands = (
            dice.choice(["fadd", "fmul", "fsub"]),
            f"{names[-1]}, {dice.choice(names[:3])}",
        )
        ours.append(f"%v{index}:f32 = {opcode} {operands}")
        theirs.append(f"%v{index} = {opcode} float {operands}")
        names.append(f"%v{index}")
    ours[48:48] = ["%p:f32 = fmul %v47, %d", "%h:f16 = f2f16 %p"]
    theirs[48:48] = ["%p = fmul float %v47, %d", "%h = fptrunc float %p to half"]
    theirs += [
        "%r = insertvalue {half, float} poison, half %h, 0",
        "%s = insertvalue {half, float} %r, float %v96, 1",
    ]
    inputs = "".join(f"input 1.0, 1.0, 0.5, {zero}\n" for zero in ["0.0", "-0.0"])
    case = (
        "function f(%a:f32, %b:f32, %c:f32, %d:f32) {\n" + "\n".join(ours) + "\nreturn %h, %v96 }\n"
    )
    module = "define {half, float} @f(float %a, float %b, float %c, float %d) {\n" + "\n".join(
        theirs
    )
    return (
        case + inputs + 'target llc\nchip gfx1030\ncompiler "llc-22"\n',
        module + "\nret {half, float} %s\n}\n",
    )


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in [
        Bench.mesa,
        Bench.identities,
        Bench.interpreter,
        Bench.passes,
        Bench.targets,
        Bench.libfuzzer,
        Bench.reduction,
        Bench.cores,
    ]
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; default: all")
    parser.add_argument("--mesa", type=Path, help="a checkout, for `mesa` and `cores`")
    parser.add_argument("--identities", type=Path, help="a .rules file, for `identities`")
    parser.add_argument(
        "--every", type=int, default=25, help="give the peers one of so many of Mesa's queries"
    )
    parser.add_argument(
        "--keep", type=Path, help="a directory that keeps the peers' answers for the next run"
    )
    options = parser.parse_args()
    for part in options.parts or PARTS:
        needed = {"mesa": "mesa", "cores": "mesa", "identities": "identities"}.get(part)
        if part not in PARTS or (needed and not getattr(options, needed)):
            parser.error(f"`{part}` needs --{needed}" if needed else f"there is no part `{part}`")
    for name in ["mesa", "identities", "keep"]:
        setattr(options, name, getattr(options, name) and getattr(options, name).resolve())

    os.chdir(ROOT)
    run("cargo", "build", "--release", "-p", "foldproof", "--bins", "--example", EXAMPLE.name)
    print("| Work | foldproof | Peer | Ratio | Goal |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for part in options.parts or PARTS:
            PARTS[part](bench)
    return 0 if bench.agrees else 1


if __name__ == "__main__":
    sys.exit(main())
