"""`glassdesk data import` on generated files. `--quick` leaves out the ten million bars.

Times are the command's CPU time, start-up included. It needs a system with `os.wait4`.
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import islice, product
from pathlib import Path
from string import ascii_uppercase

import numpy as np

from benchmarks.targets import Targets

MILLION = 1_000_000
DAYS = [str(day) for day in np.busday_offset("2015-01-02", np.arange(2500))]
MINUTES = [f"{minute // 60:02}:{minute % 60:02}" for minute in range(1440)]
FIGURES = "Open,High,Low,Close,Volume\n"


def figures(count, seed):
    random = np.random.default_rng(seed)
    closes = 100 * np.exp(np.cumsum(random.normal(0, 0.5 / count**0.5, count)))
    for close, volume in zip(closes, random.integers(1, 10**7, count), strict=True):
        yield f"{close * 0.999:.2f},{close * 1.01:.2f},{close * 0.99:.2f},{close:.2f},{volume}\n"


def symbols(bars):
    names = ("Q" + "".join(letters) for letters in product(ascii_uppercase, repeat=3))
    return list(islice(names, bars // len(DAYS)))


def many_symbols(folder, bars):
    """Day by day, so that no symbol's rows lie together."""
    names, made = symbols(bars), list(figures(100_003, 0))
    with (folder / "prices.csv").open("w", encoding="ascii") as file:
        file.write("Date,Symbol," + FIGURES)
        for at, day in enumerate(DAYS):
            file.writelines(f"{day},{s},{made[at + 23 * n]}" for n, s in enumerate(names))


def many_files(folder, bars):
    for seed, symbol in enumerate(symbols(bars)):
        rows = map(",".join, zip(DAYS, figures(len(DAYS), seed), strict=True))
        (folder / f"{symbol}.csv").write_text("Date," + FIGURES + "".join(rows), "ascii")


def minute_bars(folder, bars):
    stamps = (f"{day},{minute}," for day in DAYS for minute in MINUTES)
    with (folder / "BTC-USD.csv").open("w", encoding="ascii") as file:
        file.write("Date,Time," + FIGURES)
        file.writelines(map(str.__add__, stamps, figures(bars, 0)))


def run_import(folder, home, expected):
    """CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", "glassdesk", "data", "import", str(folder), "--json"]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, env=os.environ | {"GLASSDESK_HOME": home}, stdout=output
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        answer = json.load(output)
    if process.returncode:
        sys.exit(f"The import failed: {answer}")
    added = sum(file["added"].get("bars", 0) for file in answer["data"]["files"])
    if added != expected:
        sys.exit(f"{added:,} bars were added, not {expected:,}.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def measure(write, bars, again=False):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        write(Path(folder), bars)
        return [run_import(folder, home, added) for added in ([bars, 0] if again else [bars])]


def main():
    targets = Targets()
    first = {}
    for write in (many_symbols, many_files, minute_bars):
        runs = measure(write, MILLION, again=write is many_symbols)
        first[write] = runs[0][0]
        for (seconds, megabytes), turn in zip(runs, ("", " again"), strict=False):
            name = f"a million bars, {write.__name__.replace('_', ' ')}{turn}"
            targets.at_most(f"{name}, time", seconds, 15, " s")
            targets.at_most(f"{name}, memory", megabytes, 500, " MB")
    if "--quick" not in sys.argv:
        ((seconds, megabytes),) = measure(many_symbols, 10 * MILLION)
        targets.at_most("ten million bars against one", seconds / first[many_symbols], 12, "×")
        targets.at_most("ten million bars, memory", megabytes, 500, " MB")
    targets.finish()


if __name__ == "__main__":
    main()
