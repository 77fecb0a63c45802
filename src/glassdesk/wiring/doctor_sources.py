"""Which data sources are configured, and whether they answer."""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from glassdesk.core.clock import Clock
from glassdesk.core.errors import GlassdeskError, SettingsError
from glassdesk.core.sourcing import Request
from glassdesk.core.text import capitalised
from glassdesk.settings import Settings
from glassdesk.sources.live import ORDER_SETTING, in_order, providers
from glassdesk.sources.network import PATIENCE, Network
from glassdesk.sources.provider import Provider, Setup
from glassdesk.wiring.doctor_findings import Finding, Status, host_of, shown

_TRIALS_AT_ONCE = 6


def source_findings(settings: Settings, *, online: bool) -> list[Finding]:
    """In the order in which they are asked. Nothing that a trial fetches is stored."""
    every = list(providers())
    try:
        used = in_order(settings.text(ORDER_SETTING))
    except SettingsError:  # which is among the findings on settings
        used = every
    asked = {provider.id for provider in used}
    network = Network(PATIENCE[:1])

    def examine(provider: Provider) -> Finding:
        setup = Setup(provider, settings.text, network, settings.cache)
        finding = _configured(setup, settings)
        if provider.id not in asked:
            return finding.became(Status.OFF, f"Left out by {ORDER_SETTING}.")
        return _tried(setup, finding) if online and finding.status is Status.READY else finding

    with ThreadPoolExecutor(_TRIALS_AT_ONCE) as pool:
        return list(pool.map(examine, [*used, *(one for one in every if one.id not in asked)]))


def _configured(setup: Setup, settings: Settings) -> Finding:
    provider = setup.provider
    url = settings.find(*provider.base_urls)
    keys = [found.name for names in provider.keys if (found := settings.find(*names))]
    read = shown(settings, [*keys, *provider.options, *([url.name] if url else [])])
    gives = f"{capitalised(provider.gives)}."
    finding = Finding(provider.id, Status.READY, gives, settings=read)
    if missing := [names[0] for names in provider.keys if not settings.find(*names)]:
        step = f"Set {' and '.join(missing)}. {provider.advice}".strip()
        return finding.became(Status.WARNING if keys else Status.OFF, gives, step)
    if provider.package and find_spec(provider.package) is None:
        return finding.became(Status.OFF, gives, provider.advice)
    if url and host_of(url.value) is None:
        step = "Write it like https://host:port."
        return finding.became(Status.PROBLEM, f"{url.name} is not a URL.", step)
    if "SEC_USER_AGENT" in provider.options and not settings.find("SEC_USER_AGENT"):
        step = 'Set SEC_USER_AGENT="Your Name you@example.com", or the SEC may refuse you.'
        return finding.became(Status.READY, gives, step)
    return finding


def _tried(setup: Setup, finding: Finding) -> Finding:
    if setup.provider.trial is None:
        return finding
    try:
        setup.provider.build(setup).fetch(Request(*setup.provider.trial, Clock()))
    except GlassdeskError as error:
        return finding.became(Status.PROBLEM, error.message)
    return finding.became(Status.WORKS, finding.detail)
