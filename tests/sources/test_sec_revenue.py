"""Layouts of revenue tables that the two real reports do not have."""

from datetime import date

from glassdesk.sources.sec_inline import InlineFacts
from glassdesk.sources.sec_markup import parse_html
from glassdesk.sources.sec_revenue import revenue_breakdowns


def breakdown(total, **lines):
    def row(name, value):
        member = f'<xbrldi:explicitMember dimension="srt:ProductOrServiceAxis">x:{name}Member'
        return f"""<tr><td>{name}</td><td><xbrli:context id="{name}">
        {"" if name == "Total" else f"{member}</xbrldi:explicitMember>"}
        <xbrli:startDate>2024-01-01</xbrli:startDate><xbrli:endDate>2024-12-31</xbrli:endDate>
        </xbrli:context><ix:nonFraction name="us-gaap:Revenues" contextRef="{name}" scale="3"
        sign="{"-" if value < 0 else ""}">{abs(value):,}</ix:nonFraction></td></tr>"""

    rows = "".join(row(*line) for line in (lines | {"Total": total}).items())
    facts = InlineFacts(parse_html(f"<html><table>{rows}</table></html>", "It"))
    return revenue_breakdowns(facts, date(2024, 12, 31))


def amounts(lines):
    return {line["name"]: line["revenue"] for line in lines}


def test_subtotals_below_their_parts_and_a_negative_line():
    found = breakdown(1000, Search=500, Video=130, Ads=630, Cloud=375, Hedging=-5)
    assert amounts(found["products"]) == {"Ads": 630e3, "Cloud": 375e3, "Hedging": -5e3}
    assert amounts(found["products"][0]["of_which"]) == {"Search": 500e3, "Video": 130e3}
    assert found["products"][0]["revenue_growth"] is None


def test_lines_that_overlap_are_not_given_as_a_breakdown():
    assert breakdown(1000, Hardware=700, Online=610, Services=300) == {}


def test_a_small_part_of_revenue_names_no_largest_product():
    found = breakdown(1000, Fees=90, Rent=40)
    assert [line["revenue_share"] for line in found["products"]] == [0.09, 0.04]
    assert "largest_product_share" not in found
