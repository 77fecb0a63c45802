"""Spans around jobs and model calls. They cost nothing until a tracer is set."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from glassdesk.core.secrets import redact

_tracer: Any = None


def use_tracer(tracer: Any) -> None:
    """An OpenTelemetry tracer, or None."""
    global _tracer
    _tracer = tracer


@contextmanager
def span(name: str, **attributes: str | float) -> Iterator[None]:
    """A failure is recorded by its code alone, since its text may quote a prompt or a key."""
    if _tracer is None:
        yield
        return
    from opentelemetry.trace import StatusCode

    named = {
        f"glassdesk.{key}": redact(value) if isinstance(value, str) else value
        for key, value in attributes.items()
    }
    with _tracer.start_as_current_span(
        name, attributes=named, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield
        except Exception as error:
            current.set_status(StatusCode.ERROR, str(getattr(error, "code", type(error).__name__)))
            raise
