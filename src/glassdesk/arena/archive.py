"""A contest as one file, which holds all that `replay` needs."""

import gzip
import json
import os
import zlib
from pathlib import Path
from typing import Any

from glassdesk import __version__
from glassdesk.arena.service import Arena
from glassdesk.core.errors import InvalidRequest
from glassdesk.store.journal import Journal

FORMAT = "glassdesk contest 1"
MAX_BYTES = 1_000_000_000
MAX_EXPANSION = 100  # of a gzipped file; parsing takes many times the memory of the text
_LOCAL = ("config_file", "log_path", "folders", "private")  # of no use elsewhere
_COLUMNS = ("role", "sample", "step", "kind", "payload")

Archive = dict[str, Any]


def archive_of(arena: Arena, run_id: str) -> Archive:
    """The result, the config without keys, and the journal: prices, orders and transcripts."""
    run, result = arena.contest(run_id), arena.read(run_id)
    entries = Journal(arena.store, run.run_id, replaying=True).entries()
    return {
        "format": FORMAT,
        "version": __version__,
        **{key: value for key, value in result.items() if key not in _LOCAL},
        "inputs": {key: value for key, value in run.inputs.items() if key not in _LOCAL},
        "journal": [{name: getattr(entry, name) for name in _COLUMNS} for entry in entries],
    }


def read_archive(path: Path) -> Archive:
    try:
        with path.open("rb") as file:
            zipped = file.read(2) == b"\x1f\x8b"
            size = file.seek(0, os.SEEK_END)
            room = min(size * MAX_EXPANSION if zipped else size, MAX_BYTES)
            file.seek(0)
            raw = (gzip.GzipFile(fileobj=file) if zipped else file).read(room + 1)
        if room < len(raw) <= MAX_BYTES:
            raise InvalidRequest(
                f"{path} unpacks to over {MAX_EXPANSION} times its size. If you trust it, unpack "
                "it first."
            )
        archive = json.loads(raw) if len(raw) <= MAX_BYTES else None
    except OSError as error:
        raise InvalidRequest(f"Cannot read {path}: {error.strerror or error}.") from None
    except (ValueError, RecursionError, EOFError, zlib.error):
        archive = None
    if not isinstance(archive, dict) or archive.get("format") != FORMAT:
        raise InvalidRequest(
            f"{path} is not a whole exported contest of up to {MAX_BYTES:,} bytes. Make one with "
            "`glassdesk runs export ID --format json`."
        )
    return archive
