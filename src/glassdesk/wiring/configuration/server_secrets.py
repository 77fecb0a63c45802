"""Hides the secrets of one outside MCP server, and puts them back when it is saved."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from glassdesk.core.errors import SettingsError
from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line
from glassdesk.wiring.configuration.masking import MASK, masked_url
from glassdesk.wiring.doctor_findings import host_of

_PLAIN_FIELDS = ("transport", "type", "timeout", "disabled", "description")
_SECRET_WORD = "key|token|secret|passw|pwd|auth|credential|cookie|signature|header|bearer"
_SECRET_FLAG = re.compile(rf"-[\w-]*({_SECRET_WORD})[\w-]*|-[kpt]|--pat", re.I)
_SECRET_INSIDE = re.compile(rf"=|://|({_SECRET_WORD})[\w\"'-]{{0,30}}[:\s]", re.I)
_RANDOM = re.compile(r"(?=[\w+/.-]*\d)[\w+/.-]*?[A-Za-z0-9]{16}[\w+/.-]*")


def masked(entry: dict[str, Any]) -> dict[str, Any]:
    return {field: _masked_field(field, value) for field, value in entry.items()}


def _masked_field(field: str, value: Any) -> Any:
    """A field that we do not know may be another client's place for a key."""
    if field in _PLAIN_FIELDS or isinstance(value, bool | None) or value in ("", [], {}):
        return value
    if field == "args" and isinstance(value, list):
        return [_masked_word(word, before) for before, word in pairwise(["", *value])]
    if isinstance(value, dict):
        return {name: "" if each == "" else MASK for name, each in value.items()}
    if field == "url":
        return masked_url(str(value))
    return _masked_word(value, "") if field in ("command", "cwd") else MASK


def _masked_word(word: Any, before: Any) -> Any:
    text = str(word)
    if before == "-H" or (_SECRET_FLAG.fullmatch(str(before)) and not text.startswith("--")):
        return MASK
    if named := re.match(r"[\w-]{1,60}=(?=[^=])", text):
        return named[0] + MASK
    if "://" in text:
        return masked_url(text)
    doubtful = _SECRET_INSIDE.search(text) or _RANDOM.fullmatch(text[:200]) or redact(text) != text
    return MASK if doubtful else word


def restored(name: str, edited: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
    shown, label = masked(stored), one_line(name, 60)
    entry = {
        field: _restored_field(field, value, shown.get(field), stored.get(field))
        for field, value in edited.items()
    }
    for field, value in entry.items():
        if any(MASK[:2] in text for text in texts_in(value)):
            raise SettingsError(
                f"In {label}, {one_line(field, 60)} has a hidden value that was changed, moved or "
                "renamed. Type it in full."
            )
    if entry != edited and not _destinations(entry) <= _destinations(stored):
        raise SettingsError(
            f"The hidden values of {label} would go to another program or host. Type them again."
        )
    return entry


def _restored_field(field: str, edited: Any, shown: Any, stored: Any) -> Any:
    if edited == shown:
        return stored
    if isinstance(edited, dict) and isinstance(shown, dict):
        return {n: stored.get(n, v) if v == MASK else v for n, v in edited.items()}
    if field == "args" and isinstance(edited, list) and isinstance(shown, list):
        hidden = list(zip(_places(shown), stored, strict=True))
        words = []
        for place, word in zip(_places(edited), edited, strict=True):
            same = next((n for n, each in enumerate(hidden) if each[0] == place), None)
            words.append(word if same is None else hidden.pop(same)[1])
        return words
    return edited


def _places(words: list[Any]) -> list[tuple[Any, Any]]:
    """A wholly hidden word is known by the one before it."""
    return [(before if word == MASK else "", word) for before, word in pairwise(["", *words])]


def _destinations(entry: dict[str, Any]) -> set[str | None]:
    urls = (url for text in texts_in(entry) for url in re.findall(r"https?://\S+", text, re.I))
    return {str(entry.get("command")), *map(host_of, urls)}


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)
    elif value is not None:
        yield str(value)
