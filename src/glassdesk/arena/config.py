"""A contest's config. It is AI-Trader's format, with optional additions."""

import hashlib
import json
import re
from calendar import monthrange
from datetime import date, datetime, time
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from glassdesk.agents.json_file import read_json_object
from glassdesk.core.clock import wall_time
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.markets import MARKETS, Market
from glassdesk.core.nesting import is_deeper_than
from glassdesk.core.records import DAILY, TIMEFRAMES
from glassdesk.core.secrets import register_secret
from glassdesk.core.symbols import currency_of, market_of, try_symbol
from glassdesk.core.text import one_line
from glassdesk.trading.money import exact
from glassdesk.trading.simulator import STANDARD_COSTS, Costs

AGENT_TYPES = {
    "BaseAgent": ("us", DAILY),
    "BaseAgent_Hour": ("us", "1h"),
    "BaseAgentAStock": ("cn", DAILY),
    "BaseAgentAStock_Hour": ("cn", "1h"),
    "BaseAgentCrypto": ("crypto", DAILY),
}
NASDAQ100 = "nasdaq100"
MAX_DEPTH = 32
Baseline = Literal["index", "equal_weight", "momentum", "cash"]
_NUMBERS = ("max_steps", "max_retries", "base_delay", "initial_cash", "repeats", "max_cost")
_SECRET = re.compile(r"(^|_)(key|token|secret|password)$", re.I)
_NO_FOLDER = re.compile(r'[/\\<>"|?*]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^.:', re.I)


class InvalidConfig(GlassdeskError):
    code = "invalid_request"


def wrong(field: str, problem: str) -> InvalidConfig:
    return InvalidConfig(f"In the config, correct {field}: {problem}", {"field": field})


def _moment(text: str) -> str:
    if (found := wall_time(text)) is None:
        raise ValueError("write it like 2025-10-01, or like 2025-10-01 14:00:00")
    return str(found)


def _symbol(text: str) -> str:
    if (found := try_symbol(text)) is None:
        raise ValueError(f"{text[:40]!r} is not a symbol")
    return found


def _signature(text: str) -> str:
    if _NO_FOLDER.search(text) or not text.isprintable() or not 0 < len(text.encode()) <= 120:
        raise ValueError(
            f"{text[:40]!r} cannot name a folder. Use up to 120 letters, digits, dots and dashes"
        )
    return text


Moment = Annotated[str, AfterValidator(_moment)]
Symbol = Annotated[str, AfterValidator(_symbol)]
Fraction = Annotated[float, Field(ge=0, le=0.2)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False)

    @field_validator(*_NUMBERS, mode="before", check_fields=False)
    @classmethod
    def _no_switch(cls, given: Any) -> Any:
        if isinstance(given, bool):
            raise ValueError("it takes a number")
        return given


class DateRange(_Section):
    init_date: Moment
    end_date: Moment


