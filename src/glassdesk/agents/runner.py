"""The one runner that plays every role."""

from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import Self
from weakref import WeakKeyDictionary

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.conversation import Conversation
from glassdesk.agents.costs import Budget, cost_of
from glassdesk.agents.endpoint import Endpoint, Retries
from glassdesk.agents.prompt import Prompt, Style
from glassdesk.agents.recorded import RecordedTurn
from glassdesk.agents.turns import ModelUnusable, Reply, Turn
from glassdesk.agents.wire import Completion
from glassdesk.store.journal import Journal, Steps


class Runner:
    """Owns the models' clients. Turns may run at once, on the event loop that entered it."""

    def __init__(
        self, max_cost: float | None = None, max_retries: int = 4, base_delay: float = 1.0
    ) -> None:
        self._max_cost = max_cost
        self._retries = Retries(max_retries, base_delay)
        self._endpoints: dict[ModelChoice, Endpoint] = {}
        self._budgets: WeakKeyDictionary[Journal, Budget] = WeakKeyDictionary()
        self._closing = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._endpoints.clear()
        await self._closing.aclose()

    async def play(self, turn: Turn, model: ModelChoice, steps: Steps) -> Reply:
        """Does only what `steps` has no record of. Each turn needs `steps` of its own.

        Raises TurnFailed, ModelUnusable or BudgetSpent, and on a replay NotRecorded.
        """
        if model.is_rules:
            raise ModelUnusable("`rules` is not a language model, and cannot play this turn.")
        recorded = RecordedTurn(steps, model, partial(self._ask, steps.journal))
        return await Conversation(turn, model, recorded).play()

    async def _ask(
        self, journal: Journal, prompt: Prompt, style: Style
    ) -> tuple[Completion, Style]:
        model = prompt.model
        if model not in self._endpoints:
            self._endpoints[model] = Endpoint(model, self._retries, journal.store)
            self._closing.push_async_callback(self._endpoints[model].close)
        if journal not in self._budgets:
            self._budgets[journal] = Budget(journal, self._max_cost)
        budget = self._budgets[journal]
        completion, style = await self._endpoints[model].ask(prompt, style, budget)
        cost = cost_of(completion, model)
        budget.add(cost)
        return replace(completion, cost_usd=cost), style
