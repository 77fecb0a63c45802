"""Installs a wheel into a new environment, and uses it outside the checkout in an ASCII locale."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def check(folder, wheel):
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    install = ["install", "--quiet", "--constraint", ROOT / "constraints.txt", wheel]
    subprocess.run([programs / "python", "-m", "pip", *install], check=True)

    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    ascii_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    where = {"cwd": folder, "env": kept | ascii_locale | {"GLASSDESK_HOME": str(folder / "home")}}

    def data_of(*arguments):
        started = time.monotonic()
        command = [programs / "glassdesk", *arguments, "--json"]
        answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, **where).stdout)
        assert answer["ok"], answer["error"]["message"]
        print(f"glassdesk {' '.join(arguments)}: {time.monotonic() - started:.1f} s", flush=True)
        return answer["data"]

    demo = data_of("demo", "--lang", "zh")
    assert demo["decision"]["status"] == "decided"
    assert [order["status"] for order in demo["orders"]] == ["refused", "filled"]
    assert demo["backtest"]["total_trades"] > 0
    assert demo["contest"]["status"] == "completed"
    for suffix, start in (("pdf", b"%PDF"), ("docx", b"PK"), ("html", b"<!")):
        data_of("--demo", "runs", "export", demo["run_id"], "--out", f"report.{suffix}")
        assert (folder / f"report.{suffix}").read_bytes().startswith(start)

    command = [programs / "glassdesk", "--demo", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **where) as server:
        try:
            started = json.loads(server.stdout.readline())["data"]
            token = {"Authorization": f"Bearer {started['operator_token']}"}
            for path in ("/", "/openapi.json", "/.well-known/agent-card.json"):
                request = urllib.request.Request(started["url"] + path, headers=token)
                with urllib.request.urlopen(request, timeout=60) as page:
                    assert b"glassdesk" in page.read(), path
        finally:
            server.terminate()
    print(f"{wheel} works on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        wheel = sys.argv[1] if sys.argv[1:] else max((ROOT / "dist").glob("*.whl"))
        check(Path(scratch), wheel)
