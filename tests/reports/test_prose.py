import re

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from glassdesk.reports import document as d
from glassdesk.reports.html_blocks import blocks_html
from glassdesk.reports.markdown_blocks import blocks_markdown
from glassdesk.reports.prose import read_markdown
from glassdesk.reports.turns import clipped
from tests.support.prose import CHINESE, FRAGMENTS, REPORT

VIEWER = MarkdownIt().enable(["table", "strikethrough"])


def words(html):
    page = lxml.html.fragment_fromstring(html, create_parent="div")
    return re.sub(r"\s", "", page.text_content())


@pytest.mark.parametrize("text", [REPORT, CHINESE, "1\\. a\n\\- b\n\\# c\n\n[E1]: x", "a_b *c*_d_"])
def test_a_viewer_shows_the_same_words(text):
    blocks = read_markdown(text)
    assert words(VIEWER.render(blocks_markdown(blocks))) == words(blocks_html(blocks))


@settings(max_examples=100)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_no_text_acts_in_a_viewer_or_swallows_what_follows(text):
    found = {}
    tokens = VIEWER.parse(
        blocks_markdown([*read_markdown(text), d.Heading(2, d.plain("Z"))]), found
    )
    kinds = {part.type for token in tokens for part in (token, *(token.children or ()))}
    assert not kinds & {"html_block", "html_inline", "image", "link_open"}
    assert not found.get("references")
    assert (tokens[-3].tag, tokens[-3].level, tokens[-2].content) == ("h2", 0, "Z")


def test_a_cut_leaves_no_part_of_a_figure_and_no_figure_without_its_mark():
    line = [
        d.Span("Sales of 1,234.56 and "),
        d.Span("$7B ⚠(unverified)", mark="unverified"),
        d.Span(" 收入为98765元"),
    ]
    for room in range(4, 60):
        text = d.text_of(clipped(line, room))
        assert ("$7B" in text) == ("(unverified)" in text)
        assert set(re.findall(r"\d[\d,.]*", text)) <= {"1,234.56", "7", "98765"}


@pytest.mark.parametrize(
    "text",
    [
        "|a" * 90 + "\n" + "|-" * 90 + "\n" + "a\n" * 90,
        "|" + "a" * 900 + "|a" * 300 + "\n" + "|-" * 301,
    ],
    ids=["short rows", "a first column to repeat"],
)
def test_a_table_that_would_be_many_times_its_text_stays_text(text):
    html = blocks_html(read_markdown(text))
    assert words(html) == re.sub(r"\s", "", text)
    assert len(html) < 3 * len(text)
