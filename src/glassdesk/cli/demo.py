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
    """See research, the guard, a backtest and a contest in a fictional market, with no key.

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
        from glassdesk.cli.demo_desk import try_a_strategy, try_the_guard
        from glassdesk.market.demo.build import DEMO_QUERY
        from glassdesk.research.request import Options

        app = open_app().demo()
        request = app.analysis_request(DEMO_QUERY, Options(model=model, lang=lang))
        # First, so that `runs show last` shows the analysis.
        start = partial(app.arena.run, demo_config(app.home), app.home / "demo.json")
        contest = play_contest(app.arena, lambda w: start(watcher=w), as_json=as_json, quiet=True)
        analysis = play(app.research, partial(app.research.analyze, request), as_json=as_json)
        return analysis | {
            "fictional": True,
            "home": app.home,
            "orders": try_the_guard(app),
            "backtest": try_a_strategy(app),
            "contest": contest,
        }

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

    console().rule("1. Research", align="left")
    show_verdict(data)
    _heading("2. The guard")
    for order in data["orders"]:
        _show_order(order)
    _heading("3. A backtest")
    _show_backtest(data["backtest"])
    _heading("4. A contest")
    show_ranking(data["contest"])
    console().print(
        f"\nThe whole score: glassdesk --demo runs show {data['contest']['run_id']}\n"
        "In a browser: glassdesk demo --web\n"
        "Put --demo before any command to stay in this market: glassdesk --demo data list\n"
        'For a real company: glassdesk analyze "Apple"',
        soft_wrap=True,
    )


def _heading(title: str) -> None:
    console().print()
    console().rule(title, align="left")


def _show_order(order: dict[str, Any]) -> None:
    asked = f"Buy {order['amount']:g} {order['symbol']}"
    if order["status"] == "refused":
        console().print(f"{asked}: refused. {order['error']['message']}", style="yellow")
    else:
        at = f" at {order['fill_price']:,.2f}" if order["fill_price"] else ""
        console().print(f"{asked}: {order['status']}{at}, on paper.", style="green")


def _show_backtest(result: dict[str, Any]) -> None:
    console().print(
        f"Holding {result['symbol']} while its 20-day average is above its 50-day one returned "
        f"{result['pnl_percent']:+.1f}% after costs from {result['start']} to {result['end']}, in "
        f"{result['total_trades']} trades. Buy and hold returned "
        f"{result['buy_and_hold']['return_pct']:+.1f}%."
    )
