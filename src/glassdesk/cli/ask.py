"""`glassdesk ask`."""

from collections.abc import Callable, Coroutine
from enum import StrEnum
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli.analyze import MaxCost, Model
from glassdesk.cli.output import IN_DEMO, AsJson, AsOf, answer, console, fail, open_app, program
from glassdesk.cli.playing import leave_at_once, unfinished
from glassdesk.cli.prompting import prompt_in_a_loop
from glassdesk.core.errors import GlassdeskError, UsageError

if TYPE_CHECKING:
    from glassdesk.app import App

Document = dict[str, Any]
_RESUMABLE = ("model_error", "max_cost_reached", "cancelled")


class Routing(StrEnum):
    explicit = "explicit"
    handoff = "handoff"


def ask(
    question: Annotated[
        list[str] | None, typer.Argument(help="In English or Chinese.", show_default=False)
    ] = None,
    routing: Annotated[
        Routing | None,
        typer.Option(help="A typed choice of role (explicit, the default), or roles as tools."),
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Run both routings, and show them side by side.")
    ] = False,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with this conversation, or the `last`.")
    ] = None,
    as_of: AsOf = None,
    model: Model = None,
    max_cost: MaxCost = None,
    as_json: AsJson = False,
) -> None:
    """Answer a free question about stocks. Without one, hold a conversation.

    \b
    Examples:
      glassdesk ask "What's Tesla's stock price?"
      glassdesk ask "and AMD?" --resume last
      glassdesk ask "Compare NVDA and AMD over six months" --compare
      glassdesk ask "Analyze Apple stock and create a report with charts"
    """
    if compare and (resume or routing or not question):
        fail(as_json, UsageError("--compare takes one question, and no --resume or --routing."))
    if as_json and not question:
        fail(as_json, UsageError('--json answers once, so it needs a question: ask "AAPL price"'))
    from glassdesk.cli import ask_display

    sitting = _Sitting(resume, as_json)
    options = {"model": model, "as_of": as_of, "max_cost": max_cost}

    def respond(text: str) -> None:
        work = partial(sitting.ask, text, routing=routing and routing.value, **options)
        answer(as_json, work, ask_display.show_turn)

    _check(as_json, sitting, model, as_of, max_cost)
    if question and compare:
        work = partial(sitting.compare, " ".join(question), **options)
        answer(as_json, work, ask_display.show_comparison)
    elif question:
        respond(" ".join(question))
    else:
        if resume:
            answer(False, sitting.recall, ask_display.show_turns)
        prompt_in_a_loop("Ask about a stock. Type quit to leave.", "ask> ", respond)
        if sitting.conversation:
            hint = f"To go on later: {program(IN_DEMO.get())} ask --resume {sitting.conversation}"
            console(stderr=True).print(hint, style="dim", soft_wrap=True)


def resume_conversation(app: "App", run_id: str, max_cost: float | None) -> Document:
    run_id = app.runs.get(run_id).run_id
    _Sitting(run_id, as_json=False).play(partial(app.supervisor.resume, run_id, max_cost))
    return app.supervisor.read(run_id)


def _check(
    as_json: bool, sitting: "_Sitting", model: str | None, as_of: str | None, max_cost: float | None
) -> None:
    """A wrong flag would fail every question, so it is reported before the first is typed."""
    from glassdesk.research.options import check_max_cost

    try:
        check_max_cost(max_cost)
        sitting.app.clock(as_of)
        if model or not sitting.conversation:
            sitting.app.supervisor.choose_model(model).check()
    except GlassdeskError as error:
        fail(as_json, error)


class _Sitting:
    """The questions of one command, which share a conversation from the moment that it exists."""

    def __init__(self, conversation: str | None, as_json: bool) -> None:
        self.conversation = conversation
        self._as_json = as_json
        self._has_begun = False

    @cached_property
    def app(self) -> "App":
        return open_app()

    def recall(self) -> Document:
        earlier = self.app.supervisor.read(self.conversation or "")
        self.conversation = earlier["run_id"]
        return earlier

    def ask(self, text: str, **options: Any) -> Document:
        supervisor = self.app.supervisor
        return self.play(partial(supervisor.ask, text, conversation=self.conversation, **options))

    def compare(self, text: str, **options: Any) -> Document:
        from glassdesk.research.ask.comparison import compare_routings

        return self.play(partial(compare_routings, self.app.supervisor, text, **options))

    def play(self, start: Callable[..., Coroutine[Any, Any, Document]]) -> Document:
        import asyncio

        try:
            return asyncio.run(start(on_step=self._follow))
        except KeyboardInterrupt:
            if not self._has_begun:
                leave_at_once(self._as_json)
            turn = self.recall()["turns"][-1]
        except GlassdeskError as error:
            if error.code not in _RESUMABLE or "turn" not in error.data:
                raise
            turn = error.data
        raise unfinished(turn, fictional=IN_DEMO.get())

    def _follow(self, event: Document) -> None:
        from glassdesk.cli.ask_display import show_step

        self.conversation, self._has_begun = event["run_id"], True
        show_step(event)
