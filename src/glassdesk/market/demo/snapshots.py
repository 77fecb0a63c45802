"""Profiles, holders and product lines."""

from collections.abc import Iterator
from datetime import time, timedelta
from typing import Any

from glassdesk.core.markets import US
from glassdesk.core.records import HOLDERS, PRODUCTS, PROFILE, Snapshot
from glassdesk.market.demo.companies import Company
from glassdesk.market.demo.quarters import Quarter

_INSTITUTIONS = (
    "Aldermoot Index Funds",
    "Brackenvoy Capital",
    "Cindervale Teachers' Pension",
    "Drumlowen Asset Management",
    "Eskerwyn Endowment",
    "Foxmarrow Partners",
    "Gullhavren Mutual",
    "Harrowmeer Trust",
    "Inglequist Insurance",
)
_HOLDINGS_LAG = timedelta(days=45)
_REVENUE_PER_EMPLOYEE = 450_000


def snapshots(company: Company, quarters: list[Quarter]) -> list[Snapshot]:
    return [
        *(_profile(company, quarter) for quarter in quarters if quarter.number == 4),
        *_holders(company, quarters),
        *_products(company, quarters),
    ]


def _profile(company: Company, quarter: Quarter) -> Snapshot:
    *main, last = company.products
    payload = {
        "description": f"{company.name} is a fictional company that sells {', '.join(main)} and "
        f"{last} to {company.customers}.",
        "sector": company.sector,
        "industry": company.industry,
        "country": "United States",
        "employees": int(round(4 * quarter.revenue / _REVENUE_PER_EMPLOYEE, -2)),
    }
    return Snapshot(company.symbol, PROFILE, US.at(quarter.reported, time.max), payload)


def _holders(company: Company, quarters: list[Quarter]) -> Iterator[Snapshot]:
    dice = company.dice("holders")
    names = dice.sample(_INSTITUTIONS, 6)
    held = {name: quarters[0].shares * 0.09 * 0.72**rank for rank, name in enumerate(names)}
    others, insiders = dice.uniform(0.3, 0.45), dice.uniform(0.005, 0.09)
    for quarter in quarters:
        known = quarter.end + _HOLDINGS_LAG
        changes = {name: dice.gauss(0.04 * company.outlook_on(quarter.end), 0.025) for name in held}
        held = {name: shares * (1 + changes[name]) for name, shares in held.items()}
        payload = {
            "period_end": quarter.end.isoformat(),
            "top_holders": [
                {
                    "name": name,
                    "shares": int(round(shares / company.split_after(known), -3)),
                    "ownership": round(shares / quarter.shares, 4),
                    "share_change": round(changes[name], 4),
                }
                for name, shares in sorted(held.items(), key=lambda pair: -pair[1])
            ],
            "institutional_ownership": round(others + sum(held.values()) / quarter.shares, 4),
            "insider_ownership": round(insiders, 4),
            "insider_trades": [_insider_trade(company, quarter)],
        }
        yield Snapshot(company.symbol, HOLDERS, US.at(known, time.max), payload)


def _insider_trade(company: Company, quarter: Quarter) -> dict[str, Any]:
    """Sized from the quarter's revenue, so that it tells nothing of later prices."""
    value = round(quarter.revenue / 2000, -4)
    return {
        "insider": "A fictional director",
        "role": "Director",
        "date": quarter.end.isoformat(),
        "kind": "purchase" if company.outlook_on(quarter.end) > 0 else "sale",
        "shares": None,
        "value": value,
    }


def _products(company: Company, quarters: list[Quarter]) -> Iterator[Snapshot]:
    dice = company.dice("products")
    mix = [(dice.uniform(0.8, 1.2) * 0.45**rank, dice.uniform(0.985, 1.015)) for rank in range(3)]

    def trailing(last: int) -> list[float]:
        weights = [weight * trend**last for weight, trend in mix]
        revenue = sum(quarter.revenue for quarter in quarters[last - 3 : last + 1])
        return [revenue * weight / sum(weights) for weight in weights]

    for index, quarter in enumerate(quarters[7:], 7):
        now, before = trailing(index), trailing(index - 4)
        payload = {
            "period_end": quarter.end.isoformat(),
            "products": [
                {
                    "name": name.capitalize(),
                    "revenue_ttm": round(revenue, -5),
                    "revenue_share": round(revenue / sum(now), 4),
                    "revenue_growth": round(revenue / earlier - 1, 4),
                }
                for name, revenue, earlier in zip(company.products, now, before, strict=True)
            ],
            "largest_product_share": round(max(now) / sum(now), 4),
        }
        yield Snapshot(company.symbol, PRODUCTS, US.at(quarter.reported, time.max), payload)
