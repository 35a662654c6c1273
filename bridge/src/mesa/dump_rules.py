"""Runs one of Mesa's rule files and prints its rules as JSON.

Usage: `dump_rules.py file PATH NIR_DIRECTORY`, or `dump_rules.py tuple TEXT`.

The file gets a stand-in for `nir_algebraic`, so it needs neither Mako nor a build. Whatever it
writes goes to the working directory.
"""

import argparse
import ast
import contextlib
import enum
import importlib.util
import io
import json
import os
import sys
import types
from collections.abc import Iterable
from typing import Any

Rule = dict[str, Any]


class Located(tuple):  # type: ignore[type-arg]
    """A tuple that knows the line on which it was written."""

    line = 0


class TestStatus(enum.Enum):
    """What Mesa's own test expects of a rule."""

    PASS = enum.auto()
    XFAIL = enum.auto()
    UNSUPPORTED = enum.auto()


class When:
    """A C predicate over a rule's variables."""

    def __init__(self, expr: str) -> None:
        self.expr = expr


def running_line() -> int:
    """The line that the rule file's top level has reached."""
    frame = sys._getframe()
    while frame.f_back and "__locate__" not in frame.f_locals:
        frame = frame.f_back
    return frame.f_lineno


def locate(items: Iterable[Any], line: int) -> Located:
    located = Located(items)
    located.line = line or running_line()
    return located


class LocateTuples(ast.NodeTransformer):
    """Wraps each tuple display and each `tuple(...)` call in `locate`."""

    def wrap(self, node: ast.expr, line: int) -> ast.AST:
        call = ast.Call(ast.Name("__locate__", ast.Load()), [node, ast.Constant(line)], [])
        for new in (call, call.func, call.args[1]):
            ast.copy_location(new, node)
        return call

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        self.generic_visit(node)
        return self.wrap(node, node.lineno) if isinstance(node.ctx, ast.Load) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        builds_tuple = isinstance(node.func, ast.Name) and node.func.id == "tuple"
        return self.wrap(node, 0) if builds_tuple else node


def encode(value: Any) -> Any:
    """Numbers travel as text, since JSON holds neither NaN nor every 64-bit integer."""
    if isinstance(value, (tuple, list)):
        return [encode(item) for item in value]
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return {"float": repr(value)}
    return {"other": repr(value).lower()}


def describe(rule: Any, pass_name: str, index: int) -> Rule:
    def last(kind: type, otherwise: Any = None) -> Any:
        return next((item for item in reversed(rule[2:]) if isinstance(item, kind)), otherwise)

    status, when = last(TestStatus), last(When)
    return {
        "pass": pass_name,
        "index": index,
        "line": getattr(rule, "line", 0) or getattr(rule[0], "line", 0) or running_line(),
        "search": encode(rule[0]),
        "replace": encode(rule[1]),
        "condition": last(str, "true"),
        "test_status": status and status.name,
        "when": when and when.expr,
    }


def ignore_exact(*expression: Any) -> Any:
    return expression


def type_sizes(name: str) -> list[int]:
    """All that rule files take from `nir_opcodes`, for a file outside a checkout."""
    base = name.rstrip("0123456789")
    if base != name:
        return [int(name[len(base) :])]
    return {"bool": [1, 8, 16, 32], "float": [16, 32, 64]}.get(base, [1, 8, 16, 32, 64])


def stand_in(module: str, **names: Any) -> None:
    sys.modules[module] = types.ModuleType(module)
    vars(sys.modules[module]).update(names)


def run_file(path: str, nir_directory: str) -> list[Rule]:
    rules: list[Rule] = []

    class AlgebraicPass:
        def __init__(self, name: str, transforms: Iterable[Any], *_: Any, **__: Any) -> None:
            rules.extend(describe(rule, name, index) for index, rule in enumerate(transforms))

        def render(self) -> str:
            return ""

        render_tests = render

    def parse_args(parser: argparse.ArgumentParser, *_: Any) -> argparse.Namespace:
        """Gives each required argument a scratch file, and the import path its directory."""
        values = {
            action.dest: action.dest if action.required else action.default
            for action in parser._actions
        }
        return argparse.Namespace(**{**values, "import_path": nir_directory})

    stand_in(
        "nir_algebraic",
        AlgebraicPass=AlgebraicPass,
        TestStatus=TestStatus,
        TransformCondExpr=When,
        ignore_exact=ignore_exact,
    )
    argparse.ArgumentParser.parse_args = parse_args  # type: ignore[assignment,method-assign]
    sys.path[:0] = [os.path.dirname(path), nir_directory]
    sys.argv = [path]
    if importlib.util.find_spec("nir_opcodes"):
        importlib.import_module("nir_opcodes")  # as the real `nir_algebraic` does
    else:
        stand_in("nir_opcodes", type_sizes=type_sizes)

    with open(path, "rb") as source:
        code = compile(LocateTuples().visit(ast.parse(source.read(), path)), path, "exec")
    names = {"__name__": "__main__", "__file__": path, "__locate__": locate}
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(code, names)  # noqa: S102 (running the file is the point)
    except SystemExit as stop:
        if stop.code:
            raise
    return rules


def is_rule(value: Any) -> bool:
    search = value[0] if isinstance(value, tuple) and len(value) >= 2 else None
    return isinstance(search, tuple) and len(search) >= 2 and isinstance(search[0], str)


def read_tuples(text: str) -> list[Rule]:
    """Reads pasted rules, in which a bare name is the variable of that name."""
    code = compile(f"[{text}\n]", "the rule", "eval")
    names: dict[str, Any] = {name: name for name in code.co_names}
    names.update(__builtins__={}, ignore_exact=ignore_exact, float=float, NAN=float("nan"))
    names.update(TestStatus=TestStatus, when=When)
    rules = eval(code, names)
    if not all(map(is_rule, rules)):
        sys.exit("expected a search and a replacement, as in (('iadd', a, 0), a)")
    return [describe(locate(rule, 1), "", 0) for rule in rules]


def opcodes_with_32_bit_index() -> list[str]:
    """The extracts and inserts that the rule file's `nir_opcodes` gives an index of fixed size."""
    opcodes = getattr(sys.modules.get("nir_opcodes"), "opcodes", {})
    return [
        name
        for name, opcode in opcodes.items()
        if name.startswith(("extract_", "insert_")) and opcode.input_types[-1].endswith("32")
    ]


if __name__ == "__main__":
    is_file = sys.argv[1] == "file"
    found = run_file(*sys.argv[2:]) if is_file else read_tuples(sys.argv[2])
    print(json.dumps({"rules": found, "with_32_bit_index": opcodes_with_32_bit_index()}))
