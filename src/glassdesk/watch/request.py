"""What a check was asked to do. It is stored with the run, so that a resume does the same."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

DEFAULT_MAX_COST, DEFAULT_MAX_RERUNS = 1.0, 5


@dataclass(frozen=True)
class CheckOptions:
    """As a person gives them. What is left out comes from the settings."""

    as_of: str | None = None
    model: str | None = None
    lang: str | None = None
    max_cost: float | None = None
    max_reruns: int | None = None
    send: bool = True


class CheckRequest(BaseModel):
    model_config = ConfigDict(frozen=True)

    as_of: str | None = None  # None is live
    model: str | None = None  # None keeps each verdict's own
    lang: str | None = None  # None writes the digest in English, and each analysis as before
    max_cost: float = DEFAULT_MAX_COST
    cap_was_set: bool = False
    max_reruns: int = DEFAULT_MAX_RERUNS
    send: bool = True
    send_quiet: bool = False
