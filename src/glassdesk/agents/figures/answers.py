"""A tool's answer as evidence."""

from datetime import datetime
from typing import Any

from glassdesk.core.evidence import Evidence

JSON = "json"  # the unit of evidence whose value is a tool's whole answer


def evidence_from_answer(
    id: str, name: str, data: Any, *, source: str | None = None, known_at: datetime | None = None
) -> Evidence:
    """`data` is kept as it is, so the evidence can be journalled and checked again on replay."""
    return Evidence(id, name, data, JSON, known_at=known_at, source=source)
