"""Plays an analysis with progress, and ends the command the way the run ended."""

import os
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, NoReturn

from glassdesk.cli.output import fail, program
from glassdesk.core.errors import GlassdeskError

if TYPE_CHECKING:
    from glassdesk.research.result import Analysis
    from glassdesk.research.service import Research, Watcher


def play(
    research: "Research",
    start: Callable[["Watcher"], Coroutine[Any, Any, "Analysis"]],
    *,
    as_json: bool,
) -> "Analysis":
    """An analysis that ends early is raised, whole, as the error's data."""
    import asyncio

    from glassdesk.cli.analysis_display import LiveProgress, show_analysis

    progress = LiveProgress()
    try:
        with progress:
            analysis = asyncio.run(start(progress))
    except KeyboardInterrupt:
        if progress.run_id is None:
            leave_at_once(as_json)
        analysis = research.read(progress.run_id)
    if analysis["status"] in ("completed", "waiting"):
        return analysis
    if not as_json and analysis["usage"]["model_calls"]:
        show_analysis(analysis, full=False)
    raise unfinished(analysis, fictional=analysis["instrument"]["fictional"])


def unfinished(result: dict[str, Any], *, fictional: bool) -> GlassdeskError:
    error = result["error"] or {"code": "interrupted", "message": "The run was interrupted."}
    command = f"{program(fictional)} runs resume {result['run_id']}"
    resume = f"Finished work is kept: `{command}` goes on."
    return GlassdeskError(f"{error['message']} {resume}", result, code=error["code"])


def leave_at_once(as_json: bool) -> NoReturn:
    """An orderly exit would wait for every fetch in flight, and there is no run to save yet."""
    try:
        fail(as_json, GlassdeskError("Interrupted before the run began.", code="interrupted"))
    finally:
        os._exit(1)


def show_verdict(analysis: "Analysis") -> None:
    from glassdesk.cli.analysis_display import show_analysis

    show_analysis(analysis, full=False)


def show_everything(analysis: "Analysis") -> None:
    from glassdesk.cli.analysis_display import show_analysis

    show_analysis(analysis, full=True)
