"""Tools' answers as a few lines of Markdown: the words of `rules`, and a model's evidence."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from glassdesk.agents.turns import ToolCall
from glassdesk.core.facts import RATIO, SHARES, per_share
from glassdesk.core.formatting import format_value, to_the_minute
from glassdesk.core.instruments import Instrument
from glassdesk.core.markup import inert
from glassdesk.core.text import one_line
from glassdesk.research.ask.wording import Wording
from glassdesk.research.wording.reasons import once_each

Data = dict[str, Any]
_ROWS_LISTED = 5
_CLEAR_TONE = 0.2
# For each tool that answers with metrics: its basket, and the metrics worth a row.
_TABLES = {
    "get_stock_info": ("profile", "sector industry country employees description"),
    "get_financials": (
        "financials",
        "revenue_ttm revenue_growth net_income_ttm eps_ttm free_cash_flow_ttm gross_margin "
        "operating_margin net_margin return_on_equity cash total_debt debt_to_equity",
    ),
    "get_valuation": ("valuation", "market_cap pe ps pb ev_ebitda peg dividend_yield"),
    "get_volatility": ("volatility", "historical_volatility beta max_drawdown_1y"),
    "get_macro": ("macro", "gdp_growth interest_rate inflation unemployment"),
    "get_shareholders": (
        "shareholders",
        "institutional_ownership insider_ownership insider_purchases insider_sales",
    ),
    "get_products": ("products", "largest_product_share"),
    "get_social_sentiment": (
        "sentiment",
        "composite positive_headlines negative_headlines neutral_headlines",
    ),
}
_LISTS = {"top_holders": "ownership", "products": "revenue_share"}


def digest(calls: Sequence[ToolCall], say: Wording) -> str:
    """Several companies' answers from one tool share a table. A failure is said to be missing."""
    answered = [call for call in calls if call.answer["ok"]]
    names = list(dict.fromkeys(call.name for call in answered))
    parts: list[str] = []
    for name, group in groupby(sorted(answered, key=lambda c: names.index(c.name)), _tool_of):
        answers = [call.answer["data"] for call in group]
        if name in _TABLES:
            parts += _metrics(name, answers, say)
        else:
            parts += [_WRITERS[name](data, say) for data in answers]
    warnings = (call.answer["data"].get("warning") for call in answered)
    parts += [inert(say.desk.reason(warning)) for warning in warnings if warning]
    parts += [say("missing", reason=inert(reason)) for reason in failures(calls, say)]
    return "\n\n".join(dict.fromkeys(parts))


def failures(calls: Sequence[ToolCall], say: Wording) -> list[str]:
    messages = (call.answer["error"]["message"] for call in calls if not call.answer["ok"])
    return [say.desk.reason(message) for message in once_each(messages)]


def sources(calls: Sequence[ToolCall]) -> list[str]:
    named = (name for call in calls if call.answer["ok"] for name in _sources(call.answer["data"]))
    return [one_line(name, 80) for name in dict.fromkeys(named)]


def _sources(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("source"), str):
            yield from value["source"].split(", ")
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _sources(item)


def _tool_of(call: ToolCall) -> str:
    return call.name


def _text(outside: str) -> str:
    return inert(one_line(outside, 400)).replace("|", "\\|")


def _company(data: Data) -> str:
    return _text(Instrument(data["symbol"], data["name"]).label)


def _money(amount: float, data: Data, say: Wording) -> str:
    return format_value(amount, per_share(data["currency"] or ""), say.lang)


def _change(data: Data) -> str:
    return f"{data['change_pct']:+,.2f}%"


def _price(data: Data, say: Wording) -> str:
    time = to_the_minute(data["time"])
    when = say("at_close", day=time[:10]) if data["kind"] == "close" else say("at_time", time=time)
    low, high, volume = data["low"], data["high"], data["volume"]
    return say.desk.sentences(
        say("price", company=_company(data), price=_money(data["price"], data, say), when=when),
        None if data["change_pct"] is None else say("day_change", change=_change(data)),
        low and high and say("day_range", low=_money(low, data, say), high=_money(high, data, say)),
        volume and say("volume", volume=format_value(volume, SHARES, say.lang)),
    )


def _history(data: Data, say: Wording) -> str:
    close = _money(data["bars"][-1]["close"], data, say)
    days = {"start": data["start"], "end": data["end"]}
    return say("history", company=_company(data), close=close, change=_change(data), **days)


def _chart(data: Data, say: Wording) -> str:
    days = {"start": data["start"], "end": data["end"]}
    return say("chart", company=_company(data), change=_change(data), **days)


def _comparison(data: Data, say: Wording) -> str:
    symbols = [one["symbol"] for one in data["returns"]]
    days = {"start": data["start"], "end": data["end"]}
    lead = say("comparison", symbols=say.desk.listing(symbols), best=symbols[0], **days)
    rows = [
        [one["symbol"], *(_money(one[f"{end}_close"], one, say) for end in days), _change(one)]
        for one in data["returns"]
    ]
    return f"{lead}\n\n{_table(say.entries['comparison_columns'], rows)}"


def _headlines(data: Data, say: Wording) -> str:
    lines = [say("headlines", company=_company(data)), ""]
    for article in data["articles"]:
        score = article["sentiment"]
        tone = say.entries["tones"][1 + (score >= _CLEAR_TONE) - (score <= -_CLEAR_TONE)]
        details = say.desk.listing([_text(article["publisher"]), tone]).lstrip(", 、")
        lines.append(f"- {article['published_at'][:10]}: “{_text(article['title'])}” ({details})")
    return "\n".join(lines)


def _saved(data: Data, say: Wording) -> str:
    return say("saved", name=Path(data["path"]).name)


def _metrics(tool: str, answers: list[Data], say: Wording) -> Iterator[str]:
    basket, names = _TABLES[tool]
    answers = list({data.get("symbol"): data for data in answers}.values())
    rows = []
    for name in names.split():
        found = [data["metrics"].get(name) for data in answers]
        if any(found):
            dated = basket == "macro" and found[0].get("period_end")
            label = say.label(basket, name) + (f" ({dated})" if dated else "")
            rows.append([label, *(_cell(metric, say) for metric in found)])
    yield _table(["", *(_heading(data, names.split(), say) for data in answers)], rows)
    for data in answers:
        for name, share in _LISTS.items():
            listed = (data["metrics"].get(name) or {}).get("value") or []
            if lines := [_share(row, share, say) for row in listed[:_ROWS_LISTED]]:
                yield "\n".join([f"**{_company(data)}**", "", *lines])


def _share(row: Data, field: str, say: Wording) -> str:
    share = format_value(row.get(field), RATIO, say.lang)
    return "- " + say(field, name=_text(row["name"]), share=share)


def _cell(metric: Data | None, say: Wording) -> str:
    value, unit = (metric["value"], metric["unit"]) if metric else (None, "")
    return _text(format_value(value, unit, say.lang))


def _heading(data: Data, names: list[str], say: Wording) -> str:
    if "symbol" not in data:
        return say("as_of", day=data["as_of"][:10])
    days = (data["metrics"].get(name, {}).get("period_end") for name in names)
    day = max(filter(None, days), default=data["as_of"][:10])
    return f"{data['symbol']} ({say('as_of', day=day)})"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


_WRITERS: dict[str, Callable[[Data, Wording], str]] = {
    "get_stock_price": _price,
    "get_historical_data": _history,
    "get_stock_news": _headlines,
    "create_chart": _chart,
    "create_comparison": _comparison,
    "save_report": _saved,
}
