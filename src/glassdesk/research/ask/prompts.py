"""The prompts of a conversation. What roles share comes first, and a role's own brief last."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from glassdesk.agents.prompt import shorten
from glassdesk.agents.quoting import quoted
from glassdesk.agents.turns import Section, ToolCall
from glassdesk.research.ask.board import Board, Step
from glassdesk.research.ask.digest import digest
from glassdesk.research.ask.plans import planned_route
from glassdesk.research.ask.team import SPECIALISTS, SUPERVISOR, member
from glassdesk.research.options import LANGUAGES

_REMEMBERED_CHARS = 1500


def for_specialist(
    board: Board, now: datetime, role: str, task: str, gathered: Sequence[ToolCall]
) -> list[Section]:
    given = [f"The supervisor's task for you:\n{quoted('plan', task)}"] if task else []
    return [
        *_shared(board, now, board.steps, [*board.calls, *gathered]),
        _brief(board, *given, member(role).brief),
    ]


def for_choice(board: Board, now: datetime) -> list[Section]:
    duties = "\n".join(f"- {name}: {member(name).duty}" for name in SPECIALISTS)
    done = dict.fromkeys(step.role for step in board.steps)
    progress = f"Already asked: {', '.join(done)}." if done else "Nobody has been asked yet."
    choose = (
        "Set `next` to the specialist who works next, with a one-sentence `task`, or to `finish` "
        "if the reports answer the question."
    )
    lines = [member(SUPERVISOR).brief, duties, *_hint(board), progress, choose]
    return [*_shared(board, now, board.steps), Section("\n\n".join(lines))]


def for_handoff(board: Board, now: datetime) -> list[Section]:
    """Without the steps, which reach the supervisor as its tools' answers."""
    call = "The specialists are your tools. When they have reported, answer the question."
    return [*_shared(board, now, ()), _brief(board, member(SUPERVISOR).brief, *_hint(board), call)]


def for_closing(board: Board, now: datetime) -> list[Section]:
    close = (
        "You are the supervisor, and the work is over. Answer the question from what stands "
        "above, the conclusion first. If that does not answer it, say so."
    )
    return [*_shared(board, now, board.steps, board.calls), _brief(board, close)]


def report_of(board: Board, step: Step) -> str:
    if step.error:
        return "Unavailable: nothing came from this role. Do not ask it again."
    return board.marked(step.text)


def _shared(
    board: Board, now: datetime, steps: Sequence[Step], calls: Sequence[ToolCall] = ()
) -> Iterator[Section]:
    yield Section(f"Today is {now:%A %Y-%m-%d}.")
    for earlier in board.earlier:
        said = shorten((earlier.answer or {})["answer"], _REMEMBERED_CHARS)
        asked = quoted("question", earlier.question.text)
        yield Section(f"Earlier:\n{asked}\n{quoted('report', said)}", shrinkable=True)
    reading = board.question.reading
    about = f"\nIt seems to be about {', '.join(reading.symbols)}." if reading.symbols else ""
    yield Section(f"The question now:\n{quoted('question', board.question.text)}{about}")
    for step in steps:
        yield Section(quoted("report", report_of(board, step), f' by="{step.role}"'), True)
    if calls:
        yield Section(quoted("evidence", digest(calls, board.say)), shrinkable=True)


def _hint(board: Board) -> list[str]:
    route = planned_route(board.question.reading)
    return [f"The question's keywords suggest: {', '.join(route)}."] if route else []


def _brief(board: Board, *paragraphs: str) -> Section:
    lang = board.question.lang
    language = [] if lang == "en" else [f"Write in {LANGUAGES[lang]}."]
    return Section("\n\n".join([*paragraphs, *language]))
