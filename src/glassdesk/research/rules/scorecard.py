"""Scores evidence from -1 (against the stock) to 1 (for it). docs/rules.md states the method."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from glassdesk.core.evidence import Evidence
from glassdesk.core.facts import SCORE
from glassdesk.core.markets import OWN_ECONOMY
from glassdesk.research.dossier import Dossier

ACT_AT = 0.2  # the overall score that a buy, or with a minus a sell, must reach
LEAN_AT = 0.25  # a signal or area beyond this counts for one side
LEAST_COVERAGE = 0.15
SOURCE = "the desk's scoring rules"
_NOT_FOR_BANKS = ("financials.debt_to_equity",)  # borrowing is a bank's trade


class Signal(NamedTuple):
    """The score runs in a straight line from -1 at `bad` to 1 at `good`, and no further."""

    metric: str
    bad: float
    good: float
    weight: float


class Area(NamedTuple):
    name: str
    analyst: str
    weights: tuple[float, float, float]  # for horizons up to a month, up to a year, and longer
    signals: tuple[Signal, ...]


# fmt: off
AREAS = (
    Area("trend", "market_analyst", (0.50, 0.30, 0.10), (
        Signal("technicals.price_vs_sma_200", -0.10, 0.10, 2),
        Signal("technicals.relative_return_3m", -0.10, 0.10, 1.5),
        Signal("technicals.price_vs_sma_50", -0.05, 0.05, 1),
        Signal("technicals.return_6m", -0.20, 0.20, 1),
        Signal("technicals.rsi_14", 100, 0, 0.5),
    )),
    Area("business", "fundamentals_analyst", (0.20, 0.29, 0.36), (
        Signal("financials.revenue_growth", -0.05, 0.15, 2),
        Signal("financials.eps_growth", -0.20, 0.20, 1),
        Signal("financials.operating_margin", 0, 0.25, 1),
        Signal("financials.net_margin", 0, 0.20, 1),
        Signal("financials.debt_to_equity", 2.5, 0.3, 1),
    )),
    Area("value", "fundamentals_analyst", (0.10, 0.23, 0.37), (
        Signal("valuation.pe", 40, 10, 1.5),
        Signal("valuation.fcf_yield", 0, 0.08, 1.5),
        Signal("valuation.ev_ebitda", 26, 6, 1),
        Signal("valuation.peg", 3, 0.5, 0.5),
    )),
    Area("mood", "sentiment_analyst", (0.08, 0.05, 0.02), (
        Signal("sentiment.composite", -0.4, 0.4, 1),
    )),
    Area("economy", "news_analyst", (0.10, 0.07, 0.05), (
        Signal("macro.gdp_growth", -0.01, 0.03, 1),
        Signal("macro.inflation", 0.05, 0.02, 1),
        Signal("volatility.vix", 32, 12, 1),
    )),
    Area("ownership", "shareholder_analyst", (0.01, 0.03, 0.05), (
        Signal("shareholders.insider_ownership", -0.05, 0.10, 1),
    )),
    Area("products", "product_analyst", (0.01, 0.03, 0.05), (
        Signal("products.largest_product_share", 0.85, 0.25, 1),
    )),
)
# fmt: on


@dataclass(frozen=True)
class Reading:
    evidence: Evidence
    score: float
    pull: float  # its signed share of the overall score


@dataclass(frozen=True)
class AreaScore:
    area: Area
    score: float
    weight: float  # reduced by the share of its signals that are missing
    readings: list[Reading]


def lean(score: float) -> int:
    """0 against, 1 neutral, 2 for."""
    return 1 + (score >= LEAN_AT) - (score <= -LEAN_AT)


class Scorecard:
    """Only the areas of `analysts` count, so switching an analyst off changes the verdict."""

    def __init__(self, dossier: Dossier, horizon_days: int, analysts: Collection[str]) -> None:
        term = (horizon_days > 31) + (horizon_days > 366)
        scored = (_score(area, term, dossier) for area in AREAS if area.analyst in analysts)
        self.areas = {found.area.name: found for found in scored if found}
        self.coverage = sum(area.weight for area in self.areas.values())
        total = sum(area.score * area.weight for area in self.areas.values())
        self.score = round(total / self.coverage, 2) if self.coverage else 0.0

    @property
    def action(self) -> Literal["buy", "hold", "sell"]:
        return "buy" if self.score >= ACT_AT else "sell" if self.score <= -ACT_AT else "hold"

    @property
    def confidence(self) -> float:
        """From 0.5 to 0.75, by how clear and how complete the card is. It is not calibrated."""
        size = abs(self.score)
        clarity = (1 - size / ACT_AT) / 2 if self.action == "hold" else min(size / 0.6, 1)
        return round(0.5 + 0.25 * clarity * self.coverage, 2)

    def side(self, sign: int) -> list[Reading]:
        """The readings for (1) or against (-1) the stock, the weightiest first."""
        readings = (reading for area in self.areas.values() for reading in area.readings)
        mine = (reading for reading in readings if reading.score * sign >= LEAN_AT)
        return sorted(mine, key=lambda reading: -abs(reading.pull))


def with_scores(dossier: Dossier, horizon_days: int, analysts: Collection[str]) -> Dossier:
    """Scores are figures too, so they join the evidence under their own source."""
    card = Scorecard(dossier, horizon_days, analysts)
    scores: Iterable[tuple[str, float]] = [
        *((name, area.score) for name, area in card.areas.items()),
        *([("overall", card.score)] if card.areas else []),
    ]
    return dossier.with_evidence(
        Evidence("", f"rules.{name}_score", score, SCORE, None, dossier.as_of, SOURCE)
        for name, score in scores
    )


def _score(area: Area, term: int, dossier: Dossier) -> AreaScore | None:
    if area.name == "economy" and dossier.instrument.market in OWN_ECONOMY:
        return None
    share = area.weights[term] / sum(signal.weight for signal in area.signals)
    readings, weight = [], 0.0
    for signal in area.signals:
        if dossier.bank and signal.metric in _NOT_FOR_BANKS:
            continue
        if measured := dossier.metric(signal.metric):
            position = (measured.value - signal.bad) / (signal.good - signal.bad)
            score = min(max(2 * position - 1, -1.0), 1.0)
            readings.append(Reading(measured, score, score * signal.weight * share))
            weight += signal.weight * share
    if not readings:
        return None
    return AreaScore(area, round(sum(r.pull for r in readings) / weight, 2), weight, readings)
