"""How a contestant that follows rules places an order."""

from glassdesk.arena.contestant import Seat


async def order_up_to(seat: Seat, side: str, symbol: str, amount: float, cash: float) -> float:
    """Returns the cash afterwards. A refusal names the largest order that would pass."""
    for _attempt in range(2):
        if not amount:
            break
        answer = await seat.call(side, symbol=symbol, amount=amount)
        if answer["ok"]:
            return float(answer["data"]["cash"])
        amount = answer["error"]["data"].get("max_amount") or 0.0
    return cash
