"""A language model with the arena's tools. It is told the facts and the rules, and no strategy."""

from collections.abc import Iterable
from dataclasses import dataclass

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.turns import Reply, Section, Turn
from glassdesk.arena.contestant import Briefing, Seat
from glassdesk.arena.journal import PROMPT

FINISH_SIGNAL = "<FINISH_SIGNAL>"
_SYSTEM = f"""\
You manage a simulated portfolio in a trading contest, with no human help. Your aim is the highest \
value at its end. How you get there is up to you.

{{rules}}

Only the `buy` and `sell` tools trade: writing about a trade does nothing. You need not trade. \
Nothing after the current open is known. When you are done, call `finish_day` or write \
{FINISH_SIGNAL}. Your closing words are shown to you in your next turns as a note."""


@dataclass(frozen=True)
class ToolUsingModel:
    model: ModelChoice
    max_steps: int = 30

    async def play(self, seat: Seat) -> str | None:
        briefing = seat.briefing
        system = _SYSTEM.format(rules=briefing.rules)
        # The market comes first: it is the same for every contestant and repeat, so it is cached.
        sections = [Section(market_text(briefing), True), Section(account_text(briefing))]
        shown = {"system": system, "user": "\n\n".join(section.text for section in sections)}
        seat.steps.record(PROMPT, PROMPT, shown)
        turn = Turn(
            system,
            sections,
            tools=seat.tools,
            max_steps=self.max_steps,
            tools_required=True,
            stop_phrase=FINISH_SIGNAL,
        )
        return _note(await seat.runner.play(turn, self.model, seat.steps))


def market_text(briefing: Briefing) -> str:
    closes = briefing.previous_closes
    rows = (
        f"{symbol} {_number(closes[symbol]) if symbol in closes else 'none'} {_number(price)}"
        for symbol, price in briefing.opens.items()
    )
    heading = f"It is the open of {briefing.label}, a {briefing.now:%A}."
    return "\n".join([heading, f"Symbol, previous close and open, in {briefing.currency}:", *rows])


def account_text(briefing: Briefing) -> str:
    positions = (
        f"{symbol} {_number(amount)}" + ("" if symbol in briefing.opens else " (halted)")
        for symbol, amount in briefing.positions.items()
    )
    profits = (f"{symbol} {profit:+.2f}" for symbol, profit in briefing.previous_profit.items())
    lines = [
        f"Your cash: {briefing.cash:.2f} {briefing.currency}",
        f"Your positions, in shares: {_listed(positions)}",
        f"Your total value at these opens: {briefing.equity:.2f}",
        f"Your profit in the previous period: {_listed(profits)}",
        *(f"Your note of {label}: {note}" for label, note in briefing.notes),
        f"Decide your trades for {briefing.label}.",
    ]
    return "\n".join(lines)


def _note(reply: Reply) -> str:
    last = reply.tool_calls[-1] if reply.tool_calls else None
    given = last.arguments.get("note") if last and last.name == "finish_day" else None
    return str(given or reply.text).replace(FINISH_SIGNAL, "")


def _number(value: float) -> str:
    return f"{value:.8f}".rstrip("0").rstrip(".")


def _listed(items: Iterable[str]) -> str:
    return ", ".join(items) or "none"
