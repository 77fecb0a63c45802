"""Starts a worker that outlives the process which needs it."""

import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

LOG_FILE = Path("logs", "worker.log")
_LARGEST_LOG = 5_000_000


def start_detached(home: Path, environment: Mapping[str, str], worker_id: str) -> None:
    """It shares no stream with this process, whose stdio may be an MCP client's pipes."""
    log = home / LOG_FILE
    log.parent.mkdir(exist_ok=True)
    with suppress(OSError):
        if log.stat().st_size > _LARGEST_LOG:
            log.replace(log.with_suffix(".old.log"))
    # -P keeps the working directory, which is the client's choice, out of the import path.
    command = [sys.executable, "-P", "-m", "glassdesk", "worker", "--detached", worker_id]
    with log.open("ab") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = _spawn(command, env=environment, **streams)
    threading.Thread(target=process.wait, name="detached", daemon=True).start()


def _spawn(command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        with suppress(PermissionError):  # a client's job object may forbid leaving it
            leaving = flags | subprocess.CREATE_BREAKAWAY_FROM_JOB
            return subprocess.Popen(command, creationflags=leaving, **options)
        return subprocess.Popen(command, creationflags=flags, **options)
    return subprocess.Popen(command, start_new_session=True, **options)
