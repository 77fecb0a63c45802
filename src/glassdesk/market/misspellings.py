"""The companies that a mistyped name or symbol may have meant."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from glassdesk.market.directory import Entry
from glassdesk.market.mentions import WELL_KNOWN_RANK, one_each

_LEAST_LIKENESS = 0.74
_WELL_KNOWN_BONUS = 0.1  # among spellings about as close, the large company is the likelier


def similar(keys: Sequence[str], everything: Sequence[Entry], limit: int = 4) -> list[Entry]:
    """The likeliest first."""
    spellings = defaultdict(list)
    for entry in everything:
        for spelling in {entry.key, entry.key.partition(" ")[0], entry.symbol.casefold()}:
            spellings[spelling].append(entry)
    scored = []
    for key in keys:
        close = get_close_matches(key, spellings, n=40, cutoff=_LEAST_LIKENESS)
        if not key.isascii():  # Chinese names are often cut short
            close += [spelling for spelling in spellings if key in spelling]
        for spelling in close:
            likeness = SequenceMatcher(None, key, spelling).ratio()
            scored += [
                (likeness + _WELL_KNOWN_BONUS * (entry.rank <= WELL_KNOWN_RANK), entry)
                for entry in one_each(spellings[spelling])[:limit]
            ]
    best: list[Entry] = []
    for _, entry in sorted(scored, key=lambda pair: (-pair[0], pair[1].rank)):
        if len(best) < limit and not any(entry.is_same_company(other) for other in best):
            best.append(entry)
    return best
