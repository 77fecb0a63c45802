"""The watchlist, with its limits and channels from the settings."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

import httpx

from glassdesk.agents.choice import choose_model
from glassdesk.core.clock import Clock, utc_now
from glassdesk.core.errors import SettingsError, UsageError
from glassdesk.core.markets import MARKETS
from glassdesk.core.secrets import register_secret
from glassdesk.market.view import MarketView
from glassdesk.research.options import check_max_cost, parse_language
from glassdesk.research.request import AnalysisRequest, Options
from glassdesk.research.service import Research
from glassdesk.settings import Settings, invalid
from glassdesk.trading.account import Account
from glassdesk.trading.desk import OrderDesk
from glassdesk.watch.channels import Channel, Email, Security, Webhook
from glassdesk.watch.request import (
    DEFAULT_MAX_COST,
    DEFAULT_MAX_RERUNS,
    CheckOptions,
    CheckRequest,
)
from glassdesk.watch.schedule import Scheduler
from glassdesk.watch.service import PAPER, Watch
from glassdesk.watch.watchlist import MAX_WATCHED
from glassdesk.wiring.research import analysis_request
from glassdesk.wiring.trading import trading_policy

MOST_RECIPIENTS = 20
_PORTS = {"starttls": 587, "ssl": 465, "none": 25}
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[A-Za-z0-9.-]{1,255}", re.ASCII)


def watch(
    settings: Settings,
    research: Research,
    at_broker: Callable[[str], Mapping[str, Any]],
    scheduler: Callable[[], Scheduler],
) -> Watch:
    def clock(as_of: str | None) -> Clock:
        return Clock.parse(as_of) if as_of else settings.clock

    def request_for(query: str, options: Options) -> AnalysisRequest:
        return analysis_request(query, options, settings, Clock.parse(options.as_of))

    def portfolio_of(name: str) -> Mapping[str, Any]:
        if name != PAPER:
            return at_broker(name)
        view: MarketView = research.view_at(settings.clock)
        policy = trading_policy(settings.overridden("the import", {"PAPER_MODE": "true"}))
        return OrderDesk(Account(research.store, view, policy)).portfolio()

    return Watch(
        store=research.store,
        view_at=research.view_at,
        research=research,
        check_request=lambda options: check_request(options, settings, clock(options.as_of)),
        analysis_request=request_for,
        open_channels=partial(channels, settings),
        offline=settings.offline,
        clock=clock,
        portfolio_of=portfolio_of,
        scheduler=scheduler,
    )


def check_request(options: CheckOptions, settings: Settings, clock: Clock) -> CheckRequest:
    check_max_cost(options.max_cost)
    if options.max_reruns is not None and not 0 <= options.max_reruns <= MAX_WATCHED:
        raise UsageError(f"--max-reruns takes a number from 0 to {MAX_WATCHED}.")
    if options.send:
        channels(settings)  # a slip in them is told before anything is spent
    max_cost, max_reruns = options.max_cost, options.max_reruns
    if max_cost is None:
        max_cost = settings.number("WATCH_MAX_COST", DEFAULT_MAX_COST, 0, 1e6)
    if max_reruns is None:
        max_reruns = settings.integer("WATCH_MAX_RERUNS", DEFAULT_MAX_RERUNS, 0, MAX_WATCHED)
    lang, real = options.lang or settings.text("WATCH_LANG"), utc_now()
    is_past = any(clock.now(market) < real for market in MARKETS.values())
    return CheckRequest(
        as_of=clock.as_of if is_past else None,
        model=options.model and choose_model(options.model, settings.text).label,
        lang=lang and parse_language(lang, ""),
        max_cost=max_cost,
        cap_was_set=options.max_cost is not None or settings.find("WATCH_MAX_COST") is not None,
        max_reruns=max_reruns,
        send=options.send,
        send_quiet=settings.switch("WATCH_SEND_QUIET", False),
    )


def channels(settings: Settings) -> dict[str, Channel]:
    found: dict[str, Channel] = {}
    if url := settings.text("WATCH_WEBHOOK_URL"):
        found["webhook"] = _webhook(url)
    if recipients := _addresses(settings, "WATCH_EMAIL_TO", MOST_RECIPIENTS):
        found["email"] = _email(settings, recipients)
    return found


def _webhook(url: str) -> Webhook:
    register_secret(url)
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise _wrong("WATCH_WEBHOOK_URL", "is not an address that starts with https:// or http://.")
    return Webhook(url)


def _email(settings: Settings, recipients: tuple[str, ...]) -> Email:
    if not (host := settings.text("SMTP_HOST")):
        raise _wrong("SMTP_HOST", "is not set, and WATCH_EMAIL_TO needs a mail server.")
    security = "ssl" if settings.text("SMTP_PORT") == str(_PORTS["ssl"]) else "starttls"
    chosen = settings.find("SMTP_SECURITY")
    if chosen and (security := chosen.value.lower()) not in _PORTS:
        raise invalid(chosen, "starttls, ssl or none")
    user = settings.text("SMTP_USER")
    if user and security == "none":
        raise _wrong("SMTP_SECURITY", "is none, which would send SMTP_PASSWORD unencrypted.")
    own = user if user and _ADDRESS.fullmatch(user) else recipients[0]
    return Email(
        host,
        settings.integer("SMTP_PORT", _PORTS[security], 1, 65535),
        cast(Security, security),
        next(iter(_addresses(settings, "SMTP_FROM", 1)), own),
        recipients,
        user,
        settings.text("SMTP_PASSWORD"),
    )


def _addresses(settings: Settings, name: str, most: int) -> tuple[str, ...]:
    if (found := settings.find(name)) is None:
        return ()
    addresses = tuple(part.strip() for part in re.split("[,;]", found.value) if part.strip())
    if not 0 < len(addresses) <= most or not all(map(_ADDRESS.fullmatch, addresses)):
        several = f", or up to {most} with commas between them" if most > 1 else ""
        raise invalid(found, f"an address such as me@example.com{several}")
    return addresses


def _wrong(name: str, problem: str) -> SettingsError:
    return SettingsError(f"{name} {problem} See docs/watchlist.md.", {"setting": name})
