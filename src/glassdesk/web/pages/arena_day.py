"""One contestant's day: its reasoning, its tool calls and its trades."""

import json
from functools import partial
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from nicegui import ui

from glassdesk.core.text import one_line
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.pages import score_parts as parts
from glassdesk.web.pages.arena_board import name_of
from glassdesk.web.pages.score_parts import Data, number_column

t = kit.Phrases("arena")
_MOST_STEPS, _LONGEST_ANSWER = 300, 6000


class DayReader:
    """The address follows the choice, so that a day can be linked to."""

    def __init__(self, run_id: str, currency: str, who: str, day: str) -> None:
        self._run_id, self._currency = run_id, currency
        self._wanted, self._labels = (who, day), list[str]()
        self._shown: tuple[str | None, str | None] = (None, None)
        with kit.card(t("A contestant's day"), t("Its own words. Their figures are not checked.")):
            with kit.box("gd-arena-choice"):
                self._who = ui.select({}, label=t("Contestant"), on_change=self._chosen)
                self._day = ui.select({}, label=t("Day"), on_change=self._chosen)
                step = partial(kit.button, icon_only=True, repeats=True)
                step(t("Previous day"), partial(self._step, -1), icon="chevron_left")
                step(t("Next day"), partial(self._step, 1), icon="chevron_right")
            self.refresh = kit.Region(self._read, self._draw).refresh
            self._body = kit.stack("gd-region")

    def _read(self) -> Data:
        from glassdesk.arena.config import folder_name
        from glassdesk.arena.days import days_of, entrants, read_day

        arena, (key, label) = kit.current_app().arena, self._wanted
        names = {folder_name(who.name, who.repeat): who for who in entrants(arena, self._run_id)}
        key = key if key in names else next(iter(names))
        days = days_of(arena, self._run_id, names[key])
        if days and all(day["label"] != label for day in days):
            label = next((day for day in days if day["trades"]), days[0])["label"]
        day = read_day(arena, self._run_id, names[key], label) if days else None
        return {"entrants": names, "who": key, "days": days, "day": day}

    async def _chosen(self) -> None:
        if (self._who.value, self._day.value) != self._shown:
            await self._open(self._who.value, self._day.value or "")

    async def _step(self, step: int) -> None:
        labels = self._labels
        if labels and 0 <= (place := labels.index(self._day.value) + step) < len(labels):
            await self._open(self._who.value, labels[place])

    async def _open(self, who: str, day: str) -> None:
        self._wanted = who, day
        ui.navigate.history.replace(f"?{urlencode({'who': who, 'day': day})}")
        await self.refresh()

    def _draw(self, found: Data) -> None:
        day = found["day"]
        self._labels = [each["label"] for each in found["days"]]
        before, self._shown = self._shown, (found["who"], day and day["label"])
        if day and not self._wanted[1]:
            self._wanted = self._wanted[0], day["label"]
        names = {key: _entrant(who) for key, who in found["entrants"].items()}
        self._who.set_options(names, value=self._shown[0])
        self._day.set_options({d["label"]: _option(d) for d in found["days"]}, value=self._shown[1])
        if self._shown != before:  # a contest that goes on must not fold what is being read
            with self._body.clear():
                self._draw_day(day)

    def _draw_day(self, day: Data | None) -> None:
        if day is None:
            kit.text(t("No day has closed yet."), "gd-muted")
            return
        if day["error"]:
            kit.notice(t("This turn failed: {error}", error=day["error"]), "bad")
        with kit.grid("main-side"):
            with kit.stack("gd-arena-steps").props("role=group") as group:
                group.props["aria-label"] = t("Reasoning and tool calls")
                _turn(day)
            with kit.stack("gd-arena-account"):
                _trades(day["trades"], self._currency)
                _account(day, self._currency)


def _entrant(who: Data) -> str:
    name = name_of(who["name"], who["kind"])
    return t("{name}, run {n}", name=name, n=who["repeat"]) if who["repeat"] > 1 else name


def _option(day: Data) -> str:
    label: str = day["label"][:16]
    if day["status"] == "failed":
        return f"{label} · {t('Failed')}"
    if day["trades"] == 1:
        return f"{label} · {t('1 trade')}"
    return f"{label} · {t('{n} trades', n=day['trades'])}" if day["trades"] else label


