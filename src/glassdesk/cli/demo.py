"""`glassdesk demo`."""

import sys
from functools import partial
from typing import Annotated, Any

import typer

from glassdesk.cli.analyze import Language
from glassdesk.cli.output import IN_DEMO, AsJson, answer, console, fail, open_app
from glassdesk.cli.playing import play, show_verdict
from glassdesk.cli.serve import Port, serve
from glassdesk.core.errors import GlassdeskError, UsageError


def demo(
    model: Annotated[str, typer.Option(help="Let a language model play the roles.")] = "rules",
    lang: Language = None,
    web: Annotated[bool, typer.Option("--web", help="Show it in the web app.")] = False,
    port: Port = None,
    as_json: AsJson = False,
) -> None:
    """See the desk and a short contest in a fictional market. Needs no key and no network.

    \b
    Examples:
      glassdesk demo
      glassdesk demo --web
    """
    if web:
        return _in_the_web_app(model, lang, port, as_json=as_json)
    if port is not None:
        fail(as_json, UsageError("--port needs --web."))

    def work() -> object:
        from glassdesk.arena.demo import demo_config
        from glassdesk.cli.contests import play_contest
        from glassdesk.market.demo.build import DEMO_QUERY
        from glassdesk.research.request import Options

        app = open_app().demo()
        request = app.analysis_request(DEMO_QUERY, Options(model=model, lang=lang))
        # First, so that `runs show last` shows the analysis.
        start = partial(app.arena.run, demo_config(app.home), app.home / "demo.json")
        contest = play_contest(app.arena, lambda w: start(watcher=w), as_json=as_json, quiet=True)
        analysis = play(app.research, partial(app.research.analyze, request), as_json=as_json)
        return analysis | {"fictional": True, "home": app.home, "contest": contest}

    return answer(as_json, work, _show)


def _in_the_web_app(model: str, lang: str | None, port: int | None, *, as_json: bool) -> None:
    from glassdesk.cli.demo_desk import fill_demo_desk

    IN_DEMO.set(True)
    console(stderr=True).print("Preparing the fictional market: orders, a contest and analyses…")
    try:
        fill_demo_desk(open_app(), model, lang)
    except GlassdeskError as error:
        fail(as_json, error)
    serve(port=port, browse=sys.stdout.isatty() and not as_json, as_json=as_json)


def _show(data: dict[str, Any]) -> None:
    from glassdesk.cli.arena_display import show_ranking

    show_verdict(data)
    console().print()
    show_ranking(data["contest"])
    console().print(
        f"\nThe whole score: glassdesk --demo runs show {data['contest']['run_id']}\n"
        "In a browser: glassdesk demo --web\n"
        "Put --demo before any command to stay in this market: glassdesk --demo data list\n"
        'For a real company: glassdesk analyze "Apple"',
        soft_wrap=True,
    )
