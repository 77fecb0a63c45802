"""The `glassdesk` command."""

import typer

from glassdesk.cli import data
from glassdesk.cli.facts import facts
from glassdesk.cli.tool import tool

cli = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@cli.callback()
def glassdesk() -> None:
    """An AI trading desk that you can see through."""


cli.add_typer(data.commands, name="data")
cli.command()(facts)
cli.command()(tool)


def main() -> None:
    cli(prog_name="glassdesk")
