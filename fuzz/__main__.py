"""`python -m fuzz [TARGET ...] [--seconds N]`. It exits with 1 if anything was found."""

import argparse
import logging
import os
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from fuzz.running import Faults, attempt, cap_memory, fuzz
from fuzz.targets import TARGETS


def main() -> int:
    given = _arguments()
    out, again = given.out.absolute(), given.input and given.input.read_bytes()
    logging.basicConfig(handlers=[Faults()], level=logging.ERROR)
    cap_memory(given.megabytes)
    found = 0
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        os.environ.update(GLASSDESK_HOME=folder, GLASSDESK_OFFLINE="true")
        os.environ.pop("GLASSDESK_DATABASE_URL", None)
        for name in given.targets or TARGETS:
            target = TARGETS[name]()
            if given.input:
                outcomes, tried = [attempt(target, again, given.input_seconds)], 1
            else:
                outcomes, tried = fuzz(target, given.seed, given.seconds, given.input_seconds)
            findings = [outcome for outcome in outcomes if outcome.is_finding]
            print(f"{name}: {tried:,} inputs, {len(outcomes)} outcomes, {len(findings)} findings")
            for number, finding in enumerate(findings, 1):
                out.mkdir(parents=True, exist_ok=True)
                (path := out / f"{name}-{given.seed}-{number}").write_bytes(finding.data)
                print(f"  {finding.place}: {finding.detail[:120]!a}\n    {path}", flush=True)
            found += len(findings)
    return int(found > 0)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    add = parser.add_argument
    add("targets", nargs="*", metavar="TARGET", help=f"{', '.join(TARGETS)}. Default: all")
    add("--seconds", type=float, default=10, help="of CPU for each target, after its seeds (10)")
    add("--input-seconds", type=float, default=3, help="of CPU for one input (3)")
    add("--megabytes", type=int, default=3000, help="of address space (3000)")
    add("--seed", type=int, default=0, help="the same seed gives the same inputs (0)")
    add("--out", type=Path, default=Path(gettempdir(), "glassdesk-fuzz"), help="for findings")
    add("--input", type=Path, help="try only this saved input")
    given = parser.parse_args()
    if unknown := set(given.targets) - TARGETS.keys():
        parser.error(f"there is no target {min(unknown)}. Choose from {', '.join(TARGETS)}")
    return given


if __name__ == "__main__":
    sys.exit(main())
