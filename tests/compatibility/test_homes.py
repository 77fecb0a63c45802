"""What an earlier release stored opens whole."""

import json
import tarfile

import pytest

from glassdesk.store.schema import FORMAT_VERSION
from tests.compatibility.homes import ANSWERS, FOLDER, archive_of
from tests.support.cli import data_of


def cut_to(then, now):
    """`now` without the keys that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: cut_to(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(cut_to, then, now))
    return then if isinstance(then, float) and now == pytest.approx(then) else now


def test_the_current_format_has_a_home():
    assert archive_of(FORMAT_VERSION).exists(), "Run `python -m tests.compatibility.homes`."


@pytest.mark.parametrize("archive", sorted(FOLDER.glob("*.tar.xz")), ids=lambda path: path.name)
def test_a_stored_home_answers_as_it_did_and_work_goes_on(archive, home):
    with tarfile.open(archive) as packed:
        packed.extractall(home.parent, filter="data")
    for command, then in json.loads((home / ANSWERS).read_text("utf-8")):
        assert cut_to(then, data_of("--demo", *command)) == then, command

    (queued,) = data_of("--demo", "runs", "list", "--status", "queued")["runs"]
    assert data_of("--demo", "runs", "resume", queued["run_id"])["decision"]["status"] == "decided"
    data_of("--demo", "unhalt")
    order = json.dumps({"symbol": "QUILLON", "side": "sell", "amount": 1})
    assert data_of("--demo", "tool", "place_market_order", "--args", order)["status"] == "filled"
    data_of("--demo", "audit", "verify")
