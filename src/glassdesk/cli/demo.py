"""`glassdesk demo`."""

from functools import partial
from typing import Annotated, Any

import typer

from glassdesk.cli.analyze import Language
from glassdesk.cli.output import AsJson, answer, console, open_app
from glassdesk.cli.playing import play, show_verdict


def demo(
    model: Annotated[str, typer.Option(help="Let a language model play the roles.")] = "rules",
    lang: Language = None,
    as_json: AsJson = False,
) -> None:
    """See the desk and a short contest in a fictional market. Needs no key and no network."""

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

    answer(as_json, work, _show)


def _show(data: dict[str, Any]) -> None:
    from glassdesk.cli.arena_display import show_ranking

    show_verdict(data)
    console().print()
    show_ranking(data["contest"])
    console().print(
        f"\nThe whole score: glassdesk --demo runs show {data['contest']['run_id']}\n"
        "Put --demo before any command to stay in this market: glassdesk --demo data list\n"
        'For a real company: glassdesk analyze "Apple"',
        soft_wrap=True,
    )
