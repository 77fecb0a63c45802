"""How the terminal shows, resumes and replays each kind of run."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from glassdesk.cli.output import console, is_file_name, open_app
from glassdesk.cli.playing import play, unfinished
from glassdesk.core.errors import InvalidRequest, UsageError
from glassdesk.core.text import one_line

if TYPE_CHECKING:
    from glassdesk.app import App

Result = dict[str, Any]


def resume_run(app: "App", run_id: str, cap: float | None, *, as_json: bool) -> Result:
    """Plays it in this process. A run that does not complete is raised as the error's data."""
    run = app.runs.get(run_id)
    match run.kind:
        case "analysis":
            start = partial(app.research.resume, run.run_id, cap)
            return play(app.research, start, as_json=as_json)
        case "contest":
            from glassdesk.cli.contests import play_contest

            return play_contest(
                app.arena, partial(app.arena.resume, run.run_id, cap), as_json=as_json
            )
        case "conversation":
            from glassdesk.cli.ask import resume_conversation

            return resume_conversation(app, run.run_id, cap) | {"kind": run.kind}
        case "probe":
            raise InvalidRequest(f"A probe goes on with {_resume_probe(run.run_id)}.")
    if cap is not None:
        raise UsageError(f"A run of the kind {run.kind} takes no other cost limit.")
    return _play_as_a_worker_would(app, run.run_id, run.kind)


def replay_run(typed: str) -> Result:
    """`typed` is a run's id, or the file of an exported contest, which needs no store."""
    if is_file_name(typed) or (run := (app := open_app()).runs.get(typed)).kind == "contest":
        from glassdesk.cli.contests import replay_contest

        return replay_contest(typed)
    if run.kind != "analysis":
        raise InvalidRequest(
            f"A run of the kind {run.kind} has no replay. "
            f"Read it with `glassdesk runs show {run.run_id}`."
        )
    replayed, stored = app.research.replay(run.run_id), app.research.read(run.run_id)
    differing = [name for name in stored if stored[name] != replayed.get(name)]
    outcome = f"differs in {', '.join(differing)}" if differing else "is the same"
    console(stderr=True).print(f"Replayed from the journal: the result {outcome}.", style="dim")
    return replayed


def show_run(show_analysis: Callable[[Result], None], result: Result) -> None:
    match result.get("kind"):
        case "contest":
            from glassdesk.cli.contests import show_contest

            show_contest(result)
        case "probe":
            _show_probe(result)
        case "conversation":
            from glassdesk.cli.ask_display import show_turns

            show_turns(result)
        case "brief":
            _show_brief(result)
        case "watch":
            from glassdesk.cli.watch_display import show_check

            show_check(result)
        case _:
            show_analysis(result)


def _play_as_a_worker_would(app: "App", run_id: str, kind: str) -> Result:
    import asyncio
    from contextlib import suppress

    async def played() -> None:
        await app.jobs.players[kind](run_id)

    with suppress(KeyboardInterrupt):
        asyncio.run(played())
    result = app.read_run(run_id)
    if result["status"] != "completed":
        raise unfinished({"error": None} | result, fictional=app.view().fictional)
    return result


def _show_probe(result: Result) -> None:
    from glassdesk.cli.arena_probe import show_probe

    if result.get("months"):
        show_probe(result)
    else:
        resume = _resume_probe(result["run_id"])
        console().print(f"This probe is {result['status']}. {resume} goes on.")


def _resume_probe(run_id: str) -> str:
    return f"`glassdesk arena probe --resume {run_id}`"


def _show_brief(result: Result) -> None:
    from glassdesk.cli.facts import show_facts

    show_facts(result)
    cause = f" {result['error']['message']}" if result.get("error") else ""
    console().print(one_line(f"Run {result['run_id']} is {result['status']}.{cause}", 2000))
