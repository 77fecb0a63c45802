"""A real `glassdesk serve`, and the ways in which A2A callers reach it."""

import json
import os
import subprocess
import time
import uuid
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory

from tests.support.cli import spawn

ENDED = ("completed", "failed", "canceled")
PATIENCE = 120  # seconds
# The server is killed at the end, and Python would warn of the semaphores that it then clears away.
_SETTINGS = {"GLASSDESK_OFFLINE": "true", "PYTHONWARNINGS": "ignore:resource_tracker"}


@dataclass
class Service:
    process: subprocess.Popen
    url: str
    headers: dict
    http: httpx.Client

    def post(self, method, params, headers=None):
        return self.http.post("/", json=request(method, params), headers=headers).json()

    def result(self, method, params, headers=None):
        answer = self.post(method, params, headers)
        assert "error" not in answer, answer
        return answer["result"]

    def stream(self, method, params):
        with self.http.stream("POST", "/", json=request(method, params)) as response:
            for line in response.iter_lines():
                if line.startswith("data:"):
                    yield json.loads(line.removeprefix("data:"))

    def start(self, text, **metadata):
        return self.result("message/send", early_message(text) | {"metadata": metadata})["task"][
            "id"
        ]

    def get(self, task_id):
        return self.result("tasks/get", {"taskId": task_id})["task"]

    def wait(self, task_id, until=lambda task: task["status"] in ENDED, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not until(task := self.get(task_id)):
            assert time.monotonic() < deadline, f"{task_id} is still {task['status']}"
            time.sleep(0.05)
        return task

    @asynccontextmanager
    async def sdk_client(self, version="1.0", **config):
        """The SDK's client, set up from the card, with only this version left to choose."""
        options = {"headers": self.headers, "trust_env": False, "verify": False}
        async with httpx.AsyncClient(**options, timeout=PATIENCE) as http:
            card = await A2ACardResolver(http, self.url).get_agent_card()
            [chosen] = [
                each for each in card.supported_interfaces if each.protocol_version == version
            ]
            del card.supported_interfaces[:]
            card.supported_interfaces.append(chosen)
            yield ClientFactory(ClientConfig(httpx_client=http, **config)).create(card)


@contextmanager
def a2a_service(home, **settings):
    environment = os.environ | _SETTINGS | {"GLASSDESK_HOME": str(home)} | settings
    token = settings.get("API_AGENT_TOKEN")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with spawn("serve", "--port", 0, "--json", env=environment, cwd=home, stderr=None) as process:
        try:
            started = json.loads(process.stdout.readline())
            assert started["ok"], started
            url = started["data"]["url"]
            options = {"headers": headers, "trust_env": False, "verify": False}
            with httpx.Client(base_url=url, **options, timeout=PATIENCE) as http:
                yield Service(process, url, headers, http)
        finally:
            process.kill()


def request(method, params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def early_message(text):
    return {"message": {"parts": [{"type": "text", "text": text}]}}


def message(text, **fields):
    """The params of a 0.3 message."""
    parts = [{"kind": "text", "text": text}]
    sent = {"kind": "message", "messageId": str(uuid.uuid4()), "role": "user", "parts": parts}
    return {"message": sent | fields}


def sdk_message(text, **metadata):
    sent = types.Message(
        message_id=str(uuid.uuid4()),
        role=types.Role.ROLE_USER,
        parts=[types.Part(text=text)],
        metadata=metadata,
    )
    return types.SendMessageRequest(message=sent)
