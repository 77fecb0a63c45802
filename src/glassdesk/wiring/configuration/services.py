"""The settings of models, sources and brokers. The first two come from their own lists."""

from collections.abc import Iterable, Iterator

from glassdesk.agents.choice import PROVIDERS as MODEL_PROVIDERS
from glassdesk.core.text import capitalised
from glassdesk.sources.provider import Provider
from glassdesk.wiring.configuration.entries import Entry, Group, Words, entry, wording, words
from glassdesk.wiring.configuration.forms import HOST, KEY, SWITCH, TEXT, URL, Form, whole

_BROKER_HOSTS = ("ALPACA_DATA_BASE_URL",)  # its prices size real orders
_BROKER_URL = Form("an https address, or http to this computer", URL.accepts, is_url=True)
_NO_SANDBOX = Form("false")


def provider_groups() -> Iterator[Group]:
    for name, provider in MODEL_PROVIDERS.items():
        title, key = _title(name), _key(provider.key_settings, _title(name))
        url = _address(provider.url_settings, title, (key.name,), provider.url)
        about = words("about", "openai" if name == "openai" else "provider", name=name)
        yield Group(name, title, [key, url], about, "provider", folded=True)


def source_groups(providers: Iterable[Provider]) -> Iterator[Group]:
    for provider in providers:
        title = _title(provider.id)
        keys = [_key(names, title) for names in provider.keys]
        carried = tuple(key.name for key in keys)
        urls = [_address((name,), title, carried) for name in provider.base_urls]
        options = [
            entry(name, meaning=_meaning(name, "option", title), editable=True)
            for name in provider.options
        ]
        english = f"{capitalised(provider.gives)}. {provider.advice}".strip()
        about = Words(english, wording()["sources"].get(provider.id, english))
        if (entries := [*keys, *options, *urls]) or provider.trial:
            yield Group(provider.id, title, entries, about, "source", folded=True)


def broker_groups(names: Iterable[str]) -> Iterator[Group]:
    """An account's number decides whose money moves, so it is changed only in the file."""
    account, host = ("ACCOUNT_ID", TEXT, ""), ("BASE_URL", _BROKER_URL, "")
    sandbox, real_only = ("SANDBOX", SWITCH, "true"), ("SANDBOX", _NO_SANDBOX, "")
    known = {
        "alpaca": (("API_KEY", "API_SECRET"), [("PAPER", SWITCH, "true"), host]),
        "tradier": (("ACCESS_TOKEN",), [account, sandbox, host]),
        "ibkr": (
            (),
            [
                account,
                ("HOST", HOST, "127.0.0.1"),
                ("PORT", whole(1, 65_535), ""),
                ("CLIENT_ID", whole(1, 2**31 - 1), "17"),
            ],
        ),
        "schwab": (
            ("APP_KEY", "APP_SECRET"),
            [account, ("CALLBACK_URL", URL, "https://127.0.0.1:8182"), real_only, host],
        ),
        "etrade": (("CONSUMER_KEY", "CONSUMER_SECRET"), [account, sandbox, host]),
        "robinhood": ((), [account, real_only, host]),
    }
    for name in names:
        title, (keys, others) = _title(name), known.get(name, ((), []))
        entries = [_key((f"{name.upper()}_{key}",), title) for key in keys]
        for ending, form, default in others:
            full, kind = f"{name.upper()}_{ending}", "no_sandbox" if form is _NO_SANDBOX else ending
            meaning = _meaning(full, kind.lower(), title)
            entries.append(entry(full, form, default, meaning=meaning, secret=ending == account[0]))
        about = words("about", name) if name in wording()["about"] else Words()
        yield Group(name, title, entries, about, "broker", folded=True)


def _title(name: str) -> Words:
    title = wording()["services"].get(name, name)
    return Words(title, title)


def _meaning(name: str, kind: str, title: Words) -> Words:
    if name in wording()["meanings"]:
        return words("meanings", name)
    return words("kinds", kind, service=title.en)


def _key(names: tuple[str, ...], title: Words) -> Entry:
    meaning = _meaning(names[0], "secret" if names[0].endswith("SECRET") else "key", title)
    return entry(names[0], KEY, meaning=meaning, aliases=names[1:], secret=True, editable=True)


def _address(
    names: tuple[str, ...], title: Words, carries: tuple[str, ...], default: str = ""
) -> Entry:
    return entry(
        names[0],
        URL,
        default,
        meaning=_meaning(names[0], "base_url", title),
        aliases=names[1:],
        editable=names[0] not in _BROKER_HOSTS,
        carries=carries,
    )
