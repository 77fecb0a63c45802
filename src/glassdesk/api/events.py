"""`/ws`: price and order events."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from glassdesk.app import App
from glassdesk.core.envelope import failure, jsonable
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.core.symbols import canonical_symbol
from glassdesk.core.threads import in_thread
from glassdesk.trading.order_events import events_after, latest_entry
from glassdesk.watch.live_prices import MOST_SYMBOLS, followed_symbols, live_prices

Event = dict[str, Any]
ORDER_SECONDS, PRICE_SECONDS = 0.25, 5


class _Subscription:
    """Its methods block, and return what has changed since they were last called."""

    def __init__(self, app: App, symbols: str, after: str) -> None:
        self._app = app
        self._symbols = [canonical_symbol(each) for each in symbols.split(",") if each.strip()]
        if len(self._symbols) > MOST_SYMBOLS:
            raise InvalidRequest(f"symbols can name at most {MOST_SYMBOLS}.")
        if not re.fullmatch(r"[0-9]{0,18}", after):
            raise InvalidRequest("after must be the `seq` of an earlier event.")
        self._seq = int(after) if after else latest_entry(app.desk().account)
        self._sent: dict[str, Event] = {}

    def hello(self) -> Event:
        fictional = self._app.view().fictional
        return {
            "type": "hello",
            "seq": self._seq,
            "fictional": fictional,
            **self._app.desk().status(),
        }

    def orders(self) -> list[Event]:
        events, self._seq = events_after(self._app.desk().account, self._seq)
        return events

    def prices(self) -> list[Event]:
        symbols = self._symbols or followed_symbols(self._app.desk())
        prices = live_prices(self._app.tool_context(caller="ws"), symbols)
        before = self._sent
        self._sent = {each["symbol"]: each | {"age_seconds": None} for each in prices}
        changed = {symbol for symbol, now in self._sent.items() if now != before.get(symbol)}
        return [{"type": "price", **each} for each in prices if each["symbol"] in changed]


def event_routes(app: App) -> APIRouter:
    router = APIRouter()

    @router.websocket("/ws")
    async def events(socket: WebSocket, symbols: str = "", after: str = "") -> None:
        await socket.accept()
        with suppress(WebSocketDisconnect):
            try:
                await _stream(socket, await in_thread(lambda: _Subscription(app, symbols, after)))
            except GlassdeskError as error:
                await socket.send_json({"type": "error", "error": failure(error)["error"]})
                await socket.close(1011)

    return router


async def _stream(socket: WebSocket, subscription: _Subscription) -> None:
    """Prices have a loop of their own, so that a slow vendor delays no order's event."""

    async def forward(read: Callable[[], list[Event]], pause: float) -> None:
        while True:
            for event in await in_thread(read):
                await socket.send_json(jsonable(event))
            await asyncio.sleep(pause)

    async def until_closed() -> None:
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass

    await socket.send_json(jsonable(await in_thread(subscription.hello)))
    await _first_of(
        until_closed(),
        forward(subscription.orders, ORDER_SECONDS),
        forward(subscription.prices, PRICE_SECONDS),
    )


async def _first_of(*work: Awaitable[None]) -> None:
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
