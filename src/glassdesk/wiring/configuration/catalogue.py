"""Every setting that glassdesk reads. A setting is changed only in its file unless it says so."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from glassdesk.agents.choice import RULES, ModelChoice, choose_model
from glassdesk.core.brokerages import BROKERAGES, BUILT_IN
from glassdesk.core.clock import Clock
from glassdesk.jobs.limits import Limits
from glassdesk.market import holidays
from glassdesk.research.options import LANGUAGES, parse_language
from glassdesk.research.request import MAX_ROUNDS
from glassdesk.research.roster import ANALYSTS, ROLE_NAMES
from glassdesk.settings import DATABASE_URL, Settings
from glassdesk.sources.live import ORDER_SETTING, PROVIDERS, in_order, providers
from glassdesk.trading import policy
from glassdesk.trading.policy import PROFILES, WAIVABLE_RULES, Policy
from glassdesk.watch.request import DEFAULT_MAX_COST, DEFAULT_MAX_RERUNS
from glassdesk.watch.watchlist import MAX_WATCHED
from glassdesk.wiring.briefs import LONGEST_DELAY_MS
from glassdesk.wiring.configuration.entries import Entry, Group, entry, group, words
from glassdesk.wiring.configuration.forms import (
    HOST,
    SWITCH,
    TEXT,
    URL,
    Form,
    number,
    one_of,
    parsed_by,
    whole,
)
from glassdesk.wiring.configuration.services import broker_groups, provider_groups, source_groups
from glassdesk.wiring.trading import PERCENT_LIMITS

Catalogue = dict[str, list[Group]]  # by section
IGNORED = (
    "*_HTTP_PORT",
    "RUNTIME_ENV_PATH",
    "EXECUTION_DB_PATH",
    "EXECUTION_SESSION_ID",
    "EXECUTION_MODE",
)

_editable = partial(entry, editable=True)
_at_start = partial(entry, restart=True)
_MODEL = Form(
    "a name like gpt-4o-mini, ollama:granite4:3b or rules",
    parsed_by(partial(choose_model, setting=Settings({}).text)),
)
_MOST = 10**9


def catalogue(*, plugins: bool = True) -> Catalogue:
    sources = source_groups(providers() if plugins else PROVIDERS)
    brokers = broker_groups(BROKERAGES if plugins else BUILT_IN)
    choice = replace(one_of(*BROKERAGES), expected=f"one of {', '.join(BUILT_IN)}")
    sections = {
        "models": _models(),
        "research": _research(),
        "data": [_data(), *sources],
        "watchlist": _watchlist(),
        "brokers": [group("broker", entry("BROKER", choice)), *brokers],
        "trading": _trading(),
        "system": _system(),
    }
    # Services may share a name. A plug-in that names one of ours cannot make it editable.
    own = by_name(catalogue(plugins=False)) if plugins else {}
    first = by_name(sections) | own
    for each in (each for groups in sections.values() for each in groups):
        each.entries[:] = [first[shared.name] for shared in each.entries]
    return sections


def by_name(sections: Catalogue) -> dict[str, Entry]:
    """Aliases too. An address that several services share carries the keys of them all."""
    found: dict[str, Entry] = {}
    for each in entries_of(one for groups in sections.values() for one in groups):
        first = found.get(each.name, each)
        carries = tuple(dict.fromkeys((*first.carries, *each.carries)))
        found |= dict.fromkeys(first.names, replace(first, carries=carries))
    return found


def entries_of(groups: Iterable[Group]) -> list[Entry]:
    return [each for one in groups for each in one.entries]


def profile_entries(limits: policy.Limits) -> list[Entry]:
    """The limits whose defaults RISK_PROFILE chooses."""
    return [
        *(
            entry(name, number(0.001, 100), round(getattr(limits, field) * 100))
            for field, name in PERCENT_LIMITS.items()
        ),
        entry("RISK_MIN_SENTIMENT", number(-1, 1), f"{float(limits.least_sentiment):g}"),
        entry("RISK_MAX_ORDERS_PER_DAY", whole(0, _MOST), limits.orders_a_day),
    ]


def _models() -> list[Group]:
    price = number(0, 100_000)
    return [
        group("model", _editable("MODEL_NAME", _MODEL, RULES), service="model"),
        *provider_groups(),
        group(
            "calls",
            _editable("MODEL_MAX_TOKENS", number(16, 1_000_000), ModelChoice.max_tokens),
            _editable("MODEL_TIMEOUT", number(0.1, 86_400), f"{ModelChoice.timeout:g}"),
            _editable("MODEL_TEMPERATURE", number(0, 2)),
            _editable("MODEL_RATE_LIMIT_PER_MIN", number(0.1, 1_000_000)),
            _editable("MODEL_INPUT_PRICE", price),
            _editable("MODEL_OUTPUT_PRICE", price),
            _editable("MODEL_CACHED_INPUT_PRICE", price),
            folded=True,
        ),
    ]


def _research() -> list[Group]:
    model = words("kinds", "role_model")
    return [
        group(
            "workflow",
            _editable("MAX_DEBATE_ROUNDS", whole(0, MAX_ROUNDS), 1),
            _editable("MAX_RISK_DEBATE_ROUNDS", whole(0, MAX_ROUNDS), 1),
            _editable("AGENT_MAX_STEP", whole(1, 1000), 30),
            entry("GLASSDESK_ROLES", Form("a folder that exists")),
        ),
        group("role_tools", *map(_role_tools, ROLE_NAMES), folded=True),
        group(
            "role_models",
            *(_editable(f"{role.upper()}_MODEL", _MODEL, meaning=model) for role in ROLE_NAMES),
            folded=True,
        ),
    ]


def _role_tools(role: str) -> Entry:
    name, meaning = f"{role.upper()}_MCP", words("kinds", "role_tools")
    return _editable(name, SWITCH, role in ANALYSTS, meaning=meaning, aliases=(f"{name}_ENABLED",))


def _data() -> Group:
    names = ", ".join(provider.id for provider in PROVIDERS)
    days = Form("days like 2027-01-01,2027-10-01..2027-10-07", parsed_by(holidays.Holidays))
    return group(
        "market",
        _editable(ORDER_SETTING, Form(f"some of {names}", parsed_by(in_order))),
        _editable(holidays.SETTING, days, restart=True),
        entry("GLASSDESK_OFFLINE", SWITCH, False),
        entry("GLASSDESK_CLOCK", Form("a day or an ISO 8601 time", parsed_by(Clock.parse))),
    )


def _watchlist() -> list[Group]:
    language = Form(
        f"one of {', '.join(LANGUAGES)}",
        parsed_by(partial(parse_language, query="")),
        tuple(LANGUAGES),
    )
    password = ("SMTP_PASSWORD",)
    return [
        group(
            "checks",
            _editable("WATCH_MAX_COST", number(0, 1e6), f"{DEFAULT_MAX_COST:g}"),
            _editable("WATCH_MAX_RERUNS", whole(0, MAX_WATCHED), DEFAULT_MAX_RERUNS),
            _editable("WATCH_LANG", language),
            _editable("WATCH_SEND_QUIET", SWITCH, False),
            _editable("WATCH_WEBHOOK_URL", URL, secret=True),
        ),
        group(
            "mail",
            _editable("WATCH_EMAIL_TO", Form("mail addresses, with commas between them")),
            _editable("SMTP_HOST", HOST, carries=password),
            _editable("SMTP_PORT", whole(1, 65_535), carries=password),
            _editable("SMTP_SECURITY", one_of("starttls", "ssl", "none"), "starttls"),
            _editable("SMTP_USER"),
            _editable("SMTP_PASSWORD", TEXT),
            _editable("SMTP_FROM", Form("a mail address")),
        ),
    ]


def _trading() -> list[Group]:
    usual = Policy()
    return [
        group(
            "mode",
            entry("PAPER_MODE", SWITCH, True),
            entry("LIVE_TRADING_ENABLED", SWITCH, False),
            entry("TRADING_HALTED", SWITCH, False),
            entry("EXECUTION_APPROVAL_MODE", one_of("auto", "approve_each"), "auto"),
            entry("APPROVAL_TTL_SECONDS", number(0.1, 604_800), usual.approval_seconds),
            entry("ALLOW_TICKERS", Form("symbols, with commas between them")),
            entry("ALLOW_BROKERAGES", Form(f"some of {', '.join(BUILT_IN)}")),
        ),
        group(
            "limits",
            entry("RISK_PROFILE", one_of(*PROFILES, "balanced", "moderate"), "default"),
            *profile_entries(PROFILES["default"]),
            entry("RISK_MAX_PRICE_AGE_SECONDS", whole(1, 86_400), usual.max_price_age_seconds),
            entry("RISK_WAIVE_RULES", Form(f"some of {', '.join(WAIVABLE_RULES)}")),
            entry("MAX_ORDER_AMOUNT", number(0, 1e12)),
            entry("RATE_LIMIT_DEFAULT_PER_MIN", whole(1, _MOST), usual.calls_a_minute),
        ),
    ]


def _system() -> list[Group]:
    usual, queue = Limits(), partial(_editable, restart=True)
    return [
        group(
            "storage",
            _at_start("GLASSDESK_HOME", Form("a folder")),
            _at_start("GLASSDESK_CACHE", Form("a folder")),
            _at_start(DATABASE_URL, Form("postgresql://user:password@host/name"), secret=True),
            _at_start("POSTGRES_PASSWORD", Form("letters and digits")),
        ),
        group(
            "server",
            _at_start("API_HOST", HOST, "127.0.0.1"),
            _at_start("API_PORT", whole(0, 65_535), 8000),
            _at_start("API_OPERATOR_TOKEN"),
            _at_start("API_AGENT_TOKEN"),
            _at_start("API_CORS_ORIGINS", Form("origins like https://desk.example; no wildcard")),
            _at_start("API_ALLOWED_HOSTS", Form("names like desk.example; no wildcard")),
            _editable("METRIC_DELAY_MS", whole(0, LONGEST_DELAY_MS), 0),
        ),
        group(
            "queue",
            queue("MAX_CONCURRENT_ANALYSIS", whole(1, 1000), usual.at_once),
            queue("MAX_JOBS_PER_WORKER", whole(0, 1000), 0),
            queue("MAX_CONCURRENT_BRIEFS", whole(1, 1000), usual.briefs_at_once),
            queue("MAX_QUEUED_JOBS", whole(1, 10_000), usual.unfinished),
            _at_start("GLASSDESK_START_WORKER", SWITCH, True),
            _at_start("GLASSDESK_IDLE_SECONDS", number(0, 86_400), 10),
            _at_start("GLASSDESK_LEASE_SECONDS", number(1, 600), f"{usual.lease_seconds:g}"),
            folded=True,
        ),
        group(
            "logs",
            _editable("VERBOSE_LOGGING", SWITCH, False),
            _editable("DEBUG_MODE", SWITCH, False),
            _editable("GLASSDESK_LOG_FORMAT", one_of("text", "json"), "text", restart=True),
            _at_start("GLASSDESK_TRACES", SWITCH, False),
            _at_start("OTEL_EXPORTER_OTLP_ENDPOINT", URL),
            _at_start("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", URL),
            _at_start("OTEL_EXPORTER_OTLP_HEADERS", Form("name=value, with commas"), secret=True),
            _at_start("OTEL_SERVICE_NAME", TEXT, "glassdesk"),
            folded=True,
        ),
    ]
