"""Failures that a caller can act on. Each has a stable code and names the next step."""

from typing import Any


class GlassdeskError(Exception):
    code = "internal_error"

    def __init__(
        self, message: str, data: dict[str, Any] | None = None, *, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.data = data or {}
        if code:
            self.code = code


class InvalidRequest(GlassdeskError):
    code = "invalid_request"


class UsageError(InvalidRequest):
    """A flag or argument that can never be right. The command line exits with 2."""


class NotFound(GlassdeskError):
    code = "not_found"


class SettingsError(GlassdeskError):
    code = "invalid_setting"


class StoreError(GlassdeskError):
    code = "store_error"


class StoreUnavailable(StoreError):
    """The database's server is away or busy. A write that is safe to repeat may be tried again."""

    code = "store_unavailable"


class UnknownSymbol(GlassdeskError):
    code = "unknown_symbol"


class AmbiguousSymbol(GlassdeskError):
    code = "ambiguous_symbol"


class MarketDataError(GlassdeskError):
    code = "market_data_error"


class DataConflict(GlassdeskError):
    code = "data_conflict"


class ModelError(GlassdeskError):
    code = "model_error"
