import pytest

from glassdesk.core.errors import UsageError
from glassdesk.research.options import horizon_days, horizon_in, parse_language, parse_roles
from glassdesk.research.wording.phrases import Phrases
from glassdesk.research.wording.plans import span


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        ("10d", 10),
        ("45", 45),
        ("2w", 14),
        ("6 Months", 182),
        ("three years", 1095),
        ("1y", 365),
        ("long-term", 730),
        ("３个月", 91),
        ("两周", 14),
        ("3-6 months", 182),
        ("one to two years", 730),
        ("6-month", 182),
    ],
)
def test_horizons(typed, days):
    assert horizon_days(typed) == days


@pytest.mark.parametrize("typed", ["", "soon", "0d", "-3m", "99y", "s", "3 parsecs"])
def test_an_unreadable_horizon_is_refused(typed):
    with pytest.raises(UsageError, match="--horizon"):
        horizon_days(typed)


def test_the_language_follows_the_query_unless_it_is_given():
    assert parse_language(None, "分析招商银行") == "zh"
    assert parse_language(None, "トヨタを分析") == "ja"
    assert parse_language(None, "Analyze Apple") == "en"
    assert parse_language("English", "分析招商银行") == "en"
    assert parse_language("zh-CN", "Apple") == "zh"


def test_roles_come_back_in_speaking_order():
    assert parse_roles(["trader", " Bull ", "market_analyst", "safe"]) == (
        "market_analyst",
        "bull_researcher",
        "trader",
        "safe_risk_analyst",
    )


def test_a_misspelt_role_gets_a_suggestion():
    with pytest.raises(UsageError, match="Did you mean market_analyst"):
        parse_roles(["market_analist"])


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("Should I buy Apple for the next 2 years?", "2 years"),
        ("NVDA over the coming quarter", "quarter"),
        ("Tesla on a six-month horizon", "six-month"),
        ("苹果未来两年值得持有吗", "两年"),
        ("How did Apple do over the last 2 years?", None),
        ("Apple against its 200-day average", None),
        ("Apple for the next 500 years", None),
    ],
)
def test_a_query_may_name_its_horizon(query, found):
    assert horizon_in(query) == found


def test_a_horizon_is_worded_in_the_largest_unit_that_fits():
    assert [span(days, Phrases("en")) for days in (1, 10, 14, 91, 365, 548)] == [
        *("1 day", "10 days", "2 weeks", "3 months", "1 year", "18 months")
    ]
