"""What a call costs, and whether the run may make another."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from glassdesk.agents.choice import PRICE_SETTINGS, ModelChoice
from glassdesk.agents.turns import BudgetSpent, ModelUnusable
from glassdesk.agents.usage import usage_of
from glassdesk.agents.wire import Completion
from glassdesk.store.journal import Journal


def cost_of(completion: Completion, model: ModelChoice) -> float | None:
    """As the provider billed it, else by the user's prices, else by the published ones."""
    if completion.cost_usd is not None:
        return completion.cost_usd
    prices = model.prices
    if _is_free(model):
        return 0.0
    if not completion.input_tokens:  # the server reported no usage
        return None
    cached = min(completion.cached_tokens, completion.input_tokens)
    if prices:
        read = (completion.input_tokens - cached) * prices.input + cached * prices.cached_input
        return (read + completion.output_tokens * prices.output) / 1e6
    listing = _listing(model.provider, model.name)
    if listing is None:
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=completion.input_tokens,
        output_tokens=completion.output_tokens,
        cache_read_tokens=cached,
        cache_write_tokens=min(completion.cache_write_tokens, completion.input_tokens - cached),
    )
    return float(calc_price(usage, model.name, provider_id=listing).total_price)


def has_price(model: ModelChoice) -> bool:
    """Whether a limit in dollars can be kept."""
    bills_itself = model.provider == "openrouter" or "//openrouter.ai/" in model.base_url
    return bool(
        model.prices or bills_itself or _is_free(model) or _listing(model.provider, model.name)
    )


def lack_of_price(model: ModelChoice) -> str:
    """The start of a refusal. The caller ends it with its own way to go without a limit."""
    return (
        f"The price of {model.label} is unknown, so a cost limit cannot be kept. Set "
        f"{PRICE_SETTINGS} (US dollars per million tokens)"
    )


def _is_free(model: ModelChoice) -> bool:
    if model.prices:
        return model.prices.input == model.prices.output == 0
    return model.provider == "ollama" and not model.api_key and not model.name.endswith("cloud")


@cache
def _listing(provider: str, name: str) -> str | None:
    """The id of the price list that has this model."""
    from genai_prices import Usage, calc_price

    if provider == "ollama":
        return None
    # Any vendor's model may stand behind a Chat Completions address.
    lists = (
        ([None, "openrouter"] if "/" in name else [None]) if provider == "openai" else [provider]
    )
    for provider_id in lists:
        try:
            return calc_price(Usage(), name, provider_id=provider_id).provider.id
        except LookupError:
            continue
    return None


class Budget:
    """One run's spending. Keeps a running total, since a contest's journal grows long."""

    def __init__(self, journal: Journal, max_cost: float | None) -> None:
        self._max_cost = max_cost
        self._spent = usage_of(journal).cost_usd
        self._in_flight: set[asyncio.Future[None]] = set()

    def add(self, cost: float | None) -> None:
        self._spent = None if cost is None or self._spent is None else self._spent + cost

    @contextmanager
    def call_in_flight(self) -> Iterator[None]:
        ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._in_flight.add(ended)
        try:
            yield
        finally:
            self._in_flight.discard(ended)
            ended.set_result(None)

    async def require_room(self, model: ModelChoice) -> None:
        error = self._objection(model)
        if error is None:
            return
        # The caller may cancel its other turns on this error, and their calls are already paid.
        if self._in_flight:
            await asyncio.wait(self._in_flight)
        raise self._objection(model) or error

    def _objection(self, model: ModelChoice) -> BudgetSpent | ModelUnusable | None:
        if self._max_cost is None:
            return None
        if not has_price(model):
            return ModelUnusable(
                f"{lack_of_price(model)}, or resume with --no-max-cost.",
                {"setting": "MODEL_INPUT_PRICE"},
            )
        if self._spent is None:
            return ModelUnusable(
                "This run has a model call of unknown cost (no price, or no token counts from "
                "the server), so a cost limit cannot be kept. Resume it with --no-max-cost."
            )
        if round(self._spent, 8) >= self._max_cost:
            return BudgetSpent(
                f"The run has spent ${self._spent:.4f} of its ${self._max_cost:g} limit. "
                "Resume it with a higher --max-cost.",
                {"spent_usd": round(self._spent, 8), "max_cost": self._max_cost},
            )
        return None
