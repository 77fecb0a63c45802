"""Which models are configured, and whether their servers know them. No tokens are spent."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from glassdesk.agents.choice import PROVIDERS, RULES, ModelChoice, choose_model
from glassdesk.core.errors import GlassdeskError, ModelError
from glassdesk.core.secrets import redact
from glassdesk.core.text import one_line
from glassdesk.research.roster import ROLE_NAMES
from glassdesk.settings import Settings
from glassdesk.wiring.doctor_findings import Finding, Status, host_of, shown

SECONDS = 10
PULL_SILENCE_SECONDS = 600  # Ollama says nothing while it verifies a large file
MAX_BYTES = 16_000_000
_NAMING = ("MODEL_NAME", *(f"{role.upper()}_MODEL" for role in ROLE_NAMES))

# Asked with the model's name. Returns what to call with the share downloaded, or None for no.
PullConsent = Callable[[str], Callable[[str, float | None], None] | None]


def model_findings(
    settings: Settings, model: str | None, *, online: bool, consent: PullConsent
) -> list[Finding]:
    named: dict[str, list[str]] = {model or settings.text("MODEL_NAME") or RULES: []}
    for name in () if model else _NAMING:
        if label := settings.text(name):
            named.setdefault(label, []).append(name)
    findings = [model_finding(settings, *each, online, consent) for each in named.items()]
    in_use = {each.name for finding in findings for each in finding.settings}
    for name, provider in PROVIDERS.items():
        found = settings.find(*provider.key_settings, *provider.url_settings)
        if found and found.name not in in_use:
            findings.append(provider_finding(settings, name, online))
    return findings


def model_finding(
    settings: Settings, label: str, named_by: list[str], online: bool, consent: PullConsent
) -> Finding:
    finding = Finding(one_line(label, 60), Status.READY, "", settings=shown(settings, named_by))
    try:
        choice = choose_model(label, settings.text)
        if choice.is_rules:
            step = "For a language model set MODEL_NAME, such as ollama:granite4:3b."
            return finding.became(Status.READY, "Fixed rules, with no key and no cost.", step)
        finding.settings.extend(shown(settings, _settings_of(choice.provider)))
        choice.check()
        at = host_of(choice.base_url)
        if not online:
            return finding.became(Status.READY, f"At {at}.")
        if _is_listed(choice):
            return finding.became(Status.WORKS, f"{at} answers and lists it.")
        if choice.provider != "ollama":
            step = "Check the name. A gateway or an alias may work without being listed."
            return finding.became(Status.WARNING, f"{at} answers, but does not list it.", step)
        if (progress := consent(choice.name)) is None:
            step = f"Add --pull, or run `ollama pull {choice.name}`."
            return finding.became(Status.PROBLEM, "Ollama runs, but lacks this model.", step)
        _pull(choice, progress)
        return finding.became(Status.WORKS, f"Pulled by Ollama at {at}.")
    except GlassdeskError as error:
        return finding.became(Status.PROBLEM, error.message)


def provider_finding(settings: Settings, provider: str, online: bool) -> Finding:
    step = f"To use it, set MODEL_NAME={provider}:NAME."
    read = shown(settings, _settings_of(provider))
    finding = Finding(provider, Status.OFF, "No model of it is named.", step, read)
    if not online:
        return finding
    try:
        choice = choose_model(f"{provider}:any", settings.text)
        choice.check()
        _listed(choice)
    except GlassdeskError as error:
        return finding.became(Status.WARNING, error.message)
    return finding.became(Status.WORKS, "It answers, but no model of it is named.", step)


def _settings_of(provider: str) -> tuple[str, ...]:
    return (*PROVIDERS[provider].key_settings, *PROVIDERS[provider].url_settings)


def _is_listed(choice: ModelChoice) -> bool:
    spellings = {choice.name, f"{choice.name}:latest", f"models/{choice.name}"}
    return not {name.lower() for name in spellings}.isdisjoint(_listed(choice))


def _listed(choice: ModelChoice) -> set[str]:
    path = {
        "ollama": "/api/tags",
        "anthropic": "/v1/models?limit=1000",
        "google": "/v1beta/models?pageSize=1000",
    }.get(choice.provider, "/models")
    with _asking(choice, "GET", path, SECONDS) as response:
        if response is None:
            return set()
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_BYTES:
                raise ValueError("too large")
        listing = json.loads(body)
        models = listing.get("data") or listing.get("models") or ()
        return {(each.get("id") or each["name"]).lower() for each in models}


def _pull(choice: ModelChoice, progress: Callable[[str, float | None], None]) -> None:
    body = {"model": choice.name}
    with _asking(choice, "POST", "/api/pull", PULL_SILENCE_SECONDS, body) as response:
        for line in filter(None, response.iter_lines() if response else ()):
            event = json.loads(line)
            if "error" in event:
                said = one_line(redact(str(event["error"])), 200)
                raise ModelError(f"Ollama could not pull it: {said}. Check the name.")
            if event["status"] == "success":
                return
            share = event.get("completed", 0) / event["total"] if event.get("total") else None
            progress(one_line(event["status"], 60), share)
    raise ModelError("Ollama did not finish the pull. Run it again to go on.")


@contextmanager
def _asking(
    choice: ModelChoice, method: str, path: str, seconds: float, body: object = None
) -> Iterator[Any]:
    """Gives None if a server that is not Ollama keeps no list of models."""
    import httpx

    from glassdesk.agents.chat_completions import transport_options

    base, mark, query = choice.base_url.partition("?")
    base = base.removesuffix("/v1") if choice.provider == "ollama" else base
    at, timeout = host_of(base), httpx.Timeout(seconds, connect=5)
    try:
        with (
            httpx.Client(
                headers=_headers(choice), timeout=timeout, **transport_options(base)
            ) as client,
            client.stream(method, f"{base}{path}{mark}{query}", json=body) as response,
        ):
            status = response.status_code
            if status in (401, 403) or (status == 400 and choice.provider == "google"):
                raise ModelError(f"{at} refused the key. Check {choice.key_setting}.")
            keeps_no_list = status in (404, 405) and choice.provider != "ollama"
            if status != 200 and not keeps_no_list:
                raise ModelError(f"{at} answered HTTP {status}. Check {choice.url_setting}.")
            yield None if keeps_no_list else response
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError):
        start = "Start it with `ollama serve`, or check" if choice.provider == "ollama" else "Check"
        raise ModelError(f"{at} does not answer. {start} {choice.url_setting}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ModelError(f"{at} is no model server. Check {choice.url_setting}.") from None


def _headers(choice: ModelChoice) -> dict[str, str]:
    if not (key := choice.api_key):
        return {}
    if choice.provider == "anthropic":
        return {"x-api-key": key, "anthropic-version": "2023-06-01"}
    if choice.provider == "google":
        return {"x-goog-api-key": key}
    return {"Authorization": f"Bearer {key}"}
