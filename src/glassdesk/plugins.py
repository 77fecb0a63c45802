"""The names that a plug-in needs. They keep working in later releases."""

from glassdesk.arena.contestant import Briefing, Seat
from glassdesk.core.brokerage import (
    Broker,
    BrokerAccount,
    BrokerError,
    Capabilities,
    Holding,
    NotConfigured,
    NotSent,
    Report,
    Ticket,
)
from glassdesk.core.errors import InvalidRequest, MarketDataError
from glassdesk.core.records import (
    Article,
    Bar,
    Basis,
    Batch,
    Dividend,
    Listing,
    Observation,
    PriceSeries,
    Split,
)
from glassdesk.core.sourcing import Need, Request, Source
from glassdesk.sources.provider import Provider, Setup
from glassdesk.tools.definition import ToolContext, tool

__all__ = [
    "Article",
    "Bar",
    "Basis",
    "Batch",
    "Briefing",
    "Broker",
    "BrokerAccount",
    "BrokerError",
    "Capabilities",
    "Dividend",
    "Holding",
    "InvalidRequest",
    "Listing",
    "MarketDataError",
    "Need",
    "NotConfigured",
    "NotSent",
    "Observation",
    "PriceSeries",
    "Provider",
    "Report",
    "Request",
    "Seat",
    "Setup",
    "Source",
    "Split",
    "Ticket",
    "ToolContext",
    "tool",
]
