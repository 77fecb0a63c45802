"""Orders and the account. Every order tool is a door to the same OrderDesk."""

from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import Field, WithJsonSchema
from typing_extensions import TypedDict

from glassdesk.core.brokerages import BROKERAGES
from glassdesk.tools.definition import ToolContext, tool
from glassdesk.trading.orders import Usual


def _unchecked(**schema: Any) -> WithJsonSchema:
    """The desk checks these itself, so that bad input is rate-limited and audited too."""
    return WithJsonSchema(schema)


Ticker = Annotated[Any, _unchecked(type="string", description="A symbol, such as AAPL")]
Side = Annotated[Any, _unchecked(type="string", enum=["buy", "sell"])]
Shares = Annotated[
    Any,
    _unchecked(
        type="number", exclusiveMinimum=0, description="Shares, not money. Fractions are allowed"
    ),
]
Money = Annotated[Any, _unchecked(type="number", exclusiveMinimum=0)]
LimitPrice = Annotated[Any, _unchecked(type="number", description="The worst price you accept")]
OrderType = Annotated[Any, _unchecked(type="string", enum=["market", "limit"])]
Exchange = Annotated[
    Any,
    _unchecked(
        type="string",
        enum=list(BROKERAGES),
        description="The broker in live mode. Left out, the operator's choice counts",
    ),
]
Rationale = Annotated[Any, _unchecked(type="string", description="Why; a person may read it")]
ClientId = Annotated[
    Any,
    _unchecked(type=["string", "null"], description="Your own id. Sent twice, it trades once"),
]
Sentiment = Annotated[
    Any,
    _unchecked(
        type=["number", "null"],
        minimum=-1,
        maximum=1,
        description="Your own reading. A low one blocks a buy; none loosens a rule",
    ),
]


class OrderTerms(TypedDict):
    order_id: str
    symbol: str
    side: Literal["buy", "sell"]
    amount: float
    order_type: Literal["market", "limit"]
    limit_price: float | None
    filled_amount: float
    fill_price: float | None
    fees: float | None
    mode: Literal["paper", "live"]
    venue: str
    sandbox: NotRequired[bool]
    inactive_rules: NotRequired[list[str]]
    client_order_id: str | None
    rationale: str
    time: str
    currency: NotRequired[str]
    price: NotRequired[Annotated[float, Field(description="The market price that the guard used")]]
    price_time: NotRequired[str]
    price_source: NotRequired[str]
    market_closed: NotRequired[bool]
    note: NotRequired[str]
    request_id: NotRequired[Annotated[str, Field(description="For the person who approves")]]
    expires_at: NotRequired[str]


class Placed(OrderTerms):
    status: Literal["filled", "partially_filled", "pending_approval", "unknown"]
    confirm_token: NotRequired[str]
    duplicate: NotRequired[Annotated[bool, Field(description="The id was sent before")]]


class Listed(OrderTerms):
    status: str
    error: NotRequired[dict[str, Any]]


class Orders(TypedDict):
    orders: list[Listed]


class Verdict(TypedDict):
    allowed: bool
    reason: str
    symbol: str
    side: Literal["buy", "sell"]
    mode: Literal["paper", "live"]
    venue: str
    sandbox: NotRequired[bool]
    inactive_rules: NotRequired[list[str]]
    amount: NotRequired[Annotated[float, Field(description="Shares that the money buys")]]
    needs_approval: NotRequired[bool]
    code: NotRequired[str]
    rule: NotRequired[str]
    limit: NotRequired[Any]
    measured: NotRequired[Any]
    max_amount: NotRequired[Annotated[float, Field(description="The most shares that would pass")]]


class Position(TypedDict):
    symbol: str
    amount: float
    currency: str
    average_cost: float | None
    cost_basis: float | None
    price: float | None
    price_time: str | None
    stale: bool
    market_value: float | None
    unrealized_pnl: float | None
    weight: float | None


