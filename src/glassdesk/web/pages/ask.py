"""Ask: a conversation with the supervisor."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from fastapi.responses import RedirectResponse
from nicegui import ui

from glassdesk.core.errors import GlassdeskError, NotFound
from glassdesk.core.secrets import redact
from glassdesk.web import kit
from glassdesk.web.kit import formats as f
from glassdesk.web.kit.loading import poll
from glassdesk.web.pages import ask_turn
from glassdesk.web.pages import run_parts as parts
from glassdesk.web.pages.run_parts import Data

t = kit.Phrases("ask")
_POLL_SECONDS, _RECENT_SHOWN = 0.7, 5
_TO_THE_NEWEST = (
    "setTimeout(() => [...document.querySelectorAll('.gd-ask-turn')].at(-1)?.scrollIntoView(), 50)"
)


@kit.page("/ask")
async def ask(q: str = "") -> None:
    _Chat(None, q, await kit.fetch(partial(_read_setup, None)))


@kit.page("/ask/{run_id}")
async def conversation(run_id: str) -> RedirectResponse | None:
    run = await kit.fetch(lambda: parts.located(run_id))
    if (path := kit.run_path(run)) != f"/ask/{run_id}":
        return RedirectResponse(path)
    await _Chat(run_id, "", await kit.fetch(partial(_read_setup, run_id))).refresh()
    return None


def _read_setup(run_id: str | None) -> Data:
    from glassdesk.research.ask.service import KIND, MAX_QUESTION_LENGTH

    app = kit.current_app()
    return {
        "longest": MAX_QUESTION_LENGTH,
        "model": app.supervisor.choose_model(None).label,
        "fictional": app.view().fictional,
        "kept": app.runs.get(run_id).inputs if run_id else {},
        "recent": [] if run_id else app.runs.search(kinds=[KIND], limit=_RECENT_SHOWN)[0],
    }


def _read_conversation(run_id: str) -> Data:
    try:
        return kit.current_app().supervisor.read(run_id)
    except NotFound:  # it was deleted while this page was open, and the next question says so
        return {"status": "deleted", "turns": []}


class _Chat:
    """A question is answered in a thread and journalled, so it outlasts the page that asked."""

    def __init__(self, run_id: str | None, typed: str, setup: Data) -> None:
        self._run_id = self._in_address = run_id
        self._asking = self._running = False
        self._step: Data = {}
        self._turns: dict[int, tuple[object, ui.element]] = {}
        self._refreshing = asyncio.Lock()
        with kit.stack("gd-ask") as self._whole:
            with kit.heading(t("Ask"), t("Facts, charts and short reports. It gives no verdict.")):
                self._new = kit.button(t("New conversation"), path="/ask", icon="add")
            self._thread = kit.stack("gd-region").props("role=log")
            self._passing = kit.stack("gd-region")
            self._composer(typed, setup)
            with kit.stack("gd-region") as self._welcome:
                if run_id is None:
                    self._suggest(setup)
        self._show_controls()
        poll(_POLL_SECONDS, self._follow)

    def _composer(self, typed: str, setup: Data) -> None:
        kept, longest = setup["kept"], setup["longest"]
        with kit.box("gd-card gd-ask-composer"):
            with kit.box("gd-ask-line"):
                self._text = ui.textarea(
                    placeholder=t("Ask about a company"), value=typed[:longest]
                )
                self._text.props.update({"aria-label": t("Your question"), "maxlength": longest})
                self._text.props("autogrow autofocus rows=1").classes("gd-grow")
                kit.on_enter(self._text, self._send)
                more = kit.button(t("Options"), kind="quiet", icon="tune", icon_only=True)
                self._sender = kit.button(t("Send"), self._send, kind="primary")
                self._stopper = kit.button(t("Stop"), self._stop)
            with kit.grid("fields") as options:
                self._model = parts.model_field(setup["model"])
                self._date = parts.date_field()
                self._routing = ui.select(
                    {"explicit": t("Step by step"), "handoff": t("Handoff")},
                    label=t("Routing"),
                    value=kept.get("routing", "explicit"),
                )
        self._model.value, self._date.value = kept.get("model") or "", kept.get("as_of") or ""
        options.visible = False
        more.on_click(lambda: options.set_visibility(not options.visible))

    def _suggest(self, setup: Data) -> None:
        one, other = ("QUILLON", "ZEPHYRIX") if setup["fictional"] else ("AAPL", "NVDA")
        examples = (
            t("How has {a} done this year?", a=other),
            t("Draw a chart of {a}", a=one),
            t("Compare {a} and {b} over six months", a=one, b=other),
            t("Any news on {a}?", a=one),
        )
        with kit.box("gd-ask-examples"):
            for example in examples:
                kit.text(example, tag="button").on("click", partial(self._ask, example), [])
        if setup["recent"]:
            with kit.card(t("Recent conversations"), flush=True), kit.box("gd-list"):
                for run in setup["recent"]:
                    with kit.row():
                        kit.link(run["title"], kit.run_path(run), "gd-link gd-grow gd-clip")
                        kit.text(f.ago(run["updated_at"]), "gd-small gd-muted")

    async def _send(self) -> None:
        self._text.run_method("focus")  # the button is about to be hidden
        await self._ask((self._text.value or "").strip())

    async def _ask(self, question: str) -> None:
        if not question or self._asking or self._running:
            return
        self._text.value = ""
        with self._passing.clear(), kit.stack("gd-ask-turn"):
            ask_turn.question(question)
            parts.at_work(t("Reading the question…"))
        options = {
            "conversation": self._run_id,
            "routing": self._routing.value,
            "model": self._model.value or "",
            "as_of": self._date.value or "",  # None would keep the last question's
            "caller": "web",
            "on_step": self._heard,
        }
        if not await self._play(lambda: kit.current_app().supervisor.ask(question, **options)):
            self._text.value = self._text.value or question

    async def _retry(self) -> None:
        if (run_id := self._run_id) and not self._asking:
            await self._play(lambda: kit.current_app().supervisor.resume(run_id, None, self._heard))

    async def _play(self, work: Callable[[], Coroutine[Any, Any, Data]]) -> bool:
        """Whether the question became a turn. If so, the turn shows its own failure."""
        refusal, self._asking = None, True
        with self._whole:
            self._show_controls()
            ui.run_javascript(_TO_THE_NEWEST)
            try:
                await kit.fetch(lambda: asyncio.run(work()))
            except GlassdeskError as error:
                refusal = None if "turn" in error.data else error
            self._asking, self._step = False, {}
            if self._whole.is_deleted:
                return True
            await self.refresh()
            with self._passing.clear():
                if refusal:
                    kit.notice(redact(refusal.message), "bad")
        return refusal is None

    def _heard(self, step: Data) -> None:
        """Called in the asking thread, so it touches no element."""
        self._run_id, self._step = step["run_id"], step

    async def _stop(self) -> None:
        self._text.run_method("focus")
        if self._run_id:
            await kit.attempt(partial(kit.current_app().runs.cancel, self._run_id))

    async def _follow(self) -> None:
        if self._running or self._step:
            await self.refresh()

    async def refresh(self) -> None:
        async with self._refreshing:
            if run_id := self._run_id:
                read = await kit.fetch(partial(_read_conversation, run_id))
                if self._whole.is_deleted:
                    return
                self._running = read["status"] == "running"
                for turn in read["turns"]:
                    self._show_turn(turn, is_last=turn is read["turns"][-1])
            if run_id != self._in_address:
                self._in_address = run_id
                ui.navigate.history.replace(f"/ask/{run_id}")
            self._show_controls()

    def _show_turn(self, turn: Data, *, is_last: bool) -> None:
        """Each is drawn again only when it has changed, since it may hold charts."""
        is_open = is_last and turn["answer"] is None
        step = self._step if is_open and self._step.get("state") == "working" else {}
        if turn["turn"] not in self._turns:
            self._passing.clear()
            with self._thread:
                self._turns[turn["turn"]] = (None, kit.stack("gd-ask-turn"))
        shown, place = self._turns[turn["turn"]]
        if shown != (state := (turn, is_open, step)):
            self._turns[turn["turn"]] = (state, place)
            with place.clear():
                ask_turn.draw(turn, step.get("title"), self._retry if is_open else None)
                if is_last:
                    ui.run_javascript(_TO_THE_NEWEST)

    def _show_controls(self) -> None:
        is_busy = self._asking or self._running
        self._sender.visible, self._stopper.visible = not is_busy, is_busy
        self._new.visible = self._run_id is not None
        self._welcome.visible = self._run_id is None and not is_busy
