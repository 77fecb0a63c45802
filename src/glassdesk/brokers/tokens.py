"""A broker's sign-in on disk: private to its owner, replaced whole, renewed by one at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from glassdesk.core.brokerage import BrokerError, LoginExpired, NotSent
from glassdesk.core.clock import utc_now
from glassdesk.core.private_file import write_private
from glassdesk.core.secrets import register_secret

_LARGEST_FILE = 64_000
_LOCK_SECONDS = 45
# Renewing this early keeps a token from lapsing between the check and the order.
_MARGIN = timedelta(minutes=2)


class Tokens(BaseModel, frozen=True):
    access: str = Field(repr=False)
    refresh: str = Field("", repr=False)  # OAuth 1 keeps its token secret here
    renew_at: AwareDatetime
    login_expires: AwareDatetime | None = None  # None where the broker does not say
    host: str  # tokens go only to the host that they were obtained for
    client_id: str = ""
    token_url: str = ""


class TokenFile:
    """Every failure here is NotSent, as it comes before the request that needs the token."""

    def __init__(self, folder: Path, broker: str) -> None:
        self._broker = broker
        self.hint = f"Run `glassdesk broker login {broker}`."
        self.path = folder / f"{broker}.tokens.json"

    def _login_needed(self, why: str) -> LoginExpired:
        return LoginExpired(f"{why} {self.hint}")

    def login_expires(self) -> datetime | None:
        tokens = self.read()
        return tokens.login_expires if tokens else None

    def read(self) -> Tokens | None:
        """None if nobody signed in, or the file is damaged: a new sign-in mends both."""
        try:
            with self.path.open("rb") as file:
                tokens = Tokens.model_validate_json(file.read(_LARGEST_FILE))
        except (FileNotFoundError, ValidationError):
            return None
        except OSError as error:
            raise self._unusable(error) from error
        _mask(tokens)
        return tokens

    def save(self, tokens: Tokens) -> None:
        with self._locked():
            self._write(tokens)

    def current(self, host: str, renew: Callable[[Tokens], Tokens]) -> Tokens:
        """Tokens that are good for the next request, renewed first if they are due."""
        with self._locked():  # a refresh token may work only once, so one process spends it
            tokens = self._signed_in(host)
            if utc_now() + _MARGIN < tokens.renew_at:
                return tokens
            try:
                renewed = renew(tokens)
            except LoginExpired as error:
                raise self._login_needed(f"{self._broker} would not renew the sign-in.") from error
            except NotSent:
                raise
            except BrokerError as error:
                raise NotSent(f"The sign-in could not be renewed. {error.message}") from error
            self._write(renewed)
            return renewed

    def refused(self) -> None:
        """The broker turned the token down, so the next request renews it first."""
        with self._locked():
            if tokens := self.read():
                self._write(tokens.model_copy(update={"renew_at": utc_now()}))

    def _signed_in(self, host: str) -> Tokens:
        tokens = self.read()
        if tokens is None:
            raise self._login_needed(f"You are not signed in to {self._broker}.")
        if tokens.host != host:
            raise self._login_needed(f"The sign-in is for {tokens.host}, not {host}.")
        if tokens.login_expires and tokens.login_expires <= utc_now():
            raise self._login_needed(f"The sign-in to {self._broker} has expired.")
        return tokens

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock", timeout=_LOCK_SECONDS, mode=0o600):
                yield
        except Timeout as error:
            raise NotSent(
                f"Another process is renewing the sign-in to {self._broker}. Try again."
            ) from error
        except OSError as error:
            raise self._unusable(error) from error

    def _write(self, tokens: Tokens) -> None:
        _mask(tokens)
        write_private(self.path, tokens.model_dump_json().encode())

    def _unusable(self, error: OSError) -> NotSent:
        return NotSent(f"Cannot use {self.path}: {error.strerror}. Check the folder's permissions.")


def _mask(tokens: Tokens) -> None:
    register_secret(tokens.access)
    register_secret(tokens.refresh)