def _turn(day: Data) -> None:
    kit.text(t("Reasoning and tool calls"), tag="h3")
    if prompt := day["prompt"]:
        with parts.folded(t("What it was told")):
            kit.text(f"{prompt['system']}\n\n{prompt['user']}", "gd-code")
    for kind, steps in groupby(day["steps"][:_MOST_STEPS], lambda step: step["kind"]):
        if kind == "speech":
            _speeches(list(steps))
        else:
            for step in steps:
                _STEPS[kind](step)
    if (more := len(day["steps"]) - _MOST_STEPS) > 0:
        kit.text(t("{n} more steps are in the replay file.", n=more), "gd-muted")
    if day["note"]:
        with kit.box():
            kit.text(t("Its note for later days"), "gd-label")
            kit.text(day["note"], "gd-pre")
    elif not (day["steps"] or day["error"]):
        kit.text(t("It said nothing and called no tool on this day."), "gd-muted")


def _reply(step: Data) -> None:
    kit.markdown(step["text"])


def _speeches(steps: list[Data]) -> None:
    from glassdesk.research.roster import role

    title = t("What the desk's roles said about {symbol}", symbol=steps[0]["symbol"])
    with parts.folded(title), kit.stack():
        for step in steps:
            with kit.box():
                kit.text(role(step["role"]).title_in(kit.language()), "gd-label")
                kit.markdown(step["text"])


def _verdict(step: Data) -> None:
    with kit.stack("gd-tight"):
        with kit.row():
            kit.text(step["symbol"], "gd-strong")
            kit.action_badge(step["action"])
        kit.markdown(step["text"])


def _tool(step: Data) -> None:
    answer = step["answer"]
    given = ", ".join(f"{name}={_json(value)}" for name, value in step["arguments"].items())
    with kit.box("gd-score-folded", "details"):
        with kit.box(tag="summary"):
            kit.text(one_line(f"{step['name']}({given})", 400), "gd-mono", "span")
            if not answer["ok"]:
                kit.text(answer["error"]["message"], "gd-small gd-bad")
        shown = _json(answer["data"] if answer["ok"] else answer["error"], 2)
        kit.text(shown[:_LONGEST_ANSWER] + "…" * (len(shown) > _LONGEST_ANSWER), "gd-code")


_STEPS = {"reply": _reply, "verdict": _verdict, "tool": _tool}


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _trades(trades: list[Data], currency: str) -> None:
    def order(trade: Data) -> None:
        with kit.row():
            kit.action_badge(trade["side"])
            kit.text(trade["symbol"], "gd-strong")

    with kit.stack("gd-tight").props("role=group") as group:
        group.props["aria-label"] = kit.text(t("Trades at the open"), tag="h3").text
        if not trades:
            kit.text(t("No trades."), "gd-muted")
            return
        columns = [
            kit.Column(t("Order"), order),
            number_column(t("Shares"), lambda trade: f.shares(round(trade["amount"], 4))),
            number_column(t("Price"), lambda trade: f.money(trade["price"], currency)),
        ]
        kit.table(columns, trades)


def _account(day: Data, currency: str) -> None:
    def name(held: Data) -> None:
        with kit.row():
            kit.text(held["name"], "gd-strong" if held.get("total") else "")
            if held.get("stale"):
                kit.badge(t("Old price"), "warn")

    def shares(held: Data) -> str:
        return f.shares(round(held["amount"], 4)) if "amount" in held else ""

    holdings = [{"name": symbol, **held} for symbol, held in day["holdings"].items()]
    holdings.sort(key=lambda held: -held["value"])
    cash = {"name": t("Cash"), "value": day["cash"]}
    total = {"name": t("Total"), "value": day["equity"], "total": True}
    with kit.stack("gd-tight"):
        kit.text(t("Account at the close"), tag="h3")
        value = number_column(t("Value"), lambda held: f.money(held["value"], currency))
        columns = [kit.Column(t("Holding"), name), number_column(t("Shares"), shares), value]
        kit.table(columns, [*holdings, cash, total])
