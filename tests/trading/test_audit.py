import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import create_engine

from glassdesk.store.upgrade import migrate
from glassdesk.trading import audit


@pytest.fixture
def store(floor):
    floor.trade("buy", 1)
    floor.refusal("buy", 500)
    return floor.app.store


def tamper(store, script):
    with closing(sqlite3.connect(store.path)) as connection:
        drop = "DROP TRIGGER audit_log_no_update; DROP TRIGGER audit_log_no_delete;"
        connection.executescript(drop + script)


def test_every_step_is_logged(store):
    events = [entry["event"] for entry in reversed(audit.newest(store, 100))]
    assert events == ["request", "deposit", "request", "fill", "request", "refusal"]
    assert audit.verify(store).entries == 6


@pytest.mark.parametrize(
    ("script", "seq"),
    [
        ("UPDATE audit_log SET entry = replace(entry, 'buy', 'sell') WHERE seq = 4", 4),
        ("DELETE FROM audit_log WHERE seq = 2", 2),
        ("DELETE FROM audit_log WHERE seq > 4", 5),
        ("DELETE FROM audit_log", 1),
        ("INSERT INTO audit_log SELECT 7, entry, hash FROM audit_log WHERE seq = 4", 7),
        ("UPDATE properties SET value = 'x' WHERE name = 'audit_head'", None),
    ],
)
def test_tampering_shows(store, script, seq):
    tamper(store, script)
    with pytest.raises(audit.AuditBroken) as caught:
        audit.verify(store)
    assert caught.value.data == {"seq": seq}


def test_only_a_hash_kept_elsewhere_shows_a_whole_rewrite(floor, store):
    head = audit.verify(store).head
    floor.trade("buy", 1)
    assert audit.verify(store, head).entries == 8
    tamper(store, "DELETE FROM audit_log; DELETE FROM properties WHERE name = 'audit_head'")
    floor.trade("buy", 1)
    assert audit.verify(store).entries == 2
    with pytest.raises(audit.AuditBroken, match="rewritten"):
        audit.verify(store, head)


def test_new_and_migrated_stores_refuse_to_change_the_log(store, tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'old.db'}")
    for target in ("0001", "head"):
        with engine.begin() as connection:
            migrate(connection, target)
    engine.dispose()
    for path in (store.path, tmp_path / "old.db"):
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("INSERT INTO audit_log VALUES (99, '{}', '')")
            for statement in ("UPDATE audit_log SET hash = ''", "DELETE FROM audit_log"):
                with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                    connection.execute(statement)
