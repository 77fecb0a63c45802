"""Logs and traces, from the settings. Neither ever holds a key."""

import json
import logging
import threading
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from glassdesk import __version__
from glassdesk.core.errors import SettingsError
from glassdesk.core.secrets import RedactingFormatter, redact, register_secret
from glassdesk.core.tracing import use_tracer
from glassdesk.settings import Settings, invalid
from glassdesk.store.fence import current_job

_USUAL_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_provider: Any = None


class JsonLines(logging.Formatter):
    """One object a line. A record made inside a job carries its run's id."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "pid": record.process,
        }
        if run_id := current_job():
            line["run_id"] = run_id
        line |= {name: value for name, value in vars(record).items() if name not in _USUAL_FIELDS}
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(
            {
                name: value if isinstance(value, int | float | None) else redact(str(value))
                for name, value in line.items()
            }
        )


def observe(settings: Settings, *, timed: bool = False) -> None:
    """`timed` dates each line of text, for a log that is read later."""
    logging.getLogger("glassdesk").setLevel(settings.log_level)
    chosen = settings.find("GLASSDESK_LOG_FORMAT")
    if chosen and chosen.value.lower() not in ("text", "json"):
        raise invalid(chosen, "text or json")
    if chosen and chosen.value.lower() == "json":
        _format_with(JsonLines())
        logging.captureWarnings(True)  # these two would write lines of plain text
        threading.excepthook = _log_thread_error
    elif timed:
        _format_with(RedactingFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    if settings.switch("GLASSDESK_TRACES", False) and _provider is None:
        _trace(settings)


def flush() -> None:
    """Sends the spans that are waiting. An orderly exit does this by itself."""
    if _provider is not None:
        _provider.force_flush(5000)


def _log_thread_error(ended: threading.ExceptHookArgs) -> None:
    logging.getLogger("glassdesk").error("A thread raised.", exc_info=ended.exc_value)


def _format_with(formatter: logging.Formatter) -> None:
    for handler in logging.getLogger().handlers:
        handler.setFormatter(formatter)


def _trace(settings: Settings) -> None:
    global _provider
    base = settings.text("OTEL_EXPORTER_OTLP_ENDPOINT")
    endpoint = settings.text("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or (
        base and f"{base.rstrip('/')}/v1/traces"
    )
    if not endpoint:
        raise SettingsError(
            "GLASSDESK_TRACES needs a collector. Set OTEL_EXPORTER_OTLP_ENDPOINT to its address."
        )
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise SettingsError(
            "GLASSDESK_TRACES needs OpenTelemetry. Install glassdesk with its `otel` extra."
        ) from None
    service = settings.text("OTEL_SERVICE_NAME") or "glassdesk"
    resource = Resource.create({"service.name": service, "service.version": __version__})
    exporter = OTLPSpanExporter(endpoint=endpoint, headers=_headers(settings))
    _provider = TracerProvider(resource=resource)
    _provider.add_span_processor(BatchSpanProcessor(exporter))
    use_tracer(_provider.get_tracer("glassdesk", __version__))


def _headers(settings: Settings) -> dict[str, str]:
    """Read here, since the exporter would not see those of a `.env` file."""
    pairs = (settings.text("OTEL_EXPORTER_OTLP_HEADERS") or "").split(",")
    headers = {
        name.strip(): unquote(value.strip())
        for name, _, value in (pair.partition("=") for pair in pairs if "=" in pair)
    }
    for value in headers.values():
        register_secret(value)
    return headers
