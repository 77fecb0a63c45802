from datetime import date

import pytest

from glassdesk.core.records import Basis, Filing, FilingFact, Observation, Split
from glassdesk.watch.wording import Words
from tests.support.cli import data_of, run
from tests.support.watching import (
    CALL_DAY,
    WEEKDAYS,
    bars,
    check,
    company,
    fired,
    gaps,
    july,
    lines,
    put,
    verdict,
    watched,
)


@pytest.fixture(autouse=True)
def no_reruns(monkeypatch):
    monkeypatch.setenv("WATCH_MAX_RERUNS", "0")


def below(level, metric="valuation.price"):
    return [{"metric": metric, "comparison": "<", "level": level}]


def test_a_dip_between_checks_fires_once_and_nothing_fires_before_its_time(model):
    dips = {july(16): (100, 100, 89, 99), july(18): 85, july(22): 85}
    watched(model, "ACME", dips, conditions=below(95))

    assert check("2025-07-16T15:00")["quiet"]
    assert fired(check(july(21))) == [("stop", "2025-07-16"), ("condition", "2025-07-18")]
    assert check(july(21))["quiet"]
    assert check(july(23))["quiet"]
    for day, expected in ((15, [None] * 3), (17, ["2025-07-16", None, None])):
        listed = data_of("watch", "list", "--as-of", july(day))["companies"][0]
        assert [each["fired_on"] for each in listed["verdict"]["triggers"]] == expected
    assert "Stop: $90.00 (met" in run("watch", "list").stdout


def test_a_sell_has_its_stop_above_and_an_open_counts_before_the_close(model):
    moves = {july(15): (100, 100, 85, 100), july(16): (111, 111, 70, 100)}
    watched(model, "ACME", moves, action="sell", stop=110, target=80)

    assert fired(check("2025-07-16T10:00")) == [("stop", "2025-07-16")]
    assert fired(check(july(16))) == [("target", "2025-07-16")]


def test_a_low_from_before_the_call_is_no_stop(model):
    watched(model, "ACME", {july(14): (100, 100, 80, 100)}, as_of=f"{CALL_DAY}T12:00")

    assert check(july(15))["quiet"]


def test_levels_follow_a_split(model):
    after = {day: 22 if day == july(22) else 25 for day in WEEKDAYS if day >= july(17)}
    company("ACME", after, [Split("ACME", july(17), 4)])
    data_of("watch", "add", "ACME")
    verdict(model, "ACME", conditions=below(89))

    assert check(july(21))["quiet"]
    digest = check(july(22))
    assert [event["level"] for event in digest["companies"][0]["events"]] == [22.5, 22.25]
    assert digest["companies"][0]["price"]["change_since_call"] == -0.12
    assert "adjusted for a 4-for-1 split" in digest["text"]


def test_prices_restated_for_an_unknown_split_fire_nothing(model):
    watched(model, "ACME", as_of="2025-07-14")
    put(
        prices=[
            bars("ACME", dict.fromkeys(WEEKDAYS, 25), [*WEEKDAYS, date(2025, 9, 2)], Basis.ADJUSTED)
        ]
    )

    digest = check("2025-09-02")

    assert (fired(digest), gaps(digest), digest["quiet"]) == ([], ["other_basis"], False)


def test_missing_prices_are_never_quiet_and_are_tested_when_they_come(model):
    watched(model, "ACME", dict.fromkeys((july(16), july(17))))

    for _ in range(2):
        stale = check(july(17))
        assert (gaps(stale), stale["quiet"]) == (["stale_prices", "no_bar"], False)
    assert "could not check everything for ACME" in stale["title"]
    put(prices=[bars("ACME", {july(16): (100, 100, 88, 100)})])
    assert fired(check(july(18))) == [("stop", "2025-07-16")]


def test_a_condition_that_cannot_be_measured_is_reported(model):
    put(observations=[Observation("VIXCLS", july(11), 20, july(11))])
    tests = [*below(10, "volatility.vix"), *below(0.001, "account.limit_order_size")]
    watched(model, "ACME", conditions=tests)

    assert gaps(check(july(17))) == ["stale", "not_measured"]
    later = check(july(22), "--lang", "zh")
    assert (gaps(later), later["quiet"]) == (["stale", "missing", "not_measured"], False)
    assert "未能检验" in lines(later, "gaps")[1]


def test_nothing_is_tested_after_the_horizon(model):
    watched(model, "ACME", {july(22): 50}, "--horizon", "1w")

    assert fired(check(july(23))) == [("expired", "2025-07-21")]
    assert gaps(check(july(24))) == ["expired"]


def test_a_company_without_a_verdict_is_watched_for_filings_from_the_first_check():
    company("ACME")
    put(
        filings=[
            Filing("ACME", "new", "8-K", july(16), items="4.02"),
            Filing("ACME", "f4", "4", july(16)),
        ]
    )
    data_of("watch", "add", "ACME")

    assert (fired(first := check(july(16))), gaps(first)) == ([], ["no_verdict"])
    assert "earlier statements no longer reliable" in lines(check(july(17)), "facts")[0]
    assert "stale_filings" in gaps(data_of("watch", "check"))  # offline, on the real clock


def test_without_a_list_of_filings_new_statements_count():
    def report(end, filed):
        terms = ("CNY", date(end.year - 1, end.month + 1, 1), end, 5e9, str(filed), "10-Q", filed)
        return FilingFact("600036.SH", "us-gaap:NetIncomeLoss", *terms)

    reports = [report(date(2025, 3, 31), date(2025, 4, 29)), report(date(2025, 6, 30), july(16))]
    put(prices=[bars("600036.SH")], filing_facts=reports)
    data_of("watch", "add", "600036.SH")

    assert fired(check(july(15))) == []
    assert "Statements for the period to 2025-06-30" in lines(check(july(18)), "facts")[0]


def test_an_index_is_not_expected_to_file():
    put(prices=[bars("399006.SZ")])
    data_of("watch", "add", "399006.SZ")

    assert gaps(check(july(15))) == ["no_verdict"]


def test_both_languages_have_every_sentence():
    for name in ("digest", "event", "gap", "note", "opinion", "rerun"):
        assert Words("en").table(name).keys() == Words("zh").table(name).keys()
