import pytest

from glassdesk.core.errors import InvalidRequest
from glassdesk.store.runs import Runs


def test_search_filters_counts_and_pages(database, store):
    runs = Runs(store)

    def add(title, kind="analysis", status="completed", **summary):
        return runs.create(kind, title, {}, summary, status=status)

    def found(*words, **filters):
        page, total = runs.search(*words, **filters)
        assert total == len(page)
        return [run.run_id for run in page]

    apple = add("Apple Inc. (AAPL)", action="buy")
    moutai = add("贵州茅台 (600519.SH)", action="sell", model='"action":"buy"')
    crashed = add("Apple Inc. (AAPL)", status="running")
    contest = add("100% a_b", "contest", "failed")
    with runs.start("analysis", "Tesla", {}, {}) as playing:
        assert found() == [playing, contest, crashed, moutai, apple]
        assert found(statuses=["running"]) == [playing]
        assert found(statuses=["stopped", "failed"]) == [contest, crashed]
    assert found("aapl  APPLE") == [crashed, apple]
    assert found("茅台") == found(moutai.upper()) == found(action="sell") == [moutai]
    assert found("%") == found("_") == found(kinds=["contest"]) == [contest]
    assert found(action="buy") == found("apple", statuses=["completed"]) == [apple]
    assert found("x\0'\ud800") == []

    page, total = runs.search(limit=2, offset=2)
    assert ([run.run_id for run in page], total) == ([crashed, moutai], 5)
    for bad in ({"text": "x" * 201}, {"limit": -1}, {"offset": 10**30}):
        with pytest.raises(InvalidRequest):
            runs.search(**bad)


def test_two_who_share_a_claimed_id_make_one_run(database, store):
    runs = Runs(store)
    made = [runs.create("analysis", title, {}, {}, run_id="0123456789ab") for title in "AB"]
    assert made == ["0123456789ab"] * 2
    assert [run.title for run in runs.newest()] == ["A"]
