"""The agent card. One document carries the fields of 1.0 and of the versions before it."""

from typing import Any

from a2a import types
from a2a.server.request_handlers.response_helpers import agent_card_to_dict

from glassdesk import __version__
from glassdesk.api.a2a.asking import ANALYZE, RESEARCH
from glassdesk.api.a2a.shapes import JSON, MARKDOWN

_VERSIONS = ("1.0", "0.3")
_SKILLS = (
    types.AgentSkill(
        id=RESEARCH,
        name="Research a company",
        description="Financials, valuation, volatility, the economy, news and sentiment, each "
        "figure with its source and date, and a SWOT derived from them. No model is involved. "
        "Name one company or ticker. `as_of` in the metadata looks back to a date.",
        tags=["stocks", "fundamentals", "valuation", "news", "swot"],
        examples=["Research Tesla", "Research AAPL Apple"],
    ),
    types.AgentSkill(
        id=ANALYZE,
        name="Run the full desk",
        description="Fifteen roles report, debate and decide: buy, hold or sell, with reasons, "
        "risks and checked figures. With a model it takes minutes. Begin with “Analyze”, or set "
        "`skill` in the metadata, which also takes `as_of`, `lang`, `horizon` and `fast`.",
        tags=["stocks", "analysis", "debate", "decision"],
        examples=["Analyze Tesla", "Analyze NVDA for the next 6 months"],
    ),
)


def agent_card(url: str, *, needs_token: bool) -> dict[str, Any]:
    card = types.AgentCard(
        name="glassdesk",
        description="Researches listed companies. It places no order and sees no account.",
        version=__version__,
        supported_interfaces=[
            types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version=version)
            for version in _VERSIONS
        ],
        capabilities=types.AgentCapabilities(streaming=True, push_notifications=False),
        default_input_modes=["text/plain", JSON],
        default_output_modes=[JSON, MARKDOWN],
        skills=_SKILLS,
    )
    if needs_token:
        bearer = card.security_schemes["bearer"].http_auth_security_scheme
        bearer.scheme, bearer.description = "bearer", "The server's API_AGENT_TOKEN"
        required = types.SecurityRequirement(schemes={"bearer": types.StringList()})
        card.security_requirements.append(required)
    return agent_card_to_dict(card)
