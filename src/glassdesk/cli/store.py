"""`glassdesk store`."""

import typer

commands = typer.Typer(no_args_is_help=True, help="Back up, restore or move the store.")