class Entry(_Section):
    """One of `models`. Keys that are not listed here go to the contestant, as `options`."""

    name: str = Field("", max_length=200)
    basemodel: str = Field("", max_length=200)
    signature: Annotated[str, AfterValidator(_signature)]
    enabled: bool = True
    agent_type: str | None = Field(None, max_length=300)
    training_cutoff: date | None = None
    openai_base_url: str | None = Field(None, repr=False)
    openai_api_key: str | None = Field(None, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _signed(cls, given: Any) -> Any:
        if isinstance(given, dict) and "signature" not in given and given.get("name"):
            return given | {"signature": given["name"]}
        return given

    @field_validator("training_cutoff", mode="before")
    @classmethod
    def _end_of_month(cls, given: Any) -> Any:
        """Vendors publish a month, and the model may know all of it."""
        if isinstance(given, str) and re.fullmatch(r"\d{4}-\d\d", given):
            return f"{given}-{monthrange(int(given[:4]), int(given[5:]))[1]}"
        return given or None

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def private(self) -> dict[str, Any]:
        """What is never stored or exported. An address may hold a key too."""
        secrets = {key: value for key, value in self.options.items() if _SECRET.search(key)}
        own = {"openai_base_url": self.openai_base_url, "openai_api_key": self.openai_api_key}
        return {key: value for key, value in (own | secrets).items() if value}


class AgentConfig(_Section):
    max_steps: int = Field(default=30, ge=1, le=1000)
    max_retries: int = Field(default=3, ge=0, le=20)
    base_delay: float = Field(default=1.0, ge=0, le=120)
    initial_cash: float = Field(default=10_000.0, ge=0.01, le=1e11)
    verbose: bool = False


class LogConfig(_Section):
    log_path: str = Field(
        default="./data/agent_data", min_length=1, max_length=1000, pattern="^[^\0]+$"
    )


class CostConfig(BaseModel):
    """What is left out stays as it is by default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    commission: Fraction = float(STANDARD_COSTS.commission)
    slippage: Fraction = float(STANDARD_COSTS.slippage)
    volume_cap: Annotated[float, Field(gt=0, le=1)] | None = float(STANDARD_COSTS.volume_cap or 1)
    duties: bool = STANDARD_COSTS.duties
    dividends: bool = STANDARD_COSTS.dividends


class Config(_Section):
    agent_type: str = Field("BaseAgent", max_length=300)
    market: Literal["us", "cn", "hk", "crypto"] | None = None
    timeframe: str | None = None
    date_range: DateRange
    models: list[Entry] = Field(max_length=100)
    agent_config: AgentConfig = AgentConfig()
    log_config: LogConfig = LogConfig()
    symbols: list[Symbol] | None = Field(None, min_length=1, max_length=2000)
    benchmark: Symbol | None = None
    baselines: list[Baseline] = ["index", "equal_weight", "momentum", "cash"]
    repeats: int = Field(1, ge=1, le=100)
    costs: CostConfig = CostConfig()
    guard: Literal["off", "default", "conservative", "aggressive"] = "off"
    max_cost: float | None = Field(None, ge=0)

    @field_validator("symbols", mode="before")
    @classmethod
    def _named_universe(cls, given: Any) -> Any:
        if isinstance(given, str):
            is_index = re.sub(r"\W|_", "", given).lower() == NASDAQ100
            return None if is_index else given.replace(",", " ").split()
        return given

    @field_validator("costs", mode="before")
    @classmethod
    def _named_costs(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return {} if given is None else given
        if given not in ("none", "standard"):
            raise ValueError('use "none", "standard" or an object such as {"commission": 0.001}')
        free = {"commission": 0, "slippage": 0, "volume_cap": None, "duties": False}
        return free | {"dividends": False} if given == "none" else {}

    @field_validator("guard", mode="before")
    @classmethod
    def _switched_guard(cls, given: Any) -> Any:
        return "default" if given in (True, "full") else "off" if given in (False, None) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.timeframe not in (None, *TIMEFRAMES):
            raise wrong("timeframe", f"use one of {', '.join(TIMEFRAMES)}.")
        if self.ends <= self.starts:
            raise wrong(
                "date_range",
                f"end_date ({self.date_range.end_date}) must be after init_date "
                f"({self.date_range.init_date}). Trading starts on the bar after init_date.",
            )
        if not self.entries:
            raise wrong("models", 'no model is enabled. Set "enabled": true on one.')
        self._check_folders()
        self._check_symbols()
        return self

    def _check_folders(self) -> None:
        taken = set()
        for entry in self.entries:
            for repeat in range(1, self.repeats + 1):
                folder = folder_name(entry.signature, repeat).casefold()  # as some disks compare
                if folder in taken:
                    raise wrong(
                        f"{self.field_of(entry)}.signature",
                        f"{entry.signature!r} is a duplicate. Give each model its own.",
                    )
                taken.add(folder)

    def _check_symbols(self) -> None:
        listed = [*(self.symbols or ()), *filter(None, [self.benchmark])]
        for symbol in listed:
            field = "symbols" if symbol in (self.symbols or ()) else "benchmark"
            if market_of(symbol) is not self.exchange:
                raise wrong(field, f"{symbol} is not of the market {self.exchange.code!r}.")
            if currency_of(symbol) != currency_of(listed[0]):
                raise wrong(field, f"{symbol} and {listed[0]} trade in different currencies.")

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in self.models if entry.enabled]

    def field_of(self, entry: Entry) -> str:
        return f"models.{next(i for i, each in enumerate(self.models) if each is entry)}"

    @property
    def exchange(self) -> Market:
        implied = AGENT_TYPES.get(self.agent_type, AGENT_TYPES["BaseAgent"])[0]
        if self.market and implied not in ("us", self.market):
            raise wrong("market", f"{self.agent_type} trades {implied!r}, not {self.market!r}.")
        if not self.market and implied == "us" and self.symbols:
            found = market_of(self.symbols[0])
            return found if found.currency else MARKETS["us"]
        return MARKETS[self.market or implied]

    @property
    def bar_size(self) -> str:
        return self.timeframe or AGENT_TYPES.get(self.agent_type, ("", DAILY))[1]

    @property
    def starts(self) -> datetime:
        """Bars that open after this are played."""
        return self._instant(self.date_range.init_date)

    @property
    def ends(self) -> datetime:
        """The last bar opens by this time."""
        return self._instant(self.date_range.end_date)

    def _instant(self, text: str) -> datetime:
        found = datetime.fromisoformat(text)
        whole_day = " " not in text or self.bar_size == DAILY
        return self.exchange.at(found.date(), time.max if whole_day else found.time())

    @property
    def trading_costs(self) -> Costs:
        costs = self.costs
        cap: Decimal | None = None if costs.volume_cap is None else exact(costs.volume_cap)
        return Costs(
            exact(costs.commission), exact(costs.slippage), costs.duties, cap, costs.dividends
        )

    def public(self) -> dict[str, Any]:
        """The enabled models without their keys, and no setting that glassdesk ignores."""
        document = self.model_dump(mode="json", exclude=set(self.model_extra or ()))
        document["models"] = [
            entry.model_dump(mode="json", exclude={*entry.private, "openai_api_key"})
            | {"openai_base_url": None}
            for entry in self.entries
        ]
        return document

    def fingerprint(self) -> str:
        """The same for two configs if one can go on where the other stopped."""
        document = self.public()
        del document["max_cost"], document["date_range"]["end_date"]
        document["agent_config"] = [self.agent_config.max_steps, self.agent_config.initial_cash]
        return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:16]

    def ignored_keys(self) -> list[str]:
        sections = {
            "": self,
            "date_range.": self.date_range,
            "agent_config.": self.agent_config,
            "log_config.": self.log_config,
        }
        warnings = []
        for prefix, section in sections.items():
            refuse_stray_keys(section, prefix)
            unused = (one_line(key, 60) for key in section.model_extra or ())
            warnings += [f"The config's {prefix}{key} is not used." for key in unused]
        return warnings


def refuse_stray_keys(section: BaseModel, prefix: str) -> None:
    """A misspelt `enabled` or a misplaced `max_cost` would spend what was not meant to be."""
    homes = {
        "agent_config": AgentConfig.model_fields,
        "log_config": LogConfig.model_fields,
        "the top level": Config.model_fields,
    }
    for key in section.model_extra or ():
        field = prefix + one_line(key, 60)
        if home := next((name for name, keys in homes.items() if key in keys), None):
            raise wrong(field, f"move it to {home}.")
        if known := get_close_matches(key, type(section).model_fields, 1, 0.8):
            raise wrong(field, f"did you mean {known[0]}?")


def folder_name(signature: str, repeat: int) -> str:
    return signature if repeat == 1 else f"{signature}-run{repeat}"


def load_config(path: Path) -> Config:
    return parse_config(read_json_object(path, "models", InvalidConfig))


def parse_config(document: dict[str, Any]) -> Config:
    """A disabled model may be unfinished, and is not read."""
    if is_deeper_than(document, MAX_DEPTH):
        raise wrong("the file", f"it is nested over {MAX_DEPTH} deep.")
    if isinstance(models := document.get("models"), list):
        off = {"signature": "off", "enabled": False}
        kept = [off if isinstance(m, dict) and m.get("enabled") is False else m for m in models]
        document = document | {"models": kept}
    try:
        config = Config.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        field = one_line(".".join(map(str, problem["loc"])), 100) or "the file"
        raise wrong(field, f"{message[0].lower()}{message[1:]}.") from None
    for entry in config.entries:
        keys = entry.private | {"openai_base_url": None}
        register_secret(*(value for value in keys.values() if isinstance(value, str)))
    return config
