"""An analysis's request, from a person's options and the settings."""

from collections.abc import Collection, Iterator
from pathlib import Path

from glassdesk.agents.choice import RULES, choose_model
from glassdesk.core.clock import Clock
from glassdesk.core.errors import UsageError
from glassdesk.core.text import printable
from glassdesk.research.options import (
    DEFAULT_HORIZON,
    check_max_cost,
    horizon_days,
    horizon_in,
    parse_language,
    parse_roles,
)
from glassdesk.research.own_prompts import read_own_prompts
from glassdesk.research.request import (
    MAX_QUERY_LENGTH,
    MAX_ROUNDS,
    MAX_SAMPLES,
    AnalysisRequest,
    Options,
)
from glassdesk.research.roster import ANALYSTS, RISK_MANAGER, ROLE_NAMES
from glassdesk.settings import Settings, invalid

MCP_CONFIG = "mcp_config.json"


def analysis_request(
    query: str, options: Options, settings: Settings, clock: Clock
) -> AnalysisRequest:
    query = printable(query).strip()
    if not 0 < len(query) <= MAX_QUERY_LENGTH:
        raise UsageError(f"Name a company, in at most {MAX_QUERY_LENGTH:,} characters.")
    check_max_cost(options.max_cost)
    horizon = " ".join((options.horizon or horizon_in(query) or DEFAULT_HORIZON).split())
    model = choose_model(options.model, settings.text)
    own_prompts = read_own_prompts(roles_folder(settings))
    request = AnalysisRequest(
        query=query,
        as_of=clock.as_of,
        model=model.label,
        role_models=_role_models(options, settings),
        roles=ROLE_NAMES if options.agents is None else parse_roles(options.agents),
        roles_with_tools=tuple(role for role in ROLE_NAMES if _may_call_tools(role, settings)),
        debate_rounds=_rounds(options.debate_rounds, "MAX_DEBATE_ROUNDS", settings),
        risk_rounds=_rounds(options.risk_rounds, "MAX_RISK_DEBATE_ROUNDS", settings),
        fast=options.fast,
        horizon=horizon,
        horizon_days=horizon_days(horizon),
        lang=parse_language(options.lang, query),
        max_cost=options.max_cost,
        max_steps=settings.integer("AGENT_MAX_STEP", 30, 1, 1000),
        mcp_config=_mcp_config(options.mcp_config, settings),
        propose=options.propose,
        own_prompts=own_prompts,
        notes=tuple(filter(None, (model.note, _note_on(own_prompts, model.is_rules)))),
    )
    if not request.seats():
        raise UsageError("With these roles and rounds nobody speaks. Add a role or a round.")
    return _with_samples(request, options, settings)


def roles_folder(settings: Settings) -> Path:
    if (found := settings.find("GLASSDESK_ROLES")) is None:
        return settings.home / "roles"
    if not (folder := Path(found.value).expanduser().absolute()).is_dir():
        raise invalid(found, "a folder that exists")
    return folder


def _note_on(own_prompts: Collection[str], by_rules: bool) -> str | None:
    if not own_prompts:
        return None
    unread = " The rules read no prompts, so only a model would follow them." * by_rules
    return f"Your own prompts stand in for: {', '.join(own_prompts)}.{unread}"


def _with_samples(
    request: AnalysisRequest, options: Options, settings: Settings
) -> AnalysisRequest:
    names = options.sample_models
    count = max(len(names), 1) if options.samples is None else options.samples
    if not 1 <= count <= MAX_SAMPLES:
        raise UsageError(f"An analysis takes 1 to {MAX_SAMPLES} samples, not {count}.")
    if names and not 2 <= count >= len(names):
        raise UsageError("Ask for at least two samples, and at least one for each sample model.")
    if count == 1:
        return request
    if RISK_MANAGER not in request.roles:
        raise UsageError("Samples compare verdicts, and only risk_manager gives one. Add it.")
    if not all(name.strip() for name in names):
        raise UsageError("A sample model's name is empty. Write them like gpt-5,ollama:qwen3.")
    if names and any(set(parse_roles([typed])) - set(ANALYSTS) for typed in options.role_models):
        raise UsageError(
            "The sample models play every role after the analysts, so only an analyst can be "
            "given another model."
        )
    labels = tuple(choose_model(name, settings.text).label for name in names)
    request = request.model_copy(update={"samples": count, "sample_models": labels})
    notes = (*request.notes, *_doubts_about_samples(request, settings))
    return request.model_copy(update={"notes": notes})


def _doubts_about_samples(request: AnalysisRequest, settings: Settings) -> Iterator[str]:
    judges = [request.of_sample(n).model_of(RISK_MANAGER) for n in range(request.samples)]
    if judges.count(RULES) > 1:
        yield "The rules always give the same verdict, so their samples show no stability."
    if any(
        judges.count(label) > 1 and choose_model(label, settings.text).temperature == 0
        for label in judges
    ):
        yield "MODEL_TEMPERATURE is 0, so one model's samples will tend to repeat each other."


def _may_call_tools(role: str, settings: Settings) -> bool:
    name = f"{role.upper()}_MCP"
    return settings.switch(name, role in ANALYSTS, f"{name}_ENABLED")


def _role_models(options: Options, settings: Settings) -> dict[str, str]:
    """`--model` outranks the settings for every role, as a flag should."""
    from_settings = {name: settings.text(f"{name.upper()}_MODEL") for name in ROLE_NAMES}
    chosen = {name: model for name, model in from_settings.items() if model and not options.model}
    for typed, model in options.role_models.items():
        chosen |= dict.fromkeys(parse_roles([typed]), model)
    return {name: choose_model(model, settings.text).label for name, model in chosen.items()}


def _rounds(given: int | None, setting: str, settings: Settings) -> int:
    if given is None:
        return settings.integer(setting, 1, 0, MAX_ROUNDS)
    if not 0 <= given <= MAX_ROUNDS:
        raise UsageError(f"A debate takes 0 to {MAX_ROUNDS} rounds, not {given}.")
    return given


def _mcp_config(given: Path | None, settings: Settings) -> str | None:
    if given is not None and not given.is_file():
        raise UsageError(f"--mcp-config names {given}, and there is no such file.")
    candidates = (given, Path(MCP_CONFIG), settings.home / MCP_CONFIG)
    return next((str(path.absolute()) for path in candidates if path and path.is_file()), None)
