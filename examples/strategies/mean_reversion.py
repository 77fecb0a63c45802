"""Mean reversion: buy what has fallen hard, and sell once it has bounced.

glassdesk backtest examples/strategies/mean_reversion.py AAPL
"""

# Sweeps and the stress test's recommendations change these values.
PARAMS = {"oversold": 30, "overbought": 70}


def on_candle(close, rsi, state):
    # Called after each close, once RSI(14) has a value. The order fills at the next open.
    # 'buy' goes all in and 'sell' all out, so repeating either does nothing.
    if rsi < PARAMS["oversold"]:
        return "buy"
    if rsi > PARAMS["overbought"]:
        return "sell"
    return "hold"
