"""The queue's limits, and what a detached worker is started with, from the settings."""

import hashlib
import json
import os
from functools import partial

from glassdesk import __version__
from glassdesk.jobs.detached import start_detached
from glassdesk.jobs.limits import Limits, Players
from glassdesk.jobs.queue import Jobs
from glassdesk.settings import Settings
from glassdesk.store.database import Store

# Any other variable may matter to a plugin or an outside server. These only tell shells apart.
_OF_THE_SHELL = {"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES"}


def open_jobs(settings: Settings, store: Store, players: Players) -> Jobs:
    usual = Limits()
    limits = Limits(
        at_once=settings.integer("MAX_CONCURRENT_ANALYSIS", usual.at_once, 1, 1000),
        per_worker=settings.integer("MAX_JOBS_PER_WORKER", 0, 0, 1000) or None,
        briefs_at_once=settings.integer("MAX_CONCURRENT_BRIEFS", usual.briefs_at_once, 1, 1000),
        unfinished=settings.integer("MAX_QUEUED_JOBS", usual.unfinished, 1, 10_000),
        lease_seconds=settings.number("GLASSDESK_LEASE_SECONDS", usual.lease_seconds, 1, 600),
    )
    idle_seconds(settings)  # the asker hears of a bad value; a detached worker has only its log
    if not settings.switch("GLASSDESK_START_WORKER", True):
        return Jobs(store, players, limits)
    start = partial(start_detached, settings.home, _environment(settings))
    return Jobs(store, players, limits, start, _profile(settings))


def idle_seconds(settings: Settings) -> float:
    return settings.number("GLASSDESK_IDLE_SECONDS", 10, 0, 86_400)


def inherited_settings() -> Settings:
    """A detached worker's: exactly its asker's, with no `.env` file read a second time."""
    return Settings({"the settings of the process that started this worker": dict(os.environ)})


def _profile(settings: Settings) -> str:
    values = {name: settings.text(name) for name in settings.names() if name not in _OF_THE_SHELL}
    return hashlib.sha256(json.dumps([__version__, values]).encode()).hexdigest()[:8]


def _environment(settings: Settings) -> dict[str, str]:
    environment = dict(os.environ)
    spelled = {name.upper(): name for name in environment}
    for name in settings.names():
        value, own = settings.text(name) or "", spelled.get(name, name)
        if environment.get(own, "").strip() != value:
            environment.pop(own, None)
            environment[name] = value
    return environment | {"GLASSDESK_HOME": str(settings.home)}
