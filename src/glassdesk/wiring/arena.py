"""Makes a contest's contestants from its config and the settings."""

from collections.abc import Callable
from pathlib import Path

from glassdesk.agents.choice import PROVIDERS, RULES, ModelChoice, choose_model
from glassdesk.arena.config import AGENT_TYPES, Config, Entry, InvalidConfig
from glassdesk.arena.contestant import Contestant
from glassdesk.arena.contestants.custom import custom_contestant
from glassdesk.arena.contestants.desk import desk_contestant
from glassdesk.arena.contestants.model import ToolUsingModel
from glassdesk.arena.contestants.outside import outside_contestant
from glassdesk.arena.contestants.strategy import strategy_contestant
from glassdesk.arena.setup import Kind, Made, Setup
from glassdesk.core.errors import GlassdeskError
from glassdesk.settings import Settings

Factory = Callable[[Setup, Settings], Contestant]


def _tool_using_model(setup: Setup, settings: Settings) -> Contestant:
    setup.warnings.extend(
        f"{setup.entry.signature} has no use for the key {key[:60]!r}." for key in setup.options
    )
    return ToolUsingModel(setup.model(), setup.config.agent_config.max_steps)


# By `agent_type`. Any other type, such as `module:Class`, goes to "custom".
FACTORIES: dict[Kind, Factory] = {
    "model": _tool_using_model,
    "desk": lambda setup, _: desk_contestant(setup),
    "outside": lambda setup, _: outside_contestant(setup),
    "strategy": lambda setup, _: strategy_contestant(setup),
    "custom": lambda setup, _: custom_contestant(setup),
}


def make_contestant(
    settings: Settings, config: Config, entry: Entry, repeat: int, folder: Path
) -> Made:
    setup = Setup(config, entry, repeat, folder, lambda name: _model(name, entry, settings))
    kind = _kind_of(entry, config)
    if kind not in FACTORIES:
        known = ", ".join([*AGENT_TYPES, *FACTORIES])
        raise setup.wrong("agent_type", f"use one of {known}.")
    try:
        return Made(kind, FACTORIES[kind](setup, settings), setup)
    except InvalidConfig:
        raise
    except GlassdeskError as error:
        advice = error.message.replace("use `--model rules`", 'use "basemodel": "rules"')
        field = config.field_of(entry)
        raise GlassdeskError(
            f"{field} ({entry.signature}): {advice}", error.data | {"field": field}, code=error.code
        ) from None


def _kind_of(entry: Entry, config: Config) -> Kind:
    named = entry.agent_type or config.agent_type
    if named in AGENT_TYPES or named == "model":
        return "desk" if entry.basemodel.strip().lower() == RULES else "model"
    return next((kind for kind in FACTORIES if kind == named), "custom")


def _model(name: str, entry: Entry, settings: Settings) -> ModelChoice:
    """The entry's own address and key stand in for those of whichever provider serves it."""
    provider = PROVIDERS.get(choose_model(name, settings.text).provider)
    if provider is None:
        return choose_model(name, settings.text)
    own = {
        provider.url_settings[0]: entry.openai_base_url or "",
        provider.key_settings[0]: entry.openai_api_key or "",
    }
    return choose_model(name, settings.overridden("the config", own).text)
