"""Two contestants of your own. `contest.json`, beside this file, enters them."""

from glassdesk.plugins import MarketDataError, ToolContext


def trailing_return(context: ToolContext, symbol: str, days: int = 20) -> dict[str, float]:
    """The return of a symbol over its last `days` closes, as a fraction."""
    closes = context.view.history(symbol, limit=max(days, 1) + 1).close
    if len(closes) <= days:
        raise MarketDataError(f"{symbol} has only {len(closes)} closes so far.")
    return {"return": float(closes[-1] / closes[0] - 1)}


class BuyTheDip:
    """Holds the symbols that have fallen most. It calls no model."""

    tools = (trailing_return,)

    def __init__(self, holdings: int = 3, days: int = 5) -> None:
        self.holdings = holdings
        self.days = days

    def play(self, seat) -> str:
        briefing, returns = seat.briefing, {}
        for symbol in briefing.opens:
            answer = seat.call("trailing_return", symbol=symbol, days=self.days)
            if answer["ok"]:
                returns[symbol] = answer["data"]["return"]
        wanted = sorted(returns, key=returns.get)[: self.holdings]

        cash = briefing.cash
        for symbol, amount in briefing.positions.items():
            if symbol not in wanted:
                answer = seat.call("sell", symbol=symbol, amount=amount)
                cash = answer["data"]["cash"] if answer["ok"] else cash
        new = [symbol for symbol in wanted if symbol not in briefing.positions]
        for symbol in new:
            shares = 0.99 * cash / len(new) / briefing.opens[symbol]  # 1% is left for costs
            seat.call("buy", symbol=symbol, amount=round(shares, 4))
        return f"The laggards are {', '.join(wanted)}."


class ModelWithMyTools:
    """It has no `play`, so the entry's `basemodel` plays, with these tools beside the arena's."""

    tools = (trailing_return,)
