"""A strategy's source. It is parsed here, and run only in the sandbox."""

import ast
import math
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.core.text import decode_text, one_line
from glassdesk.lab.rewriting import for_monty

MOST_SOURCE = 50_000  # characters
ENTRIES = ("on_candle", "on_bar")
Value = int | float | bool | str | None
Params = dict[str, Value]


class BacktestError(GlassdeskError):
    """The strategy is at fault. `data` has the `line` and the `bar`, where there is one."""

    code = "backtest_error"

    def __init__(self, message: str, **data: Any) -> None:
        super().__init__(message, {"line": None, "bar": None, **data})


class Strategy:
    def __init__(self, source: str) -> None:
        if len(source) > MOST_SOURCE:
            raise _too_long()
        self.source = re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff"))
        self.tree = _parsed(self.source)

    @classmethod
    def read(cls, path: Path | str) -> "Strategy":
        try:
            with Path(path).open("rb") as file:
                return cls(decode_text(file.read(4 * MOST_SOURCE + 4)))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InvalidRequest(
                f"Cannot read {one_line(str(path), 200)}: {reason}. Name a strategy's Python file."
            ) from None

    @cached_property
    def runnable(self) -> str:
        return for_monty(self.source, self.tree)

    @cached_property
    def params(self) -> Params:
        """The entries of `PARAMS` that are written as plain values. Only these can be changed."""
        return {name: ast.literal_eval(node) for name, node in self._param_nodes.items()}

    def with_params(self, changes: Mapping[str, Value]) -> "Strategy":
        """The same text with other values, so comments and line numbers stay."""
        for name, value in changes.items():
            if name not in self.params:
                known = ", ".join(self.params) or "none, so add one like PARAMS = {'low': 30}"
                raise InvalidRequest(
                    f"PARAMS has no plain value named {name[:40]!r}. It has {one_line(known)}."
                )
            if not _is_plain(value):
                raise InvalidRequest(f"Give {name} a finite number, true, false or a short text.")
        text = self.source.encode()  # the parser counts columns in bytes
        starts = [0, *(found.end() for found in re.finditer(b"\n", text))]
        for name, node in reversed(self._param_nodes.items()):
            if name in changes:
                first = starts[node.lineno - 1] + node.col_offset
                last = starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
                text = text[:first] + repr(changes[name]).encode() + text[last:]
        return Strategy(text.decode())

    def line_of(self, entry: str, returned: object = ...) -> int | None:
        """The `return` that holds this value, or else the line that defines `entry`."""
        for node in reversed(self.tree.body):
            if isinstance(node, ast.FunctionDef) and node.name == entry:
                returns = [each for each in ast.walk(node) if isinstance(each, ast.Return)]
                holding = [each for each in returns if _holds(each, returned)]
                if not holding and returned is not ... and returned is not None:
                    holding = [r for r in returns if not isinstance(r.value, ast.Constant)]
                return holding[0].lineno if len(holding) == 1 else node.lineno
        return None

    def text_of(self, line: int) -> str:
        return one_line("".join(self.source.split("\n")[line - 1 : line]), 200)

    @cached_property
    def _param_nodes(self) -> dict[str, ast.expr]:
        """In the order of the text."""
        nodes: dict[str, ast.expr] = {}
        for name, node in self._param_entries():
            nodes.pop(name, None)
            with suppress(ValueError, TypeError, RecursionError):
                if _is_plain(ast.literal_eval(node)):
                    nodes[name] = node
        return nodes

    def _param_entries(self) -> list[tuple[str, ast.expr]]:
        for statement in reversed(self.tree.body):
            match statement:
                case (
                    ast.Assign(targets=[ast.Name(id="PARAMS")], value=value)
                    | ast.AnnAssign(target=ast.Name(id="PARAMS"), value=value)
                ):
                    return _entries(value)
        return []


def _entries(node: ast.expr | None) -> list[tuple[str, ast.expr]]:
    match node:
        case ast.Dict(keys=keys, values=values):
            return [
                (key.value, value)
                for key, value in zip(keys, values, strict=True)
                if isinstance(key, ast.Constant) and isinstance(key.value, str)
            ]
        case ast.Call(func=ast.Name(id="dict"), keywords=keywords):
            return [(each.arg, each.value) for each in keywords if each.arg]
    return []


def _is_plain(value: object) -> bool:
    if isinstance(value, int | float):
        return abs(value) < 1e15 and math.isfinite(value)
    return value is None or (isinstance(value, str) and len(value) <= 200)


def _holds(node: ast.AST, value: object) -> bool:
    return any(isinstance(n, ast.Constant) and n.value == value for n in ast.walk(node))


def _parsed(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        place = f" on line {error.lineno}" if error.lineno else ""
        raise BacktestError(f"SyntaxError{place}: {error.msg}.", line=error.lineno) from None
    except (RecursionError, MemoryError):
        raise BacktestError("The strategy is nested too deeply to read. Simplify it.") from None
    except ValueError:
        raise BacktestError("The strategy is not text. Save it as UTF-8.") from None


def _too_long() -> BacktestError:
    return BacktestError(
        f"The strategy is longer than the limit of {MOST_SOURCE:,} characters.", limit=MOST_SOURCE
    )