class Portfolio(TypedDict):
    mode: Literal["paper", "live"]
    venue: str
    sandbox: NotRequired[bool]
    inactive_rules: NotRequired[list[str]]
    as_of: str
    currency: str
    cash: float
    equity: float
    balances: dict[str, float]
    positions: list[Position]
    deposited: float | None
    realized_pnl: float | None
    unrealized_pnl: float | None
    dividends: float | None
    daily_return: float | None
    drawdown: float | None
    warnings: list[str]
    halted: NotRequired[bool]
    limits: NotRequired[dict[str, float]]


@tool("trading", "trade")
def place_market_order(
    context: ToolContext,
    symbol: Ticker,
    side: Side,
    amount: Shares,
    rationale: Rationale = "",
    client_order_id: ClientId = None,
    sentiment_score: Sentiment = None,
) -> Placed:
    """Buy or sell shares at the latest price, if the risk guard allows it. A refusal names the
    rule and the largest order that would pass. `pending_approval` means that nothing has traded
    and a person must approve: do not send it again. `unknown` means that it may have traded: never
    send it again. There is no shorting or margin."""
    return _place(**locals())


@tool("trading", "trade")
def place_limit_order(
    context: ToolContext,
    symbol: Ticker,
    side: Side,
    amount: Shares,
    price: LimitPrice,
    rationale: Rationale = "",
    client_order_id: ClientId = None,
    sentiment_score: Sentiment = None,
) -> Placed:
    """Like place_market_order, but only if the market is at `price` or better right now. It then
    fills at the market. Otherwise it is refused: no order ever waits for a price."""
    return _place(**locals(), order_type="limit")


@tool("trading", "trade")
def place_stock_order(
    context: ToolContext,
    symbol: Ticker,
    side: Side,
    amount: Shares,
    price: LimitPrice = 0.0,
    order_type: OrderType = "market",
    exchange: Exchange = Usual.BROKER,
    rationale: Rationale = "",
    client_order_id: ClientId = None,
    sentiment_score: Sentiment = None,
) -> Placed:
    """A market or limit order that also names the broker, behind the same guard. `price` counts
    only for a limit order."""
    return _place(**locals())


@tool("trading")
def validate_trade_risk(
    context: ToolContext,
    side: Side,
    symbol: Ticker,
    amount_usd: Money,
    portfolio_value: Annotated[
        Any, _unchecked(type=["number", "null"], description="Ignored: the real equity counts")
    ] = None,
    sentiment_score: Sentiment = None,
) -> Verdict:
    """Ask the guard about an order of this value in US dollars, without placing it. Read
    `allowed`; when it is false, `rule`, `limit`, `measured` and `max_amount` say why."""
    return cast(Verdict, context.desk().validate(side, symbol, amount_usd, sentiment_score))


@tool("trading")
def get_portfolio(context: ToolContext) -> Portfolio:
    """Cash, equity, positions with cost and profit, today's return, drawdown and the risk limits.
    Ratios are fractions."""
    return cast(Portfolio, context.desk().portfolio())


@tool("trading")
def get_orders(
    context: ToolContext,
    limit: Annotated[int, Field(ge=1, le=500)] = 20,
    symbol: Annotated[str | None, Field(max_length=100)] = None,
) -> Orders:
    """Recent orders, newest first: filled, partially_filled, pending_approval, refused, rejected,
    expired, cancelled, failed, sending or unknown."""
    return cast(Orders, {"orders": context.desk().orders(limit, symbol)})


@tool("trading", "trade")
def deposit_paper_funds(
    context: ToolContext,
    asset: Annotated[Any, _unchecked(type="string", description="A currency, such as USD")],
    amount: Money,
) -> Portfolio:
    """Add play money to the paper account, which starts empty. A deposit is not a gain, and
    lifts no loss limit."""
    return cast(Portfolio, context.desk().account.deposit(asset, amount, context.caller))


@tool("trading", "trade")
def reset_paper_wallet(context: ToolContext) -> Portfolio:
    """Remove all cash and positions from the paper account, and cancel its waiting orders. This
    cannot be undone. It is refused while the daily loss or drawdown limit is reached."""
    return cast(Portfolio, context.desk().account.reset(context.caller))


def _place(context: ToolContext, **given: Any) -> Placed:
    """`given` is the tool's own arguments, unread: `OrderRequest.read` checks them."""
    return cast(Placed, context.desk().place(given, context.caller))
