"""What the sources of headlines have in common."""

import html
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.errors import MarketDataError
from glassdesk.core.markets import US
from glassdesk.core.names import name_key
from glassdesk.core.records import Article, Batch, Snapshot
from glassdesk.core.sourcing import LOOKUP_KINDS, Request
from glassdesk.sources.shapes import finite

REACH = timedelta(days=14)
WINDOW = timedelta(days=28)  # NewsAPI refuses a free key anything over a month old
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def within_reach(clock: Clock) -> bool:
    """Whether today's feed could hold anything that was known at the clock."""
    return not clock.pinned or utc_now() - clock.now() < REACH


def news_window(request: Request) -> tuple[date, date]:
    """It ends at the clock's day: vendors cut a long answer from its old end."""
    last = request.clock.today(US)
    return last - WINDOW, last


def search_name(request: Request) -> str:
    """The company's name as the press writes it, with nothing that a query could act on."""
    return name_key(request.name or "")[:80].replace(" and ", " & ")


def headline(
    symbol: str, title: str, published: datetime | None, publisher: str, url: str, summary: str
) -> Article | None:
    """None for an item without a title or a time: it could never be placed before a clock."""
    title = plain(title)
    if not title or published is None or published.tzinfo is None:
        return None
    return Article(symbol, title, published, plain(publisher), web_link(url), plain(summary))


def dated_batch(source: str, symbol: str, found: Iterable[Article | None]) -> Batch:
    if articles := [article for article in found if article]:
        return Batch(source, articles=articles)
    about = f" for {symbol}" if symbol else ""
    raise MarketDataError(f"{source} has no dated headlines{about}.")


def lookup_batch(source: str, request: Request, items: list[dict[str, str]]) -> Batch:
    """Kept apart from the headlines, and known only from now."""
    payload = {"key": request.key, "items": items}
    return Batch(source, snapshots=[Snapshot("", LOOKUP_KINDS[request.need], utc_now(), payload)])


def iso_time(text: str | None) -> datetime | None:
    """None unless it is a time with a zone."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment if moment.tzinfo and 1970 < moment.year < 2200 else None


def epoch_time(seconds: object) -> datetime | None:
    stamp = finite(seconds or 0)
    return datetime.fromtimestamp(stamp, UTC) if 0 < stamp < 1e10 else None


def web_link(url: str) -> str:
    return url if url.startswith(("https://", "http://")) else ""


def plain(markup: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", markup[:20_000])).split())
