"""Looks for better PARAMS, and believes only what holds on seeds outside the search."""

import math
from statistics import NormalDist

import numpy as np

from glassdesk.lab.answers import Effect, Tuning
from glassdesk.lab.report import percent
from glassdesk.lab.sandbox import Loaded, OutOfTime, Sandbox
from glassdesk.lab.scenarios import TooShort, play, tail_loss
from glassdesk.lab.strategy import BacktestError, Params, Value
from glassdesk.lab.stress_config import StressConfig
from glassdesk.lab.synthetic import scenario, seeds_of
from glassdesk.market.history import Floats
from glassdesk.trading.performance import drawdowns

NUDGE = 0.25
MOST_TUNED = 8  # of the PARAMS
FINALISTS = 2
FEWEST_SCREENED, FEWEST_FRESH = 10, 30
FALSE_ALARMS = 0.01  # for all the finalists together


def neighbours(value: Value) -> list[Value]:
    """A quarter less and a quarter more."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int) and value:
        step = max(round(abs(value) * NUDGE), 1)
        return [value - step, value + step]
    if isinstance(value, float) and value:
        return [float(f"{value * factor:.4g}") for factor in (1 - NUDGE, 1 + NUDGE)]
    return []


def tune(
    sandbox: Sandbox, loaded: Loaded, config: StressConfig, seeds: list[int], returns: Floats
) -> Tuning:
    """`returns` are the strategy's own on `seeds`, where the search is made."""
    tunable = [(name, v) for name, v in loaded.strategy.params.items() if neighbours(v)]
    nudges = [{name: near} for name, value in tunable[:MOST_TUNED] for near in neighbours(value)]
    if not nudges:
        return untried("There is nothing to recommend: PARAMS has no number to change.")
    screened = seeds[: max(len(seeds) // len(nudges), FEWEST_SCREENED)]
    fresh = seeds_of(config.master_seed, max(len(seeds) // 2, FEWEST_FRESH), fresh=True)
    sandbox.allow((len(nudges) * len(screened) + (FINALISTS + 1) * len(fresh)) * config.length)
    try:
        results = _results(sandbox, loaded, nudges, screened, config)
        gains = [(own[0].mean() - returns[: len(screened)].mean(), c) for c, own in results]
        finalists = _finalists(gains)
        final = _results(sandbox, loaded, [{}, *finalists], fresh, config) if finalists else []
    except OutOfTime as error:
        return untried(f"The search for better PARAMS was given up. {error.message}")
    if final and final[0][0]:
        return untried("Nothing was compared: the strategy as written failed on a fresh seed.")
    tried = [_effect(changes, own, final[0][1]) for changes, own in final[1:]]
    tried.sort(key=lambda effect: (not effect["helped"], -effect["return_change_pct"]))
    trials = len(nudges) + sum(len(changes) > 1 for changes in finalists)
    statement = _statement(tried, trials, len(nudges) - len(results))
    if len(tunable) > MOST_TUNED:
        statement += f" Only the first {MOST_TUNED} of the PARAMS were varied."
    return {"statement": statement, "trials": trials, "tried": tried}


def untried(statement: str) -> Tuning:
    return {"statement": statement, "trials": 0, "tried": []}


def _results(
    sandbox: Sandbox, loaded: Loaded, variants: list[Params], seeds: list[int], config: StressConfig
) -> list[tuple[Params, Floats]]:
    """Each variant's returns and drawdowns, as two rows. One that fails is left out."""
    markets = [scenario(seed, config) for seed in seeds]
    results = []
    for changes in variants:
        try:
            varied = sandbox.load(loaded.strategy.with_params(changes))
            equity = np.array([each.equity for each in play(sandbox, varied, markets, config)]).T
        except OutOfTime:
            raise
        except (BacktestError, TooShort):
            continue
        results.append((changes, np.array([equity[-1] / equity[0] - 1, drawdowns(equity).max(0)])))
    return results


def _finalists(gains: list[tuple[float, Params]]) -> list[Params]:
    """The best change, then all the promising ones together, or else the next best."""
    ranked = sorted((pair for pair in gains if abs(pair[0]) > 1e-12), key=lambda pair: -pair[0])
    together: Params = {}
    for gain, changes in ranked:
        if gain > 0:
            together = changes | together
    if len(together) > 1:
        return [ranked[0][1], together]
    return [changes for _, changes in ranked[:FINALISTS]]


def _effect(changes: Params, own: Floats, plain: Floats) -> Effect:
    """Both ran on the same seeds, so the differences are paired."""
    gains, deeper = own - plain
    mean, count = float(gains.mean()), len(gains)
    margin = _critical(count - 1) * float(gains.std(ddof=1)) / math.sqrt(count)
    return {
        "changes": changes,
        "fresh_scenarios": count,
        "return_change_pct": percent(mean),
        "return_change_low_pct": percent(mean - margin),
        "return_change_high_pct": percent(mean + margin),
        "drawdown_change_pct": percent(deeper.mean()),
        "tail_loss_change_pct": percent(tail_loss(own[0]) - tail_loss(plain[0])),
        "helped": percent(mean - margin) > 0,
    }


def _critical(freedom: int) -> float:
    """Student's t, by the first terms of its expansion about the normal."""
    z = NormalDist().inv_cdf(1 - FALSE_ALARMS / FINALISTS / 2)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _statement(tried: list[Effect], trials: int, failed: int) -> str:
    failures = f" {failed} of them failed to run." if failed else ""
    if not tried:
        return f"None of {trials} changes to PARAMS helped: none altered the result.{failures}"
    best, count = tried[0], tried[0]["fresh_scenarios"]
    if not best["helped"]:
        return (
            f"None of {trials} changes to PARAMS helped: on {count} fresh scenarios, no gain "
            f"stood out from noise.{failures}"
        )
    return (
        f"Of {trials} changes to PARAMS, {best['changes']} raised the mean return by "
        f"{best['return_change_pct']:.2f} points on {count} fresh scenarios. That is a gain in "
        f"this synthetic market only.{failures}"
    )
