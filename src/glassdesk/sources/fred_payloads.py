"""FRED's observations, whether fetched or read from a file."""

from datetime import date
from typing import Any

from glassdesk.core.records import Batch, Observation
from glassdesk.sources.shapes import expecting, finite

_MISSING = (".", "")


def parse_observations(payload: Any, series_id: str, source: str) -> Batch:
    """Each value keeps its vintage: the first day on which the reply shows that it stood."""
    with expecting("FRED observations", source):
        observations = [
            Observation(
                series_id,
                date.fromisoformat(row["date"]),
                None if row["value"] in _MISSING else finite(row["value"]),
                date.fromisoformat(row["realtime_start"]),
            )
            for row in payload["observations"]
        ]
    batch = Batch(source, observations=observations)
    vintages = {observation.vintage for observation in observations}
    if len(vintages) == 1 and len(observations) > 1:
        batch.notes.append(
            f"{series_id} is given as it stood on {vintages.pop()}, so none of it counts as known "
            "before then."
        )
    return batch
