import gzip
import re
from datetime import date
from functools import cache
from pathlib import Path

import pytest

from glassdesk.core.clock import Clock
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.records import Batch, Filing, Listing
from glassdesk.market.baskets.company import profile
from glassdesk.market.baskets.products import products
from glassdesk.market.baskets.shareholders import shareholders
from glassdesk.market.ingest import ingest
from glassdesk.market.inventory import take_inventory
from glassdesk.sources import sec_markup
from tests.support.importing import import_shared, import_text, view_at
from tests.support.shared import shared

APPLE_10K, NVIDIA_10K = (
    "sec/10k/aapl-10-k-2024-11-01.html.gz",
    "sec/10k/nvda-10-k-2025-02-26.html.gz",
)
SUMMARY = "responses/yahoo/quoteSummary-all-AAPL.json"


@cache
def text_of(relative):
    raw = shared(f"data/{relative}").read_bytes()
    return (gzip.decompress(raw) if relative.endswith(".gz") else raw).decode()


def values(basket, store, symbol, day):
    return {name: fact.value for name, fact in basket(view_at(store, day), symbol).items()}


def millions(lines):
    return {line["name"]: line["revenue"] / 1e6 for line in lines}


def test_apple_revenue_is_as_printed_in_its_10k(store):
    import_shared(store, APPLE_10K)
    found = values(products, store, "AAPL", "2025-06-02")
    assert millions(found["products"]) == {
        "iPhone": 201_183,
        "Services": 96_169,
        "Wearables, Home and Accessories": 37_005,
        "Mac": 29_984,
        "iPad": 26_694,
    }
    assert sum(millions(found["segments"]).values()) == 391_035
    assert millions(found["regions"])["China"] == 66_952
    china = found["segments"][2]
    assert china["name"] == "Greater China"
    assert china["revenue_growth"] == pytest.approx(66_952 / 72_559 - 1, abs=1e-4)
    assert china["operating_margin"] == pytest.approx(27_082 / 66_952, abs=1e-4)
    assert found["largest_product_share"] == pytest.approx(201_183 / 391_035, abs=1e-4)
    assert "highly competitive" in found["competition"]
    assert "geographic basis" in found["segment_note"]
    assert len(found["risk_factors"]) == 10
    assert any("outsourcing partners" in risk for risk in found["risk_factors"])
    assert "smartphones" in values(profile, store, "AAPL", "2025-06-02")["description"]
    assert values(profile, store, "AAPL", "2024-11-01")["description"] is None


def test_nvidia_subtotal_counts_once_and_segments_come_from_columns(store):
    import_shared(store, NVIDIA_10K)
    found = values(products, store, "NVDA", "2025-02-27")
    assert sum(millions(found["products"]).values()) == 130_497
    largest = found["products"][0]
    assert (largest["name"], largest["revenue"]) == ("Data Center", 115_186e6)
    assert largest["revenue_growth"] == pytest.approx(115_186 / 47_525 - 1, abs=1e-4)
    assert millions(largest["of_which"]) == {"Compute": 102_196, "Networking": 12_990}
    assert millions(found["segments"]) == {"Compute and Networking": 116_193, "Graphics": 14_304}
    assert millions(found["regions"])["Singapore"] == 23_684
    assert any("export" in risk for risk in found["risk_factors"])
    assert values(products, store, "NVDA", "2025-02-26")["products"] is None


SMALL_10K = """<html><body><p>SECURITIES AND EXCHANGE COMMISSION</p><p>FORM 10-K</p>
<ix:header><xbrli:context id="c"><xbrli:startDate>2023-10-01</xbrli:startDate>
<xbrli:endDate>2024-09-28</xbrli:endDate></xbrli:context>
<ix:nonNumeric name="dei:DocumentType" contextRef="c">10-K</ix:nonNumeric>
<ix:nonNumeric name="dei:EntityCentralIndexKey">0000000007</ix:nonNumeric>
<ix:nonNumeric name="dei:TradingSymbol">ABC</ix:nonNumeric></ix:header>
<p><b>Item 1. Business</b></p>
<p>The company casts anvils in its own foundry and sells them to smiths in several countries.</p>
<p>Pursuant to the requirements of Section 13 it is signed on November 1, 2024.</p></body></html>"""
UNSIGNED = SMALL_10K.replace("November 1, 2024", "its behalf")


