"""Runs every benchmark, each in a process of its own. `python -m benchmarks.NAME` runs one."""

import subprocess
import sys
from pathlib import Path

RUNNABLE = 'if __name__ == "__main__":'

failed = []
for path in sorted(Path(__file__).parent.glob("[!_]*.py")):
    if RUNNABLE in path.read_text("utf-8"):
        print(f"\n== {path.stem}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{path.stem}"]).returncode:
            failed.append(path.stem)
sys.exit(f"Failed or missed a target: {', '.join(failed)}" if failed else 0)
