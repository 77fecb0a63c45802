"""`glassdesk store`, on both databases."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from glassdesk.core.records import Article
from glassdesk.store import transfer
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.upgrade import migrate
from glassdesk.trading import audit
from glassdesk.wiring.backup import back_up
from tests.support.cli import data_of, error_of, run
from tests.support.properties import set_property
from tests.support.trading import MONDAY, Floor

ODD = "tab\t line\n back\\slash \\N 100% 贵州 😀"


def used_floor():
    floor = Floor()
    floor.prices("ACME", 100.1, 110, 110)
    floor.store(articles=[Article("ACME", ODD, MONDAY, "The Wire")])
    floor.deposit()
    floor.trade("buy", 1.5, client_order_id="first")
    run_id = floor.app.runs.create("test", ODD, {}, {})
    Journal(floor.app.store, run_id).append("role", 0, "step", "kind", {"text": ODD})
    return floor


def contents(store):
    with closing(store), store.read() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in transfer.carried_tables()
        }


def check_it_goes_on(expected):
    floor = Floor()
    assert contents(floor.app.store) == expected
    assert floor.trade("buy", 1.5, client_order_id="first")["duplicate"]
    floor.prices("BOLT", 50)
    floor.trade("buy", 1, "BOLT")
    assert floor.held() == {"ACME": 1.5, "BOLT": 1}
    assert audit.verify(floor.app.store).entries > len(expected["audit_log"])
    floor.app.store.close()


@pytest.fixture
def elsewhere(monkeypatch, tmp_path):
    def go(url=""):
        monkeypatch.setenv("GLASSDESK_HOME", str(tmp_path / "other home"))
        monkeypatch.setenv("GLASSDESK_DATABASE_URL", url)

    return go


def test_a_home_is_copied_to_postgres_once(postgres, home, monkeypatch):
    expected, url = contents(used_floor().app.store), postgres.fresh_url(empty=True)
    before = (home / "glassdesk.db").read_bytes()
    said = run("store", "copy", "--to", url).output
    assert f"Copied {sum(map(len, expected.values()))} rows" in said
    assert ("1 of the runs had not ended" in said, postgres.password in said) == (True, False)
    monkeypatch.setenv("GLASSDESK_DATABASE_URL", url)
    assert data_of("store", "info")["rows"] == {name: len(rows) for name, rows in expected.items()}
    assert error_of("store", "copy")["code"] == "store_not_empty"
    check_it_goes_on(expected)
    assert (home / "glassdesk.db").read_bytes() == before


def test_a_backup_restores_into_the_other_database(database, postgres, elsewhere):
    store = used_floor().app.store
    head, expected = audit.verify(store).head, contents(store)
    Path("safe").mkdir()
    made = data_of("store", "backup", "safe")
    (file,) = Path("safe").iterdir()
    saved = file.read_bytes()
    assert os.name != "posix" or file.stat().st_mode & 0o077 == 0
    assert "never overwritten" in error_of("store", "backup", file)["message"]
    assert error_of("store", "restore", file)["code"] == "store_not_empty"
    elsewhere("" if database.url else postgres.fresh_url(empty=True))
    assert data_of("store", "restore", file)["audit"]["head"] == made["audit"]["head"] == head
    check_it_goes_on(expected)
    assert (list(Path("safe").iterdir()), file.read_bytes()) == ([file], saved)


def test_a_backup_is_of_one_instant_while_orders_go_on(database, monkeypatch):
    floor = used_floor()
    expected, add_rows = contents(floor.app.store), transfer._add_rows

    def trade_meanwhile(*arguments):
        floor.trade("buy", 1)
        add_rows(*arguments)

    monkeypatch.setattr(transfer, "_add_rows", trade_meanwhile)
    data_of("store", "backup", "desk.backup")
    assert contents(Store(Path("desk.backup"))) == expected != contents(floor.app.store)


def test_a_lost_row_undoes_it_all(database, monkeypatch, elsewhere, postgres):
    used_floor().app.store.close()
    data_of("store", "backup", "whole.backup")
    add_rows = transfer._add_rows
    with monkeypatch.context() as patch:
        patch.setattr(transfer, "_add_rows", lambda c, t, rows: add_rows(c, t, rows[:5]))
        assert "undone" in error_of("store", "backup", "safe/short.backup")["message"]
        assert list(Path("safe").iterdir()) == []
        elsewhere(postgres.fresh_url(empty=True) if database.url else "")
        assert "undone" in error_of("store", "restore", "whole.backup")["message"]
    assert data_of("store", "info")["format"] is None
    data_of("store", "restore", "whole.backup")


def test_a_broken_audit_log_is_saved_and_named(home):
    used_floor().app.store.close()
    with closing(sqlite3.connect(home / "glassdesk.db")) as connection:
        connection.executescript("DROP TRIGGER audit_log_no_delete; DELETE FROM audit_log")
    made = data_of("store", "backup", "desk.backup")
    assert (made["audit"], "not intact" in made["notes"][0]) == (None, True)


def test_what_is_no_whole_backup_restores_nothing(elsewhere, tmp_path):
    used_floor().app.store.close()
    data_of("store", "backup", "whole")
    whole = Path("whole").read_bytes()
    elsewhere()
    for content in (b"", b"notes " * 100, whole[: len(whole) // 2], whole[:-4096] + bytes(4096)):
        Path("bad").write_bytes(content)
        assert "not a whole glassdesk backup" in error_of("store", "restore", "bad")["message"]
    for command in (("restore", "absent"), ("restore", "."), ("backup", "new")):
        assert error_of("store", *command)["code"] == "not_found"
    assert "--to" in error_of("store", "copy")["message"]
    assert not (tmp_path / "other home").exists()


def test_a_store_of_an_older_format_is_restored_and_left_as_it_is(tmp_path):
    with closing(Store(tmp_path / "old.db", prepare=False)) as old:
        with old.restructure() as connection:
            migrate(connection, "0005")
        set_property(old, "halt", "Kept.")
    before = old.path.read_bytes()
    assert data_of("store", "restore", old.path)["rows"]["properties"] == 1
    assert (Floor().app.store.get_property("halt"), old.path.read_bytes()) == ("Kept.", before)


def test_the_demo_and_the_real_store_never_mix(home, store, elsewhere):
    with closing(Store(home / "demo" / "glassdesk.db")) as demo:
        set_property(demo, "fictional", "true")
    assert data_of("--demo", "store", "backup", "demo.backup")["rows"]["properties"] == 1
    assert data_of("store", "backup", "real.backup")["rows"]["properties"] == 0
    elsewhere()
    assert "fictional" in error_of("store", "restore", "demo.backup")["message"]
    assert "without --demo" in error_of("--demo", "store", "restore", "real.backup")["message"]
    assert "stays in SQLite" in error_of("--demo", "store", "copy")["message"]
    restored = data_of("--demo", "store", "restore", "demo.backup")
    assert Path(restored["target"]).parent.name == "demo"


def damaged_backup(store, script):
    back_up(store, Path("damaged"))
    with closing(sqlite3.connect("damaged")) as connection:
        connection.executescript(script)
    return "damaged"


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE alembic_version SET version_num = '0000'",
        "DROP TABLE properties; CREATE VIEW properties AS SELECT 1 AS name, 1 AS value",
    ],
)
def test_a_backup_that_no_release_wrote_is_refused(store, script):
    error = error_of("store", "restore", damaged_backup(store, script))
    assert "not a whole glassdesk backup" in error["message"]


def test_an_audit_head_that_is_not_text_is_a_broken_log(store):
    file = damaged_backup(store, "INSERT INTO properties VALUES ('audit_head', x'31')")
    assert "not intact" in data_of("store", "restore", file)["notes"][0]
