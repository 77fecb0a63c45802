"""The settings of a stress test."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from glassdesk.core.errors import GlassdeskError
from glassdesk.core.text import one_line

MOST_BARS = 2_000_000  # in all scenarios together
LONGEST_CONFIG = 5000


class StressTestError(GlassdeskError):
    code = "stress_test_error"


class StressConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    master_seed: int = Field(default=0, ge=0, lt=2**53)
    scenarios: int = Field(default=200, ge=1, le=5000)
    length: int = Field(default=500, ge=20, le=10_000)
    timeframe: Literal["1m", "5m", "15m", "30m", "1h", "4h", "1d"] = "1h"
    initial_capital: float = Field(default=10_000.0, ge=1, le=1e11)
    start_price: float = Field(default=100.0, ge=0.0001, le=1e6)
    base_vol: float = Field(default=0.01, gt=0, le=0.1)
    black_swan_prob: float = Field(default=0.02, ge=0, le=1)
    parabolic_prob: float = Field(default=0.02, ge=0, le=1)
    recommend: bool = True
    scenario_seed: int | None = Field(default=None, ge=0, lt=2**53)  # run this one scenario alone
    write_strategy: bool = False  # write the strategy out with the best recommendation applied

    def check_size(self) -> None:
        if self.scenario_seed is None and self.scenarios * self.length > MOST_BARS:
            raise _refused(
                f"scenarios × length is {self.scenarios * self.length:,} bars, and the limit is "
                f"{MOST_BARS:,}."
            )


def read_config(text: str = "", overrides: Mapping[str, Any] | None = None) -> StressConfig:
    if len(text) > LONGEST_CONFIG:
        raise _refused(f"It is longer than the limit of {LONGEST_CONFIG:,} characters.")
    try:
        given = json.loads(text.strip() or "{}", parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise _refused(f"It is not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise _refused('It must be a JSON object, such as {"scenarios": 50}.')
    try:
        config = StressConfig.model_validate(given | dict(overrides or {}))
    except ValidationError as error:
        problem = error.errors()[0]
        key = one_line(ascii(problem["loc"][0] if problem["loc"] else ""), 60)
        if problem["type"] == "extra_forbidden":
            keys = ", ".join(StressConfig.model_fields)
            raise _refused(f"There is no key {key}. The keys are {keys}.") from None
        raise _refused(f"{key}: {problem['msg']}.") from None
    config.check_size()
    return config


def _number(text: str) -> float:
    """So that 1e9 scenarios are refused for their number, and not for how it is written."""
    value = float(text)
    return int(value) if value.is_integer() else value


def _refused(problem: str) -> StressTestError:
    return StressTestError(f"Correct the stress test's config. {problem}")
