import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from glassdesk.core.errors import StoreError
from glassdesk.store.database import Store
from glassdesk.store.journal import Journal
from glassdesk.store.runs import Runs
from glassdesk.store.schema import FORMAT_VERSION, metadata
from glassdesk.store.upgrade import migrate, stored_format


def test_the_migrations_build_the_schema_that_a_new_store_gets(tmp_path):
    with create_engine(f"sqlite:///{tmp_path / 'migrated.db'}").begin() as connection:
        migrate(connection)
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert stored_format(connection) == FORMAT_VERSION


def test_a_newer_format_is_refused_untouched(store):
    with sqlite3.connect(store.path) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="Upgrade glassdesk"):
        Store(store.path)


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    path = tmp_path / "glassdesk.db"
    path.write_text("notes " * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(path)
    assert path.read_text() == "notes " * 100


def test_many_can_open_a_new_store_at_once(tmp_path):
    def open_and_write(number):
        Store(tmp_path / "new" / "glassdesk.db").set_property(f"p{number}", "set")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(open_and_write, range(6)))
    store = Store(tmp_path / "new" / "glassdesk.db")
    assert [store.get_property(f"p{number}") for number in range(6)] == ["set"] * 6


def test_the_first_record_of_a_step_stands(store):
    with Runs(store).start("test", "title", {}, {}) as run_id:
        steps = Journal(store, run_id).steps("role", "turn/")
        assert steps.record("step", "kind", {"n": 1}) == {"n": 1}
        assert steps.record("step", "kind", {"n": 2}) == {"n": 1}
    assert Journal(store, run_id).steps("role", "turn/").find("step") == {"n": 1}
