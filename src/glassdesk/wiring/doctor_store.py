"""What `glassdesk doctor` says about the store."""

import os
from contextlib import closing
from pathlib import Path

from glassdesk.core.errors import GlassdeskError
from glassdesk.market.view import FICTIONAL_PROPERTY
from glassdesk.settings import DATABASE_URL, Settings
from glassdesk.store.database import Store
from glassdesk.store.overview import Overview, overview
from glassdesk.trading.policy import Policy
from glassdesk.trading.switches import halt_reason
from glassdesk.wiring.doctor_findings import Finding, Status, shown


def store_finding(settings: Settings, path: Path) -> tuple[Finding, str | None]:
    """With the reason of a halt that is stored in it."""
    url = settings.database_url
    finding = Finding("store", Status.READY, "", None, shown(settings, [DATABASE_URL] * bool(url)))
    existing = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not os.access(existing, os.W_OK) or existing.is_dir() == (existing == path):
        step = "Point GLASSDESK_HOME at a folder that you can write to."
        return finding.became(Status.PROBLEM, f"{path} cannot be written.", step), None
    halt, fictional = None, None
    try:
        with closing(Store(path, url, prepare=False)) as store:
            found = overview(store, count=False)
            if found.format:
                with store.read() as connection:
                    halt = halt_reason(connection, Policy())
                fictional = store.get_property(FICTIONAL_PROPERTY)
    except GlassdeskError as error:
        return finding.became(Status.PROBLEM, error.message), None
    size = f"{found.bytes / 1e6:.1f} MB{', holding the fictional demo' if fictional else ''}"
    if url:
        return finding.became(*_of_server(found, size, path)), halt
    if found.format is None:
        return finding.became(Status.READY, f"{path} will be made on first use."), None
    return finding.became(Status.WORKS, f"{path}, {size}."), halt


def _of_server(found: Overview, size: str, file: Path) -> tuple[Status, str, str | None]:
    where = f"PostgreSQL {found.version} at {found.location}"
    if not found.writable:
        step = "Name the primary server, and a user who owns the database."
        return Status.PROBLEM, f"{where} cannot be written.", step
    if found.format is None and file.exists():
        step = "Run `glassdesk store copy` before anything else, to bring its data along."
        return Status.WARNING, f"{where} is empty, and {file} is not read.", step
    detail = f"{where}, {size if found.format else 'empty until its first use'}."
    if not found.durable:
        step = "Turn the server's fsync and synchronous_commit on."
        return Status.WARNING, f"{detail} A power cut could lose finished work.", step
    return Status.WORKS, detail, None
