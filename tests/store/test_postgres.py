"""What only a server can do: go away, refuse a password, and outlast a paused client."""

import json
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest
from sqlalchemy import insert
from sqlalchemy.exc import IntegrityError

from glassdesk.app import App
from glassdesk.core.errors import StoreError, StoreUnavailable
from glassdesk.core.secrets import redact
from glassdesk.settings import Settings
from glassdesk.store import postgres as backend
from glassdesk.store.database import Store, upsert
from glassdesk.store.schema import properties
from tests.support.cli import ask, data_of, error_of
from tests.support.postgres import only_postgres
from tests.support.properties import set_property

ROW = {"name": "unfinished", "value": "write"}


@only_postgres
def test_a_restart_undoes_the_open_write_and_the_next_one_waits_for_it(database, store, postgres):
    set_property(store, "finished", "write")
    store_of_reader = database.open()

    def interrupted():
        with store.write() as connection:
            upsert(connection, properties, [ROW])
            postgres.stop(crash=True)

    starting = threading.Timer(0.3, postgres.start)
    try:
        with pytest.raises(StoreUnavailable, match="does not answer"):
            interrupted()
        assert error_of("store", "info")["code"] == "store_unavailable"
    finally:
        starting.start()
    try:
        set_property(store, "later", "write")
    finally:
        starting.join()
    with closing(store_of_reader):
        found = [store_of_reader.get_property(n) for n in ("finished", "unfinished", "later")]
    assert found == ["write", None, "write"]


@only_postgres
@pytest.mark.parametrize("in_a_statement", [False, True])
def test_a_paused_writer_loses_the_lock_and_its_write(database, store, monkeypatch, in_a_statement):
    monkeypatch.setattr(backend, "PAUSE_SECONDS", 0.4)

    def pause():
        monkeypatch.setattr(backend, "PAUSE_SECONDS", 2 if in_a_statement else 10)
        set_property(store, "other", "write")

    def paused():
        with store.write() as connection:
            upsert(connection, properties, [ROW])
            if not in_a_statement:
                return pause()
            with backend.driver_of(connection).cursor().copy("COPY properties FROM STDIN"):
                return pause()

    with pytest.raises(StoreUnavailable):
        paused()
    assert (store.get_property("unfinished"), store.get_property("other")) == (None, "write")


@only_postgres
def test_a_bulk_writer_is_waited_for(database, store, monkeypatch):
    monkeypatch.setattr(backend, "PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(backend, "LOCK_WAIT_SECONDS", 0.5)
    with store.write(bulk=True) as connection:
        upsert(connection, properties, [ROW])
        with pytest.raises(StoreUnavailable, match="Another process has been writing"):
            set_property(store, "other", "write")
    assert store.get_property("unfinished") == "write"


@only_postgres
def test_a_swallowed_failure_does_not_pass_for_a_commit(database, store):
    def careless():
        with store.write() as connection, suppress(IntegrityError):
            connection.execute(insert(properties), [ROW, ROW])

    with pytest.raises(StoreError, match="Nothing was changed"):
        careless()


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql://desk:pw1@{server}/prepared", "password authentication failed"),
        ("postgres://desk@{server}/prepared?password=pw1", "password authentication failed"),
        ("postgresql://desk:{password}@{server}/absent", '"absent" does not exist'),
        ("postgresql://desk:{password}@{server}/prepared?colour=red", "colour"),
        ("postgresql://desk:a@pw1@{server}/prepared", "%40"),
        ("postgresql://desk:pw1@{server}", "names no database"),
        ("postgresql://desk:pw1/prepared", "not a PostgreSQL URL"),
        ("mysql://desk:pw1@{server}/prepared", "not a PostgreSQL URL"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(postgres, monkeypatch, url, words):
    url = url.format(server=f"127.0.0.1:{postgres.port}", password=postgres.password)
    monkeypatch.setenv("GLASSDESK_DATABASE_URL", url)
    with pytest.raises(Exception, match=words) as caught:
        App().store.close()
    diagnosis = data_of("doctor")
    assert diagnosis["desk"][0]["status"] == "problem"
    said = str(caught.value) + json.dumps([diagnosis, ask("data", "list")])
    assert "pw1" not in said
    assert postgres.password not in said


def test_a_password_that_is_a_word_is_masked_in_its_url_only():
    url = "postgresql://glassdesk:glassdesk@127.0.0.1/desk"
    Settings({"a test": {"GLASSDESK_DATABASE_URL": url}})
    assert redact(f"glassdesk at {url}") == "glassdesk at postgresql://[redacted]127.0.0.1/desk"


def test_a_database_that_cannot_hold_all_text_is_refused(postgres, home):
    postgres.run(
        "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1' LC_COLLATE 'C' LC_CTYPE 'C'"
    )
    with pytest.raises(StoreError, match="keeps text as LATIN1"):
        Store(home / "glassdesk.db", postgres.url("latin"))


def test_an_empty_url_chooses_sqlite_over_a_file_and_for_the_demo(postgres, monkeypatch):
    Path(".env").write_text(f"GLASSDESK_DATABASE_URL={postgres.url('prepared')}", encoding="utf-8")
    assert data_of("store", "info")["database"] == "PostgreSQL"
    monkeypatch.setattr("glassdesk.market.demo.build.build_demo_market", lambda store: None)
    assert not App().demo().store.shared
    monkeypatch.setenv("GLASSDESK_DATABASE_URL", "")
    assert data_of("store", "info")["database"] == "SQLite"


def test_the_doctor_sees_the_database_and_makes_nothing_in_it(postgres, store, monkeypatch):
    url = postgres.fresh_url(empty=True)
    monkeypatch.setenv("GLASSDESK_DATABASE_URL", url)
    assert "glassdesk store copy" in data_of("doctor")["desk"][0]["next_step"]
    assert data_of("store", "info")["format"] is None
    data_of("halt")
    found, _, halt, *_ = data_of("doctor")["desk"]
    assert ("fsync" in found["next_step"], halt["status"]) == (True, "warning")
    postgres.run(f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_read_only = on")
    assert "cannot be written" in data_of("doctor")["desk"][0]["detail"]
