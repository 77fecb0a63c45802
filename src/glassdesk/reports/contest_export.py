"""A contest as a file: the archive that replays, or its report."""

import json
from pathlib import Path

from glassdesk.arena.archive import archive_of
from glassdesk.arena.service import Arena
from glassdesk.core.errors import UsageError
from glassdesk.reports.contest_html import contest_html
from glassdesk.reports.export import format_asked


def contest_format(chosen: str | None, path: Path | None) -> str:
    name = format_asked(chosen, path, "json")
    if name not in ("json", "html"):
        raise UsageError(
            f"Cannot export a contest as {name[:20]!r}. Use the format json for the file that "
            "replays, or html for the report."
        )
    return name


def contest_document(arena: Arena, run_id: str, format_name: str) -> bytes:
    if format_name == "html":
        text = contest_html(arena.read(run_id))
    else:
        archive = archive_of(arena, run_id)
        text = json.dumps(archive, ensure_ascii=False, separators=(",", ":")) + "\n"
    return text.encode("utf-8", "backslashreplace")
