"""The account, orders and the audit log in the terminal."""

import json
from typing import Any

from glassdesk.cli.output import console, suggested, table
from glassdesk.core.formatting import to_the_minute
from glassdesk.core.text import one_line

Data = dict[str, Any]


def portfolio(data: Data) -> None:
    out, currency = console(), data["currency"]
    live = data["mode"] == "live"
    name = f"Account at {_venue(data)}" if live else "Paper account"
    out.print(f"{name}, as of {to_the_minute(data['as_of'])}", style="bold")
    if data.get("read_only"):
        out.print("Read-only: live trading is off.")
    if data.get("halted"):
        out.print("Trading is halted.", style="bold red")
    if not (live or data["deposited"]):
        out.print(f"It is empty. Add play money with {suggested('account deposit 100000')}.")
        return
    balances = ", ".join(f"{amount:,.2f} {name}" for name, amount in data["balances"].items())
    out.print(f"Equity {data['equity']:,.2f} {currency}, of which cash: {balances}")
    profit = f"Profit: {_figure(data['unrealized_pnl'], '+,.2f')} unrealised"
    if not live:
        profit += f", {data['realized_pnl']:+,.2f} realised, {data['dividends']:,.2f} in dividends"
    out.print(profit)
    if data["drawdown"] is not None:
        since = f" since {data['history_since'][:10]}" if live else ""
        out.print(
            f"Today {data['daily_return']:+.2%}; {data['drawdown']:.2%} below the peak{since}"
        )
    if data["positions"]:
        listing = table("Symbol", ">Shares", ">Cost", ">Price", ">Value", ">Profit", ">Weight")
        for p in data["positions"]:
            listing.add_row(
                p["symbol"],
                _shares(p["amount"]),
                _figure(p["average_cost"], ",.2f"),
                _figure(p["price"], ",.2f") + " (stale)" * p["stale"],
                _figure(p["market_value"], ",.2f")
                + f" {p['currency']}" * (p["currency"] != currency),
                _figure(p["unrealized_pnl"], "+,.2f"),
                _figure(p["weight"], ".1%"),
            )
        out.print(listing)
    if limits := data.get("limits"):
        names = ("order_size", "position_size", "daily_loss", "drawdown")
        shown = ", ".join(f"{name.replace('_', ' ')} {limits[name] * 100:g}%" for name in names)
        out.print(f"Limits: {shown}", style="dim")
    if waived := data.get("inactive_rules"):
        out.print(f"Waived rules: {', '.join(waived)}", style="yellow")
    for warning in data["warnings"]:
        out.print(one_line(warning), style="yellow")


def order(data: Data) -> None:
    at = f" at {data['fill_price']:,.2f} {data['currency']}" if data["fill_price"] else ""
    status = data["status"].replace("_", " ").capitalize()
    note = data["error"]["message"] if "error" in data else data.get("note", "")
    if data["status"] in ("unknown", "sending"):
        note = (
            f"It may have traded, so do not send it again. {data.get('doubt', '')} Run `glassdesk "
            f"broker reconcile`, or `glassdesk broker settle {data['order_id']} --filled SHARES`."
        )
    console().print(one_line(f"{status}: {_terms(data)}{at}, on {_venue(data)}. {note}", 1000))


def orders(data: Data) -> None:
    listing = table("Time", "Order", "Status", ">Price", "Why")
    for entry in data["orders"]:
        why = entry["error"]["message"] if "error" in entry else entry["rationale"]
        price = f"{entry['fill_price']:,.2f}" if entry["fill_price"] else ""
        listing.add_row(
            entry["time"][:10], _terms(entry), entry["status"], price, one_line(why, 200)
        )
    console().print(listing if data["orders"] else "No orders yet.")


def pending(data: Data) -> None:
    out = console()
    for entry in data["pending"]:
        value = f"{entry['amount'] * entry['price']:,.2f} {entry['currency']}"
        seconds = entry["seconds_left"]
        left = f"{seconds} s" if seconds < 3600 else f"{seconds / 3600:.0f} h"
        out.print(f"{_terms(entry)}, about {value}, on {_venue(entry)}", style="bold")
        if entry["rationale"]:
            out.print(one_line(entry["rationale"], 400))
        out.print(f"Request {entry['request_id']}, {left} left\n", style="dim")
    if data["pending"]:
        out.print(f"Decide with {suggested('approvals approve REQUEST')} or `… reject REQUEST`.")
    else:
        out.print("Nothing waits for approval.")


def audit(data: Data) -> None:
    listing = table(">Entry", "Time (UTC)", "Event", "Details")
    for entry in data["entries"]:
        details = {
            k: v for k, v in entry.items() if k not in ("seq", "at", "event", "hash", "data")
        }
        shown = one_line(json.dumps(details, ensure_ascii=False), 240)
        listing.add_row(
            str(entry["seq"]), entry["at"][:19].replace("T", " "), entry["event"], shown
        )
    console().print(listing if data["entries"] else "The log is empty.")


def _terms(entry: Data) -> str:
    limit = f", limit {entry['limit_price']:g}" if entry["limit_price"] else ""
    return f"{entry['side']} {_shares(entry['amount'])} {entry['symbol']}{limit}"


def _venue(entry: Data) -> str:
    if entry["mode"] == "paper":
        return "paper"
    return f"{entry['venue']} {'sandbox' if entry.get('sandbox') else 'LIVE'}"


def _figure(value: float | None, form: str) -> str:
    return "unknown" if value is None else format(value, form)


def _shares(amount: float) -> str:
    return f"{amount:,.8f}".rstrip("0").rstrip(".")
