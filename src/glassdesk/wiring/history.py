"""Stored runs of every kind, as the command line and the REST API list and export them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, get_args

from glassdesk.core.envelope import jsonable
from glassdesk.core.errors import UsageError
from glassdesk.store.runs import Run, Runs, Status

if TYPE_CHECKING:
    from glassdesk.arena.service import Arena

KINDS = ("analysis", "contest", "probe", "conversation", "brief", "watch")
ACTIONS = ("buy", "hold", "sell")


class Archive(Protocol):
    @property
    def arena(self) -> "Arena": ...

    def read_run(self, run_id: str) -> dict[str, Any]: ...

    def document(self, run_id: str, format_name: str) -> bytes: ...


class Exported(NamedTuple):
    file_name: str
    format_name: str
    content: bytes


def listing(
    runs: Runs,
    text: str,
    kinds: Sequence[str],
    statuses: Sequence[str],
    action: str | None,
    limit: int,
    offset: int,
) -> dict[str, Any]:
    found, total = runs.search(
        text,
        _among("kind", kinds, KINDS),
        _among("status", statuses, get_args(Status)),
        next(iter(_among("action", [action] if action else [], ACTIONS)), None),
        limit,
        offset,
    )
    fields = ("run_id", "kind", "status", "created_at", "title")
    rows = [{name: getattr(run, name) for name in fields} | run.summary for run in found]
    return {"runs": rows, "total": total}


def exported(archive: Archive, run: Run, chosen: str | None, path: Path | None = None) -> Exported:
    """In the format that was chosen, or else the one that `path` suggests."""
    if run.kind == "analysis":
        from glassdesk.reports.export import format_for

        name = format_for(chosen, path)
        content = archive.document(run.run_id, name)
        return Exported(f"{run.summary['symbol']}-{run.run_id}.{name}", name, content)
    if run.kind == "contest":
        from glassdesk.reports.contest_export import contest_document, contest_format

        name = contest_format(chosen, path)
        content = contest_document(archive.arena, run.run_id, name)
    else:
        from glassdesk.reports.export import format_asked, to_json

        name = format_asked(chosen, path, "json")
        if name != "json":
            raise UsageError(f"A run of the kind {run.kind} can be exported as json only.")
        content = to_json(jsonable(archive.read_run(run.run_id)))
    return Exported(f"{run.kind}-{run.run_id}.{name}", name, content)


def _among(what: str, typed: Sequence[str], known: Sequence[str]) -> list[str]:
    """A misspelt filter would only find nothing."""
    words = [word for text in typed for word in text.lower().replace(",", " ").split()]
    if unknown := [word for word in words if word not in known]:
        raise UsageError(f"There is no {what} {unknown[0][:40]!r}. Use {', '.join(known)}.")
    if what == "action" and len(words) > 1:
        raise UsageError("Give one action at a time.")
    return words
