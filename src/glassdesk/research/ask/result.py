"""A turn of a conversation as its readers get it: the answer checked and marked, and the route."""

from collections.abc import Iterator
from typing import Any

from glassdesk.agents.choice import RULES
from glassdesk.agents.figures.check import Figure
from glassdesk.agents.usage import usage_of
from glassdesk.core.envelope import jsonable
from glassdesk.core.markup import inert
from glassdesk.research.ask.board import ENDING, SAVE_REPORT, Board, Step
from glassdesk.research.ask.digest import digest, failures, sources
from glassdesk.research.ask.keywords import MOST_COMPANIES
from glassdesk.research.ask.routing import Said
from glassdesk.research.ask.team import NEWS, WRITER, member

Document = dict[str, Any]
_UNDATED = ("financials", "valuation", "volatility", "holders", "products", "macro", "news")


def checked_answer(board: Board, said: Said) -> Document:
    """What is journalled when a question has been answered."""
    figures = board.figures_in(said.text)
    parts = [*_gaps(board), board.marked(said.text)]
    if board.question.model == RULES:
        parts += _limits_of_keywords(board)
    elif facts := _unused_facts(board, said, figures):
        parts += [board.say("from_the_data"), facts]
        figures += board.figures_in(facts)
    found = [(said.by, figure) for figure in figures]
    found += [(WRITER, figure) for text in _saved_texts(board) for figure in board.figures_in(text)]
    unverified = dict.fromkeys((role, figure.text) for role, figure in found if not figure.verified)
    return {
        "answer": "\n\n".join(filter(None, parts)),
        "figures": {
            "verified": sum(figure.verified for _, figure in found),
            "unverified": [{"role": role, "text": text} for role, text in unverified],
        },
        "notes": said.notes,
    }


def turn_document(board: Board, status: str) -> Document:
    """`status` is the run's. It is the turn's too, while that has neither answer nor ending."""
    question, answer, steps = board.question, board.answer, board.steps
    endings = board.recorded(ENDING)
    ending = endings[-1] if endings and not answer and status != "running" else {}
    attempts = [*endings, *([answer] if answer else [])]
    document: Document = jsonable(
        {
            "run_id": board.journal.run_id,
            "turn": board.turn,
            "status": "completed" if answer else ending.get("status", status),
            "error": ending.get("error"),
            "question": question.text,
            "answer": answer["answer"] if answer else None,
            "route": [step.role for step in steps],
            "steps": [_step(board, step) for step in steps],
            "files": board.files,
            "figures": answer["figures"] if answer else {"verified": 0, "unverified": []},
            "sources": sources(board.calls),
            "usage": usage_of(board.journal, sample=board.turn),
            "seconds": round(sum(attempt["seconds"] for attempt in attempts), 2),
            "routing": question.routing,
            "model": question.model,
            "rule_based": question.model == RULES,
            "fictional": any(c.answer.get("data", {}).get("fictional") for c in board.calls),
            "as_of": question.as_of,
            "lang": question.lang,
            "warnings": [
                *question.notes,
                *(answer["notes"] if answer else ()),
                *dict.fromkeys(f"{step.role}: {note}" for step in steps for note in step.notes),
            ],
        }
    )
    return document


def _step(board: Board, step: Step) -> Document:
    return {
        "role": step.role,
        "title": member(step.role).title_in(board.question.lang),
        "task": board.marked(step.task),
        "chosen_by": step.chosen_by,
        "status": "failed" if step.error else "done",
        "text": board.marked(step.text),
        "error": step.error,
        "files": step.files,
        "tool_calls": [
            {"name": call.name, "arguments": call.arguments, "ok": call.answer["ok"]}
            for call in step.calls
        ],
    }


def _gaps(board: Board) -> Iterator[str]:
    """Said by code, since a model may pass over them."""
    say, calls = board.say, board.calls
    if calls and not any(call.answer["ok"] for call in calls):
        yield say("no_evidence", reason=inert(failures(calls, say)[0]))
    if board.question.reading.wants("trade"):
        yield say("cannot_trade")
    for step in board.steps:
        if step.error:
            title = member(step.role).title_in(say.lang)
            yield say("role_failed", role=title, error=inert(step.error))


def _unused_facts(board: Board, said: Said, figures: list[Figure]) -> str:
    """A small model may be shown the price and still not give it."""
    if not said.text:
        return digest(board.calls, board.say)
    if any(figure.verified for figure in figures) or any(s.role == WRITER for s in board.steps):
        return ""
    found = [call for step in board.steps if step.role != NEWS for call in step.answered]
    return digest(found, board.say)


def _limits_of_keywords(board: Board) -> Iterator[str]:
    say, reading = board.say, board.question.reading
    if reading.strangers:
        yield say("stranger", names=inert(say.desk.listing(reading.strangers)))
    if len(reading.symbols) > MOST_COMPANIES:
        yield say("too_many", count=MOST_COMPANIES)
    if reading.wants(*_UNDATED) and "end" in reading.span:
        yield say("latest_only")
    if reading.wants("advice") and reading.symbols:
        yield say("advice", symbol=reading.symbols[0])


def _saved_texts(board: Board) -> Iterator[str]:
    for call in board.calls:
        if call.name == SAVE_REPORT and call.answer["ok"]:
            yield from (call.arguments["title"], call.arguments["content"])
