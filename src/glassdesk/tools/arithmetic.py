"""Arithmetic on a parsed expression. Nothing is executed, and every step is a float."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable
from typing import Any

from glassdesk.core.errors import InvalidRequest

MAX_EXPRESSION = 2000
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "round": lambda value, digits=0: round(value, max(min(int(digits), 20), -20)),
    **{name: getattr(math, name) for name in ("floor", "ceil", "sqrt", "log", "exp")},
}
_ALLOWED = f"Use numbers, brackets, + - * / // % ** and {', '.join(_FUNCTIONS)}."
# Python would read each of these, but not as it was probably meant.
_MISLEADING = {
    r"[\d)]% ?[-+]": "% is the remainder here. Write 5% as 0.05.",
    r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)": "Write 1,500 as 1500, and two arguments as 1, 500.",
    "#": f"Leave comments out. {_ALLOWED}",
}


def evaluate(expression: str) -> float:
    text = " ".join(expression.replace("^", "**").replace("×", "*").replace("÷", "/").split())
    for pattern, advice in _MISLEADING.items():
        if re.search(pattern, text):
            raise InvalidRequest(advice)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InvalidRequest(f"That is not an arithmetic expression. {_ALLOWED}") from None
    try:
        return finite(_value(tree.body))
    except ZeroDivisionError:
        raise InvalidRequest("The expression divides by zero.") from None
    except (ValueError, OverflowError, TypeError, RecursionError):
        raise InvalidRequest("The expression has no finite value, or is too long.") from None


def finite(value: float) -> float:
    """Without the last digits, in which binary fractions show."""
    if not math.isfinite(value):
        raise InvalidRequest("The result is too large to be a number.")
    return float(f"{value:.15g}")


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return float(number)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left), _value(right))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            return float(_FUNCTIONS[name](*map(_value, arguments)))
    raise InvalidRequest(f"Only arithmetic can be calculated. {_ALLOWED}")
