"""How much the workers take on."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from glassdesk.store.holders import LEASE_SECONDS

Players = Mapping[str, Callable[[str], Awaitable[Any]]]
MAIN_LANE, BRIEF_LANE = "main", "briefs"


@dataclass(frozen=True)
class Limits:
    at_once: int = 2
    per_worker: int | None = None
    briefs_at_once: int = 128
    unfinished: int = 1000
    lease_seconds: float = LEASE_SECONDS


def lane_of(kind: str) -> str:
    """A brief calls no model and takes seconds, so it does not wait behind analyses."""
    return BRIEF_LANE if kind == "brief" else MAIN_LANE
