"""`/api/runs`."""

from fastapi import APIRouter

from glassdesk.api.routes import operator_router
from glassdesk.app import App


def run_routes(app: App) -> APIRouter:
    return operator_router()
