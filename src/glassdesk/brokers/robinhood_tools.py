"""What glassdesk asks of Robinhood's tools, checked against the schemas that they advertise."""

from collections.abc import Iterator, Mapping
from typing import Any

PLACE = "place_equity_order"

# Every argument is text. Where values are named, the tool must accept each of them.
_ALWAYS_SENT: dict[str, dict[str, tuple[str, ...]]] = {
    "get_accounts": {},
    "get_portfolio": {"account_number": ()},
    "get_equity_positions": {"account_number": ()},
    "get_equity_orders": {"account_number": ()},
    "cancel_equity_order": {"account_number": (), "order_id": ()},
    PLACE: {
        "account_number": (),
        "symbol": (),
        "side": ("buy", "sell"),
        "type": ("market", "limit"),
        "quantity": (),
        "time_in_force": ("gfd",),
        "ref_id": (),
    },
}
_SOMETIMES_SENT: dict[str, dict[str, tuple[str, ...]]] = {PLACE: {"limit_price": ()}}


def misfits(schemas: Mapping[str, Any]) -> dict[str, str]:
    """For each tool that cannot be called as glassdesk would call it, the reason."""
    found = {tool: "; ".join(_faults(tool, schemas.get(tool))) for tool in _ALWAYS_SENT}
    return {tool: f"{tool} {faults}" for tool, faults in found.items() if faults}


def _faults(tool: str, schema: Any) -> Iterator[str]:
    if schema is None:
        yield "is not offered"
        return
    always, offered = _ALWAYS_SENT[tool], schema.get("properties") or {}
    yield from (f"requires {name}" for name in schema.get("required") or () if name not in always)
    for name, values in {**always, **_SOMETIMES_SENT.get(tool, {})}.items():
        if name not in offered:
            yield f"takes no {name}"
        elif not _takes_text(offered[name], values):
            yield f"takes another kind of {name}"


def _takes_text(schema: Any, values: tuple[str, ...]) -> bool:
    if not isinstance(schema, dict):
        return False
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return any(_takes_text(choice, values) for choice in choices)
    allowed = [schema["const"]] if "const" in schema else schema.get("enum", values)
    return "string" in schema.get("type", ()) and all(value in allowed for value in values)
