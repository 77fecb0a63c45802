"""What is configured, where each setting came from, and what to do next."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from glassdesk.core.errors import GlassdeskError
from glassdesk.settings import Settings
from glassdesk.trading.policy import Policy
from glassdesk.wiring.brokers import Brokers
from glassdesk.wiring.doctor_findings import Finding, Status, shown
from glassdesk.wiring.doctor_models import PullConsent, model_findings
from glassdesk.wiring.doctor_plugins import plugin_findings
from glassdesk.wiring.doctor_settings import settings_findings
from glassdesk.wiring.doctor_sources import source_findings
from glassdesk.wiring.doctor_store import store_finding
from glassdesk.wiring.trading import trading_policy


@dataclass(frozen=True)
class Diagnosis:
    online: bool
    problems: int
    warnings: int
    desk: list[Finding]
    models: list[Finding]
    sources: list[Finding]
    brokers: list[Finding]
    settings: list[Finding]
    plugins: list[Finding]


def diagnose(
    settings: Settings, store_file: Path, model: str | None, *, online: bool, consent: PullConsent
) -> Diagnosis:
    """Connects only to the database unless `online`, and creates no store."""
    policy, offline = None, True
    with suppress(GlassdeskError):  # both are among the findings on settings
        policy = trading_policy(settings)
    with suppress(GlassdeskError):
        offline = settings.offline
    store, stored_halt = store_finding(settings, store_file)
    sections = (
        [store, _mode(settings, policy), _halt(settings, stored_halt), *_market(settings, offline)],
        model_findings(settings, model, online=online, consent=consent),
        source_findings(settings, online=online and not offline),
        _brokers(settings, policy, online=online),
        settings_findings(settings),
        plugin_findings(),
    )
    statuses = [finding.status for section in sections for finding in section]
    return Diagnosis(
        online, statuses.count(Status.PROBLEM), statuses.count(Status.WARNING), *sections
    )


def _brokers(settings: Settings, policy: Policy | None, *, online: bool) -> list[Finding]:
    """One finding for each place that an order can go to."""
    status = Status.READY if policy and not policy.live else Status.OFF
    findings = [Finding("paper", status, "The built-in account, with simulated fills.")]
    for name in Brokers(settings).configured():
        finding = broker_finding(settings, name, online=online)
        if finding.status is Status.PROBLEM and not (policy and policy.live):
            finding = replace(finding, status=Status.WARNING)
        findings.append(finding)
    return findings


def broker_finding(settings: Settings, name: str, *, online: bool) -> Finding:
    row = Brokers(settings).status(name, online=online)
    money = {True: "Sandbox.", False: "Real money.", None: ""}[row.get("sandbox")]
    own = shown(settings, (n for n in settings.names() if n.startswith(f"{name.upper()}_")))
    hidden = [replace(each, value=None) for each in own]  # account numbers, and unknown names
    return Finding(name, Status(row["state"]), f"{money} {row['detail']}".strip(), None, hidden)


def _mode(settings: Settings, policy: Policy | None) -> Finding:
    if policy is None:
        detail = "A trading setting is unreadable, so every order is refused."
        return Finding("mode", Status.PROBLEM, detail, "Correct the settings named below.")
    if not policy.live:
        approval = " Each order waits for your approval." if policy.approve_each else ""
        return Finding("mode", Status.READY, f"Paper trading.{approval}")
    cause = "LIVE_TRADING_ENABLED is not true."
    if policy.live_enabled:
        try:
            brokers = Brokers(settings)
            broker = brokers.broker(brokers.default())
        except GlassdeskError as error:
            cause = error.message
        else:
            money = "in its sandbox" if broker.sandbox else "with real money"
            return Finding("mode", Status.WARNING, f"Live trading at {broker.name}, {money}.")
    detail = f"Live mode, but every order is refused. {cause}"
    return Finding("mode", Status.PROBLEM, detail, "Set PAPER_MODE=true to trade on paper.")


def _halt(settings: Settings, stored: str | None) -> Finding:
    try:
        by_setting = settings.switch("TRADING_HALTED", False)
    except GlassdeskError:
        by_setting = True
    steps = ["set TRADING_HALTED=false"] if by_setting else []
    steps += [] if stored is None else ["run `glassdesk unhalt`"]
    if not steps:
        return Finding("halt", Status.OFF, "Trading is not halted.")
    detail = f"Trading is halted. {stored or ''}".strip()
    return Finding("halt", Status.WARNING, detail, f"To lift it, {' and '.join(steps)}.")


def _market(settings: Settings, offline: bool) -> list[Finding]:
    findings = []
    if offline:
        detail = "No data vendor is asked, even by --online."
        step = "Set GLASSDESK_OFFLINE=false to fetch data."
        findings.append(Finding("offline", Status.WARNING, detail, step))
    pin = None
    with suppress(GlassdeskError):
        pin = settings.clock.pin
    if pin:
        detail = f"The market's clock is pinned at {pin.isoformat()}."
        findings.append(
            Finding("clock", Status.WARNING, detail, "Unset GLASSDESK_CLOCK for today.")
        )
    return findings
