"""The course of one turn. It depends on recorded replies alone, so a replay takes the same one."""

import json
from collections import Counter
from dataclasses import replace

from pydantic import BaseModel

from glassdesk.agents.choice import ModelChoice
from glassdesk.agents.prompt import MAX_RESULT_CHARS, OUTPUT_TOOL, Prompt, Style, shorten
from glassdesk.agents.recorded import RecordedTurn
from glassdesk.agents.replies import NotJson, Unreadable, has_unread_tool_call, typed_output
from glassdesk.agents.turns import Reply, ToolCall, Turn, TurnFailed
from glassdesk.agents.wire import Completion, Exchange, Feature, Invocation
from glassdesk.core.text import one_line

MAX_UNUSABLE_REPLIES = 3
LOOP_REPEATS = 3
_FEWEST_USEFUL_TOKENS = 256
_MOST_CHARS_PER_TOKEN = 8


class Conversation:
    def __init__(self, turn: Turn, model: ModelChoice, recorded: RecordedTurn) -> None:
        self._turn = turn
        self._model = model
        self._recorded = recorded
        self._tools = {tool.name: tool for tool in turn.tools}
        self._prompt = Prompt(turn, model, tools_closed=turn.max_steps < 1)
        self._style = Style(model.max_tokens)
        self._tool_calls: list[ToolCall] = []
        self._seen: Counter[str] = Counter()
        self._notes: dict[str, None] = {}
        self._unusable = 0
        self._closed_for_garbling = False

    async def play(self) -> Reply:
        try:
            while True:
                call = await self._recorded.next_reply(self._prompt, self._style)
                completion, self._style = call.completion, call.style
                self._note_workarounds(completion)
                if completion.invocations and call.offered_tools:
                    reply = await self._run_tools(completion)
                else:
                    reply = self._read(completion, call.offered_tools)
                if reply:
                    return reply
        except TurnFailed as error:
            error.tool_calls = tuple(self._tool_calls)
            raise

    async def _run_tools(self, completion: Completion) -> Reply | None:
        kept = completion.invocations[: self._turn.cut_off_calls]
        if completion.finish == "length" and len(kept) < len(completion.invocations):
            self._note("The model wrote tool calls until it was cut off, so not all were run.")
            completion = replace(completion, invocations=kept)
        calls, ended = [], False
        for index, invocation in enumerate(completion.invocations):
            call = await self._recorded.run_tool(index, invocation, self._tools)
            calls.append(call)
            tool = self._tools.get(call.name)
            ended = bool(tool and tool.ends_turn and call.answer.get("ok"))
            if ended:
                break
        self._tool_calls += calls
        if ended or (self._turn.stop_phrase and self._turn.stop_phrase in completion.text):
            return self._reply(completion.text)
        self._add_tool_step(completion, calls)
        if reason := self._reason_to_stop(calls):
            self._note(reason)
            if self._turn.tools_required and not self._turn.output_type:
                return self._reply(completion.text)
            self._prompt.tools_closed = True
        return None

    def _add_tool_step(self, completion: Completion, calls: list[ToolCall]) -> None:
        results = [json.dumps(call.answer, ensure_ascii=False) for call in calls]
        for call, result in zip(calls, results, strict=True):
            if len(result) > MAX_RESULT_CHARS:
                self._note(f"A result of {call.name} was shortened for the model.")
        # Servers parse the history too, so malformed arguments must not go back as they came.
        invocations = [
            Invocation(asked.id, asked.name, json.dumps(call.arguments, ensure_ascii=False))
            for asked, call in zip(completion.invocations, calls, strict=True)
        ]
        step = Exchange(replace(completion, invocations=invocations), results)
        self._prompt.tool_steps.append(step)
        self._prompt.correction = None
        self._unusable = 0

    def _reason_to_stop(self, calls: list[ToolCall]) -> str | None:
        """A step is a repeat if all its answers are too: a second purchase has a new one."""
        made = {json.dumps(vars(call), sort_keys=True) for call in calls}
        self._seen.update(made)
        if all(self._seen[call] >= LOOP_REPEATS for call in made):
            return f"The model kept repeating a call to {calls[0].name}, so its tools were closed."
        if len(self._prompt.tool_steps) >= self._turn.max_steps:
            return f"The model used all {self._turn.max_steps} of its tool steps (max_steps)."
        return None

    def _read(self, completion: Completion, offered_tools: bool) -> Reply | None:
        cut_off = completion.finish == "length"
        if completion.finish == "refusal":
            self._reject(completion, f"it was a refusal: {one_line(completion.text, 200)!r}")
        elif self._turn.output_type:
            return self._read_typed(completion, self._turn.output_type, offered_tools)
        elif completion.invocations or has_unread_tool_call(completion.text):
            if not self._turn.tools_required and self._unusable >= self._turn.tool_retries:
                self._closed_for_garbling |= not self._prompt.tools_closed
                self._prompt.tools_closed = True
            self._reject(completion, "it was a tool call that cannot be run")
        elif not completion.text:
            self._make_room(completion)
            self._reject(completion, "it was cut off" if cut_off else "it was empty")
        elif cut_off and not self._unusable and self._make_room(completion):
            self._reject(completion, "it was cut off")
        else:
            if cut_off:
                self._note("The reply was cut off at the model's output limit, and is incomplete.")
            return self._reply(completion.text)
        return None

    def _read_typed(
        self, completion: Completion, output_type: type[BaseModel], offered_tools: bool
    ) -> Reply | None:
        submitted = [c.arguments for c in completion.invocations if c.name == OUTPUT_TOOL]
        completion = replace(
            completion, text=submitted[0].strip() if submitted else completion.text
        )
        try:
            return self._reply(*typed_output(completion.text, output_type))
        except Unreadable as error:
            problem, format_ignored = str(error), isinstance(error, NotJson)
        if offered_tools:  # done with its tools; now hold it to the type
            self._prompt.tools_closed = True
            self._correct(completion, "Now give that answer in the format asked for.")
            return None
        if completion.finish == "length":
            self._make_room(completion)
            problem = "it was cut off, so keep it shorter"
        elif format_ignored:  # a server that cannot keep a format may not say so
            features = self._prompt.request(self._style).features
            self._style = self._style.without(*features & {Feature.SCHEMA, Feature.OUTPUT_TOOL})
            problem = problem if completion.text else "it was empty"
        self._reject(completion, problem)
        return None

    def _make_room(self, completion: Completion) -> bool:
        """After a cut-off reply, change what left it no room. False if it simply ran long."""
        style, written = self._style, completion.output_tokens
        if completion.finish != "length":
            return False
        if written >= style.max_tokens * 0.9:
            if len(completion.text) < style.max_tokens:  # reasoning took the allowance
                self._style = replace(style, max_tokens=style.max_tokens * 2)
        elif 0 < written < _FEWEST_USEFUL_TOKENS or (written and self._turn.output_type):
            window = completion.input_tokens + written  # the prompt took the window
            if completion.input_tokens > window * 0.75:
                self._style = self._prompt.shrunk(style, window, completion.input_tokens) or style
        return self._style != style

    def _reject(self, completion: Completion, problem: str) -> None:
        self._unusable += 1
        if self._unusable < MAX_UNUSABLE_REPLIES:
            # Told only to answer again, a small model takes it that its verdict was wrong.
            advice = "Correct only that, and keep any conclusion you had reached."
            self._correct(completion, f"That reply could not be used: {problem}. {advice}")
            return
        self._recorded.give_up(
            f"{self._model.label} gave no usable reply in {self._unusable} tries (the last: "
            f"{problem}). Resume the run to try again, or use another model."
        )
        self._unusable, self._prompt.correction = 0, None
        if self._closed_for_garbling:  # a resumed turn gets a fresh chance
            self._prompt.tools_closed = self._closed_for_garbling = False
        self._style = replace(self._style, max_tokens=self._model.max_tokens)

    def _correct(self, completion: Completion, remark: str) -> None:
        shown = shorten(completion.text, 400 if completion.finish == "length" else 3000)
        echo = None if completion.invocations else completion.echo
        self._prompt.correction = Exchange(Completion(shown or "(nothing)", echo=echo), (), remark)

    def _note_workarounds(self, completion: Completion) -> None:
        style = self._style
        if self._tools and Feature.TOOLS in style.refused:
            self._note("The model refused the tools, so it worked from the prompt alone.")
        if not style.room_for_tools:
            self._note("The tools were left out to fit the model's context window.")
        if style.piece_chars:
            self._note("The prompt was shortened to fit the model's context window.")
        if Feature.TEMPERATURE in style.refused:
            self._note("The model refused MODEL_TEMPERATURE, and ran at its own default.")
        if self._model.provider == "ollama" and not style.piece_chars:
            sent = sum(len(section.text) for section in self._turn.sections)
            if 0 < completion.input_tokens * _MOST_CHARS_PER_TOKEN < sent:
                self._note(
                    "Ollama seems to have dropped part of the prompt. "
                    "Start it with a higher OLLAMA_CONTEXT_LENGTH."
                )

    def _note(self, note: str) -> None:
        self._notes[note] = None

    def _reply(self, text: str, output: BaseModel | None = None) -> Reply:
        return Reply(text, output, tuple(self._tool_calls), tuple(self._notes))
