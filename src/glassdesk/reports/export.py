"""Writes a run to a file."""

import json
from pathlib import Path

from glassdesk.core.errors import InvalidRequest, UsageError
from glassdesk.market.view import MarketView
from glassdesk.research.result import Analysis

MEDIA_TYPES = {
    "md": "text/markdown; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "json": "application/json",
}
_ALIASES = {"markdown": "md", "htm": "html"}


def format_asked(chosen: str | None, path: Path | None, usual: str) -> str:
    """The format that was chosen, or else the one that the file's name suggests."""
    return (chosen or (path and path.suffix.lstrip(".")) or usual).lower()


def format_for(chosen: str | None, path: Path | None) -> str:
    """For an analysis."""
    name = format_asked(chosen, path, "md")
    if (name := _ALIASES.get(name, name)) not in MEDIA_TYPES:
        raise UsageError(f"Cannot export as {name[:20]!r}. Use --format {', '.join(MEDIA_TYPES)}.")
    return name


def render(analysis: Analysis, format_name: str, view: MarketView) -> bytes:
    """`view` is on the run's clock. Each format's library is loaded only for that format."""
    if (name := format_for(format_name, None)) == "json":
        return to_json(analysis)
    from glassdesk.reports.analysis import document_of

    if name == "pdf":
        from glassdesk.reports.pdf import to_pdf as write
    elif name == "docx":
        from glassdesk.reports.word import to_docx as write
    elif name == "html":
        from glassdesk.reports.html_page import to_html as write
    else:
        from glassdesk.reports.markdown_blocks import to_markdown as write
    return write(document_of(analysis, view))


def to_json(run: object) -> bytes:
    return f"{json.dumps(run, indent=2, ensure_ascii=False)}\n".encode("utf-8", "backslashreplace")


def write_file(content: bytes, path: Path, flag: str = "--out") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InvalidRequest(
            f"Cannot write {path}: {error.strerror}. Choose another file with {flag}."
        ) from error
