"""A default analysis against an endpoint of fixed latency: calls, depth, caching and CPU."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.targets import Targets
from glassdesk.research.roster import role
from tests.support.desk import depth, import_apple, play_role, role_of
from tests.support.model_endpoint import ModelEndpoint, prompt_text

LATENCY = 0.3
REPEATS = 5
# Words that each brief allows, less a margin, so that prompts grow as in a real run.
FILLER = "The evidence points both ways, and the reader should weigh each side with care. "
SENTENCES = 16

# Times the command after importing every module that an identical first run had to load.
CHILD = """
import contextlib, importlib, json, sys, time
listing = sys.argv.pop(1)
for name in json.load(open(listing)):
    try:
        importlib.import_module(name)
    except ImportError:
        pass
from glassdesk.cli.main import main
before = time.process_time()
with contextlib.suppress(SystemExit):
    main()
print(time.process_time() - before, file=sys.stderr)
json.dump([name for name in sys.modules if name != "__main__"], open(listing, "w"))
"""


def report(body):
    reply = play_role(body)
    if not isinstance(reply, str):
        return reply
    # Two analysts have no evidence on Apple, and a figure from them would be withheld.
    figures = "Revenue is $400.4B, the net margin 24.3% and the P/E 31.4. "
    has_evidence = role(role_of(body)).evidence not in (["shareholders"], ["products"])
    return f"{reply} {figures * 3 * has_evidence}{FILLER * SENTENCES}"


def measure(home, *flags):
    listing = home / "modules.json"
    if not listing.exists():
        listing.write_text("[]")
    with ModelEndpoint(report, LATENCY) as endpoint:
        settings = {
            "GLASSDESK_HOME": str(home),
            "GLASSDESK_OFFLINE": "true",
            "OPENAI_BASE_URL": endpoint.url,
            "MODEL_NAME": "gpt-4o-mini",
        }
        arguments = ["analyze", "Analyze Apple Inc. stock", "--as-of", "2025-06-02", "--json"]
        done = subprocess.run(
            [sys.executable, "-c", CHILD, listing, *arguments, *flags],
            env=os.environ | settings,
            cwd=home,
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
    assert json.loads(done.stdout)["data"]["decision"]["status"] == "decided"
    return endpoint, float(done.stderr.splitlines()[-1])


def shared_length(one, other):
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071  by character is the point


def repeated_share(prompts):
    repeated = sum(
        max((shared_length(prompt, other) for other in prompts[:index]), default=0)
        for index, prompt in enumerate(prompts)
    )
    return 100 * repeated / sum(map(len, prompts))


def as_cached(body):
    """In the order that providers cache: tools, then messages, with the output schema last."""
    return (
        json.dumps(body.get("tools")) + prompt_text(body) + json.dumps(body.get("response_format"))
    )


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        import_apple(home)
        measure(home)
        runs = [measure(home) for _ in range(REPEATS)]
        fast, _ = measure(home, "--fast")
    endpoint = runs[0][0]
    targets.exactly("model calls", len(endpoint.requests), 15)
    targets.exactly("calls deep", depth(endpoint.timings), 10)
    targets.exactly("calls deep with --fast", depth(fast.timings), 6)
    for name, flatten in (("with tools and schemas", as_cached), ("messages only", prompt_text)):
        share = repeated_share([flatten(body) for body in endpoint.requests])
        targets.at_least(f"prompt text repeating an earlier prefix, {name}", share, 60, "%")
    targets.at_most("CPU beyond imports", statistics.median(cpu for _, cpu in runs), 0.5, " s")
    targets.finish()


if __name__ == "__main__":
    main()
