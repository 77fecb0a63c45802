"""Keeps a running server's live orders and account in step with the brokers."""

import logging
import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from itertools import count
from typing import TYPE_CHECKING

from glassdesk.cli.output import IN_DEMO
from glassdesk.core.errors import GlassdeskError

if TYPE_CHECKING:
    from glassdesk.app import App

RECONCILE_SECONDS = 30
TICKS_A_READING = 10

log = logging.getLogger(__name__)


def watch_brokers(app: Callable[[], "App"]) -> None:
    """Reconciles now and on a timer, and reads the live account for its history."""
    from glassdesk.core.brokerages import BROKERAGES
    from glassdesk.settings import Settings

    def watch() -> None:
        try:
            settings = Settings.load()
        except GlassdeskError:
            return
        prefixes = ("BROKER", *(name.upper() for name in BROKERAGES))
        named = any(name.startswith(prefixes) for name in settings.names())
        if IN_DEMO.get() or not (named or (settings.home / "brokers").is_dir()):
            return
        for tick in count():
            try:
                desk = app().live_desk()
                desk.reconcile()
                if tick % TICKS_A_READING == 0 and app().policy.live:
                    desk.portfolio()
            except Exception as error:  # the timer must outlive any one failure
                log.warning("The brokers could not be checked: %s", error)
            time.sleep(RECONCILE_SECONDS)

    threading.Thread(target=copy_context().run, args=(watch,), daemon=True).start()
