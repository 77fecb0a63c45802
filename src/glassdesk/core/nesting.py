"""How deep a JSON document is, found without recursion."""

from typing import Any


def is_deeper_than(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        nested = (each for each in level if isinstance(each, dict | list))
        level = [v for each in nested for v in (each.values() if isinstance(each, dict) else each)]
    return bool(level)
