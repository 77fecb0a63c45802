"""The supervisor, with the models that the settings name."""

from collections.abc import Callable
from functools import partial

from glassdesk.agents.choice import choose_model
from glassdesk.research.ask.service import Supervisor
from glassdesk.settings import Settings
from glassdesk.store.database import Store
from glassdesk.tools.definition import ToolContext


def supervisor(
    settings: Settings, store: Store, tool_context: Callable[[str | None, str], ToolContext]
) -> Supervisor:
    return Supervisor(store, tool_context, partial(choose_model, setting=settings.text))
