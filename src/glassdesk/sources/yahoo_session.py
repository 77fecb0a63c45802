"""Puts yfinance's requests under our pacing, retries and limits. Importing this is slow."""

import logging
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yfinance
from curl_cffi import CurlECode, CurlOpt, requests
from curl_cffi.requests import exceptions

from glassdesk.sources.http import BrokenReply, NoAnswer, Vendor
from glassdesk.sources.network import MEMORY_SECONDS

_DATA_HOSTS = ("query1.finance.", "query2.finance.", "nexus-finance")
_HANDSHAKE_TIMEOUT = 4


class YahooSession(requests.Session[requests.Response]):
    def __init__(self, vendor: Vendor, base_url: str | None, cache_folder: Path) -> None:
        size_limit = {CurlOpt.MAXFILESIZE_LARGE: vendor.limits.max_bytes}
        super().__init__(impersonate="chrome", curl_options=size_limit)  # as yfinance sets it up
        self._vendor = vendor
        self._other_host = base_url
        self._silent_until: dict[str, float] = {}
        yfinance.config.debug.hide_exceptions = False
        yfinance.set_tz_cache_location(str(cache_folder))
        yfinance.data.YfData.cache_get.cache_clear()  # replies that an earlier session got
        logging.getLogger("yfinance").addHandler(logging.NullHandler())
        logging.getLogger("yfinance").propagate = False  # its failures reach users as our errors

    def request(self, method: Any, url: str, *args: Any, **options: Any) -> Any:
        parts = urlsplit(url)
        if self._other_host:
            url = self._other_host + (url.partition(parts.netloc)[2] or "/")
        if not parts.netloc.startswith(_DATA_HOSTS) or parts.path.endswith("getcrumb"):
            return self._handshake(parts.netloc, method, url, *args, **options)
        return self._vendor.send(url, lambda: self._attempt(method, url, *args, **options))

    def _handshake(self, host: str, method: Any, url: str, *args: Any, **options: Any) -> Any:
        """Ad blockers often stop the cookie's host. yfinance copes, but would ask every time."""
        if time.monotonic() < self._silent_until.get(host, 0):
            raise exceptions.ConnectionError(f"{host} did not answer")
        options["timeout"] = _HANDSHAKE_TIMEOUT
        try:
            return super().request(method, url, *args, **options)
        except exceptions.Timeout:
            self._silent_until[host] = time.monotonic() + MEMORY_SECONDS
            raise

    def _attempt(self, method: Any, url: str, *args: Any, **options: Any) -> requests.Response:
        limits = self._vendor.limits
        options["timeout"] = (limits.connect_timeout, limits.read_timeout)
        try:
            response: requests.Response = super().request(method, url, *args, **options)
        except exceptions.RequestException as error:
            if error.code == CurlECode.FILESIZE_EXCEEDED:
                raise self._vendor.too_large() from None
            cut_off = error.code in (CurlECode.GOT_NOTHING, CurlECode.RECV_ERROR)
            silent = exceptions.ConnectionError | exceptions.Timeout | exceptions.ProxyError
            raise (NoAnswer if isinstance(error, silent) and not cut_off else BrokenReply) from None
        if len(response.content) > limits.max_bytes:
            raise self._vendor.too_large()
        return response
