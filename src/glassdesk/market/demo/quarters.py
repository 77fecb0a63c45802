"""Each company's results, quarter by quarter."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from glassdesk.core.markets import US
from glassdesk.market.calendars import calendar_of
from glassdesk.market.demo.companies import Company

# Two years before the first price, so that trailing growth is known from the start.
_STARTS = [date(year, month, 1) for year in range(2021, 2026) for month in (1, 4, 7, 10)]
_TAX_RATE, _INTEREST_RATE = 0.21, 0.045
_EQUITY_TO_REVENUE = 0.5  # beyond which equity grows with the margin


@dataclass(frozen=True)
class Quarter:
    """Shares and dividends are in the shares of the last day."""

    start: date
    end: date
    reported: date  # before that day's open
    surprise: float  # against what the market expected, in standard deviations
    revenue: float
    growth: float  # on the year before
    gross_profit: float
    operating_income: float
    net_income: float
    equity: float
    shares: float
    dividend: float

    @property
    def number(self) -> int:
        return self.end.month // 3

    @property
    def ex_dividend(self) -> date:
        return calendar_of(US).next_session(self.reported + timedelta(12))


def quarters_of(company: Company) -> list[Quarter]:
    dice = company.dice("quarters")
    spans = [(start, after - timedelta(1)) for start, after in pairwise(_STARTS)]
    surprises = [dice.gauss(1.2 * company.outlook_on(end), 0.7) for _, end in spans]
    revenues = _revenues(company, [end for _, end in spans], surprises)
    delay = timedelta(dice.randrange(21, 38))
    # Profitable companies buy shares back, and the others issue them.
    share_drift = -0.003 if company.operating_margin > 0 else 0.01
    quarters: list[Quarter] = []
    for index, (start, end) in enumerate(spans):
        revenue, to_come = revenues[index], len(spans) - 1 - index
        shift = 0.002 * surprises[index] - 0.004 * company.outlook * (min(to_come, 7) - 1.5)
        operating_income = revenue * (company.operating_margin + shift)
        equity = 4 * revenue * (_EQUITY_TO_REVENUE + 1.5 * max(company.operating_margin, 0))
        equity /= 1 + company.debt_to_equity / 2
        pretax = operating_income - equity * company.debt_to_equity * _INTEREST_RATE / 4
        net_income = pretax * (1 - _TAX_RATE) if pretax > 0 else pretax
        shares = company.market_value / company.price / (1 + share_drift) ** to_come
        quarters.append(
            Quarter(
                start=start,
                end=end,
                reported=calendar_of(US).next_session(end + delay),
                surprise=surprises[index],
                revenue=revenue,
                growth=revenue / revenues[index - 4] - 1 if index >= 4 else company.growth,
                gross_profit=revenue * (company.gross_margin + shift / 2),
                operating_income=operating_income,
                net_income=net_income,
                equity=equity,
                shares=shares,
                dividend=_dividend(company, quarters, start, net_income / shares),
            )
        )
    return quarters


def _revenues(company: Company, ends: list[date], surprises: list[float]) -> list[float]:
    level, levels = 1.0, []
    for end, surprise in zip(ends, surprises, strict=True):
        # Growth was nearer the economy's before the outlook took hold.
        growth = company.growth if end.year >= 2024 else (company.growth + 0.05) / 2
        level *= (1 + growth) ** 0.25
        levels.append(level * (1 + 0.006 * surprise))
    scale = company.revenue_billions * 1e9 / sum(levels[-4:])
    return [level * scale for level in levels]


def _dividend(company: Company, earlier: list[Quarter], start: date, eps: float) -> float:
    """Set once a year."""
    return earlier[-1].dividend if start.month > 1 else round(max(company.payout * eps, 0), 2)
