import sys
from pathlib import Path

import pytest

from glassdesk.settings import Settings
from tests.support.fleet import Fleet
from tests.support.toy_worker import toy_jobs


@pytest.fixture
def jobs(database, monkeypatch):
    """A queue of toy jobs on each database, with no worker yet."""
    monkeypatch.setenv("GLASSDESK_START_WORKER", "false")
    opened = toy_jobs(Settings.load())
    yield opened
    opened.store.close()


@pytest.fixture
def fleet(tmp_path):
    root = str(Path(__file__).parents[2])
    command = (sys.executable, "-m", "tests.support.toy_worker")
    with Fleet(tmp_path, {"PYTHONPATH": root}, command) as workers:
        yield workers


@pytest.fixture
def gate(tmp_path):
    """A toy job waits until this file exists."""
    path = tmp_path / "gate"
    yield path
    path.touch()
