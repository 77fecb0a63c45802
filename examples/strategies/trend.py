"""Trend following: hold while the fast average is above the slow one.

glassdesk backtest examples/strategies/trend.py AAPL --sweep fast=10,20 --sweep slow=40,60,80
"""

PARAMS = {"fast": 20, "slow": 50, "strong_adx": 25}

# Each name becomes a field of the bar. Calls start once all of them have a value.
INDICATORS = {
    "fast": ("ema", PARAMS["fast"]),
    "slow": ("ema", PARAMS["slow"]),
    "adx": ("adx", 14),
}


def on_bar(bar, state):
    # The answer is the share of the account to hold. An unchanged answer trades nothing.
    if bar.fast < bar.slow:
        state["confirmed"] = False
        return 0
    # Start with half, and add the rest once ADX says that the trend is strong.
    if bar.adx > PARAMS["strong_adx"]:
        state["confirmed"] = True
    return 1 if state.get("confirmed") else 0.5
