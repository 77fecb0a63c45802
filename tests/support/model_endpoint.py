"""A scripted Chat Completions endpoint on loopback.

    with ModelEndpoint(lambda body: "A report.") as endpoint:
        model = endpoint.model()  # or OPENAI_BASE_URL=endpoint.url

A script takes the parsed request and returns a string (the reply's text), a dict (sent as JSON
text), or what one of the helpers here makes.
"""

import contextlib
import itertools
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from glassdesk.agents.choice import choose_model

_call_numbers = itertools.count(1)


@dataclass
class Message:
    fields: dict
    finish_reason: str = "stop"
    usage: dict | None = None  # by default, a token for every four characters


@dataclass
class Raw:
    body: object  # a string is sent as it is; None drops the connection
    status: int = 200
    headers: dict = field(default_factory=dict)


def text(content, finish_reason="stop", usage=None, **fields):
    return Message({"content": content, **fields}, finish_reason, usage)


def tool_calls(*calls, content=None, **fields):
    """Each call is a name and its arguments. A string of arguments is sent as it is."""
    listed = [
        {
            "id": f"call_{next(_call_numbers)}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            },
        }
        for name, arguments in calls
    ]
    return Message({"content": content, "tool_calls": listed, **fields}, "tool_calls")


def tool_call(name, arguments=None, **fields):
    return tool_calls((name, arguments or {}), **fields)


def http_error(status, message="error", headers=None, **fields):
    return Raw({"error": {"message": message, **fields}}, status, headers or {})


def in_order(*replies):
    """A script that gives these replies in turn, and then repeats the last."""
    remaining = itertools.chain(replies, itertools.repeat(replies[-1]))
    return lambda body: next(remaining)


def prompt_text(body):
    return "\n\n".join(message.get("content") or "" for message in body["messages"])


def requested_schema(body):
    """The JSON schema of `response_format`, or None."""
    return body.get("response_format", {}).get("json_schema", {}).get("schema")


class ModelEndpoint:
    def __init__(self, script=None, latency=0.0):
        self.script = script or (lambda body: "A scripted reply.")
        self.latency = latency
        self.requests = []
        self.headers = []
        self.paths = []
        self.timings = []  # [start, end] of each request, by time.monotonic()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def model(self, spec="scripted", **settings):
        """The choice that these settings give when the provider's address is this endpoint."""
        provider = spec.partition(":")[0].upper() if ":" in spec else "OPENAI"
        values = {f"{provider}_BASE_URL": self.url, **settings}
        return choose_model(spec, lambda *names: next(filter(None, map(values.get, names)), None))

    def answer(self, path, headers, body):
        timing = [time.monotonic(), None]
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.paths.append(path)
            self.timings.append(timing)
        reply = self.script(body)
        time.sleep(self.latency)
        timing[1] = time.monotonic()
        return reply if isinstance(reply, Raw) else Raw(_completion(reply, body))


def _completion(reply, body):
    if not isinstance(reply, Message):
        reply = text(reply if isinstance(reply, str) else json.dumps(reply))
    usage = reply.usage
    if usage is None:
        read, written = len(prompt_text(body)) // 4 + 1, len(json.dumps(reply.fields)) // 4
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        }
    message = {"role": "assistant", **reply.fields}
    return {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        "usage": usage,
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the client was cancelled or killed
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.endpoint.answer(self.path, self.headers, body)
        if reply.body is None:
            self.close_connection = True
            return
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
