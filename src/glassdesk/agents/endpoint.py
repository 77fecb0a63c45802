"""Gets one reply from one model: waits out what passes, and works around what is refused."""

import asyncio
import logging
import random
from dataclasses import dataclass
from functools import partial

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.costs import Budget
from glassdesk.agents.faults import Cause, Fault, diagnose
from glassdesk.agents.prompt import Prompt, Style
from glassdesk.agents.turns import ModelUnusable, TurnFailed
from glassdesk.agents.wire import CallFailed, Client, Completion, Feature, Request, TimedOut
from glassdesk.core.secrets import redact
from glassdesk.core.tracing import span
from glassdesk.store.database import Store
from glassdesk.store.outages import despite_outage
from glassdesk.store.pacing import book_call

LONGEST_WAIT = 120.0
# What to leave out, in order, when a server refuses a request without saying why.
_SUSPECTS = (
    Feature.SCHEMA,
    Feature.TOOL_CHOICE,
    Feature.OUTPUT_TOOL,
    Feature.REASONING,
    Feature.TOOLS,
    Feature.TEMPERATURE,
)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Retries:
    limit: int
    base_delay: float


class Endpoint:
    def __init__(self, model: ModelChoice, retries: Retries, store: Store | None = None) -> None:
        model.check()
        self._model = model
        self._retries = retries
        self._store = store
        self._client = _client_for(model)
        self._refused: frozenset[Feature] = frozenset()
        self._has_answered = False

    async def close(self) -> None:
        await self._client.close()

    async def ask(self, prompt: Prompt, style: Style, budget: Budget) -> tuple[Completion, Style]:
        """The reply, and the style of the request that got it."""
        failures = 0
        named: set[Feature] = set()
        while True:
            style = style.without(*self._refused - _essential(prompt))
            request = prompt.request(style)
            await self._wait_for_turn()
            await budget.require_room(self._model)
            try:
                with budget.call_in_flight(), span("model call", model=self._model.label):
                    completion = await self._complete(request)
            except CallFailed as failure:
                fault = diagnose(failure, request.features)
            else:
                # Only a reply proves a workaround, and only a named refusal holds for other turns.
                self._refused |= named
                self._has_answered = True
                return completion, style
            log.info("%s: %s", self._model.label, fault.message)
            if fault.cause is Cause.TOO_LONG:
                style = self._shortened(prompt, style, fault)
            elif fault.cause is Cause.REFUSED:
                style = style.without(self._suspect(prompt, request, fault))
                named |= {fault.feature} if fault.feature else set()
            else:
                await self._wait_or_give_up(fault, failures)
                failures += 1

    async def _wait_for_turn(self) -> None:
        model, store = self._model, self._store
        if store is None or model.calls_per_minute is None:
            return
        book = partial(book_call, store, f"{model.provider}:{model.name}", model.calls_per_minute)
        is_booked = False
        while not is_booked:
            is_booked, seconds = despite_outage(book)
            await asyncio.sleep(seconds)

    async def _complete(self, request: Request) -> Completion:
        try:
            async with asyncio.timeout(self._model.timeout):
                return await self._client.complete(request)
        except TimeoutError:
            raise TimedOut(f"no reply within MODEL_TIMEOUT, {self._model.timeout:g} s") from None

    def _shortened(self, prompt: Prompt, style: Style, fault: Fault) -> Style:
        if smaller := prompt.shrunk(style, fault.window, fault.prompt_tokens):
            return smaller
        raise TurnFailed(
            f"The prompt does not fit the context window of {self._model.label}, even shortened "
            f"({fault.message}). Use a model with a larger window."
        )

    def _suspect(self, prompt: Prompt, request: Request, fault: Fault) -> Feature:
        kept = _essential(prompt)
        if fault.feature in kept:
            raise TurnFailed(
                f"{self._model.label} cannot call tools ({fault.message}). Use a model that can."
            )
        suspects = [feature for feature in _SUSPECTS if feature in request.features - kept]
        if suspect := fault.feature or next(iter(suspects), None):
            return suspect
        raise TurnFailed(f"{self._model.label} refused the request ({fault.message}).")

    async def _wait_or_give_up(self, fault: Fault, failures: int) -> None:
        backoff = self._retries.base_delay * 2 ** min(failures, 20) * random.uniform(1, 1.25)
        delay = max(min(backoff, LONGEST_WAIT), fault.retry_after or 0)
        if failures < self._retries_for(fault.cause) and delay <= LONGEST_WAIT:
            await asyncio.sleep(delay)
            return
        if fault.cause not in (Cause.PASSING, Cause.TIMED_OUT):
            raise self._unusable(fault)
        why = f"failed {failures + 1} times" if failures else "failed"
        if delay > LONGEST_WAIT:
            why = f"asks for a wait of {delay:.0f} s"
        raise TurnFailed(f"{self._model.label} {why} ({fault.message}). Resume the run later.")

    def _retries_for(self, cause: Cause) -> int:
        limit = self._retries.limit
        if cause in (Cause.UNREACHABLE, Cause.NOT_AN_ENDPOINT) and self._has_answered:
            return limit  # the address is right, so the server may be restarting
        if cause in (Cause.TIMED_OUT, Cause.NOT_AN_ENDPOINT):
            return min(limit, 1)  # a call that we abandon may still be billed
        return limit if cause is Cause.PASSING else 0

    def _unusable(self, fault: Fault) -> ModelUnusable:
        model = self._model
        scheme, _, address = model.base_url.partition("://")
        url = f"{scheme}://{address.partition('?')[0].rpartition('@')[2]}"
        problem, advice = {
            Cause.BAD_KEY: (f"{url} refused the key", f"Check {model.key_setting}"),
            Cause.NO_CREDIT: (f"The account at {url} has no credit", "Add some, then resume"),
            Cause.NO_MODEL: (
                f"{url} does not serve {model.name}",
                f"Check the model's name and {model.url_setting}",
            ),
            Cause.NOT_AN_ENDPOINT: (
                f"{url} is not a model endpoint",
                f"Check {model.url_setting}; most end in /v1",
            ),
            Cause.UNREACHABLE: (
                f"Cannot reach {url}",
                f"Start the server, or check the network and {model.url_setting}",
            ),
        }[fault.cause]
        return ModelUnusable(
            redact(f"{problem} ({fault.message}). {advice}."),
            {"model": model.label, "cause": fault.cause.name.lower()},
        )


def _essential(prompt: Prompt) -> set[Feature]:
    return {Feature.TOOLS} if prompt.turn.tools_required else set()


def _client_for(model: ModelChoice) -> Client:
    if model.provider in ("anthropic", "google"):
        from glassdesk.agents.native_clients import NativeClient

        return NativeClient(model)
    from glassdesk.agents.chat_completions import ChatCompletions

    return ChatCompletions(model)
