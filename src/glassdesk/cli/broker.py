"""`glassdesk broker`: signing in, and orders whose outcome is unknown."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from glassdesk.cli import trading_display as display
from glassdesk.cli.output import AsJson, answer, console, open_app, table
from glassdesk.cli.trading import OPERATOR
from glassdesk.core.errors import UsageError
from glassdesk.core.formatting import to_the_minute
from glassdesk.core.text import one_line

if TYPE_CHECKING:
    from glassdesk.app import App


commands = typer.Typer(
    no_args_is_help=True,
    help="Sign in to brokers, and resolve unknown orders.",
    epilog="Example: glassdesk broker status",
)
Name = Annotated[
    str | None,
    typer.Argument(metavar="[BROKER]", help="alpaca, tradier, ibkr, schwab, etrade or robinhood."),
]


@commands.command()
def login(name: Name = None, as_json: AsJson = False) -> None:
    """Sign in to Schwab, E*TRADE or Robinhood. The others need settings only.

    Example: glassdesk broker login schwab
    """

    def work() -> object:
        from glassdesk.core.brokerages import UNCHOSEN
        from glassdesk.trading import audit
        from glassdesk.wiring.brokers import adapter

        app = open_app()
        venue = _known(name) if name else app.brokers.default()
        if venue == UNCHOSEN:
            raise UsageError("Name the broker, as in `glassdesk broker login schwab`.")
        if sign_in := getattr(adapter(venue), "login", None):
            sign_in(app.settings.text, app.brokers.folder, _say, _ask)
            with app.store.write() as connection:
                audit.append(connection, [{"event": "login", "by": OPERATOR, "venue": venue}])
        else:
            _say(f"{venue} has no sign-in here: its settings are all it needs.")
        return _status(app, [venue])

    answer(as_json, work, _show_status)


@commands.command()
def status(name: Name = None, as_json: AsJson = False) -> None:
    """Whether each broker answers, when its sign-in ends, and any unknown orders.

    Example: glassdesk broker status alpaca
    """
    from glassdesk.core.brokerages import BROKERAGES

    def work() -> object:
        app, names = open_app(), [_known(name)] if name else list(BROKERAGES)
        app.live_desk().reconcile()
        return _status(app, names)

    answer(as_json, work, _show_status)


@commands.command()
def reconcile(as_json: AsJson = False) -> None:
    """Ask the brokers what became of each unknown order, and cancel what still waits there.

    Example: glassdesk broker reconcile
    """

    def show(data: dict[str, Any]) -> None:
        for order in data["orders"]:
            display.order(order)
        if not data["orders"]:
            console().print("No order is unknown.")

    answer(as_json, lambda: {"orders": open_app().live_desk().reconcile()}, show)


@commands.command()
def settle(
    order_id: str,
    filled: Annotated[str, typer.Option(metavar="SHARES", help="How many traded. 0 for none.")],
    price: Annotated[str | None, typer.Option(help="Their average price.")] = None,
    as_json: AsJson = False,
) -> None:
    """Record how an unknown order ended. First see at the broker that it is no longer open.

    Example: glassdesk broker settle 3f2a9c1d5e7b8a60 --filled 10 --price 201.35
    """

    def work() -> object:
        return open_app().live_desk().settle(order_id, filled, price, OPERATOR)

    answer(as_json, work, display.order)


def _known(name: str) -> str:
    from glassdesk.core.brokerages import BROKERAGES

    if name.lower() not in BROKERAGES:
        raise UsageError(f"The brokers are {', '.join(BROKERAGES)}.")
    return name.lower()


def _status(app: "App", names: list[str]) -> dict[str, Any]:
    return {
        "mode": app.policy.mode,
        "live_trading_enabled": app.policy.live_enabled,
        "default": app.brokers.default(),
        "brokers": [app.brokers.status(name, online=True) for name in names],
        "unknown_orders": app.live_desk().unsettled(),
    }


def _say(text: str) -> None:
    console(stderr=True).print(text, soft_wrap=True)


def _ask(question: str) -> str:
    return str(typer.prompt(question.rstrip(": "), err=True))


def _show_status(data: dict[str, Any]) -> None:
    out = console()
    if data["mode"] == "paper":
        out.print("Paper mode: no order goes to a broker.")
    else:
        trading = "on" if data["live_trading_enabled"] else "off"
        out.print(f"Live mode, with trading {trading}. Default broker: {data['default']}.")
    listing = table("Broker", "State", "Money", "Sign-in ends", "Detail")
    for row in data["brokers"]:
        money = {True: "sandbox", False: "REAL", None: ""}[row.get("sandbox")]
        found = f"Account {row['account']}, {row['equity']:,.2f} USD. " if "equity" in row else ""
        ends = to_the_minute(row.get("login_expires") or "")
        listing.add_row(row["venue"], row["state"], money, ends, one_line(found + row["detail"]))
    out.print(listing)
    for order in data["unknown_orders"]:
        display.order(order)
