"""The A2A endpoint, its cards and `/health`."""

from fastapi import APIRouter

from glassdesk.api.gate import Access
from glassdesk.app import App
from glassdesk.wiring.server import ServerSettings

A2A_DOORS: dict[str, Access] = {}


def a2a_routes(app: App, settings: ServerSettings) -> APIRouter:
    return APIRouter()
