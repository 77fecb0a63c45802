import re

from glassdesk.agents.figures.check import FigureChecker
from glassdesk.core.evidence import Evidence
from glassdesk.reports.figure_links import linked_html, tag, tagged
from glassdesk.reports.prose import read_markdown

CHECKER = FigureChecker([Evidence("E1", "financials.revenue_ttm", 400_366e6, "USD")])


def analysis_of(text, summary=None):
    figures = [
        {"start": found.start, "end": found.end, "evidence_id": found.evidence_id}
        for found in CHECKER.check(text)
    ]
    turn = {"role": "risk_manager", "status": "done", "text": text, "figures": figures}
    return tagged({"decision": {"summary": summary}, "transcript": [turn]})


def html_of(text):
    blocks = read_markdown(analysis_of(text)["transcript"][0]["text"])
    return linked_html(blocks, {"E1", "E2"}, "unverified")


def buttons(html):
    return re.findall(r'class="(\w+)" data-evidence="(\w*)"[^>]*>([^<]*)', html)


def test_a_figure_takes_the_place_of_its_citation_and_other_citations_stay():
    html = html_of("**Revenue was $400.4B [E1]**, and services grew 14% [E2, E9].")
    assert buttons(html) == [
        ("figure", "E1", "$400.4B"),
        ("unverified", "", "14%"),
        ("cited", "E2", "E2"),
    ]
    assert "[E1]" not in html
    assert "E9" in html


def test_a_model_cannot_tag_a_figure_itself():
    forged = tag("a lot", "E1")
    entities = "".join(f"&#{ord(char)};" for char in forged)
    assert buttons(html_of(f"Revenue was {forged}, or {entities}.")) == []


def test_the_summary_is_still_found_in_its_ruling():
    summary = "Revenue was $400.4B [E1]."
    linked = analysis_of(f"**Buy**: {summary} Services grew 14%.", summary)
    assert tag("$400.4B", "E1") in linked["decision"]["summary"]
    assert linked["decision"]["summary"] in linked["transcript"][0]["text"]


def test_an_unverified_figure_that_was_cut_short_keeps_a_mark():
    cut = read_markdown(tag("14 million", None)[:-9])
    assert linked_html(cut, (), "unverified") == "<p>⚠14</p>"
