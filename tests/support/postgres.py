"""A throwaway PostgreSQL server on loopback, and fixtures that run a test on both databases."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

from glassdesk.store.database import Store

USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/local/pgsql/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "full_page_writes": "off",
    "shared_buffers": "32MB",
    "max_connections": "200",
}


def find_programs():
    on_path = shutil.which("initdb")
    folders = [Path(on_path).resolve().parent] if on_path else []
    for pattern in USUAL_FOLDERS:
        folders += sorted(Path("/").glob(pattern), reverse=True)
    return next((folder for folder in folders if (folder / "postgres").exists()), None)


def _memory_folder():
    """Each database is hundreds of files, which a disk is slow to make and to remove."""
    folder = Path("/dev/shm")
    roomy = os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > 4 * 2**30
    return folder if roomy else None


class Server:
    def __init__(self, programs):
        self.password = secrets.token_hex(8)
        self._programs, self._names, self._process = programs, count(1), None
        self._folder = Path(tempfile.mkdtemp(prefix="glassdesk-postgres-", dir=_memory_folder()))
        self._as_owner = {"cwd": self._folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self._folder, "nobody")
            self._as_owner |= {"user": "nobody", "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def create(self):
        (self._folder / "password").write_text(self.password, encoding="ascii")
        (self._folder / "password").chmod(0o644)
        command = [self._programs / "initdb", "-D", "data", "-U", "desk", "--pwfile=password"]
        command += ["--auth=md5", "--encoding=UTF8", "--locale=C", "--no-sync"]
        # Most servers order text by a language's rules, so this one does too where it can.
        for order in (["--locale-provider=icu", "--icu-locale=en-US"], []):
            made = subprocess.run([*command, *order], capture_output=True, **self._as_owner)
            if made.returncode == 0:
                break
        assert made.returncode == 0, made.stderr.decode(errors="replace")
        self.start()
        self.run("CREATE DATABASE prepared")
        Store(self._folder / "unused.db", self.url("prepared")).close()

    def start(self):
        import psycopg

        command = [self._programs / "postgres", "-D", "data", "-p", str(self.port)]
        command += [f"--{name}={value}" for name, value in SETTINGS.items()]
        log = self._folder / "log"
        with log.open("ab") as out:
            self._process = subprocess.Popen(command, stdout=out, stderr=out, **self._as_owner)
        deadline = time.monotonic() + 60
        while True:
            try:
                self.run("SELECT 1")
                return
            except psycopg.OperationalError:
                starting = self._process.poll() is None and time.monotonic() < deadline
                assert starting, log.read_text(encoding="utf-8", errors="replace")
                time.sleep(0.02)

    def stop(self, *, crash=False):
        """Open connections are cut. After a `crash`, the next start recovers from the log."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(60)

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def remove(self):
        self.stop(crash=True)
        shutil.rmtree(self._folder)

    def url(self, name):
        return f"postgresql://desk:{self.password}@127.0.0.1:{self.port}/{name}"

    def fresh_url(self, *, empty=False, like="prepared"):
        """A new database. Unless it is to be `empty` it has the store's tables, to save time."""
        name = f"desk{next(self._names)}"
        template = "template0" if empty else like.rpartition("/")[2]
        self.run(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop(self, url):
        self.run(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")

    def run(self, statement, url=None):
        import psycopg

        with closing(psycopg.connect(url or self.url("postgres"), autocommit=True)) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def postgres():
    """Without PostgreSQL's programs the test skips; in CI it fails."""
    programs = find_programs() if os.name == "posix" else None
    if programs is None:
        reason = "needs PostgreSQL's initdb and postgres, on PATH or in their usual folder"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    server = Server(programs)
    try:
        server.create()
        yield server
    finally:
        server.remove()


@dataclass(frozen=True)
class Database:
    path: Path
    url: str | None

    def open(self):
        return Store(self.path, self.url)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, home, monkeypatch):
    """Runs the test on each. `store`, `App()` and spawned commands all open this database."""
    url = request.getfixturevalue("postgres").fresh_url() if request.param == "postgres" else None
    monkeypatch.setenv("GLASSDESK_DATABASE_URL", url or "")
    return Database(home / "glassdesk.db", url)


only_postgres = pytest.mark.parametrize("database", ["postgres"], indirect=True)
