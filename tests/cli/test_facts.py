from datetime import date

from glassdesk.core.records import Article, Batch, Listing
from glassdesk.market.files.importer import import_files
from glassdesk.market.ingest import ingest
from glassdesk.market.view import FICTIONAL_PROPERTY
from tests.support.cli import data_of, error_of, run
from tests.support.filings import add_closes, add_real_filings
from tests.support.properties import set_property
from tests.support.shared import shared


def test_apple(store):
    add_real_filings(store, "AAPL")
    ingest(store, [Batch("sec", listings=[Listing("AAPL", "Apple Inc.")])])
    import_files(store, [shared("data/prices/us-2024-2026/AAPL.csv")])
    data = data_of("facts", "Apple", "--as-of", "2025-06-02")
    assert data["instrument"]["symbol"] == "AAPL"
    assert data["metrics"]["financials"]["revenue_ttm"]["value"] == 400_366_000_000
    assert data["sources_available"] == ["financials", "valuation", "volatility"]
    assert data["sources_failed"] == ["macro", "news", "sentiment"]
    assert "financials.net_margin" in [point["metric"] for point in data["swot"]["strengths"]]

    shown = " ".join(run("facts", "AAPL", "--as-of", "2025-06-02").output.split())
    assert "revenue_ttm $400.4B 2025-03-29 2025-05-03 10-Q 2025-05-02 +1" in shown
    assert "Missing peg. Not meaningful: EPS growth is negative." in shown
    assert "net margin of 24.3%. (financials.net_margin)" in shown
    assert "Fictional" not in shown


def test_a_fictional_company_is_labelled_and_its_text_stays_text(store):
    set_property(store, FICTIONAL_PROPERTY, "1")
    add_closes(store, "2025-06-02", 30)
    story = Article("ACME", "Acme [/bold] wins \x1b[2J", date(2025, 6, 1))
    ingest(store, [Batch("demo", listings=[Listing("ACME", "Acme [red]")], articles=[story])])
    shown = run("facts", "ACME", "--as-of", "2025-06-02").output
    assert "Fictional" in shown
    assert "Acme [red] (ACME)" in shown
    assert "2025-06-01 Acme [/bold] wins [2J" in shown


def test_an_unknown_company_is_an_error(store):
    ingest(store, [Batch("sec", listings=[Listing("ACME", "Acme")])])
    assert "Nonesuch" in error_of("facts", "Nonesuch Holdings")["message"]
