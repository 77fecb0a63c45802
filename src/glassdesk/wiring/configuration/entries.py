"""How the catalogue describes a setting. The words are in wording.toml."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from glassdesk.settings import is_secret
from glassdesk.wiring.configuration.forms import KEY, TEXT, Form

Service = Literal["model", "provider", "source", "broker"]


class Words(NamedTuple):
    en: str = ""
    zh: str = ""


@dataclass(frozen=True)
class Entry:
    name: str
    meaning: Words
    form: Form
    default: str  # as it would be written; empty where leaving it out means something else
    aliases: tuple[str, ...]
    secret: bool
    editable: bool  # on the Settings page
    restart: bool  # a running server reads it only once
    carries: tuple[str, ...]  # of an address: the keys that are sent there

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


@dataclass(frozen=True)
class Group:
    id: str
    title: Words
    entries: list[Entry]
    about: Words = field(default_factory=Words)
    service: Service | None = None  # what a test of its connection tries
    folded: bool = False


def entry(
    name: str,
    form: Form | None = None,
    default: object = "",
    *,
    meaning: Words | None = None,
    aliases: tuple[str, ...] = (),
    secret: bool = False,
    editable: bool = False,
    restart: bool = False,
    carries: tuple[str, ...] = (),
) -> Entry:
    written = str(default).lower() if isinstance(default, bool) else str(default)
    return Entry(
        name,
        meaning or words("meanings", name),
        form or (KEY if is_secret(name) else TEXT),
        written,
        aliases,
        secret or is_secret(name),
        editable,
        restart,
        carries,
    )


def group(key: str, *entries: Entry, service: Service | None = None, folded: bool = False) -> Group:
    about = words("about", key) if key in wording()["about"] else Words()
    return Group(key, words("titles", key), list(entries), about, service, folded)


def words(table: str, key: str, **blanks: str) -> Words:
    return Words(*(each.format(**blanks) for each in wording()[table][key]))


@cache
def wording() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("wording.toml").read_text(encoding="utf-8"))
