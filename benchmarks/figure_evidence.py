"""A seeded, invented company with as much evidence as a run has, and as closely spaced."""

import random
from datetime import date, timedelta

from glassdesk.agents.figures.answers import evidence_from_answer
from glassdesk.core.evidence import Evidence

HEADLINES = (
    "Acme pledges ${pledge} billion for new plants",
    "Regulator fines Acme €{fine} million over app rules",
    "Acme phone shipments in India jump {shipments}%",
    "Acme faces {tariff}% tariff threat on imported phones",
    "Broker lifts Acme price target to ${target}",
    "Acme recalls {recall},000 chargers",
)


def company_evidence(
    rng: random.Random,
) -> tuple[list[Evidence], dict[str, tuple[float, str, str]]]:
    """The evidence, and by short name each value with its unit and id."""
    rows = _financials(rng) + _others(rng)
    by_name = {name.partition(".")[2]: value for name, value, _ in rows}
    rows += _market(rng, by_name)
    evidence = [Evidence(f"E{n}", *row) for n, row in enumerate(rows, 1)]
    values = {e.name.partition(".")[2]: (e.value, e.unit, e.id) for e in evidence}
    price = values["price"][0]
    quoted = {"pledge": rng.randint(11, 99), "fine": rng.randint(110, 990)}
    quoted |= {"shipments": rng.randint(11, 60), "tariff": rng.choice((10, 15, 25, 35))}
    quoted |= {"target": round(price * 1.2), "recall": rng.randint(11, 99)}
    units = ((1e9, "USD"), (1e6, "EUR"), (0.01, "ratio"), (0.01, "ratio"), (1, "USD/share"))
    for headline, name, (scale, unit) in zip(
        HEADLINES, quoted, (*units, (1e3, "count")), strict=True
    ):
        id = f"E{len(evidence) + 1}"
        evidence.append(Evidence(id, "news.headline", headline.format(**quoted), "text"))
        values[f"news_{name}"] = (quoted[name] * scale, unit, id)
    for n in range(19):
        text = (
            f"Chip stocks slide {rng.randint(2, 9)}% as Acme supplier warns",
            f"Fund sells {rng.randint(1000, 90000):,} shares of Acme",
            f"Rival raises ${rng.randint(11, 99) / 10} billion in bond sale",
            "What to expect from Acme's developer conference on June 9",
        )[n % 4]
        evidence.append(Evidence(f"E{len(evidence) + 1}", "news.headline", text, "text"))
    evidence.append(evidence_from_answer(f"E{len(evidence) + 1}", "fetch_ohlcv", _bars(rng, price)))
    return evidence, values


def _financials(rng):
    between, revenue = rng.uniform, 10 ** rng.uniform(10, 11.7)
    gross = between(0.3, 0.7)
    operating = gross * between(0.4, 0.75)
    net = operating * between(0.7, 0.85)
    of_revenue = {"revenue_ttm": 1, "gross_profit_ttm": gross, "operating_income_ttm": operating}
    of_revenue |= {"net_income_ttm": net, "ebitda_ttm": operating + between(0.02, 0.06)}
    of_revenue |= {"free_cash_flow_ttm": net * between(0.7, 1.1), "capex_ttm": between(0.02, 0.1)}
    of_revenue |= {"operating_cash_flow_ttm": net * between(1.1, 1.4), "cash": between(0.05, 0.4)}
    of_revenue |= {"total_debt": between(0.1, 0.5), "equity": between(0.2, 0.8)}
    of_revenue |= {"total_assets": between(0.9, 1.6), "buybacks_ttm": net * between(0.2, 0.9)}
    of_revenue |= {
        "dividends_paid_ttm": net * between(0.1, 0.3),
        "research_spend_ttm": between(0.05, 0.15),
    }
    ratios = {"gross_margin": gross, "operating_margin": operating, "net_margin": net}
    ratios |= {"fcf_margin": of_revenue["free_cash_flow_ttm"], "roe": net / of_revenue["equity"]}
    ratios |= {"roa": net / of_revenue["total_assets"], "revenue_growth": between(-0.1, 0.25)}
    ratios |= {"net_income_growth": between(-0.2, 0.4), "eps_growth": between(-0.2, 0.4)}
    eps = between(2, 12)
    rows = [(name, part * revenue, "USD") for name, part in of_revenue.items()]
    rows += [(name, value, "ratio") for name, value in ratios.items()]
    rows += [("eps_ttm", eps, "USD/share"), ("shares_outstanding", net * revenue / eps, "shares")]
    rows += [("debt_to_equity", of_revenue["total_debt"] / of_revenue["equity"], "multiple")]
    rows += [("current_ratio", between(0.8, 2.5), "multiple")]
    return [(f"financials.{name}", value, unit) for name, value, unit in rows]


