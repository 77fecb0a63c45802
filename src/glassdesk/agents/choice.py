"""Which model a name means, and how to reach it. Importing this loads no model library."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from glassdesk.agents.turns import ModelUnusable
from glassdesk.core.errors import SettingsError, UsageError
from glassdesk.core.secrets import register_secret

RULES = "rules"
HOST = "host"  # an MCP client's own model, which glassdesk cannot call
PRICE_SETTINGS = "MODEL_INPUT_PRICE and MODEL_OUTPUT_PRICE"
_LONGEST_NAME = 200

Lookup = Callable[..., str | None]


@dataclass(frozen=True)
class Provider:
    url: str
    url_settings: tuple[str, ...]
    key_settings: tuple[str, ...]


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",)
    ),
    "anthropic": Provider(
        "https://api.anthropic.com", ("ANTHROPIC_BASE_URL",), ("ANTHROPIC_API_KEY",)
    ),
    "google": Provider(
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_BASE_URL",),
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    ),
    "ollama": Provider("http://127.0.0.1:11434/v1", ("OLLAMA_BASE_URL",), ("OLLAMA_API_KEY",)),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1", ("OPENROUTER_BASE_URL",), ("OPENROUTER_API_KEY",)
    ),
    "deepseek": Provider("https://api.deepseek.com", ("DEEPSEEK_BASE_URL",), ("DEEPSEEK_API_KEY",)),
}


@dataclass(frozen=True)
class Prices:
    """US dollars per million tokens."""

    input: float
    output: float
    cached_input: float


@dataclass(frozen=True)
class ModelChoice:
    label: str  # as the user typed it
    provider: str
    name: str
    base_url: str = ""
    api_key: str | None = field(default=None, repr=False)
    prices: Prices | None = None
    timeout: float = 600.0
    max_tokens: int = 4096
    temperature: float | None = None
    note: str | None = None  # something about the choice that the user should be told
    calls_per_minute: float | None = None  # across every process on the store

    @property
    def is_rules(self) -> bool:
        return self.provider == RULES

    @property
    def key_setting(self) -> str:
        return PROVIDERS[self.provider].key_settings[0]

    @property
    def url_setting(self) -> str:
        return PROVIDERS[self.provider].url_settings[0]

    @property
    def at_vendor(self) -> bool:
        """False behind a gateway or on a server of the user's own."""
        return self.base_url == PROVIDERS[self.provider].url

    def check(self) -> None:
        """Raise ModelUnusable if the settings alone show that no call can succeed."""
        if self.is_rules:
            return
        if not _is_http_url(self.base_url):
            raise ModelUnusable(
                f"{self.url_setting} is not a web address. Set it to one like "
                f"{PROVIDERS[self.provider].url}.",
                {"setting": self.url_setting},
            )
        if self.api_key and not re.fullmatch(r"[ -~]+", self.api_key):
            raise ModelUnusable(
                f"{self.key_setting} holds characters that no key has. Paste the key again.",
                {"setting": self.key_setting},
            )
        if not self.api_key and self.at_vendor and self.provider != "ollama":
            raise ModelUnusable(
                f"The model {self.label} needs a key. Set {self.key_setting}, point "
                f"{self.url_setting} at a server of your own, or use `--model rules`.",
                {"setting": self.key_setting},
            )


def choose_model(spec: str | None, setting: Lookup) -> ModelChoice:
    """`setting` is `Settings.text`. Needs no key, since a replay has none."""
    label = (spec or "").strip() or setting("MODEL_NAME")
    if label is None:
        return ModelChoice(RULES, RULES, RULES, note=_unused_settings_note(setting))
    if label.lower() == RULES:
        return ModelChoice(RULES, RULES, RULES)
    if label.lower() == HOST:
        raise UsageError(
            "`host` is an MCP client's own model, and only the tool start_research can use it. "
            "Name a model, or use rules."
        )
    provider, name = _split(label)
    api_key = setting(*PROVIDERS[provider].key_settings)
    register_secret(api_key)
    return ModelChoice(
        label,
        provider,
        name,
        _base_url(provider, setting),
        api_key,
        _stated_prices(setting),
        _number(setting, "MODEL_TIMEOUT", 0.1, 86_400) or ModelChoice.timeout,
        int(_number(setting, "MODEL_MAX_TOKENS", 16, 1_000_000) or ModelChoice.max_tokens),
        _number(setting, "MODEL_TEMPERATURE", 0, 2),
        calls_per_minute=_number(setting, "MODEL_RATE_LIMIT_PER_MIN", 0.1, 1_000_000),
    )


def _split(label: str) -> tuple[str, str]:
    prefix, colon, rest = label.partition(":")
    known = colon and prefix.lower() in PROVIDERS
    provider, name = (prefix.lower(), rest.strip()) if known else ("openai", label)
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise UsageError(
            f"{label[:40]!r} does not name a model. Write it like gpt-4o-mini, "
            "ollama:granite4:3b or rules."
        )
    return provider, name


def _unused_settings_note(setting: Lookup) -> str | None:
    """A key that another program put in the environment is no consent to spend money."""
    for provider in PROVIDERS.values():
        for name in (*provider.key_settings, *provider.url_settings):
            if setting(name):
                return (
                    f"{name} is set but no model is named, so the desk uses `rules`. "
                    "Set MODEL_NAME or pass --model."
                )
    return None


def _base_url(provider: str, setting: Lookup) -> str:
    url = setting(*PROVIDERS[provider].url_settings) or PROVIDERS[provider].url
    url = url.rstrip("/").removesuffix("/chat/completions")
    if provider == "ollama":
        return url.removesuffix("/v1") + "/v1"
    if provider in ("anthropic", "google"):  # their clients add the version
        return url.removesuffix("/v1").removesuffix("/v1beta")
    return url


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _stated_prices(setting: Lookup) -> Prices | None:
    read, written, cached = (
        _number(setting, f"MODEL_{kind}_PRICE", 0, 100_000)
        for kind in ("INPUT", "OUTPUT", "CACHED_INPUT")
    )
    if read is None and written is None:
        return None
    if read is None or written is None:
        raise SettingsError(f"Set both {PRICE_SETTINGS}, or neither.")
    return Prices(read, written, read if cached is None else cached)


def _number(setting: Lookup, name: str, low: float, high: float) -> float | None:
    text = setting(name)
    if text is None:
        return None
    try:
        if low <= float(text) <= high:
            return float(text)
    except ValueError:
        pass
    raise SettingsError(
        f"{name} is {text[:40]!r}. Set it to a number from {low:g} to {high:,}.", {"setting": name}
    )
