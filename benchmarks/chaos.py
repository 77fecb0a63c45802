"""Three workers and 200 jobs on PostgreSQL, with workers killed and the database crashed once."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.targets import Targets
from tests.support.chaos import run_chaos
from tests.support.fleet import running_postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--kills", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    size = vars(parser.parse_args())
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder, running_postgres() as server:
        crash = partial(server.restart, crash=True)
        outcome = run_chaos(Path(folder), url=server.fresh_url(), restart=crash, **size)
    targets.exactly("jobs that did not complete", outcome.unfinished, 0)
    targets.note("model calls needed", outcome.calls)
    targets.exactly("finished calls made again", outcome.finished_calls_repeated, 0)
    targets.note("calls cut off by a kill, and made again", outcome.calls_cut_off)
    targets.exactly("calls made again for another reason", outcome.calls_lost_otherwise, 0)
    targets.note("orders", outcome.orders)
    targets.exactly("accounts with an order doubled or missing", outcome.wrong_accounts, 0)
    targets.at_least("jobs taken over", outcome.jobs_taken_over, size["kills"])
    targets.at_most("slowest takeover", outcome.slowest_takeover, 20, " s")
    targets.finish()


if __name__ == "__main__":
    main()
