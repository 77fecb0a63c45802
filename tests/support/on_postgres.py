"""Moves the stores of any tests to PostgreSQL: `pytest -p tests.support.on_postgres tests/market`.

Each store file stands for a database, which starts with that file's rows if it exists. Stores made
for the whole session stay files, because tests copy them.
"""

import shutil
from pathlib import Path

import pytest

from glassdesk.store.database import Store
from glassdesk.store.transfer import fill
from tests.support.postgres import postgres  # noqa: F401

_scopes = []


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    _scopes.append(fixturedef.scope)
    try:
        return (yield)
    finally:
        _scopes.pop()


@pytest.fixture(autouse=True)
def stores_on_postgres(request, postgres, home, monkeypatch):  # noqa: F811
    if "database" in request.fixturenames:
        yield
        return
    opening, copy_tree, opened = Store.__init__, shutil.copytree, []
    urls = {home / "glassdesk.db": postgres.fresh_url()}
    unfilled = {home / "glassdesk.db"}

    def open_on_postgres(store, path, url=None, **options):
        if set(_scopes) - {"function"} or url not in (None, *urls.values()):
            return opening(store, path, url, **options)
        if path not in urls:
            urls[path] = postgres.fresh_url()
            unfilled.add(path)
        opening(store, path, urls[path], **options)
        opened.append(store)
        if path in unfilled and path.is_file():
            unfilled.remove(path)
            file = Store.__new__(Store)
            opening(file, path)
            fill(store, file, lambda _: None)
            file.close()
        return None

    def copy_with_database(source, target, *more, **options):
        if url := urls.get(Path(source, "glassdesk.db")):
            for store in opened:
                store.close()
            urls[Path(target, "glassdesk.db")] = postgres.fresh_url(like=url)
        return copy_tree(source, target, *more, **options)

    monkeypatch.setattr(shutil, "copytree", copy_with_database)
    monkeypatch.setattr(Store, "__init__", open_on_postgres)
    monkeypatch.setenv("GLASSDESK_DATABASE_URL", urls[home / "glassdesk.db"])
    if "apple" in request.fixturenames:  # for commands in other processes
        request.getfixturevalue("apple")
        Store(home / "glassdesk.db")
    yield
    for store in opened:
        store.close()
    for url in urls.values():
        postgres.drop(url)
