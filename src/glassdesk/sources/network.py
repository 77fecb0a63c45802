"""What the vendors share: one HTTP client, and knowing which of them can be reached."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from glassdesk.core.secrets import redact
from glassdesk.sources.failures import NeedsSetting

if TYPE_CHECKING:
    import httpx

# Seconds to wait for a first sign of life. Each silent vendor makes a dead network likelier, so
# the next gets less, until any of them answers.
PATIENCE = (3.0, 1.5, 0.6)
MEMORY_SECONDS = 60.0


class Network:
    def __init__(self, patience: Sequence[float] = PATIENCE) -> None:
        self._patience = patience
        self._lock = threading.Lock()
        self._probing: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._last_contact: dict[str, tuple[float, bool]] = {}  # when, and whether it answered
        self._client: httpx.Client | None = None

    @property
    def client(self) -> "httpx.Client":
        import httpx

        with self._lock:
            if self._client is None:
                logging.getLogger("httpx").addFilter(_without_keys)
                try:
                    self._client = httpx.Client(max_redirects=5)
                except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
                    raise NeedsSetting(
                        f"Cannot set up HTTP ({type(error).__name__}). Check HTTPS_PROXY, "
                        "ALL_PROXY and SSL_CERT_FILE."
                    ) from error
            return self._client

    def record(self, vendor: str, *, answered: bool) -> None:
        with self._lock:
            self._last_contact[vendor] = (time.monotonic(), answered)

    def reaches(self, vendor: str, url: str, headers: Mapping[str, str]) -> bool:
        """Asks with a HEAD, so that a slow query is never taken for a dead network."""
        with self._lock:
            probing = self._probing[vendor]
        with probing:
            recent = self._recent()
            if vendor in recent:
                return recent[vendor]
            silent = 0 if any(recent.values()) else len(recent)
            patience = self._patience[min(silent, len(self._patience) - 1)]
            answered = self._probe(url, headers, patience)
            self.record(vendor, answered=answered)
            return answered

    def _recent(self) -> dict[str, bool]:
        since = time.monotonic() - MEMORY_SECONDS
        with self._lock:
            return {name: up for name, (when, up) in self._last_contact.items() if when > since}

    def _probe(self, url: str, headers: Mapping[str, str], patience: float) -> bool:
        import httpx

        client, answered = self.client, threading.Event()

        def ask() -> None:
            with suppress(httpx.HTTPError, httpx.InvalidURL, OSError, ValueError):
                client.head(url, headers=headers, timeout=patience)
                answered.set()

        # In a thread, because no timeout covers a name look-up that hangs.
        thread = threading.Thread(target=ask, name="vendor-probe", daemon=True)
        thread.start()
        thread.join(patience)
        return answered.is_set()


def _without_keys(record: logging.LogRecord) -> bool:
    """httpx logs each URL, and some vendors take their key in it."""
    record.msg, record.args = redact(record.getMessage()), ()
    return True
