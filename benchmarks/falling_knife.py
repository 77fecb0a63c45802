"""How often the falling-knife rule fires on real histories, and what followed."""

import tempfile
from datetime import date
from pathlib import Path

import numpy as np

from glassdesk.core.clock import Clock
from glassdesk.market.files.importer import import_files
from glassdesk.market.files.reading import ImportOptions
from glassdesk.market.view import MarketView
from glassdesk.store.database import Store
from glassdesk.trading.money import exact
from glassdesk.trading.policy import PROFILES
from glassdesk.trading.risk_rules import KNIFE_CLOSES, knife_fall
from tests.support.shared import SHARED

PRICES = SHARED / "data" / "prices"
# Longest first. Where a symbol has two files, the second adds only the days after the first.
FILES = [
    ("AAPL", "no-licence-stated/stooq_aapl_us_d.csv"),
    ("NVDA", "no-licence-stated/yfinance_history_NVDA.csv"),
    ("0700.HK", "no-licence-stated/yfinance_multiheader_0700.HK.csv"),
    ("600519.SH", "a-share/600519_daily.csv"),
    *(
        (path.stem, path.relative_to(PRICES))
        for folder in ("us-2015-2024", "us-2024-2026")
        for path in sorted((PRICES / folder).glob("*.csv"))
    ),
]
AHEAD = 20
MEASURES = {
    "Median return, 1 session": lambda path: np.median(path[:, 0]),
    "Median return, 5 sessions": lambda path: np.median(path[:, 4]),
    "Median return, 20 sessions": lambda path: np.median(path[:, -1]),
    "Mean return, 20 sessions": lambda path: path[:, -1].mean(),
    "Worst tenth of 20-session returns, from": lambda path: np.quantile(path[:, -1], 0.1),
    "Lower after 20 sessions": lambda path: (path[:, -1] < 0).mean(),
    "Fell another 10% within 5 sessions": lambda path: (path[:, :5].min(1) <= -0.1).mean(),
    "Fell another 10% within 20 sessions": lambda path: (path.min(1) <= -0.1).mean(),
    "Median size of the next day's move": lambda path: np.median(abs(path[:, 0])),
}


def history_of(symbol, file):
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder) / "prices.db")
        import_files(store, [PRICES / file], ImportOptions(symbol=symbol))
        history = MarketView(store, Clock()).history(symbol)
        store.close()
    return history


def observations():
    """Each symbol's day once: its fall, and the returns of the sessions that followed."""
    reached = {}
    for symbol, file in FILES:
        history = history_of(symbol, file)
        closes = [exact(close) for close in history.close]
        for i in range(KNIFE_CLOSES - 1, len(closes) - AHEAD):
            if (day := history.day(i)) > reached.get(symbol, date.min):
                reached[symbol] = day
                fall = knife_fall(closes[i + 1 - KNIFE_CLOSES : i + 1])
                yield symbol, day, fall, history.close[i + 1 : i + 1 + AHEAD] / history.close[i] - 1


def main():
    if not PRICES.is_dir():
        raise SystemExit("This needs ../shared/data/prices, which is not part of the repository.")
    symbols, days, falls, paths = map(np.array, zip(*observations(), strict=True))
    print(f"{len(days):,} days of {len(set(symbols))} symbols, {min(days)} to {max(days)}")
    for name, limits in PROFILES.items():
        count = (falls >= limits.falling_knife).sum()
        print(f"  {name} ({limits.falling_knife:.0%}): {count} days, {count / len(days):.2%}")
    fired = falls >= PROFILES["default"].falling_knife
    first = fired & ~np.any([np.roll(fired, back) for back in range(1, AHEAD + 1)], axis=0)
    print(f"The default fires in {len({(d.year, d.month) for d in days[fired]})} calendar months;")
    print(f"{(symbols[fired] == 'AAPL').sum()} of its days are AAPL's.")
    print(f"\n{'':42}{'fired':>8}{'first':>8}{'all':>8}   (first: none in the {AHEAD} before)")
    print(f"{'Days':42}{fired.sum():8}{first.sum():8}{len(days):8}")
    for name, measure in MEASURES.items():
        figures = "".join(f"{measure(group):8.1%}" for group in (paths[fired], paths[first], paths))
        print(f"{name:42}{figures}")


if __name__ == "__main__":
    main()
