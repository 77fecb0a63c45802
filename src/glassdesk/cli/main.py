"""The `glassdesk` command."""

import gc
import logging
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from glassdesk import __version__
from glassdesk.cli import arena, broker, data, lab, output, roles, runs, store, trading, watch
from glassdesk.cli.analyze import analyze
from glassdesk.cli.ask import ask
from glassdesk.cli.demo import demo
from glassdesk.cli.doctor import doctor
from glassdesk.cli.encodings import leave_ascii_locale, write_stand_ins
from glassdesk.cli.facts import facts
from glassdesk.cli.mcp import mcp, mcp_config
from glassdesk.cli.record import record
from glassdesk.cli.serve import serve
from glassdesk.cli.tool import tool
from glassdesk.cli.worker import worker
from glassdesk.core.errors import GlassdeskError, UsageError
from glassdesk.core.secrets import RedactingFormatter

log = logging.getLogger("glassdesk")


class _Commands(TyperGroup):
    """Keeps the promise of one JSON document also for wrong usage and for our own faults."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`--json` may also come before the command, as `--demo` does."""
        leading = list(takewhile(lambda word: word.startswith("-"), args))
        if "--json" in leading and (command := args[len(leading) :]):
            args = [*(flag for flag in leading if flag != "--json"), *command, "--json"]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except (typer.Exit, typer.Abort, BrokenPipeError):
            raise
        except Exception as error:
            if hasattr(error, "format_message"):  # the parser's own errors
                if as_json:
                    output.fail(True, UsageError(error.format_message()))
                raise
            log.debug("Unexpected error", exc_info=True)
            advice = "This is a fault in glassdesk. DEBUG_MODE=true shows where."
            output.fail(as_json, GlassdeskError(f"{type(error).__name__}: {error}. {advice}"))


cli = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"glassdesk {__version__}")
        raise typer.Exit


@cli.callback()
def glassdesk(
    in_demo: Annotated[
        bool, typer.Option("--demo", help="Work in the fictional demo market.")
    ] = False,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """An AI trading desk that you can see through.

    \b
    Examples:
      glassdesk demo
      glassdesk analyze "Analyze Apple Inc. stock" --as-of 2025-06-02
      glassdesk runs export last --out apple.md
    """
    output.IN_DEMO.set(in_demo)


cli.command()(demo)
cli.command()(doctor)
cli.command()(analyze)
cli.command()(ask)
cli.command()(facts)
cli.add_typer(runs.commands, name="runs")
cli.add_typer(roles.commands, name="roles")
cli.add_typer(watch.commands, name="watch")
cli.command()(record)
cli.add_typer(arena.commands, name="arena")
cli.add_typer(data.commands, name="data")
cli.add_typer(trading.account, name="account")
cli.add_typer(trading.approvals, name="approvals")
cli.add_typer(broker.commands, name="broker")
cli.command()(trading.halt)
cli.command()(trading.unhalt)
cli.add_typer(trading.audit, name="audit")
cli.command()(lab.backtest)
cli.command()(lab.stress)
cli.command()(tool)
cli.command()(mcp)
cli.command()(mcp_config)
cli.command()(serve)
cli.command()(worker)
cli.add_typer(store.commands, name="store")


def main() -> None:
    # By default the collector walks every imported library many times while they load.
    gc.set_threshold(50_000)
    leave_ascii_locale()
    write_stand_ins()
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter("%(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    cli(prog_name="glassdesk")
