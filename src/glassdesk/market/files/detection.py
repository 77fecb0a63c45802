"""Tells a file's kind from its content. A new kind is one more line in a list of readers."""

import json
import re
from collections.abc import Callable
from typing import Any

from glassdesk.core.text import one_line
from glassdesk.market.files import (
    actions,
    alphavantage,
    headlines,
    lean,
    listings,
    macro,
    membership,
    news_replies,
    prices,
    sec,
    sec_documents,
    sec_holdings,
    yahoo_summary,
)
from glassdesk.market.files.reading import BadFile, Kind, Reading, UnknownKind
from glassdesk.market.files.table import Table, table_from_records, table_from_text

# Each pair is a test and the reader that it selects. The first that fits is used.
_TEXT_READERS: list[tuple[Callable[[str], bool], Callable[[str, Reading], None]]] = [
    (sec_documents.holds_form4, sec_documents.read_form4),
    (sec_holdings.holds_table, sec_holdings.read_table),
    (sec_documents.holds_report, sec_documents.read_report),
    (membership.holds_year_of_changes, membership.read_year_of_changes),
]
_JSON_READERS: list[tuple[Callable[[Any], bool], Callable[[Any, Reading], None]]] = [
    (sec.holds_company_facts, sec.read_company_facts),
    (sec.holds_submissions, sec.read_submissions),
    (sec.holds_tickers, sec.read_tickers),
    (yahoo_summary.holds_summary, yahoo_summary.read_summary),
    (macro.holds_fred_reply, macro.read_fred_reply),
    (alphavantage.holds_time_series, alphavantage.read_time_series),
    (news_replies.holds_news_sentiment, news_replies.read_news_sentiment),
]
_TABLE_READERS: list[tuple[Callable[[Table], bool], Callable[[Table, Reading], None]]] = [
    (lean.holds_lean_bars, lean.read_lean_bars),
    (lean.holds_lean_factors, lean.read_lean_factors),
    (membership.holds_weights, membership.read_weights),
    (listings.holds_listings, listings.read_listings),
    (headlines.holds_headlines, headlines.read_headlines),
    (prices.holds_prices, prices.read_prices),
    (actions.holds_actions, actions.read_actions),
    (macro.holds_macro, macro.read_macro),
]
_LIST_KEYS = ("news", "items", "results", "articles", "data", "headlines", "prices")
# Comment lines or a Markdown fence may come first.
_STARTS_AS_JSON = re.compile(r'(?:\s*+(?://|#|```)[^\r\n]*+){0,20}\s*+(?=\{|\[\s*[\[\]{"\d])')
_NOT_SPACE = re.compile(r"\S")
_WHAT_IS_READ = (
    "Prices need a header with Date and Close, headlines Date and Title, a macro series Date and "
    "Value, and corporate actions Date and Dividend or Split. SEC, FRED and Alpha Vantage JSON "
    "is read as served."
)


def read_content(text: str, reading: Reading) -> None:
    for holds, read_text in _TEXT_READERS:
        if holds(text):
            read_text(text, reading)
            return
    start = _STARTS_AS_JSON.match(text)
    if start is None:
        _read_table(table_from_text(text), reading)
        return
    document = _parse_json(text.rstrip().removesuffix("```"), start.end())
    for fits, read in _JSON_READERS:
        if fits(document):
            read(document, reading)
            return
    records = _records_in(document)
    if records == []:
        reading.kind = Kind.EMPTY
    else:
        _read_table(table_from_records(records) if records else None, reading)


def is_price_table(start: str, table: Table) -> bool:
    """Whether a file that starts so would be read as a table of prices."""
    if _STARTS_AS_JSON.match(start) or any(holds(start) for holds, _ in _TEXT_READERS):
        return False
    return reader_of(table) is prices.read_prices


def reader_of(table: Table | None) -> Callable[[Table, Reading], None] | None:
    return next((read for fits, read in _TABLE_READERS if table and fits(table)), None)


def _read_table(table: Table | None, reading: Reading) -> None:
    if table and (read := reader_of(table)):
        read(table, reading)
        return
    headings = one_line(", ".join(table.header), 120) if table else ""
    found = f" Its headings are {headings}." if headings else ""
    raise UnknownKind(f"It is no kind of file that can be imported.{found} {_WHAT_IS_READ}")


def _parse_json(text: str, position: int) -> Any:
    """One document, or a list of those that follow each other, as in JSON Lines."""
    decoder = json.JSONDecoder(strict=False)
    documents = []
    try:
        while start := _NOT_SPACE.search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise BadFile(
            f"Its JSON breaks at line {error.lineno}, column {error.colno}: {error.msg}. "
            "Correct it, or download the file again."
        ) from error
    except (RecursionError, ValueError) as error:
        raise BadFile("Its JSON is nested too deeply, or holds an endless number.") from error
    return documents[0] if len(documents) == 1 else documents


def _records_in(document: Any) -> list[dict[str, Any]] | None:
    if isinstance(document, dict):
        lists = (document[key] for key in _LIST_KEYS if isinstance(document.get(key), list))
        document = next(lists, [document])
    return document if all(isinstance(item, dict) for item in document) else None
