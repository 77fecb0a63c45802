"""Who plays each role, a language model or the rules, and what it may call."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict, replace
from typing import Self, cast

from glassdesk.agents.choice import RULES, ModelChoice
from glassdesk.agents.outside import connect_outside
from glassdesk.agents.outside_config import ServerConfig
from glassdesk.agents.runner import Runner
from glassdesk.agents.toolbox import catalogue_tools
from glassdesk.agents.turns import AgentTool, Turn
from glassdesk.research import roster
from glassdesk.research.briefing import brief
from glassdesk.research.floor import Contribution, Floor
from glassdesk.research.outputs import OUTPUT_TYPES, Typed, Verdict
from glassdesk.research.request import AnalysisRequest, Seat
from glassdesk.research.roster import role
from glassdesk.research.rules.player import play_by_rules
from glassdesk.research.vetting import vet
from glassdesk.research.wording import plans
from glassdesk.store.journal import Steps
from glassdesk.tools.catalogue import select_tools
from glassdesk.tools.definition import ToolContext


class Cast:
    def __init__(
        self,
        request: AnalysisRequest,
        models: Mapping[str, ModelChoice],
        context: ToolContext,
        servers: Sequence[ServerConfig] = (),
        runner: Runner | None = None,
    ) -> None:
        """A `runner` that is given stays open, and brings its own cost limit."""
        self._request = request
        self._models = models
        self._context = context
        self._servers = servers
        self._runner = runner or Runner(request.max_cost)
        self._closing = AsyncExitStack()
        if runner is None:
            self._closing.push_async_exit(self._runner)

    async def __aenter__(self) -> Self:
        roles = map(self._request.role, self._request.roles)
        groups = {group for each in roles for group in each.tool_groups}
        outside = connect_outside(self._servers, [tool.name for tool in select_tools(groups)])
        self._outside = await self._closing.enter_async_context(outside)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    @property
    def outside_problems(self) -> list[str]:
        withheld = ", ".join(self._outside.withheld)
        note = f"Outside tools that might trade or act were withheld: {withheld}."
        return [*self._outside.problems, *([note] if withheld else [])]

    async def speak(
        self,
        seat: Seat,
        floor: Floor,
        steps: Steps,
        models: Mapping[str, ModelChoice] | None = None,
    ) -> Contribution:
        """`models` stands in for the cast's own, for one sample."""
        model = (models or self._models)[seat.role]
        tools = [] if model.is_rules else self._tools_for(seat.role)
        if not tools and (gap := _lack_of_evidence(seat, floor)) is not None:
            return Contribution("done", floor.say("notice.no_evidence", reasons=gap))
        if model.is_rules:
            return _labelled(written(play_by_rules(seat, floor), floor, RULES), floor)
        output_type = OUTPUT_TYPES.get(role(seat.role).output)
        rules, steps_allowed = self._request.house_rules(), self._request.max_steps
        turn = Turn(rules, brief(seat, floor), output_type, tools, steps_allowed)
        reply = await self._runner.play(turn, model, steps)
        said = written(cast(Typed | None, reply.output) or reply.text, floor, model.label)
        said = replace(
            said,
            tool_calls=[asdict(call) for call in reply.tool_calls],
            notes=[*reply.notes, *said.notes],
        )
        found_some = any(call.answer["ok"] for call in reply.tool_calls)
        return said if found_some else held_to_evidence(said, seat, floor)

    def _tools_for(self, name: str) -> list[AgentTool]:
        if name not in self._request.roles_with_tools:
            return []
        own = select_tools(self._request.role(name).tool_groups, effect="read")
        return [*catalogue_tools(own, replace(self._context, caller=name)), *self._outside.tools]


def _lack_of_evidence(seat: Seat, floor: Floor) -> str | None:
    """Why an analyst has nothing to work from, or None if it has something."""
    own = floor.dossier.select(floor.request.role(seat.role).evidence)
    if seat.role not in roster.SPECIALISTS or any(item.value is not None for item in own):
        return None
    reasons = list(dict.fromkeys(item.reason for item in own if item.reason))[:2]
    return floor.say.reason(" ".join(reasons))


def held_to_evidence(said: Contribution, seat: Seat, floor: Floor) -> Contribution:
    """For a turn in which no tool found anything: without evidence, a figure is invented."""
    if (gap := _lack_of_evidence(seat, floor)) is None:
        return said
    if all(figure.verified for figure in floor.figures_in(said.text)):
        notice = floor.say("notice.unsupported", reasons=gap)
        return replace(said, text=plans.paragraphs(notice, said.text))
    note = "The reply was withheld: it gave figures although there was no evidence."
    notice = floor.say("notice.no_evidence", reasons=gap)
    return replace(said, text=notice, notes=[*said.notes, note])


def _labelled(said: Contribution, floor: Floor) -> Contribution:
    return replace(said, terms=plans.paragraphs(said.terms, floor.say("notice.rule_based")))


def written(answer: str | Typed, floor: Floor, model: str) -> Contribution:
    if isinstance(answer, str):
        return Contribution("done", answer, model=model)
    output, notes = vet(answer, floor.dossier)
    plan, say = output.model_dump(), floor.say
    conditions = [
        plans.condition_text(condition.model_dump(), measured.unit, measured.value, say)
        for condition in (output.conditions if isinstance(output, Verdict) else ())
        if (measured := floor.dossier.metric(condition.metric))
    ]
    terms = plans.paragraphs(
        plans.terms_line(plan, floor.dossier.instrument.currency, say),
        plans.titled(say("term.conditions"), conditions),
    )
    return Contribution("done", plans.argument(plan, say), terms, plan, model, notes=notes)
