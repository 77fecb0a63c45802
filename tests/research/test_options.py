import pytest

from glassdesk.core.errors import UsageError
from glassdesk.research.options import horizon_days, parse_language, parse_roles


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
