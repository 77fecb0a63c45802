"""`glassdesk analyze`."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glassdesk.cli.output import AsJson, AsOf, answer, fail, open_app
from glassdesk.cli.playing import play, show_everything, show_verdict
from glassdesk.cli.prompting import prompt_in_a_loop
from glassdesk.core.errors import UsageError

if TYPE_CHECKING:
    from glassdesk.app import App
    from glassdesk.research.request import AnalysisRequest
    from glassdesk.research.result import Analysis

Model = Annotated[
    str | None,
    typer.Option(
        help="A name for OPENAI_BASE_URL, or provider:name, or rules. Default: MODEL_NAME."
    ),
]
Language = Annotated[str | None, typer.Option(help="en, zh, … Default: the query's language.")]
MaxCost = Annotated[
    float | None,
    typer.Option(metavar="USD", help="Stop, ready to resume, once the run has cost this much."),
]
NoMaxCost = Annotated[bool, typer.Option("--no-max-cost", help="Lift the run's cost limit.")]


def limit_on_resuming(max_cost: float | None, uncapped: bool) -> float | None:
    """None keeps the run's own limit, and infinity lifts it."""
    from glassdesk.research.options import check_max_cost

    check_max_cost(max_cost)
    if uncapped and max_cost is not None:
        raise UsageError("Give --max-cost or --no-max-cost, not both.")
    return math.inf if uncapped else max_cost


def analyze(
    query: Annotated[
        list[str] | None, typer.Argument(help="A symbol, a name or a sentence.", show_default=False)
    ] = None,
    as_of: AsOf = None,
    model: Model = None,
    role_model: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=MODEL", help="Another model for a role or a team. Repeatable."),
    ] = None,
    agents: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Only these roles or teams, such as analysts,bull."),
    ] = None,
    debate_rounds: Annotated[int | None, typer.Option(help="Rounds of bull and bear.")] = None,
    risk_rounds: Annotated[int | None, typer.Option(help="Rounds of the risk debate.")] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Let the speakers of a round speak at once.")
    ] = False,
    horizon: Annotated[str | None, typer.Option(help="2w, 6m, 1y, … Default: 3 months.")] = None,
    lang: Language = None,
    max_cost: MaxCost = None,
    samples: Annotated[
        int | None,
        typer.Option(metavar="N", help="Debate and decide N times; abstain if the verdicts split."),
    ] = None,
    sample_models: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Models that take the samples in turn."),
    ] = None,
    mcp_config: Annotated[
        Path | None, typer.Option(help="Outside MCP servers. Default: mcp_config.json.")
    ] = None,
    propose: Annotated[
        bool, typer.Option("--propose", help="Turn the verdict into an order for you to approve.")
    ] = False,
    full: Annotated[bool, typer.Option("--full", help="Print every report too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Have fifteen roles research a company, debate it and decide. Without a query, ask for one.

    Example: glassdesk analyze "Analyze Apple Inc. stock" --as-of 2025-06-02

    Is the verdict stable? glassdesk analyze AAPL --samples 5
    """

    def request_for(app: "App", text: str) -> "AnalysisRequest":
        from glassdesk.research.request import Options

        options = Options(
            as_of=as_of,
            model=model,
            role_models=_pairs(role_model or []),
            agents=None if agents is None else agents.split(","),
            debate_rounds=debate_rounds,
            risk_rounds=risk_rounds,
            fast=fast,
            horizon=horizon,
            lang=lang,
            max_cost=max_cost,
            mcp_config=mcp_config,
            propose=propose,
            samples=samples,
            sample_models=() if sample_models is None else sample_models.split(","),
        )
        return app.analysis_request(text, options)

    def run(text: str) -> "Analysis":
        app = open_app()
        start = partial(app.research.analyze, request_for(app, text))
        return play(app.research, start, as_json=as_json)

    def respond(text: str) -> None:
        answer(as_json, partial(run, text), show_everything if full else show_verdict)

    if query:
        respond(" ".join(query))
    elif as_json:
        fail(as_json, UsageError("--json answers once, so it needs a query: analyze AAPL --json"))
    else:
        # A wrong flag would fail every query, so it is reported before the first is typed.
        answer(False, lambda: request_for(open_app(), "any company"), lambda _: None)
        prompt_in_a_loop(
            "Name a company, or ask about one. Type quit to leave.", "analyze> ", respond
        )


def _pairs(typed: list[str]) -> dict[str, str]:
    pairs = {name: model for name, _, model in (text.partition("=") for text in typed)}
    if not all(name.strip() and model.strip() for name, model in pairs.items()):
        raise UsageError("Write --role-model as ROLE=MODEL, such as risk_manager=gpt-5.")
    return pairs
