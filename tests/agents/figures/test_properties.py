from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.figure_check import measure
from benchmarks.figure_sentences import TUNING
from glassdesk.agents.figures.answers import evidence_from_answer
from glassdesk.agents.figures.check import FigureChecker
from glassdesk.core.evidence import Evidence
from glassdesk.core.formatting import format_value

UNITS = (
    "ratio multiple points score shares count USD CNY HKD EUR JPY TRY USD/share CHF/share".split()
)
NAMES = (
    "financials.revenue_ttm technicals.return_3m technicals.sma_50 rules.total odd.thing".split()
)
PIECES = [
    *"0159.,-%$|\n ()[]:/亿万点十负İ１²٣",
    "e+99",
    "E1",
    "百分之",
    " to ",
    "May ",
    "stop ",
    "RSI",
]
PIECES += ["one ", "hundred", " percent", "($B)", "about ", "revenue "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text()
ANSWERS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=6)
        | st.dictionaries(st.sampled_from(["value", "unit", "currency", "x_pct"]) | TEXTS, inner)
    ),
    max_leaves=8,
)


@settings(max_examples=250)
@given(
    st.floats(-1e15, 1e15) | st.floats(-3, 3) | st.integers(-3000, 3000),
    st.sampled_from(UNITS),
    st.sampled_from(NAMES),
    st.sampled_from(["en", "zh"]),
)
def test_evidence_quoted_as_it_is_shown_verifies(value, unit, name, lang):
    checker = FigureChecker([Evidence("E1", name, value, unit)])
    figures = checker.check(f"It reads {format_value(value, unit, lang)} [E1].")
    assert [figure.evidence_id for figure in figures] == ["E1"]


@given(st.floats(1e6, 1e14), st.floats(1.02, 9))
def test_a_citation_never_makes_a_wrong_number_right(value, factor):
    checker = FigureChecker([Evidence("E1", "financials.revenue_ttm", value, "USD")])
    (figure,) = checker.check(f"Revenue is {format_value(value * factor, 'USD')} [E1].")
    assert not figure.verified


@settings(max_examples=100)
@given(TEXTS, ANSWERS)
def test_any_text_and_answer_give_ordered_spans_of_the_text(text, answer):
    evidence = [evidence_from_answer("E1", "tool", answer), Evidence("E2", "n", text, "text")]
    figures = FigureChecker(evidence).check(text)
    assert all(figure.text == text[figure.start : figure.end] != "" for figure in figures)
    assert all(one.end <= other.start for one, other in pairwise(figures))


@pytest.mark.parametrize("piece", ["9", ",123", " ", "一", "http://", "|", "*"])
def test_a_figure_after_a_huge_run_is_still_flagged(piece):
    figures = FigureChecker([]).check(f"1{piece * 100_000}\n\nRevenue is $5B.")
    assert (figures[-1].text, figures[-1].verified) == ("$5B", False)


def test_numbers_past_the_limit_are_unverified_rather_than_dropped(monkeypatch):
    monkeypatch.setattr("glassdesk.agents.figures.check.MAX_MENTIONS", 2)
    checker = FigureChecker([Evidence("E1", "valuation.price", 201.7, "USD/share")])
    figures = checker.check("The price is $201.70. " * 4)
    assert [(f.start, f.verified) for f in figures] == [(13, 1), (35, 1), (57, 0), (79, 0)]


def test_planted_figures_are_flagged_and_true_ones_are_not():
    counts = measure(TUNING, companies=2, seed=7)["all"]
    for kind, limit in (("false", 0.07), ("true", 0.03), ("non-claim", 0.06)):
        assert counts[f"{kind} wrong"] / counts[kind] < limit
