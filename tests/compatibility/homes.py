"""Home folders as each store format wrote them, with what the commands answered then.

`python -m tests.compatibility.homes` packs one for the current format, from the demo market.
"""

import json
import os
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

from glassdesk.app import App
from glassdesk.research.request import Options
from glassdesk.store.schema import FORMAT_VERSION
from tests.support.cli import data_of

FOLDER = Path(__file__).with_name("homes")
ANSWERS = "answers.json"


def archive_of(version):
    return FOLDER / f"format-{version}.tar.xz"


def _use_the_demo():
    """Returns the commands that read back what it stored."""
    data_of("demo")
    for command in (
        ["analyze", "BRAMBLO", "--as-of", "2025-06-02", "--lang", "zh", "--samples", "2"],
        ["ask", "What is Bramblowe's stock price?"],
        ["watch", "add", "QUILLON"],
        ["watch", "check"],
        ["halt", "--reason", "Kept from an earlier release."],
    ):
        data_of("--demo", *command)
    app = App().demo()
    app.research.enqueue(app.analysis_request("MIRELLO", Options(model="rules")))
    runs = data_of("--demo", "runs", "list")["runs"]
    ended = [run for run in runs if run["status"] == "completed"]
    return [
        ["runs", "list"],
        *(["runs", "show", run["run_id"]] for run in ended),
        *(["runs", "replay", run["run_id"]] for run in ended if run["kind"] == "analysis"),
        ["data", "list"],
        ["data", "show", "ZEPHYRIX"],
        ["account"],
        ["account", "orders"],
        ["audit", "verify"],
        ["watch", "list"],
        ["record"],
    ]


def _anonymous(member):
    if Path(member.name).name in ("cache", "locks") or member.name.endswith((".lock", "-shm")):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    if archive_of(FORMAT_VERSION).exists():
        raise SystemExit("This format has its home, which must stay as it was written.")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["GLASSDESK_HOME"] = str(Path("home").absolute())
        answers = [[command, data_of("--demo", *command)] for command in _use_the_demo()]
        Path("home", ANSWERS).write_text(json.dumps(answers), "utf-8")
        with App().demo().store.read() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        FOLDER.mkdir(exist_ok=True)
        with tarfile.open(archive_of(FORMAT_VERSION), "w:xz") as archive:
            archive.add("home", filter=_anonymous)
