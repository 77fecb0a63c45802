"""A source, a tool and a contestant. `pyproject.toml`, beside this file, names them."""

from datetime import date
from pathlib import Path

from glassdesk.plugins import (
    Article,
    Batch,
    MarketDataError,
    Need,
    Provider,
    Request,
    Seat,
    ToolContext,
    tool,
)


class Notes:
    """Headlines from a text file whose lines read `2025-06-02 AAPL Apple opens a store`."""

    name = "My notes"

    def __init__(self, path: str) -> None:
        self._path = Path(path)

    def offers(self, request: Request) -> bool:
        return request.need is Need.NEWS and request.key != ""

    def fetch(self, request: Request) -> Batch:
        """Later notes may be returned too: glassdesk hides each until its date."""
        lines = self._path.read_text("utf-8").splitlines()
        rows = [line.split(maxsplit=2) for line in lines if line.strip()]
        articles = [
            Article(symbol, title, date.fromisoformat(day), self.name)
            for day, symbol, title in rows
            if symbol == request.key
        ]
        if not articles:
            raise MarketDataError(f"{self._path.name} has no note on {request.key}.")
        return Batch(self.name, articles=articles)


NOTES = Provider(
    "notes",
    "headlines from your own file",
    lambda setup: Notes(setup.key),
    trial=(Need.NEWS, "AAPL"),
    keys=(("NOTES_FILE",),),
)


@tool("market")
def get_drawdown(context: ToolContext, symbol: str, days: int = 250) -> dict[str, float | str]:
    """How far a symbol's last close is below its highest of the last `days`, as a fraction."""
    history = context.view.history(symbol, limit=max(days, 1))
    drawdown = float(history.close[-1] / history.close.max() - 1)
    return {"drawdown": drawdown, "date": str(history.day()), "source": history.source}


class EqualWeight:
    """Buys the same value of every symbol on its first day, and then holds."""

    def play(self, seat: Seat) -> None:
        briefing = seat.briefing
        if not briefing.positions:
            each = 0.99 * briefing.cash / len(briefing.opens)  # 1% is left for costs
            for symbol, price in briefing.opens.items():
                seat.call("buy", symbol=symbol, amount=round(each / price, 4))
