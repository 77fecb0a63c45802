"""Where the server listens and whom it lets in, from the settings."""

import ipaddress
import re
import secrets
from dataclasses import dataclass, field

from glassdesk.core.errors import SettingsError
from glassdesk.settings import Settings, invalid

_NAME = r"[a-z0-9_.-]{1,253}"
_ORIGIN = re.compile(rf"[a-z][a-z0-9+.-]*://({_NAME}|\[[0-9a-f:.]+\])(:[0-9]{{1,5}})?")


@dataclass(frozen=True)
class ServerSettings:
    host: str
    port: int
    operator_token: str = field(repr=False)
    token_is_generated: bool
    agent_token: str | None = field(repr=False)
    origins: frozenset[str]
    host_names: frozenset[str]

    @property
    def agents_need_token(self) -> bool:
        return not self.token_is_generated or self.agent_token is not None


def server_settings(
    settings: Settings, host: str | None = None, port: int | None = None
) -> ServerSettings:
    """`host` and `port` are flags. An unsafe combination is refused before anything is bound."""
    host = (host or settings.text("API_HOST") or "127.0.0.1").strip().strip("[]").lower()
    operator, agent = _token(settings, "API_OPERATOR_TOKEN"), _token(settings, "API_AGENT_TOKEN")
    if operator is None and not is_loopback(host):
        raise SettingsError(
            f"Other machines could reach {host[:60]!r}. Set API_OPERATOR_TOKEN to a long random "
            "value first, or serve on 127.0.0.1.",
            {"setting": "API_OPERATOR_TOKEN"},
            code="operator_token_required",
        )
    if agent is not None and agent == operator:
        raise SettingsError(
            "API_AGENT_TOKEN is the same as API_OPERATOR_TOKEN, so an agent could approve its own "
            "orders. Give each its own value.",
            {"setting": "API_AGENT_TOKEN"},
        )
    origins = _list(settings, "API_CORS_ORIGINS", _ORIGIN, "origins such as https://desk.example")
    names = _list(settings, "API_ALLOWED_HOSTS", re.compile(_NAME), "names such as desk.example")
    return ServerSettings(
        host=host,
        port=settings.integer("API_PORT", 8000, 0, 65_535) if port is None else port,
        operator_token=operator or secrets.token_urlsafe(32),
        token_is_generated=operator is None,
        agent_token=agent,
        origins=origins,
        host_names=names | {host},
    )


def is_loopback(host: str) -> bool:
    """No name is looked up: what it points to could change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _token(settings: Settings, name: str) -> str | None:
    token = settings.text(name)
    if token is not None and not re.fullmatch(r"[ -~]{1,1000}", token):
        raise SettingsError(
            f"{name} cannot travel in an HTTP header. Use up to 1,000 ASCII characters.",
            {"setting": name},
        )
    return token


def _list(settings: Settings, name: str, form: re.Pattern[str], expected: str) -> frozenset[str]:
    found = settings.find(name)
    if found is None:
        return frozenset()
    entries = frozenset(word.rstrip("/") for word in re.findall(r"[^\s,]+", found.value.lower()))
    if not all(map(form.fullmatch, entries)):
        raise invalid(found, f"{expected}, with commas between them and no wildcard")
    return entries