@pytest.mark.parametrize(
    ("name", "text", "listed", "known"),
    [
        ("abc-2024-11-01.htm", SMALL_10K, date(2024, 11, 12), "2024-11-13"),
        ("abc-2024-11-01.htm", SMALL_10K, None, "2024-11-02"),
        ("abc-20240928.htm", SMALL_10K, None, "2024-11-06"),  # the SEC's name has the year's end
        ("abc-20240928.htm", UNSIGNED, None, "2025-01-11"),
    ],
    ids=["index", "name", "signature", "flag"],
)
def test_where_a_10k_takes_its_date_from(store, name, text, listed, known):
    if listed:
        ingest(
            store, [Batch("index", filings=[Filing("7", "a", "10-K", listed, date(2024, 9, 28))])]
        )
    report = import_text(store, name, text, known_at=Clock.parse("2025-01-10"))
    assert (report.symbols, str(report.first)) == (["ABC"], known)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (UNSIGNED, "--known-at"),
        (SMALL_10K.replace(">10-K<", ">10-Q<"), "It is a 10-Q"),
        (SMALL_10K.replace("Item 1.", "Item 9."), "Neither Item 1"),
    ],
    ids=["undated", "quarterly", "empty"],
)
def test_a_report_that_cannot_be_used_stores_nothing(store, text, complaint):
    with pytest.raises(GlassdeskError, match=complaint):
        import_text(store, "abc-20240928.htm", text)
    assert take_inventory(store).listings == 0


def test_a_form_4_tells_tax_from_sales_and_counts_from_its_deadline(store):
    (report,) = import_shared(store, "sec/form4/AAPL.xml", known_at=Clock.parse("2025-03-01"))
    assert "no filing date" in report.notes[0]
    assert values(shareholders, store, "AAPL", "2026-06-17")["insider_trades"] is None
    found = values(shareholders, store, "AAPL", "2026-06-18")
    trades = {trade["kind"]: trade["shares"] for trade in found["insider_trades"]}
    assert trades == {"exercise": 30_104, "tax": 16_238}
    assert found["insider_tax_sales"] == pytest.approx(16_238 * 296.42)
    assert found["insider_sales"] == found["insider_purchases"] == 0
    assert import_shared(store, "sec/form4/AAPL.xml")[0].added == {}


@pytest.mark.parametrize(
    ("old", "new", "total"),
    [
        ("", "", "insider_sales"),
        (
            "for financial and tax planning purposes",
            "under a Rule 10b5-1 plan",
            "insider_planned_sales",
        ),
        ("<issuer>", "<aff10b5One>1</aff10b5One><issuer>", "insider_planned_sales"),
        (
            "for financial and tax planning purposes",
            "to cover tax withholding",
            "insider_tax_sales",
        ),
        ("<transactionCode>S", "<transactionCode>P", "insider_purchases"),
    ],
)
def test_kinds_of_trade_are_told_apart(store, old, new, total):
    text = text_of("sec/form4/SNOW.xml")
    sold = re.findall(r"Code>S<.*?Shares>\s*<value>(\d+).*?Share>\s*<value>([\d.]+)", text, re.S)
    import_text(store, "form.xml", text.replace(old, new))
    found = values(shareholders, store, "SNOW", "2022-12-16")
    assert len(sold) == 5
    assert found[total] == pytest.approx(sum(int(n) * float(price) for n, price in sold))


