"""Strategies to start from, which come with the package."""

STARTERS = {
    "average": """\
# Hold while the price is above its average, with a margin against whipsaws.
PARAMS = {"period": 50, "margin": 0.02}
INDICATORS = {"average": ("sma", PARAMS["period"])}


def on_bar(bar, state):
    # Called after each close. The order fills at the next open.
    if bar.close > bar.average * (1 + PARAMS["margin"]):
        return "buy"
    if bar.close < bar.average * (1 - PARAMS["margin"]):
        return "sell"
    return "hold"
""",
    "dip": """\
# Buy a dip in RSI(14), and leave on a recovery or at a stop.
PARAMS = {"dip": 35, "recovered": 60, "stop": 0.08}


def on_candle(close, rsi, state):
    entry = state.get("entry")  # `state` lasts from bar to bar
    if entry is None:
        if rsi < PARAMS["dip"]:
            state["entry"] = close
            return "buy"
    elif rsi > PARAMS["recovered"] or close < entry * (1 - PARAMS["stop"]):
        state["entry"] = None
        return "sell"
    return "hold"
""",
    "channel": """\
# Buy a new high, and sell a new low.
PARAMS = {"entry": 40, "exit": 20}
INDICATORS = {
    "top": ("prior_high", PARAMS["entry"]),
    "bottom": ("prior_low", PARAMS["exit"]),
}


def on_bar(bar, state):
    if bar.close > bar.top:
        return 1
    if bar.close < bar.bottom:
        return 0
    return None  # keep what is held
""",
    "volatility": """\
# Always invested, but less so when the price swings more.
PARAMS = {"daily_risk": 0.015}
INDICATORS = {"atr": ("atr", 14)}


def on_bar(bar, state):
    # A number is the share of the account to hold. Quarters keep the trades few.
    weight = PARAMS["daily_risk"] * bar.close / max(bar.atr, 1e-9)
    return min(1, round(weight * 4) / 4)
""",
}
