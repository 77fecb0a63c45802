import shutil
import sqlite3
from contextlib import closing

import pytest


@pytest.fixture(scope="session")
def apple_template(apple_template, tmp_path_factory):
    """Without the early years, which no test of the desk reads and every run would load."""
    folder = shutil.copytree(apple_template, tmp_path_factory.mktemp("recent"), dirs_exist_ok=True)
    with closing(sqlite3.connect(folder / "glassdesk.db", isolation_level=None)) as database:
        database.execute("DELETE FROM filing_facts WHERE filed < '2023-01-01'")
        database.execute("DELETE FROM filings WHERE filed < '2023-01-01'")
        database.execute("DELETE FROM observations WHERE period < '2022-01-01'")
        database.execute("VACUUM")
    return folder
