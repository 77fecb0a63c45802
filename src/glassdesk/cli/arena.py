"""`glassdesk arena`: contests between models."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from glassdesk.cli.arena_probe import probe
from glassdesk.cli.arena_score import score
from glassdesk.cli.output import AsJson, answer, open_app

commands = typer.Typer(
    no_args_is_help=True,
    help="Contests in which models trade one market.",
    epilog="Example: glassdesk arena run contest.json",
)


@commands.command()
def run(
    config: Annotated[Path, typer.Argument(help="The contest's JSON config.")],
    forward: Annotated[
        bool, typer.Option("--forward", help="Wait for each new day, and play it as it arrives.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start anew, even if this config has run before.")
    ] = False,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="In place of the config's max_cost.")
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Also write the report to this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play a contest. Run the same config again to go on after a stop or a kill.

    Example: glassdesk arena run configs/default_config.json --html contest.html
    """

    def work() -> object:
        from glassdesk.arena.config import load_config
        from glassdesk.cli.contests import check_writable, play_contest, write_report
        from glassdesk.research.options import check_max_cost

        check_max_cost(max_cost)
        loaded = load_config(config)
        if max_cost is not None:
            loaded = loaded.model_copy(update={"max_cost": max_cost})
        if html:
            check_writable(html)
        arena = open_app().arena
        start = partial(arena.run, loaded, config, forward=forward, fresh=fresh)
        result = play_contest(arena, lambda watcher: start(watcher=watcher), as_json=as_json)
        if html:
            result["report"] = write_report(arena, result["run_id"], html)
        return result

    answer(as_json, work, show_contest)


@commands.command()
def replay(
    contest: Annotated[str, typer.Argument(metavar="FILE", help="An exported contest, or an id.")],
    as_json: AsJson = False,
) -> None:
    """Send a contest's recorded orders through the desk again, with no model and no network.

    Example: glassdesk arena replay contest-export.json
    """

    def work() -> object:
        from glassdesk.cli.contests import replay_contest

        return replay_contest(contest)

    answer(as_json, work, show_contest)


def show_contest(result: dict[str, Any]) -> None:
    from glassdesk.cli import contests

    contests.show_contest(result)


commands.command()(score)
commands.command()(probe)
