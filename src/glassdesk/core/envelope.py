"""The one shape of every answer: `{"ok": true, "data"}` or `{"ok": false, "error"}`."""

import dataclasses
import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.secrets import redact

Envelope = dict[str, Any]
_AS_THEY_ARE = frozenset({type(None), bool, int})


def success(data: object) -> Envelope:
    return {"ok": True, "data": jsonable(data)}


def failure(error: GlassdeskError) -> Envelope:
    body = {"code": error.code, "message": error.message, "data": error.data}
    return {"ok": False, "error": jsonable(body)}


def jsonable(value: Any) -> Any:
    """Plain JSON values with keys masked. Decimals become numbers and NaN becomes null."""
    kind = type(value)  # nearly everything is one of these, and payloads are large
    if kind is str:
        return redact(value)
    if value is None or isinstance(value, int) or (kind is float and math.isfinite(value)):
        return value
    if kind is dict or isinstance(value, Mapping):
        return {
            redact(key if type(key) is str else str(jsonable(key))): (
                item if type(item) in _AS_THEY_ARE else jsonable(item)
            )
            for key, item in value.items()
        }
    if kind is list or isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return _converted(value)


def _converted(value: Any) -> Any:
    if isinstance(value, Enum):
        return jsonable(value.value)
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    if hasattr(value, "model_dump"):
        return jsonable(value.model_dump())
    if dataclasses.is_dataclass(value):
        return {f.name: jsonable(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if hasattr(value, "tolist"):  # NumPy scalars and arrays
        return jsonable(value.tolist())
    raise TypeError(f"{type(value).__name__} has no JSON form")