def test_forms_of_one_day_add_up_and_the_deadline_skips_holidays(store):
    text = text_of("sec/form4/AAPL.xml").replace("2026-06-15", "2026-06-17")
    for name in ("A", "B", "B"):
        report = import_text(store, "form.xml", text.replace("REDACTED", name))
    assert report.first == date(2026, 6, 23)  # 19 June is a federal holiday
    found = values(shareholders, store, "AAPL", "2026-06-23")
    assert found["insider_tax_sales"] == pytest.approx(2 * 16_238 * 296.42)
    assert [(held.name, held.kind, held.rows) for held in take_inventory(store).holdings] == [
        ("AAPL", "insider filings", 2)
    ]


def test_bad_xml_is_refused_and_no_entity_is_read(store, monkeypatch):
    Path("private.txt").write_text("private")
    form = text_of("sec/form4/AAPL.xml")
    entity = '<!DOCTYPE d [<!ENTITY x SYSTEM "private.txt">]><ownershipDocument>'
    for text, complaint in (
        (form.replace("<ownershipDocument>", entity).replace("REDACTED", "&x;"), "DTD"),
        (form[:3000], "cut short"),
        (form.replace("16238", "many"), "shape of a Form 4"),
        (form.replace("<documentType>4", "<documentType>4/A"), "Form 4/A"),
    ):
        with pytest.raises(GlassdeskError, match=complaint):
            import_text(store, "form.xml", text)
    monkeypatch.setattr(sec_markup, "MAX_CHARACTERS", 1000)
    with pytest.raises(GlassdeskError, match="too long"):
        import_text(store, "form.xml", form)


@pytest.mark.parametrize("in_thousands", [False, True])
def test_a_13f_table_is_matched_only_where_there_is_no_doubt(store, in_thousands):
    names = {
        "AAPL": "Apple Inc.",
        "APLE": "Apple Hospitality REIT, Inc.",
        "ALLY": "Ally Financial Inc.",
        "GOOGL": "Alphabet Inc.",
    }
    listings = [Listing(s, name, filer=str(n)) for n, (s, name) in enumerate(names.items(), 1)]
    text = text_of("sec/13f/BRK_2026q1_trimmed.xml")
    if in_thousands:
        text = re.sub(r"\d{3}</value>", "</value>", text)
    filed = Clock.parse("2026-05-15")
    with pytest.raises(GlassdeskError, match="company_tickers"):
        import_text(store, "table.xml", text, known_at=filed)
    ingest(store, [Batch("list", listings=listings)])
    with pytest.raises(GlassdeskError, match="--known-at"):
        import_text(store, "table.xml", text)
    report = import_text(store, "table.xml", text, known_at=filed)
    assert report.symbols == ["ALLY", "AAPL"]  # Alphabet's class C is not GOOGL
    (ally,) = values(shareholders, store, "ALLY", "2026-05-15")["fund_positions"]
    assert ally["shares"] == 12_719_675 + 2_803_875
    assert ally["value"] == pytest.approx(498_992_850 + 109_996_016, abs=2000)
    assert "fund_positions" not in values(shareholders, store, "ALLY", "2026-05-14")


def test_a_yahoo_summary_counts_from_when_it_was_saved(store):
    with pytest.raises(GlassdeskError, match="tells of 2025-02-24"):
        import_shared(store, SUMMARY, known_at=Clock.parse("2025-02-01"))
    import_shared(store, SUMMARY)
    assert values(shareholders, store, "AAPL", None)["insider_ownership"] == 0.02286
    assert values(shareholders, store, "AAPL", "2025-06-02")["top_holders"] is None
    import_shared(store, SUMMARY, known_at=Clock.parse("2025-03-01"))
    found = values(shareholders, store, "AAPL", "2025-06-02")
    assert found["top_holders"][0]["shares"] == 1_395_785_512
    assert found["institutional_ownership"] == 0.62706
    assert min(trade["date"] for trade in found["insider_trades"]) >= "2024-12-04"
    assert values(profile, store, "AAPL", "2025-06-02")["employees"] == 150_000
