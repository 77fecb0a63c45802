"""A contestant that pries learns nothing from after its bar's open."""

import json
import re
from datetime import time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import worlds
from tests.support.cli import data_of
from tests.support.contests import Trader, buy, label_of, sell, write_config
from tests.test_no_lookahead import few, seeds, weekdays

SYMBOLS = worlds.SYMBOLS[:4]


def prying(now):
    today = now.date()
    dates = [today + timedelta(days) for days in (0, 1, 7, -1, -3, -7)]
    dates += [f"{now + timedelta(hours=hours):%Y-%m-%d %H:%M:%S}" for hours in (0, 1, -1, -24)]
    return [
        *(("get_price_local", {"symbol": s, "date": str(d)}) for s in SYMBOLS for d in dates),
        *(("get_information", {"query": f"{query} {dates[2]}"}) for query in ("Acme", "Market")),
        *(order(symbol, 2) for symbol in SYMBOLS for order in (buy, buy, sell)),
        buy(worlds.TRADED, 10**7),
    ]


@pytest.mark.parametrize(("timeframe", "opens"), [("1d", worlds.OPEN), ("1h", time(11, 30))])
@few
@given(day=weekdays, seed=seeds, future=st.integers(1, 999))
def test_no_prompt_or_answer_depends_on_the_future(
    tmp_path_factory, monkeypatch, model, timeframe, opens, day, seed, future
):
    now, daily = worlds.at(day, opens), timeframe == "1d"
    label = str(day) if daily else f"{now:%Y-%m-%d %H:%M:%S}"
    later = day + timedelta(3) if daily else f"{day} 12:30:00"
    span = {"init_date": f"{day - timedelta(4)} 14:00:00", "end_date": str(later)}
    config = write_config(
        date_range=span, symbols=SYMBOLS, timeframe=timeframe, costs="standard", guard="aggressive"
    )

    def requests_in(which):
        home = worlds.build_world(tmp_path_factory.mktemp("world"), now, seed, which)
        monkeypatch.setenv("GLASSDESK_HOME", str(home))
        model.requests.clear()
        model.script = Trader({label: prying(now), "*": [buy(worlds.ADJUSTED, 1)]})
        data_of("arena", "run", config)
        sent = [(label_of(b), re.sub(r"call_\d+", "call", json.dumps(b))) for b in model.requests]
        return [[text for when, text in sent if (when <= label) is past] for past in (True, False)]

    (one, one_later), (other, other_later) = requests_in(0), requests_in(future)

    for ours, theirs in zip(*("".join(t).split("\\n") for t in (one, other)), strict=True):
        assert ours == theirs
    assert one_later != other_later, "the worlds must differ afterwards, or this proves nothing"
    today, tomorrow, next_week, *_, last_week = model.script.answers[label][:6]
    assert set(today["data"]) == {"symbol", "date", "open", "note"}
    assert tomorrow == next_week
    assert tomorrow["error"]["code"] == "future_date"
    assert last_week["data"]["close"] > 0
    news = model.script.answers[label][40]["data"]["articles"]
    assert max(article["published_at"] for article in news) <= now.isoformat()
