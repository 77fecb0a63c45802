"""What may be shown of text that can have a key in it."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from glassdesk.core.secrets import redact

MASK = "••••••"
_URL = re.compile(r"([a-z][\w+.:-]{0,30}://)(.*@)?([\w.-]+(?::\d+)?|\[[\w:]+\](?::\d+)?)(.*)", re.I)
# A key in a path looks like any other word, so only these are shown.
_PLAIN_PATH = re.compile(r"(?:/(?:v\d\w{0,5}|api|mcp|sse|openai|anthropic|traces|)(?=[/?#]|$))*")
_WORD = re.compile(r"[^\s/?&=:@#,;\"'\\]{6,}")


def masked_url(url: str) -> str:
    parts = _URL.fullmatch(url)
    if parts is None or parts[4][:1] not in "/?#" or re.search("[/?#]", parts[2] or ""):
        return MASK
    scheme, user, host, rest = parts.groups()
    hidden = _PLAIN_PATH.sub("", rest, count=1)
    path = rest.removesuffix(hidden)
    shown = f"{scheme}{f'{MASK}@' if user else ''}{host}{path}{hidden and hidden[0] + MASK}"
    return shown if redact(shown) == shown else MASK


def scrubbed(message: str, values: Iterable[str], shown: str) -> str:
    """A program's or a server's complaint may repeat the parts of `values` that are not shown."""
    words = {word for value in values for word in _WORD.findall(f"{value} {unquote(value)}")}
    message = redact(message)
    for word in sorted(words, key=len, reverse=True):
        if word not in shown:
            message = message.replace(word, MASK)
    return message
