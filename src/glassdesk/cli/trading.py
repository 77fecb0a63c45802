"""The operator's commands: the account, approvals, the halt and the audit log."""

from typing import Annotated, Any

import typer

from glassdesk.cli import trading_display as display
from glassdesk.cli.output import AsJson, answer, console, open_app
from glassdesk.core.errors import UsageError
from glassdesk.core.text import one_line

OPERATOR = "operator (cli)"

account = typer.Typer(invoke_without_command=True)
approvals = typer.Typer(
    no_args_is_help=True,
    help="Orders that wait for a person.",
    epilog="Example: glassdesk approvals list",
)
audit = typer.Typer(
    no_args_is_help=True,
    help="The log of every request, refusal and fill.",
    epilog="Example: glassdesk audit verify",
)

RequestId = Annotated[str, typer.Argument(metavar="REQUEST_ID")]
Token = Annotated[
    str | None,
    typer.Option("--token", "--confirm-token", help="Checked if given. Your terminal needs none."),
]
Broker = Annotated[
    str | None, typer.Option(metavar="NAME", help="That broker's account, also in paper mode.")
]
Limit = Annotated[int, typer.Option(min=1, max=100_000, help="How many.")]


@account.callback()
def show_account(context: typer.Context, broker: Broker = None, as_json: AsJson = False) -> None:
    """The account's cash, positions, profit and limits.

    \b
    Examples:
      glassdesk account
      glassdesk account deposit 100000
      glassdesk account --broker alpaca
    """
    if context.invoked_subcommand is None:
        answer(as_json, lambda: open_app().portfolio(broker), display.portfolio)


@account.command()
def deposit(
    amount: str, currency: Annotated[str, typer.Argument()] = "USD", as_json: AsJson = False
) -> None:
    """Add play money to the paper account.

    Example: glassdesk account deposit 100000 USD
    """

    def work() -> object:
        return open_app().desk().account.deposit(currency, amount, OPERATOR)

    answer(as_json, work, display.portfolio)


@account.command()
def reset(
    yes: Annotated[bool, typer.Option("--yes", help="Confirm it.")] = False, as_json: AsJson = False
) -> None:
    """Empty the paper account.

    Example: glassdesk account reset --yes
    """

    def work() -> object:
        if not yes:
            raise UsageError("This removes all paper cash and positions. Add --yes to confirm.")
        return open_app().desk().account.reset(OPERATOR, as_operator=True)

    answer(as_json, work, display.portfolio)


@account.command("accept-drawdown")
def accept_drawdown(broker: Broker = None, as_json: AsJson = False) -> None:
    """Measure drawdown from today's value, so that buying can go on.

    Example: glassdesk account accept-drawdown
    """

    def work() -> object:
        if broker:
            return open_app().live_desk().accept_drawdown(OPERATOR, broker)
        return open_app().desk().accept_drawdown(OPERATOR)

    answer(as_json, work, display.portfolio)


@account.command()
def orders(limit: Limit = 20, as_json: AsJson = False) -> None:
    """Recent orders and refusals, newest first.

    Example: glassdesk account orders --limit 50
    """
    answer(as_json, lambda: {"orders": open_app().desk().orders(limit)}, display.orders)


@approvals.command("list")
def list_approvals(as_json: AsJson = False) -> None:
    """What waits, and for how long.

    Example: glassdesk approvals list
    """
    answer(as_json, lambda: {"pending": open_app().desk().pending()}, display.pending)


@approvals.command()
def approve(request_id: RequestId, token: Token = None, as_json: AsJson = False) -> None:
    """Run the guard again on fresh prices, and trade if the order still passes.

    Example: glassdesk approvals approve 3f2a9c1d5e7b8a60
    """
    answer(as_json, lambda: open_app().desk().approve(request_id, token, OPERATOR), display.order)


@approvals.command()
def reject(request_id: RequestId, token: Token = None, as_json: AsJson = False) -> None:
    """Turn an order down.

    Example: glassdesk approvals reject 3f2a9c1d5e7b8a60
    """
    answer(as_json, lambda: open_app().desk().reject(request_id, token, OPERATOR), display.order)


def halt(
    reason: Annotated[str, typer.Option(help="Shown with each refusal.")] = "",
    as_json: AsJson = False,
) -> None:
    """Stop all trading at once, in every process that shares this home.

    Example: glassdesk halt --reason "Checking a fill"
    """

    def work() -> object:
        from glassdesk.trading import switches

        # Reads no trading setting, so that a broken one cannot stand in the way.
        why = one_line(reason) or "`glassdesk unhalt` lifts it."
        switches.halt(open_app().store, why, OPERATOR)
        return {"halted": True, "halt_reason": why}

    answer(as_json, work, _show_halt)


def unhalt(as_json: AsJson = False) -> None:
    """Let trading go on after `halt`.

    Example: glassdesk unhalt
    """

    def work() -> object:
        from glassdesk.trading import switches

        app = open_app()
        switches.unhalt(app.store, OPERATOR)
        return app.desk().status()

    answer(as_json, work, _show_halt)


@audit.command()
def verify(
    head: Annotated[
        str | None, typer.Option(help="A hash from an earlier check, which must still be there.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check that no entry was changed or removed.

    Example: glassdesk audit verify
    """

    def work() -> object:
        from glassdesk.trading.audit import verify

        return verify(open_app().store, head)

    def show(data: dict[str, Any]) -> None:
        text = f"The log is intact: {data['entries']:,} entries. Its newest hash is {data['head']}"
        console().print(text, soft_wrap=True)

    answer(as_json, work, show)


@audit.command("show")
def show_audit(limit: Limit = 20, as_json: AsJson = False) -> None:
    """The newest entries.

    Example: glassdesk audit show --limit 50
    """

    def work() -> object:
        from glassdesk.trading.audit import newest

        return {"entries": newest(open_app().store, limit)}

    answer(as_json, work, display.audit)


def _show_halt(data: dict[str, Any]) -> None:
    state = f"Trading is halted. {data['halt_reason']}" if data["halted"] else "Trading is allowed."
    console().print(state)
