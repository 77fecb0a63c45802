"""From process start to the answer to `tools/list`, against an empty server on the same SDK."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.targets import Targets

ROUNDS = 9
EMPTY = [sys.executable, "-c", "from mcp.server import MCPServer; MCPServer('empty').run()"]
OURS = [sys.executable, "-m", "glassdesk", "mcp"]
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


def send(server, **message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"] if "id" in message else None


def seconds_to_list(command, home):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | {"GLASSDESK_HOME": home}, **options) as server:
        send(server, id=1, method="initialize", params=HELLO)
        send(server, method="notifications/initialized")
        tools = send(server, id=2, method="tools/list")["tools"]
        elapsed = time.perf_counter() - start
    if bool(tools) != (command is OURS):
        sys.exit(f"Unexpected listing of {len(tools)} tools.")
    return elapsed


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as home:
        pairs = [(seconds_to_list(EMPTY, home), seconds_to_list(OURS, home)) for _ in range(ROUNDS)]
    targets.note("empty server, median", statistics.median(empty for empty, _ in pairs), " s")
    targets.note("glassdesk mcp, median", statistics.median(ours for _, ours in pairs), " s")
    ratio = statistics.median(ours / empty for empty, ours in pairs)
    targets.at_most(f"median ratio of {ROUNDS} pairs", ratio, 1.5, "×")
    targets.finish()


if __name__ == "__main__":
    main()
