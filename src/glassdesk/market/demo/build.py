"""Writes the demo market into a store of its own."""

from sqlalchemy import Connection, select

from glassdesk.core.clock import Clock
from glassdesk.core.errors import DataConflict
from glassdesk.core.markets import US
from glassdesk.core.records import Basis, Batch, Listing, PriceSeries, Split
from glassdesk.market.calendars import calendar_of
from glassdesk.market.demo import economy, filings, prices, stories
from glassdesk.market.demo.companies import FIRST_DAY, INDEX, LAST_DAY, SPLITS, Company, companies
from glassdesk.market.demo.quarters import quarters_of
from glassdesk.market.demo.snapshots import snapshots
from glassdesk.market.ingest import ingest_batch
from glassdesk.market.known import DEMO_SOURCE
from glassdesk.market.price_writer import Policy
from glassdesk.market.view import BENCHMARK_PROPERTY, FICTIONAL_PROPERTY
from glassdesk.store import market_tables as tables
from glassdesk.store import schema
from glassdesk.store.database import Store, upsert

DEMO_CLOCK = Clock(LAST_DAY)
DEMO_QUERY = "Analyze Quillonix Robotics"
_EXCHANGE = "Demo Exchange (fictional)"
_DATA_TABLES = (
    tables.listings,
    tables.price_series,
    tables.corporate_actions,
    tables.filing_facts,
    tables.filings,
    tables.observations,
    tables.articles,
    tables.snapshots,
)


def build_demo_market(store: Store) -> None:
    """One transaction: the store has the whole market, marked as fictional, or none of it."""
    if store.get_property(FICTIONAL_PROPERTY):
        return
    batch = _market()
    with store.write() as connection:
        marked = schema.properties.c.name == FICTIONAL_PROPERTY
        if connection.execute(select(schema.properties).where(marked)).first():
            return  # another process built it meanwhile
        _refuse_real_data(connection, store)
        ingest_batch(connection, batch, Policy(basis_stated=True))
        marks = {FICTIONAL_PROPERTY: "true", BENCHMARK_PROPERTY: INDEX}
        upsert(connection, schema.properties, [{"name": n, "value": v} for n, v in marks.items()])


def _refuse_real_data(connection: Connection, store: Store) -> None:
    if any(connection.execute(select(table).limit(1)).first() for table in _DATA_TABLES):
        raise DataConflict(
            f"The store at {store.location} holds real market data, which is never mixed with the "
            "fictional demo market. Nothing was changed. Give the demo a store of its own."
        )


def _market() -> Batch:
    market = prices.market_moves(calendar_of(US).sessions(FIRST_DAY, LAST_DAY))
    batch = Batch(
        DEMO_SOURCE,
        prices=[PriceSeries(INDEX, prices.index_bars(market), Basis.TRADED)],
        splits=[Split(symbol, *split) for symbol, split in SPLITS.items()],
        listings=[Listing(INDEX, "Demo Market Index", _EXCHANGE, US.currency)],
        observations=economy.observations(market),
        articles=stories.market_articles(market),
    )
    for company in companies():
        _add_company(batch, company, market)
    return batch


def _add_company(batch: Batch, company: Company, market: list[prices.Move]) -> None:
    symbol, quarters = company.symbol, quarters_of(company)
    moves = prices.company_moves(company, quarters, market)
    batch.listings.append(
        Listing(symbol, company.name, _EXCHANGE, US.currency, company.industry, filer=symbol)
    )
    bars = prices.traded_bars(company, quarters, moves)
    batch.prices.append(PriceSeries(symbol, bars, Basis.TRADED))
    batch.dividends += prices.dividends(company, quarters)
    batch.filings += filings.filings(company, quarters)
    batch.filing_facts += filings.filing_facts(company, quarters)
    batch.snapshots += snapshots(company, quarters)
    batch.articles += stories.company_articles(company, quarters, moves)
