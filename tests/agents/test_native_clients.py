"""Anthropic's and Google's real clients, against loopback stand-ins for their servers."""

import json
from dataclasses import replace

import pytest

from glassdesk.agents.turns import ModelUnusable, Section, TurnFailed
from glassdesk.agents.usage import usage_of
from tests.agents.parts import BUY, Verdict, closed_url, counting_tool, turn
from tests.support.model_endpoint import Raw, http_error

# Older models, for their well-known prices.
pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")
CLAUDE, GEMINI = "anthropic:claude-sonnet-4-5", "google:gemini-2.5-flash"
KEYS = {"ANTHROPIC_API_KEY": "anthropic-test-key", "GEMINI_API_KEY": "google-test-key"}


def claude(*content, stop="end_turn", **usage):
    blocks = [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": blocks}
    counts = {"input_tokens": 1000, "output_tokens": 100, **usage}
    return Raw({**message, "model": "claude-sonnet-4-5", "stop_reason": stop, "usage": counts})


def gemini(*content, stop="STOP"):
    parts = [{"text": c} if isinstance(c, str) else c for c in content]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": stop}
    counts = {"promptTokenCount": 1000, "candidatesTokenCount": 100}
    return Raw({"candidates": [candidate], "usageMetadata": counts, "modelVersion": GEMINI[7:]})


def test_anthropic_gets_cache_points_on_shared_text_and_is_priced(serve, play, journal):
    endpoint = serve(claude("A report.", cache_read_input_tokens=2000))
    sections = [Section(f"Part {n}") for n in range(6)]
    assert play(turn(sections=sections), endpoint.model(CLAUDE, **KEYS)).text == "A report."
    (message,) = endpoint.requests[0]["messages"]
    marked = [block["text"] for block in message["content"] if "cache_control" in block]
    assert marked == ["Part 2", "Part 3", "Part 4"]
    assert endpoint.paths[0].startswith("/v1/messages")
    assert KEYS["ANTHROPIC_API_KEY"] in str(endpoint.headers[0])
    usage = usage_of(journal())
    assert (usage.input_tokens, usage.cached_tokens) == (3000, 2000)
    assert usage.cost_usd == pytest.approx((1000 * 3 + 2000 * 0.3 + 100 * 15) / 1e6)


def test_anthropic_gets_its_signed_thinking_back_then_a_schema(serve, play):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    use = {"type": "tool_use", "id": "toolu_1", "name": "get_price", "input": {"symbol": "AAPL"}}
    endpoint = serve(claude(thinking, use, stop="tool_use"), claude("Up."), claude(json.dumps(BUY)))
    tool, calls = counting_tool()
    played, model = turn(tools=[tool], output_type=Verdict), endpoint.model(CLAUDE, **KEYS)
    reply = play(played, model)
    assert (reply.output, calls[0][0]) == (Verdict(**BUY), {"symbol": "AAPL"})
    _, said, result = endpoint.requests[1]["messages"]
    assert said["content"] == [thinking, use]
    assert result["content"][0]["tool_use_id"] == "toolu_1"
    assert endpoint.requests[2]["output_config"]["format"]["type"] == "json_schema"
    assert play(played, model, replaying=True) == reply


def test_the_calls_that_a_cut_off_reply_loses_are_not_sent_back(serve, play):
    uses = [
        {"type": "tool_use", "id": f"toolu_{n}", "name": "get_price", "input": {}} for n in "12"
    ]
    endpoint = serve(claude("Looking.", *uses, stop="max_tokens"), claude("Up."))
    tool, calls = counting_tool()
    reply = play(turn(tools=[tool], cut_off_calls=1), endpoint.model(CLAUDE, **KEYS))
    assert (reply.text, len(calls)) == ("Up.", 1)
    _, said, _ = endpoint.requests[1]["messages"]
    assert said["content"] == [{"type": "text", "text": "Looking."}, uses[0]]


def test_a_claude_without_schemas_gets_the_output_tool(serve, play):
    endpoint = serve(claude({"type": "tool_use", "id": "t", "name": "submit_answer", "input": BUY}))
    reply = play(turn(output_type=Verdict), endpoint.model("anthropic:claude-3-haiku", **KEYS))
    assert reply.output == Verdict(**BUY)
    assert [tool["name"] for tool in endpoint.requests[0]["tools"]] == ["submit_answer"]


def test_google_gets_its_thought_signature_back_then_a_schema(serve, play, journal):
    call = {"functionCall": {"name": "get_price", "args": {}}, "thoughtSignature": "c2lnbmVk"}
    endpoint = serve(gemini(call), gemini("Up."), gemini(json.dumps(BUY)))
    tool, _ = counting_tool()
    reply = play(turn(tools=[tool], output_type=Verdict), endpoint.model(GEMINI, **KEYS))
    assert reply.output == Verdict(**BUY)
    assert endpoint.paths[0] == "/v1beta/models/gemini-2.5-flash:generateContent"
    _, said, result = endpoint.requests[1]["contents"]
    assert said["parts"][0]["thoughtSignature"] == "c2lnbmVk"
    assert "201.7" in json.dumps(result["parts"][0]["functionResponse"])
    assert endpoint.requests[2]["generationConfig"]["responseMimeType"] == "application/json"
    assert usage_of(journal()).cost_usd == pytest.approx(3 * (1000 * 0.3 + 100 * 2.5) / 1e6)


@pytest.mark.parametrize(
    ("spec", "too_long", "cut"),
    [
        (CLAUDE, "prompt is too long: 9000 tokens > 8000 maximum", claude("A", stop="max_tokens")),
        (
            GEMINI,
            "The input token count (9000) exceeds the maximum number of tokens allowed (8000).",
            gemini("A", stop="MAX_TOKENS"),
        ),
    ],
)
def test_overload_a_full_window_and_a_cut_off_reply(serve, play, spec, too_long, cut):
    endpoint = serve(http_error(503), Raw("<html>"), http_error(400, too_long), cut)
    reply = play(turn(sections=[Section("word " * 7000, True)]), endpoint.model(spec, **KEYS))
    assert reply.text == "A"
    assert "cut off" in reply.notes[-1]
    assert "shortened" in reply.notes[0]


@pytest.mark.parametrize(
    ("spec", "error", "setting"),
    [
        (CLAUDE, http_error(401, "invalid x-api-key"), "ANTHROPIC_API_KEY"),
        (CLAUDE, http_error(400, "Your credit balance is too low"), "no credit"),
        (GEMINI, http_error(400, "API key not valid."), "GOOGLE_API_KEY"),
        (GEMINI, http_error(404, "models/x is not found for API version"), "does not serve"),
    ],
)
def test_an_unusable_model_is_called_once(serve, play, spec, error, setting):
    endpoint = serve(error)
    with pytest.raises(ModelUnusable, match=setting):
        play(turn(), endpoint.model(spec, **KEYS))
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("spec", [CLAUDE, GEMINI])
def test_a_server_error_is_retried_by_the_runner_alone(serve, play, spec):
    endpoint = serve(http_error(500))
    with pytest.raises(TurnFailed, match="failed 2 times"):
        play(turn(), endpoint.model(spec, **KEYS), max_retries=1)
    assert len(endpoint.requests) == 2
    with pytest.raises(ModelUnusable, match="Cannot reach"):
        play(turn(), replace(endpoint.model(spec, **KEYS), base_url=closed_url()))


@pytest.mark.parametrize(("name", "reply"), [(CLAUDE, claude), (GEMINI, gemini)])
def test_a_reply_is_read_only_up_to_the_limit(serve, play, monkeypatch, name, reply):
    monkeypatch.setattr("glassdesk.agents.native_clients.MAX_REPLY_BYTES", 1000)
    endpoint = serve(*[reply("a" * 1000)] * 10)
    with pytest.raises(TurnFailed, match="over 1,000 bytes"):
        play(turn(), endpoint.model(name, **KEYS))
