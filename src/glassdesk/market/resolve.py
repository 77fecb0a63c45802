"""From what a person typed to the one company that they mean."""

import re

from glassdesk.core.errors import UnknownSymbol
from glassdesk.core.instruments import Instrument
from glassdesk.core.names import name_key, name_words
from glassdesk.core.symbols import try_symbol
from glassdesk.market.view import MarketView
from glassdesk.store import market_tables as tables


def resolve(view: MarketView, query: str) -> Instrument:
    if (symbol := try_symbol(query)) and view.instrument(symbol).name:
        return view.instrument(symbol)
    for word in re.findall(r"\b[A-Z][A-Z.-]+\b", query):
        if (written := try_symbol(word)) and view.instrument(written).name:
            return view.instrument(written)
    words = name_words(query)
    keys = {name_key(" ".join(words[i : i + n])) for i in range(len(words)) for n in (1, 2, 3)}
    names = tables.company_names
    for row in view._rows(names.select().where(names.c.key.in_(keys))):
        return view.instrument(row.symbol)
    if symbol:
        return view.instrument(symbol)
    raise UnknownSymbol(f"No company matches {query[:80]!r}. Give its symbol.", {"candidates": []})