def _others(rng):
    spans = {
        "ratio": """macro.gdp_growth -.01 .04, macro.interest_rate .01 .055,
        macro.inflation .015 .06,
        macro.unemployment .035 .06, macro.treasury_10y .02 .05, valuation.dividend_yield .003 .03,
        volatility.historical_volatility .18 .6, volatility.max_drawdown_1y -.45 -.1,
        technicals.return_1w -.06 .06, technicals.return_1m -.12 .12, technicals.return_3m -.2 .2,
        technicals.return_6m -.3 .3, technicals.return_1y -.4 .6, technicals.atr_pct .01 .04,
        sentiment.positive_share .1 .5, sentiment.negative_share .1 .5""",
        "multiple": "volatility.beta .6 1.8, valuation.peg .8 4, technicals.volume_ratio .5 2",
        "points": """volatility.vix 12 35, technicals.rsi_14 25 78, technicals.adx_14 10 45,
        technicals.macd -5 5, technicals.macd_signal -5 5, technicals.macd_histogram -1 1""",
        "shares": "technicals.volume 5e6 9e7, technicals.average_volume_20 5e6 9e7",
        "score": """sentiment.composite -.6 .6, rules.trend -1 1, rules.momentum -1 1,
        rules.quality -1 1, rules.valuation -1 1, rules.growth -1 1, rules.total -1 1""",
    }
    rows = [("sentiment.headline_count", rng.randint(11, 40), "count")]
    for unit, listed in spans.items():
        for name, low, high in map(str.split, listed.split(",")):
            rows.append((name, rng.uniform(float(low), float(high)), unit))
    return rows


def _market(rng, known):
    price = round(known["eps_ttm"] * rng.uniform(14, 45), 2)
    cap = price * known["shares_outstanding"]
    value = cap + known["total_debt"] - known["cash"]
    rows = [("price", price, "USD/share"), ("market_cap", cap, "USD")]
    rows += [("enterprise_value", value, "USD"), ("pe", price / known["eps_ttm"], "multiple")]
    rows += [
        ("pb", cap / known["equity"], "multiple"),
        ("ps", cap / known["revenue_ttm"], "multiple"),
    ]
    rows += [("ev_ebitda", value / known["ebitda_ttm"], "multiple")]
    rows += [("fcf_yield", known["free_cash_flow_ttm"] / cap, "ratio")]
    rows = [(f"valuation.{name}", value, unit) for name, value, unit in rows]
    spans = {"sma_20": (0.96, 1.04), "sma_50": (0.92, 1.08), "sma_200": (0.85, 1.15)}
    spans |= {"ema_12": (0.97, 1.03), "ema_26": (0.95, 1.05), "atr_14": (0.01, 0.04)}
    spans |= {"bollinger_upper": (1.02, 1.1), "bollinger_lower": (0.9, 0.98)}
    spans |= {"high_52w": (1.05, 1.4), "low_52w": (0.6, 0.92)}
    levels = {name: price * rng.uniform(*span) for name, span in spans.items()}
    rows += [(f"technicals.{name}", level, "USD/share") for name, level in levels.items()]
    for name in ("sma_50", "sma_200", "high_52w"):
        rows.append((f"technicals.price_vs_{name}", price / levels[name] - 1, "ratio"))
    return rows


def _bars(rng, close):
    bars = []
    for back in range(100):
        opening = close * rng.gauss(1, 0.01)
        prices = {"open": opening, "close": close, "high": max(opening, close) * 1.006}
        prices["low"] = min(opening, close) * 0.994
        bar = {"date": str(date(2025, 6, 2) - timedelta(back)), "volume": rng.randint(10**7, 10**8)}
        bars.append(bar | {name: round(value, 2) for name, value in prices.items()})
        close = opening * rng.gauss(1, 0.01)
    return {"symbol": "ACME", "currency": "USD", "bars": bars[::-1]}
