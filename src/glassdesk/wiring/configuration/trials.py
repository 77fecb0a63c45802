"""Tries one connection, as `glassdesk doctor --online` tries them all."""

import asyncio
from dataclasses import replace

from glassdesk.agents.choice import RULES, choose_model
from glassdesk.agents.outside import connect_outside
from glassdesk.core.errors import GlassdeskError
from glassdesk.settings import Settings
from glassdesk.sources.live import ORDER_SETTING, providers
from glassdesk.wiring.configuration.editing import shown_value
from glassdesk.wiring.configuration.entries import Group
from glassdesk.wiring.configuration.masking import scrubbed
from glassdesk.wiring.configuration.outside_servers import ServersFile
from glassdesk.wiring.doctor import broker_finding
from glassdesk.wiring.doctor_findings import Finding, Status
from glassdesk.wiring.doctor_models import model_finding, provider_finding
from glassdesk.wiring.doctor_sources import source_findings

_TOOLS_NAMED = 12


def readiness(settings: Settings, groups: list[Group]) -> dict[str, Status]:
    """By the groups' ids, and from the settings alone."""
    statuses = {}
    if any(group.service == "source" for group in groups):
        statuses = {each.name: each.status for each in source_findings(settings, online=False)}
    for group in groups:
        if group.service == "broker":
            statuses[group.id] = broker_finding(settings, group.id, online=False).status
        elif group.service == "provider":
            is_set = any(settings.find(*entry.names) for entry in group.entries)
            unnamed = Status.READY if is_set else Status.OFF
            is_named = _provider_named(settings) == group.id
            statuses[group.id] = _model(settings, online=False).status if is_named else unnamed
    return statuses


def try_service(settings: Settings, group: Group) -> Finding:
    if group.service == "source":
        found = _source(settings, group.id)
    elif group.service == "broker":
        found = broker_finding(settings, group.id, online=True)
    elif group.service == "model" or _provider_named(settings) == group.id:
        found = _model(settings, online=True)
    else:
        found = provider_finding(settings, group.id, online=True)
    values = [(entry, settings.text(*entry.names) or "") for entry in group.entries]
    shown = " ".join(shown_value(*each) for each in values)
    hidden = [value for _, value in values]
    return replace(found, detail=scrubbed(found.detail, hidden, shown), settings=[])


def try_server(settings: Settings, name: str) -> Finding:
    """Starts the program, if it is one, and lists its tools. None is called."""
    file = ServersFile(settings)

    async def connect() -> Finding:
        async with connect_outside([file.config(name)]) as outside:
            if outside.problems:
                return Finding(name, Status.PROBLEM, " ".join(outside.problems))
            detail = f"Tools: {_some([tool.name for tool in outside.tools]) or 'none'}."
            if withheld := [each.rpartition("/")[2] for each in outside.withheld]:
                detail += f" Withheld, since they may act: {_some(withheld)}."
            return Finding(name, Status.WORKS, detail)

    found = asyncio.run(connect())
    return replace(found, detail=file.scrubbed(found.detail))


def _model(settings: Settings, *, online: bool) -> Finding:
    label = settings.text("MODEL_NAME") or RULES
    return model_finding(settings, label, [], online, consent=lambda _: None)


def _provider_named(settings: Settings) -> str | None:
    try:
        return choose_model(None, settings.text).provider
    except GlassdeskError:
        return None


def _source(settings: Settings, name: str) -> Finding:
    if settings.offline:
        return Finding(name, Status.OFF, "No data vendor is asked while GLASSDESK_OFFLINE is true.")
    others = " ".join(f"-{each.id}" for each in providers() if each.id != name)
    alone = settings.overridden("this test", {ORDER_SETTING: others})
    return source_findings(alone, online=True)[0]


def _some(names: list[str]) -> str:
    more = len(names) - _TOOLS_NAMED
    return ", ".join(names[:_TOOLS_NAMED]) + (f" and {more} more" if more > 0 else "")
