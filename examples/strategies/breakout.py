"""Breakout: buy a close above the recent highs, and leave by a trailing stop.

glassdesk stress examples/strategies/breakout.py
"""

PARAMS = {"channel": 20, "stop_atrs": 3.0}

INDICATORS = {
    "ceiling": ("prior_high", PARAMS["channel"]),  # of the bars before this one
    "atr": ("atr", 14),
}


def on_bar(bar, state):
    # `state` lasts from bar to bar. Here it holds the stop, which is None while out.
    stop = state.get("stop")
    trailing = bar.close - PARAMS["stop_atrs"] * bar.atr
    if stop is None:
        if bar.close > bar.ceiling:
            state["stop"] = trailing
            return "buy"
    elif bar.close < stop:
        # This sells at the next open, which after a gap can be far below the stop.
        state["stop"] = None
        return "sell"
    else:
        state["stop"] = max(stop, trailing)
    return "hold"
