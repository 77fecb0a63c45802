"""`glassdesk arena`: contests between models."""

import typer

commands = typer.Typer(no_args_is_help=True, help="Contests in which models trade one market.")
