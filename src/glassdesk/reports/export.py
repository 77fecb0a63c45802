"""Writes a run to a file."""

import json
from collections.abc import Callable
from pathlib import Path

from glassdesk.core.errors import InvalidRequest, UsageError
from glassdesk.market.view import MarketView
from glassdesk.reports.markdown import document
from glassdesk.research.result import Analysis

MEDIA_TYPES = {
    "md": "text/markdown; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "json": "application/json",
}
FORMATS: dict[str, Callable[[Analysis], str]] = {
    "md": document,
    "json": lambda analysis: json.dumps(analysis, indent=2, ensure_ascii=False) + "\n",
}


def format_for(chosen: str | None, path: Path | None) -> str:
    """The format that was asked for, or else the one that the file's name suggests."""
    name = (chosen or (path and path.suffix.lstrip(".")) or "md").lower().replace("markdown", "md")
    if name not in FORMATS:
        raise UsageError(f"Cannot export as {name[:20]!r}. Use --format {' or '.join(FORMATS)}.")
    return name


def export(analysis: Analysis, format_name: str, path: Path) -> None:
    write_text(FORMATS[format_name](analysis), path)


def render(analysis: Analysis, format_name: str, view: MarketView) -> bytes:
    return FORMATS[format_name](analysis).encode("utf-8", "backslashreplace")


def write_text(text: str, path: Path) -> None:
    write_file(text.encode("utf-8", "backslashreplace"), path)


def write_file(content: bytes, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InvalidRequest(
            f"Cannot write {path}: {error.strerror}. Choose another file with --out."
        ) from error
