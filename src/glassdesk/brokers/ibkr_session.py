"""One short connection to Trader Workstation or IB Gateway for each call.

ib_async belongs to one event loop, and keeps its own idea of each order, which can be wrong.
A new connection in a thread of its own suits any caller and knows only what the broker says.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from filelock import FileLock, Timeout

from glassdesk.brokers import http
from glassdesk.core.brokerage import BrokerError, LoginExpired, NotConfigured, NotSent, Throttled

if TYPE_CHECKING:
    from ib_async import IB

T = TypeVar("T")

_CUT_OFF = (1100, 2110)  # TWS answers from memory, but has lost IBKR's servers
_TOO_FAST = 100


@dataclass(frozen=True)
class Gateway:
    host: str
    port: int
    client_id: int
    account_id: str
    folder: Path

    def call(self, work: Callable[["Session"], Awaitable[T]]) -> T:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # TWS admits a client id once at a time, whichever thread or process asks.
            turn = FileLock(self.folder / "ibkr.lock").acquire(http.LIMITS.total_timeout)
        except Timeout:
            raise Throttled("Another call to Interactive Brokers is running. Try again.") from None
        except OSError:
            raise NotSent(f"{self.folder} cannot be written. Check its permissions.") from None
        with turn, ThreadPoolExecutor(1) as thread:
            return thread.submit(lambda: asyncio.run(self._call(work))).result()

    async def _call(self, work: Callable[["Session"], Awaitable[T]]) -> T:
        session = await self._open()
        try:
            session.check_link()
            return await work(session)
        except BrokerError:
            raise
        except Exception as error:  # the library raises OSError, ValueError and kinds of its own
            said = http.quoted(error) or "timed out"
            failure = BrokerError if session.transmitted else NotSent
            raise failure(f"Interactive Brokers gave no usable answer ({said}).") from None
        finally:
            session.ib.disconnect()
            await asyncio.sleep(0)  # lets the socket close before the loop does

    async def _open(self) -> "Session":
        # TWS may take a moment to free the client id of the call before.
        for pause in (0, *http.LIMITS.pauses):
            await asyncio.sleep(pause)
            session = Session()
            if await self._connects(session.ib):
                break
        else:
            raise LoginExpired(
                "Trader Workstation or IB Gateway does not answer. Start it, log in and enable "
                "its API; then check IBKR_HOST, IBKR_PORT, and that IBKR_CLIENT_ID is free."
            )
        if self.account_id not in session.ib.managedAccounts():
            session.ib.disconnect()
            raise NotConfigured(
                "The login at Interactive Brokers does not hold IBKR_ACCOUNT_ID. Check that "
                "setting, and whether the paper or the live account is logged in."
            )
        return session

    async def _connects(self, ib: "IB") -> bool:
        from ib_async import StartupFetch

        try:
            await ib.connectAsync(
                self.host,
                self.port,
                self.client_id,
                timeout=http.LIMITS.connect_timeout,
                raiseSyncErrors=True,
                fetchFields=StartupFetch(0),
            )
        except OSError:
            return False
        return True


class Session:
    def __init__(self) -> None:
        try:
            import ib_async  # here, because importing it needs an event loop
        except ImportError:
            raise NotConfigured(
                "Interactive Brokers needs ib_async. Run: pip install 'glassdesk[ibkr]'"
            ) from None
        # It would print each failure, with account numbers, beside our own message.
        logging.getLogger("ib_async").setLevel(logging.CRITICAL)
        self.ib = ib_async.IB()
        self.ib.RaiseRequestErrors = True  # or a failed request looks like an empty list
        self.transmitted = False  # whether an order may have left
        self._notices: set[int] = set()
        self.ib.errorEvent.connect(self._note)

    async def ask(self, request: Awaitable[T]) -> T:
        try:
            return await asyncio.wait_for(request, http.LIMITS.read_timeout)
        finally:
            self.check_link()

    def check_link(self) -> None:
        if self._notices.intersection(_CUT_OFF):
            raise (BrokerError if self.transmitted else LoginExpired)(
                "Trader Workstation has lost Interactive Brokers' servers. Log in again there."
            )
        if _TOO_FAST in self._notices:
            raise (BrokerError if self.transmitted else Throttled)(
                "Interactive Brokers is limiting requests. Wait a minute."
            )

    def _note(self, request_id: int, code: int, message: str, contract: object) -> None:
        self._notices.add(code)
