"""What a new desk has not set up yet, from the same findings as `glassdesk doctor`."""

from dataclasses import dataclass

from glassdesk.agents.choice import RULES
from glassdesk.settings import Settings
from glassdesk.wiring.doctor import diagnose
from glassdesk.wiring.doctor_findings import Finding, Status
from glassdesk.wiring.store import STORE_FILE


@dataclass(frozen=True)
class FirstSteps:
    open_steps: list[str]  # model, real_market, online, sec, macro, broker
    problems: list[Finding]


def first_steps(settings: Settings, *, fictional: bool) -> FirstSteps:
    """Asks no vendor, model or broker."""
    found = diagnose(
        settings, settings.home / STORE_FILE, None, online=False, consent=lambda _: None
    )
    sources = {finding.name: finding for finding in found.sources}
    is_open = {"model": found.models[0].name == RULES, "real_market": fictional}
    if not fictional:
        is_open |= {
            "online": any(finding.name == "offline" for finding in found.desk),
            "sec": settings.text("SEC_USER_AGENT") is None,
            "macro": sources["fred"].status is Status.OFF,
            "broker": all(finding.name == "paper" for finding in found.brokers),
        }
    findings = (*found.desk, *found.models, *found.sources, *found.brokers, *found.settings)
    return FirstSteps(
        [step for step, left in is_open.items() if left],
        [finding for finding in findings if finding.status is Status.PROBLEM],
    )
