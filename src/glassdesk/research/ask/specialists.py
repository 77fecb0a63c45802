"""A specialist's visit. Code gathers its evidence first, and finishes what its model leaves undone.

A model that cannot call tools therefore still gets its figures, its chart and its report.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.recorded import TOOL_RESULT
from glassdesk.agents.runner import Runner
from glassdesk.agents.toolbox import catalogue_tools
from glassdesk.agents.turns import AgentTool, Reply, Section, ToolCall, Turn, TurnFailed
from glassdesk.core.envelope import Envelope
from glassdesk.core.markup import inert
from glassdesk.research.ask import prompts
from glassdesk.research.ask.board import SAVE_REPORT, STEP, Board, Chooser, Step, step_from
from glassdesk.research.ask.digest import digest, sources
from glassdesk.research.ask.plans import Call, planned_calls
from glassdesk.research.ask.team import CHARTS, DATA, NEWS, WRITER, member, team_rules
from glassdesk.research.wording.reasons import without_advice
from glassdesk.store.journal import Steps
from glassdesk.tools.catalogue import find_tool
from glassdesk.tools.definition import ToolContext

MAX_TOOL_STEPS = 6
OnStep = Callable[[dict[str, Any]], None]


@dataclass(frozen=True)
class Specialists:
    board: Board
    model: ModelChoice
    runner: Runner
    context: ToolContext
    on_step: OnStep

    @property
    def now(self) -> datetime:
        return self.context.view.now()

    async def play(self, sections: Sequence[Section], steps: Steps, **how: Any) -> Reply:
        # A small model that runs on lists every tool that it has, and only the first is meant.
        turn = Turn(team_rules(), sections, cut_off_calls=1, **how)
        return await self.runner.play(turn, self.model, steps)

    def announce(self, role: str, state: str, task: str = "", files: Sequence[str] = ()) -> None:
        title = member(role).title_in(self.board.question.lang)
        who = {"run_id": self.board.journal.run_id, "role": role, "title": title}
        self.on_step(who | {"state": state, "task": self.board.marked(task), "files": list(files)})

    async def consult(self, visit: str, role: str, task: str, chosen_by: Chooser) -> Step:
        """`visit` names it in the journal. It raises if it fails with nothing else to go on."""
        steps = self.board.steps_of(role, visit)
        if recorded := steps.find(STEP):
            return step_from(recorded)
        self.announce(role, "working", task)
        step = Step(role, task, chosen_by)
        try:
            step = await (self._by_rules if self.model.is_rules else self._by_model)(step, steps)
        except TurnFailed as error:
            self.announce(role, "failed", task)
            step = await self._salvaged(replace(step, calls=error.tool_calls), steps)
            if not step.answered and not self.board.steps:
                raise
            # The question goes on without the model's words, so there will be nothing to resume.
            step = replace(step, error=error.message.partition(" Resume the run")[0])
        else:
            self.announce(role, "done", task, step.files)
        return step_from(steps.record(STEP, STEP, step))

    async def _salvaged(self, step: Step, steps: Steps) -> Step:
        """The evidence and the files need no model."""
        if step.files:
            return step
        planned = await self._run(step.role, self._planned(step.role), steps)
        return replace(step, calls=[*planned, *step.answered])

    async def _by_rules(self, step: Step, steps: Steps) -> Step:
        calls = await self._run(step.role, self._planned(step.role), steps)
        return replace(step, text=digest(calls, self.board.say), calls=calls)

    async def _by_model(self, step: Step, steps: Steps) -> Step:
        role, board = step.role, self.board
        is_first = all(earlier.role != role for earlier in board.steps)
        gathers = is_first and role in (DATA, NEWS)
        calls = await self._run(role, self._planned(role), steps) if gathers else []
        reply = await self.play(
            prompts.for_specialist(board, self.now, role, step.task, calls),
            steps,
            tools=self._tools(role),
            max_steps=MAX_TOOL_STEPS,
        )
        calls += reply.tool_calls
        step = replace(step, text=reply.text, calls=calls, notes=reply.notes)
        has_a_file = any(each.files for each in (*board.steps, step) if each.role == role)
        if role not in (CHARTS, WRITER) or has_a_file:
            return step
        made = await self._run(role, self._planned(role), steps)
        if not made:
            return replace(step, notes=[*step.notes, "It made no file."])
        # What the model said of a file that it never made cannot be true.
        note = "The model made no file, so code made it from the question and the findings."
        text = digest(made, board.say)
        return replace(step, text=text, calls=[*calls, *made], notes=[*step.notes, note])

    def _planned(self, role: str) -> list[Call]:
        question = self.board.question
        if role == WRITER:
            return self._planned_report()
        return planned_calls(role, question.reading, question.lang)

    def _planned_report(self) -> list[Call]:
        board, say = self._reported, self.board.say
        findings = [step for step in board.steps if step.role != WRITER and step.calls]
        if not any(step.answered for step in findings):
            return []
        parts = []
        for step in findings:
            facts = digest(step.calls, say)
            parts += [
                f"## {say.entries['sections'][step.role]}",
                *dict.fromkeys([step.text or facts, facts]),
            ]
        subject = say.desk.listing(board.question.reading.symbols)
        title = say("report_title", symbols=subject).strip()
        return [Call(SAVE_REPORT, {"title": title, "content": "\n\n".join(parts)})]

    async def _run(self, role: str, planned: Sequence[Call], steps: Steps) -> list[ToolCall]:
        tools = {tool.name: tool for tool in self._tools(role)}
        calls = []
        for number, (name, arguments) in enumerate(planned, 1):
            key = f"planned/{number}"
            if (record := steps.find(key)) is None:
                answer = await tools[name].call(arguments, steps.key(key))
                record = steps.record(key, TOOL_RESULT, ToolCall(name, arguments, answer))
            calls.append(ToolCall(**record))
        return calls

    def _tools(self, role: str) -> list[AgentTool]:
        tools = catalogue_tools([find_tool(name) for name in member(role).tools], self.context)
        return [self._checking(tool) if tool.name == SAVE_REPORT else tool for tool in tools]

    def _checking(self, save: AgentTool) -> AgentTool:
        """The file is read without the conversation, so it carries its own marks and sources."""

        async def call(arguments: Mapping[str, Any], key: str) -> Envelope:
            board, given = self.board, dict(arguments)
            for name in ("title", "content"):
                if isinstance(text := given.get(name), str):
                    given[name] = board.marked(text)
            if isinstance(text := given.get("content"), str) and text.strip():
                charts = [f"![]({name})" for name in self._charts() if name not in text]
                given["content"] = "\n\n".join([without_advice(text), *charts, self._footer()])
            return await save.call(given, key)

        return replace(save, call=call)

    def _charts(self) -> list[str]:
        return [Path(path).name for path in self._reported.files if path.endswith(".png")]

    @property
    def _reported(self) -> Board:
        """The turn that a report is about. "Put that in a report" means the one before."""
        board = self.board
        return board if board.steps or not board.earlier else board.earlier[-1]

    def _footer(self) -> str:
        say, named = self.board.say, sources(self._reported.calls)
        lines = [say("sources", sources=inert(say.desk.listing(named)))] if named else []
        lines += [say("by_rules")] * self.model.is_rules
        return "\n\n".join(["---", *lines, say("report_footer", day=self.now.date())])
