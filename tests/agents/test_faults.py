"""What servers and models get wrong."""

import asyncio
import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.agents.prompt import shorten
from glassdesk.agents.replies import visible_text
from glassdesk.agents.runner import Runner
from glassdesk.agents.turns import ModelUnusable, Section, TurnFailed
from tests.agents.parts import BUY, Verdict, closed_url, counting_tool, turn
from tests.support.model_endpoint import Raw, http_error, prompt_text, text, tool_call

JSON = json.dumps(BUY)
LONG = "\n".join(f"Day {day} closed at 123.45" for day in range(2000))


@pytest.mark.parametrize(
    "fault",
    [
        http_error(429),
        http_error(500),
        http_error(200, "Provider returned error", code=502),
        http_error(400, "Failed to call a function", code="tool_use_failed"),
        Raw("<html>Bad gateway</html>", 502),
        Raw("<html>Just a moment</html>"),
        Raw({"choices": []}),
        Raw('{"choices": [{"mess'),
        Raw(None),
        text(""),
        text(None, reasoning_content="Only thoughts."),
        text("<think>Never closed"),
        text('<tool_call>{"name": "x"}</tool_call>'),
        text(None, refusal="I cannot."),
    ],
)
def test_a_passing_fault_costs_one_more_request(serve, play, fault):
    endpoint = serve(fault, "A report.")
    assert play(turn(), endpoint.model()).text == "A report."
    assert len(endpoint.requests) == 2


def test_retry_after_is_obeyed_unless_it_is_too_long(serve, play):
    endpoint = serve(http_error(429, headers={"Retry-After": "0.3"}), "A report.")
    play(turn(), endpoint.model())
    assert endpoint.timings[1][0] - endpoint.timings[0][1] >= 0.3
    for error in (
        http_error(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
        http_error(429, details=[{"retryDelay": "3600s"}]),
    ):
        with pytest.raises(TurnFailed, match="asks for a wait"):
            play(turn(), serve(error).model(), role="other")


def test_a_retry_after_date_beyond_any_calendar_is_ignored(serve, play):
    refusal = http_error(429, headers={"Retry-After": f"Fri, 01 Jan {10**30} 00:00:00 GMT"})
    assert play(turn(), serve(refusal, "A report.").model()).text == "A report."


def test_a_slow_model_is_tried_twice(serve, play):
    with pytest.raises(TurnFailed, match=r"2 times.*MODEL_TIMEOUT"):
        play(turn(), serve("Late.", latency=1).model(MODEL_TIMEOUT="0.1"))


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (http_error(401, "Incorrect API key provided: sk-faults-test"), "OPENAI_API_KEY"),
        (http_error(403), "OPENAI_API_KEY"),
        (http_error(200, "No auth", code=401), "OPENAI_API_KEY"),
        (http_error(402), "no credit"),
        (http_error(429, "You exceeded your quota", code="insufficient_quota"), "no credit"),
        (http_error(404, 'model "scripted" not found, try pulling it first'), "model's name"),
        (http_error(400, "Model Not Exist"), "model's name"),
        (Raw("", 307, {"Location": "/elsewhere"}), "OPENAI_BASE_URL"),
    ],
)
def test_an_unusable_model_is_not_retried(serve, play, error, advice):
    endpoint = serve(error)
    with pytest.raises(ModelUnusable, match=advice) as raised:
        play(turn(output_type=Verdict), endpoint.model(OPENAI_API_KEY="sk-faults-test"))
    assert "sk-faults-test" not in raised.value.message
    assert (raised.value.code, len(endpoint.requests)) == ("model_error", 1)


def test_a_wrong_address_is_named_without_its_password(serve, play):
    model = serve(Raw("<html>Welcome</html>")).model()
    with pytest.raises(ModelUnusable, match="not a model endpoint"):
        play(turn(), model)
    url = closed_url()
    with pytest.raises(ModelUnusable, match=f"Cannot reach {url} "):
        play(turn(), replace(model, base_url=url.replace("//", "//me:hidden@")))


def refusing(messages, reply):
    def script(body):
        refused = [messages[name] for name in messages if name in body]
        return http_error(400, refused[0]) if refused else reply(body)

    return script


def verdict(body):
    return tool_call("submit_answer", BUY) if "tools" in body else BUY


REFUSALS = {
    "temperature": "Unsupported value: 'temperature' does not support 0.2 with this model.",
    "max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
    "response_format": "This response_format type is unavailable now",
    "tool_choice": "deepseek-reasoner does not support this tool_choice",
    "tools": "library/gemma3:4b does not support tools",
}


