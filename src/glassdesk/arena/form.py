"""A contest from a form. Unlike a config file, it can name no class, file or address."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from glassdesk.agents.choice import RULES
from glassdesk.arena.config import Config, parse_config, wrong
from glassdesk.core.clock import utc_now
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.markets import US
from glassdesk.core.text import capitalised
from glassdesk.market.calendars import calendar_of
from glassdesk.market.view import MarketView

_USUAL_SPAN = timedelta(days=30)
_EARLIEST = date(1990, 1, 1)


@dataclass(frozen=True)
class Player:
    model: str
    as_desk: bool = False  # the model plays the research desk's roles, and not one trader
    training_cutoff: str = ""


@dataclass(frozen=True)
class ContestForm:
    first_day: str
    last_day: str
    players: Sequence[Player] = ()
    with_rules: bool = True
    market: str = "us"
    timeframe: str = "1d"
    symbols: str = ""
    baselines: Sequence[str] = ()
    repeats: float | None = 1
    initial_cash: float | None = 10_000
    costs: str = "standard"
    guard: str = "off"
    max_cost: float | None = None

    def config(self, home: Path) -> tuple[Config, Path]:
        """And its place, a new folder under `home`, as `App.start_contest` takes them."""
        first, last = _day(self.first_day), _day(self.last_day)
        if last < first:
            raise wrong("date_range", "the last day lies before the first.")
        players = [player for player in self.players if player.model.strip()]
        players += [Player(RULES)] * self.with_rules
        if not players:
            raise wrong("models", "name a model, or let the rule-based desk play.")
        folder = home / "arena" / f"{utc_now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        as_given = ("market", "timeframe", "baselines", "repeats", "costs", "guard", "max_cost")
        document = {name: getattr(self, name) for name in as_given} | {
            "date_range": {"init_date": str(first - timedelta(1)), "end_date": str(last)},
            "symbols": re.findall(r"[^\s,;，、；]+", self.symbols) or None,
            "models": _entries(players),
            "agent_config": {"initial_cash": self.initial_cash},
            "log_config": {"log_path": str(folder)},
        }
        return parse_config(document), folder / "contest.json"


def usual_days(view: MarketView) -> tuple[date, date]:
    last = calendar_of(US).last_closed_session(view.clock.now(US))
    return last - _USUAL_SPAN, last


def fault_of(error: GlassdeskError) -> tuple[str, str]:
    """The config's key that is at fault, or "", and the message without its lead."""
    key = str(error.data.get("field", "")).removeprefix("agent_config.").partition(".")[0]
    problem = re.sub(r"^(In the config, correct \S+|models\.\d+ \(.*?\)): ", "", error.message)
    return key, capitalised(problem)


def _day(typed: str) -> date:
    try:
        day = date.fromisoformat(typed)
    except ValueError:
        raise wrong("date_range", "give the first and the last day.") from None
    if not _EARLIEST <= day <= utc_now().date() + timedelta(1):
        raise wrong("date_range", f"choose days from {_EARLIEST.year} to today.")
    return day


def _entries(players: Sequence[Player]) -> list[dict[str, Any]]:
    entries, taken = [], set()
    for number, player in enumerate(players, 1):
        model = player.model.strip()
        as_desk = player.as_desk or model.lower() == RULES
        name = re.sub(r"[^\w.-]+", "-", model.rpartition("/")[2], flags=re.A)[:80].strip(".-")
        name = (name or "model") + "-desk" * as_desk
        signature = f"{name}-{number}" if name.lower() in taken else name
        taken.add(name.lower())
        entries.append(
            {
                "signature": signature,
                "basemodel": model,
                "agent_type": "desk" if as_desk else "model",
                "training_cutoff": player.training_cutoff.strip(),
            }
        )
    return entries
