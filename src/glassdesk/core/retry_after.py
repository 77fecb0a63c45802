"""Reads the Retry-After header of a vendor or a model's server."""

import re
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime

from glassdesk.core.clock import utc_now


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a number or a date. None if it is missing or unreadable."""
    header = headers.get("retry-after") or ""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return max((moment.replace(tzinfo=moment.tzinfo or UTC) - utc_now()).total_seconds(), 0)
