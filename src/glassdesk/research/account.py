"""Where research meets the account: holdings as evidence, and a verdict as a proposal."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.evidence import Evidence
from glassdesk.core.facts import RATIO, SHARES, TEXT, per_share
from glassdesk.research.dossier import Dossier
from glassdesk.store.outages import despite_outage
from glassdesk.trading.desk import OrderDesk
from glassdesk.trading.proposals import propose

BASKET = "account"
MOST_OTHER_HOLDINGS = 10
_LIMITS = ("order_size", "position_size", "daily_loss", "drawdown")


def with_account(dossier: Dossier, open_desk: Callable[[], OrderDesk]) -> Dossier:
    """An account that cannot be read is missing evidence, and never stops the research."""
    try:
        portfolio = despite_outage(lambda: open_desk().portfolio())
    except GlassdeskError as error:
        items = [Evidence("", f"{BASKET}.equity", None, TEXT, reason=error.message)]
    else:
        source = f"the {portfolio['venue']}{' sandbox' * portfolio.get('sandbox', False)} account"
        items = [
            Evidence("", f"{BASKET}.{name}", _plain(value), unit, None, dossier.as_of, source)
            for name, value, unit in _readings(portfolio, dossier.instrument.symbol)
            if value is not None
        ]
    return dossier.with_evidence(items)


def proposal_for(
    decision: dict[str, Any], symbol: str, run_id: str, open_desk: Callable[[], OrderDesk]
) -> dict[str, Any]:
    if decision["action"] not in ("buy", "sell"):
        what = "The verdict is hold" if decision["action"] else "There is no verdict"
        return {"status": "none", "reason": f"{what}, so nothing is proposed."}
    try:
        desk = open_desk()
    except GlassdeskError as error:
        return {"status": "refused", "reason": error.message}
    rationale = f"{decision['summary']} (run {run_id})"
    side, size = decision["action"], decision["size"]
    return despite_outage(lambda: propose(desk, symbol, side, size, rationale, f"run-{run_id}"))


def _readings(portfolio: dict[str, Any], symbol: str) -> Iterator[tuple[str, Any, str]]:
    positions = {position["symbol"]: position for position in portfolio["positions"]}
    own = positions.pop(symbol, None)
    if portfolio["equity"]:
        yield "equity", portfolio["equity"], portfolio["currency"]
        yield "cash", portfolio["cash"], portfolio["currency"]
        yield "daily_return", portfolio["daily_return"], RATIO
        yield "drawdown", portfolio["drawdown"], RATIO
        yield "shares_held", own["amount"] if own else 0, SHARES
    else:
        yield "state", "The account is not funded yet. Judge the stock as for a new account.", TEXT
    if own:
        yield "position_weight", own["weight"], RATIO
        yield "average_cost", own["average_cost"], per_share(own["currency"])
    if others := sorted(positions.values(), key=lambda p: -(p["weight"] or 0))[
        :MOST_OTHER_HOLDINGS
    ]:
        listed = map(_holding, others)
        yield "other_holdings", ", ".join(listed), TEXT
    for name in _LIMITS:
        yield f"limit_{name}", portfolio["limits"][name], RATIO
    if portfolio["halted"]:
        yield "halt", "Trading is halted.", TEXT


def _holding(position: dict[str, Any]) -> str:
    weight = position["weight"]
    size = f"({float(position['amount']):g} shares)" if weight is None else f"{weight:.1%}"
    return f"{position['symbol']} {size}"


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else value
