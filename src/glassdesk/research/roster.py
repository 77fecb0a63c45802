"""The fifteen roles. Each is a Markdown brief with its inputs and output type in a TOML header."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

OVERVIEW = "company_overview_analyst"
BULL, BEAR = "bull_researcher", "bear_researcher"
RESEARCH_MANAGER, TRADER, RISK_MANAGER = "research_manager", "trader", "risk_manager"
SPECIALISTS = tuple(
    f"{subject}_analyst"
    for subject in ("market", "sentiment", "news", "fundamentals", "shareholder", "product")
)
ANALYSTS = (OVERVIEW, *SPECIALISTS)
RISK_ANALYSTS = ("aggressive_risk_analyst", "safe_risk_analyst", "neutral_risk_analyst")
TEAMS = {
    "analysts": ANALYSTS,
    "researchers": (BULL, BEAR),
    "managers": (RESEARCH_MANAGER, TRADER),
    "risk": (*RISK_ANALYSTS, RISK_MANAGER),
}
SEE_THE_ACCOUNT = (TRADER, *TEAMS["risk"])
SEE_THE_RECORD = (RESEARCH_MANAGER, RISK_MANAGER)
ROLE_NAMES = tuple(name for team in TEAMS.values() for name in team)
HOUSE_RULES = "_desk"


@dataclass(frozen=True)
class Role:
    name: str
    brief: str
    title: Mapping[str, str]
    evidence: list[str]  # baskets, or single items such as "valuation.market_cap"
    tool_groups: list[str]
    output: Literal["report", "speech", "investment_plan", "trade_plan", "decision"]

    def title_in(self, lang: str) -> str:
        return self.title.get(lang, self.title["en"])


@cache
def role(name: str) -> Role:
    _, header, brief = _read(name).split("+++\n", 2)
    return Role(name, brief.strip(), **tomllib.loads(header))


@cache
def house_rules() -> str:
    """The system text. Every role gets the same bytes, so that providers cache it."""
    return _read(HOUSE_RULES).strip()


def _read(name: str) -> str:
    return files("glassdesk.research").joinpath("roles", f"{name}.md").read_text("utf-8")