@pytest.mark.parametrize(
    ("count", "left"),
    [
        (1, "max_tokens response_format"),
        (2, "max_completion_tokens response_format"),
        (3, "max_completion_tokens tools tool_choice"),
        (4, "max_completion_tokens tools"),
        (5, "max_completion_tokens"),
    ],
)
def test_a_refused_parameter_is_dropped_and_remembered(serve, play, journal, count, left):
    endpoint = serve(refusing(dict(list(REFUSALS.items())[:count]), verdict))
    decide, model = turn(output_type=Verdict), endpoint.model(MODEL_TEMPERATURE="0.2")

    async def main():
        async with Runner() as runner:
            return [await runner.play(decide, model, journal().steps(role)) for role in "ab"]

    first, second = asyncio.run(main())
    assert first.output == second.output == Verdict(**BUY)
    assert len(endpoint.requests) == count + 2
    assert set(endpoint.requests[-1]) == {"model", "messages", *left.split()}
    assert play(decide, model, role="b", replaying=True) == second


def test_a_refusal_without_a_reason_falls_back_as_far_as_it_can(serve, play):
    endpoint = serve(refusing(dict.fromkeys(["response_format", "tools"], "Bad request"), verdict))
    assert play(turn(output_type=Verdict), endpoint.model()).output == Verdict(**BUY)
    with pytest.raises(TurnFailed, match="Content Exists Risk"):
        play(turn(), serve(http_error(400, "Content Exists Risk")).model(), role="other")


@pytest.mark.parametrize(
    "error",
    [
        http_error(400, REFUSALS["tools"]),
        http_error(404, "No endpoints found that support tool use."),
        http_error(500, "tools param requires --jinja flag"),
        http_error(400, '"auto" tool choice requires --enable-auto-tool-choice'),
    ],
)
def test_a_model_without_tools_reports_but_does_not_trade(serve, play, error):
    model = serve(lambda body: error if "tools" in body else "A report.").model()
    tools = [counting_tool()[0]]
    assert "refused the tools" in play(turn(tools=tools), model).notes[0]
    with pytest.raises(TurnFailed, match="cannot call tools"):
        play(turn(tools=tools, tools_required=True), model, role="contestant")


def test_a_refused_system_role_moves_into_the_user_message(serve, play):
    endpoint = serve(http_error(400, "System role not supported"), "A report.")
    play(turn(), endpoint.model())
    (message,) = endpoint.requests[1]["messages"]
    assert message["content"].startswith("You work at a desk.")


def test_reasoning_goes_back_until_it_is_refused(serve, play):
    call = tool_call("get_price", reasoning_content="I need the price.")
    call.fields["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "abc"}}
    endpoint = serve(call, http_error(400, "reasoning_content is not permitted"), "Done.")
    assert play(turn(tools=[counting_tool()[0]]), endpoint.model()).text == "Done."
    first, second = (body["messages"][2] for body in endpoint.requests[1:])
    assert first["reasoning_content"] == "I need the price."
    assert first["tool_calls"] == call.fields["tool_calls"]
    assert "reasoning_content" not in second


@pytest.mark.parametrize(
    "written",
    [
        "<think>a</think>\nReport",
        "a\n</think>\nReport",
        "Report<think>a",
        "<THINKING>a</THINKING>Rep<think>b</think>ort",
        "```markdown\nReport\n```",
        "Rep\x1bort",
    ],
)
def test_only_the_report_is_visible(written):
    assert visible_text(written) == "Report"


@pytest.mark.parametrize(
    "written",
    [
        f"```json\n{JSON}\n```",
        f"Here it is:\n```\n{JSON}\n```\nGood luck.",
        f"My answer:\n{JSON}",
        f'<think>{{"action": "sell", "confidence": 1}}</think>{JSON}',
    ],
)
def test_wrapped_json_is_read_at_once(serve, play, written):
    assert play(turn(output_type=Verdict), serve(written, "").model()).output == Verdict(**BUY)


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (f"I would never answer {JSON} here.", "exactly one JSON object"),
        (f"```\n{JSON}\n```\nor\n```\n{JSON}\n```", "exactly one JSON object"),
        ({"action": "buy", "confidence": 70}, "confidence: Input should be less than"),
        (text('{"action": "bu', "length"), "cut off"),
        (text(""), "empty"),
    ],
)
def test_a_bad_decision_is_asked_again_with_the_reason(serve, play, reply, told):
    endpoint = serve(reply, {"action": "sell", "confidence": 0.5})
    assert play(turn(output_type=Verdict), endpoint.model()).output.action == "sell"
    assert told in endpoint.requests[1]["messages"][-1]["content"]


