"""Keeps keys out of everything that leaves the process or is written down."""

import json
import logging
import re
import threading
from urllib.parse import quote

MASK = "[redacted]"
# Shorter values are placeholders such as "none"; masking them would garble ordinary text.
_SHORTEST_SECRET = 8

_known: tuple[str, ...] = ()  # longest first, since one key may hold another
_registering = threading.Lock()


def register_secret(*values: str | None) -> None:
    """Mask each value from now on, also as it is spelled in URLs and JSON."""
    global _known
    spellings = {
        spelling
        for value in values
        if value and len(value) >= _SHORTEST_SECRET
        for spelling in (value, quote(value, "", errors="replace"), json.dumps(value)[1:-1])
    }
    if spellings:
        with _registering:
            _known = tuple(sorted(spellings.union(_known), key=len, reverse=True))


def register_url_password(url: str) -> None:
    """With the signs around it: a database's password is often a word such as its name."""
    for password in re.findall(r"(?<=://)[^:/]*:.+@|password=[^&]+", url):
        register_secret(password)


def redact(text: str) -> str:
    if len(text) >= _SHORTEST_SECRET:
        for secret in _known:
            text = text.replace(secret, MASK)
    return text


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))
