"""The invented companies. No US ticker has six letters, so none can be taken for a real one."""

import csv
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files
from random import Random

INDEX = "DEMOINDEX"
FIRST_DAY, LAST_DAY = date(2023, 1, 3), date(2025, 12, 31)
TURN = date(2025, 1, 1)  # from here on, each company follows its outlook
SPLITS = {"QUILLON": (date(2024, 6, 10), 4.0)}


@dataclass(frozen=True)
class Company:
    """Its figures are those of the last day. The history is worked back from them."""

    symbol: str
    name: str
    sector: str
    industry: str
    customers: str
    products: tuple[str, ...]  # largest first
    outlook: float  # -1 (falling apart) to 1 (thriving)
    revenue_billions: float
    growth: float
    gross_margin: float
    operating_margin: float
    debt_to_equity: float
    payout: float  # of net income
    price: float
    price_to_sales: float
    beta: float
    own_volatility: float  # a year, apart from the market's

    @property
    def market_value(self) -> float:
        return self.revenue_billions * 1e9 * self.price_to_sales

    @property
    def short_name(self) -> str:
        return self.name.split()[0]

    def outlook_on(self, day: date) -> float:
        return self.outlook if day >= TURN else 0.0

    def split_after(self, day: date) -> float:
        """How many of the last day's shares one share of `day` stands for."""
        ex_date, ratio = SPLITS.get(self.symbol, (date.min, 1.0))
        return ratio if day < ex_date else 1.0

    def dice(self, purpose: str) -> Random:
        """Seeded apart, so that a change to one company or one part leaves the rest as it was."""
        return Random(f"{self.symbol} {purpose}")


@cache
def companies() -> tuple[Company, ...]:
    text = files(__package__).joinpath("companies.csv").read_text(encoding="utf-8")
    _header, *rows = csv.reader(text.splitlines())
    return tuple(_company(*row) for row in rows)


def _company(
    symbol: str, name: str, sector: str, industry: str, customers: str, lines: str, *figures: str
) -> Company:
    products = tuple(lines.split(";"))
    return Company(symbol, name, sector, industry, customers, products, *map(float, figures))
