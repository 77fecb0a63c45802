"""Keeps keys out of everything that leaves the process or is written down."""

import json
from urllib.parse import quote

MASK = "[redacted]"
# Shorter values are placeholders such as "none"; masking them would garble ordinary text.
_SHORTEST_SECRET = 8

_known: frozenset[str] = frozenset()


def register_secret(value: str | None) -> None:
    """Mask `value` from now on, also as it is spelled in URLs and JSON."""
    global _known
    if value and len(value) >= _SHORTEST_SECRET:
        _known |= {value, quote(value, safe=""), json.dumps(value)[1:-1]}


def redact(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text