def test_a_cut_off_report_says_so(serve, play):
    reply = play(turn(), serve(text("Revenue rose by", "length")).model())
    assert "cut off" in reply.notes[0]


def test_reasoning_that_takes_the_whole_allowance_gets_a_larger_one(serve, play):
    spent = {"prompt_tokens": 10, "completion_tokens": 4096}
    endpoint = serve(text("<think>On and on", "length", spent), "A report.")
    reply = play(turn(), endpoint.model())
    assert (reply.text, reply.notes) == ("A report.", ())
    assert [body["max_tokens"] for body in endpoint.requests] == [4096, 8192]


def test_a_prompt_that_leaves_no_room_for_the_reply_is_shortened(serve, play):
    endpoint = serve(text("The", "length", {"prompt_tokens": 8190, "completion_tokens": 2}), "All.")
    assert play(turn(sections=[Section(LONG, True)]), endpoint.model()).text == "All."
    assert len(prompt_text(endpoint.requests[1])) < 0.71 * len(LONG)


def small_window(wording, reply=lambda body: "A report."):
    def script(body):
        used = len(prompt_text(body) + json.dumps(body.get("tools"))) // 4
        return http_error(400, wording.format(used)) if used > 2000 else reply(body)

    return script


@pytest.mark.parametrize(
    ("wording", "requests"),
    [
        ("This model's maximum context length is 2000 tokens. Your messages resulted in {}.", 2),
        ("request ({} tokens) exceeds the available context size (2000 tokens)", 2),
        ("context_length_exceeded", 5),
    ],
)
def test_a_full_window_shortens_only_what_may_shrink(serve, play, wording, requests):
    endpoint = serve(small_window(wording))
    kept = [Section("Rule. " * 300), Section("A short report.", True), Section("Your brief.")]
    crowded = turn(sections=[Section(LONG, True), *kept])
    reply = play(crowded, endpoint.model())
    assert reply.notes == ("The prompt was shortened to fit the model's context window.",)
    assert len(endpoint.requests) == requests
    assert prompt_text(endpoint.requests[-1]).endswith("\n\n".join(part.text for part in kept))
    assert play(crowded, endpoint.model(), replaying=True) == reply
    with pytest.raises(TurnFailed, match="does not fit"):
        play(turn(sections=[Section(LONG)]), endpoint.model(), role="other")


def test_a_full_window_shortens_tool_results_and_sheds_large_tools(serve, play):
    def reply(body):
        return "Done." if "tool_result" in prompt_text(body) else tool_call("get_price")

    model = serve(small_window("prompt is too long: {} tokens > 2000 maximum", reply)).model()
    tool, calls = counting_tool(answer=lambda _: LONG)
    assert play(turn(tools=[tool]), model).text == "Done."
    assert len(calls) == 1
    model = serve(small_window("context_length_exceeded")).model()
    notes = play(turn(tools=[replace(tool, description=LONG[:9000])]), model, role="other").notes
    assert notes == ("The tools were left out to fit the model's context window.",)


def test_ollamas_silent_truncation_is_noted(serve, play):
    endpoint = serve(text("A report.", usage={"prompt_tokens": 2048, "completion_tokens": 3}))
    reply = play(turn(sections=[Section(LONG)]), endpoint.model("ollama:granite4:3b"))
    assert "OLLAMA_CONTEXT_LENGTH" in reply.notes[0]


@given(st.sampled_from([" ", "\n", "。", "|"]), st.integers(200, 900))
def test_shortening_never_splits_a_number(gap, limit):
    short = shorten(gap.join(["1,234.56"] * 200), limit)
    assert set(re.findall(r"[\d.,]+", short)) == {"1,234.56"}
    assert len(short) < limit + 30


def test_a_format_that_is_ignored_gives_way_to_the_output_tool_and_then_the_prompt(serve, play):
    endpoint = serve("I would buy.", "I would buy.", BUY)
    assert play(turn(output_type=Verdict), endpoint.model()).output == Verdict(**BUY)
    shapes = [("response_format" in body, "tools" in body) for body in endpoint.requests]
    assert shapes == [(True, False), (False, True), (False, False)]
