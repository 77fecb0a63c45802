import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.market.tone import NEUTRAL_BAND, tone


@pytest.mark.parametrize(
    ("headline", "sign"),
    [
        ("Acme beats estimates and raises its outlook", 1),
        ("Acme's loss narrows", 1),
        ("Acme cuts costs", 1),
        ("Acme stock up 12% on Monday", 1),
        ("Acme shares rise despite lawsuit and recall", 1),
        ("Acme did not miss estimates", 1),
        ("茅台净利润大增，业绩超预期", 1),
        ("公司亏损收窄", 1),
        ("ACME DOWNGRADED", -1),
        ("Acme’s costs soar", -1),
        ("Acme fails to beat estimates", -1),
        ("Acme doesn’t expect growth to recover", -1),
        ("Acme falls on tariff fears", -1),
        ("Acme beats estimates but cuts its forecast", -1),
        ("营收不及预期，股价跌停", -1),
        ("公司未能扭亏", -1),
        ("Best Buy to report on Thursday", 0),
        ("Acme opens an office in Missouri", 0),
        ("公司召开股东大会", 0),
    ],
)
def test_sign(headline, sign):
    score = tone(headline)
    assert (score >= NEUTRAL_BAND) - (score <= -NEUTRAL_BAND) == sign


def test_a_question_counts_for_less():
    assert 0 < tone("Will Acme soar?") < tone("Acme will soar")


@given(st.lists(st.sampled_from(["not", "loss", "soars", "but", ",", "不"]) | st.text()))
def test_any_text_scores_within_bounds(words):
    assert -1 <= tone(" ".join(words)) <= 1
