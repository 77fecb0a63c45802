"""Moves the stores of any tests to PostgreSQL: `pytest -p tests.support.on_postgres tests/market`.

Each store file stands for a database, which starts with that file's rows if it exists. Stores made
for the whole session stay files, and tests that ask for `database` choose for themselves.
"""

import shutil
import subprocess
from pathlib import Path

import pytest

from glassdesk.store.address import URL_SETTING
from glassdesk.store.database import Store
from glassdesk.store.transfer import fill
from glassdesk.wiring.store import STORE_FILE
from tests.support.postgres import postgres  # noqa: F401

_open, _copy_tree, _spawn = Store.__init__, shutil.copytree, subprocess.Popen.__init__
_reasons_to_stay = []


class Mover:
    def __init__(self, server):
        self.server, self.urls, self.stores, self._filled = server, {}, {}, set()

    def url_of(self, path):
        if path not in self.urls:
            self.urls[path] = self.server.fresh_url()
        return self.urls[path]

    def open(self, store, path, url=None, **options):
        if any(_reasons_to_stay) or url not in (None, *self.urls.values()):
            _open(store, path, url, **options)
            return
        _open(store, path, self.url_of(path), **options)
        self.stores.setdefault(path, []).append(store)
        if path.is_file() and path not in self._filled:
            self._filled.add(path)
            file = Store.__new__(Store)
            _open(file, path)
            fill(store, file, lambda _: None)
            file.close()

    def copy_tree(self, source, target, *more, **options):
        old, new = Path(source, STORE_FILE), Path(target, STORE_FILE)
        if old in self.urls and not old.is_file():
            self.close(old)
            if new in self.urls:
                self.server.drop(self.urls[new])
                names = (self.urls[each].rpartition("/")[2] for each in (new, old))
                self.server.run("CREATE DATABASE {} TEMPLATE {}".format(*names))
            else:
                self.urls[new] = self.server.fresh_url(like=self.urls[old])
        return _copy_tree(source, target, *more, **options)

    def spawn(self, process, *given, env=None, **options):
        """A process that is given a home of its own gets that home's database."""
        is_moved = env and env.get(URL_SETTING) in (None, *self.urls.values())
        if is_moved and "GLASSDESK_HOME" in env and not any(_reasons_to_stay):
            path = Path(env["GLASSDESK_HOME"], STORE_FILE)
            if path.is_file():
                Store(path)
            env = {**env, URL_SETTING: self.url_of(path)}
        _spawn(process, *given, env=env, **options)

    def close(self, path):
        for store in self.stores.get(path, ()):
            store.close()


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    _reasons_to_stay.append(fixturedef.scope == "session")
    try:
        return (yield)
    finally:
        _reasons_to_stay.pop()


@pytest.fixture(scope="session", autouse=True)
def mover(postgres):  # noqa: F811
    moving = Mover(postgres)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "__init__", lambda *given, **options: moving.open(*given, **options))
        patch.setattr(shutil, "copytree", moving.copy_tree)
        patch.setattr(subprocess.Popen, "__init__", lambda *given, **o: moving.spawn(*given, **o))
        yield moving


@pytest.fixture(autouse=True)
def home_on_postgres(request, mover, home, tmp_path, monkeypatch):
    chooses = "database" in request.fixturenames
    _reasons_to_stay.append(chooses)
    if not chooses:  # for commands in other processes
        monkeypatch.setenv(URL_SETTING, mover.url_of(home / STORE_FILE))
        if "apple" in request.fixturenames:
            request.getfixturevalue("apple")
            Store(home / STORE_FILE)
    yield
    _reasons_to_stay.pop()
    for path in [path for path in mover.urls if path.is_relative_to(tmp_path)]:
        mover.close(path)
        mover.server.drop(mover.urls.pop(path))
