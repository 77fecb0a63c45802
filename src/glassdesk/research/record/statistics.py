"""Hit rate, calibration and the mix of actions, with no more certainty than the calls allow."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date
from statistics import NormalDist, fmean, stdev
from typing import Any

from glassdesk.research.record.calls import Call
from glassdesk.research.record.outcomes import Outcome

FEWEST_CALLS = 30
CONFIDENCE_BANDS = ((0.0, 0.5), (0.5, 0.6), (0.6, 0.7), (0.7, 0.8), (0.8, 1.0))
_Z = NormalDist().inv_cdf(0.975)

Entry = tuple[Call, Outcome | None]
Scored = tuple[Call, Outcome]


def summary(entries: Sequence[Entry]) -> dict[str, Any]:
    """`entries` are oldest first."""
    mix = Counter(call.action or call.status for call, _ in entries)
    states = Counter(outcome.status for _, outcome in entries if outcome)
    judged = [(call, result) for call, result in entries if result and result.hit is not None]
    apart = independent(judged)
    return {
        "calls": len(entries),
        "actions": {name: mix[name] for name in ("buy", "hold", "sell")},
        "abstained": mix["abstained"],
        "failed": mix["failed"],
        **{name: states[name] for name in ("open", "scored", "unscored")},
        "judged": len(judged),
        **_hits(judged),
        "independent": {"calls": len(apart), **_rate(apart), **_edge(apart), **_brier(apart)},
        "calibration": _calibration(apart),
        "too_small": len(apart) < FEWEST_CALLS,
        "notice": _notice(len(apart)),
    }


def independent(judged: Sequence[Scored]) -> list[Scored]:
    """Calls on one stock over the same days are one bet, so only the first counts."""
    busy_until: dict[str, date] = {}
    kept = []
    for call, outcome in judged:
        if outcome.entry_day > busy_until.get(call.symbol, date.min):
            busy_until[call.symbol] = outcome.exit_day
            kept.append((call, outcome))
    return kept


def wilson(hits: int, count: int) -> tuple[float, float]:
    """A 95% interval that, unlike the normal one, holds for few trials and for none or all hit."""
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return round(max(centre - reach, 0.0), 6), round(min(centre + reach, 1.0), 6)


def _hits(judged: Sequence[Scored]) -> dict[str, Any]:
    hits = sum(bool(outcome.hit) for _, outcome in judged)
    return {"hits": hits, "hit_rate": round(hits / len(judged), 6) if judged else None}


def _rate(apart: Sequence[Scored]) -> dict[str, Any]:
    found = _hits(apart)
    return found | {"interval": wilson(found["hits"], len(apart)) if apart else None}


def _edge(apart: Sequence[Scored]) -> dict[str, Any]:
    """The return beyond the index in the call's direction. Its interval needs a large sample."""
    edges = [(o.excess_return or 0) * (1 if call.action == "buy" else -1) for call, o in apart]
    mean = round(fmean(edges), 6) if edges else None
    interval = None
    if mean is not None and len(edges) >= FEWEST_CALLS:
        reach = _student(len(edges) - 1) * stdev(edges) / math.sqrt(len(edges))
        interval = (round(mean - reach, 6), round(mean + reach, 6))
    return {"mean_edge": mean, "edge_interval": interval}


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t by Fisher's expansion, within 0.004 from 29 degrees up."""
    return _Z + (_Z**3 + _Z) / (4 * freedom)


def _brier(apart: Sequence[Scored]) -> dict[str, Any]:
    errors = [(c.confidence - bool(o.hit)) ** 2 for c, o in apart if c.confidence is not None]
    return {"brier": round(fmean(errors), 6) if errors else None}


def _calibration(apart: Sequence[Scored]) -> list[dict[str, Any]]:
    bands = []
    for low, high in CONFIDENCE_BANDS:
        within = [
            (call, outcome)
            for call, outcome in apart
            if (stated := call.confidence) is not None
            and (low <= stated < high or stated == high == 1)
        ]
        if within:
            mean = round(fmean(call.confidence or 0 for call, _ in within), 6)
            band = {"from": low, "to": high, "calls": len(within), "mean_confidence": mean}
            bands.append(band | _rate(within))
    return bands


def _notice(count: int) -> str | None:
    if count >= FEWEST_CALLS:
        return None
    return (
        f"The sample is too small to tell skill from luck: it takes at least {FEWEST_CALLS} scored "
        f"buys and sells that do not overlap, and there {'is' if count == 1 else 'are'} {count}."
    )
