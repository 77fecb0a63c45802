"""`/api/runs`: start analyses, and list, read, follow and manage runs of every kind."""

from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import StreamingResponse

from glassdesk.api import run_schemas as schemas
from glassdesk.api.answers import answered, documented, failed
from glassdesk.api.routes import operator_router
from glassdesk.api.run_events import standing, stream
from glassdesk.api.run_schemas import Ok
from glassdesk.app import App
from glassdesk.core.errors import GlassdeskError, InvalidRequest
from glassdesk.jobs.queue import QueueFull
from glassdesk.research.request import Options
from glassdesk.research.stored import KIND
from glassdesk.store.runs import LONGEST_SEARCH
from glassdesk.wiring.following import resume
from glassdesk.wiring.history import ACTIONS, KINDS, exported, listing

MAX_PAGE = 500
RunId = Annotated[str, Path(max_length=40, description="A run's id, its start, or `last`")]
_UNKNOWN = {404: "No such run", 422: "Malformed request"}
_FULL = {429: "The queue is full"}
_STATUS_AT_START = {"queue_full": 429, "unknown_symbol": 422, "ambiguous_symbol": 422}
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_EVENTS = "text/event-stream"


def run_routes(app: App) -> APIRouter:
    router = operator_router()
    _add_reading(router, app)
    _add_changing(router, app)
    return router


def _add_reading(router: APIRouter, app: App) -> None:
    @router.get("/runs", responses=_answers(Ok[schemas.Listing], {422: "Unknown filter"}))
    def list_runs(
        search: Annotated[
            str, Query(max_length=LONGEST_SEARCH, description="Words of the title, or an id")
        ] = "",
        kind: Annotated[list[str] | None, Query(description=", ".join(KINDS))] = None,
        status: Annotated[list[str] | None, Query()] = None,
        action: Annotated[str | None, Query(description=", ".join(ACTIONS))] = None,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 50,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> Response:
        """Runs of every kind, newest first."""
        return answered(listing(app.runs, search, kind or (), status or (), action, limit, offset))

    @router.get("/runs/{run_id}", responses=_answers(schemas.RunAnswer, _UNKNOWN))
    def read_run(
        run_id: RunId,
        sample: Annotated[int | None, Query(description="Give this sample's debate")] = None,
    ) -> Response:
        """A run as far as it got. One that failed is an answer too: see `status` and `error`."""
        run = app.runs.get(run_id)
        result = (
            app.read_run(run.run_id) if sample is None else app.research.read(run.run_id, sample)
        )
        return answered(standing(app, run) | result)

    @router.get("/runs/{run_id}/events", responses=_sends(_EVENTS), response_class=Response)
    def follow_run(run_id: RunId) -> Response:
        """Server-sent events: `status`, for an analysis `progress` and `turn`, and at last `end`
        with the whole run, or `error`. A new connection begins with all that has happened."""
        events = stream(app, app.runs.get(run_id).run_id)
        unbuffered = _PRIVATE | {"X-Accel-Buffering": "no"}
        return StreamingResponse(events, media_type=_EVENTS, headers=unbuffered)

    @router.get("/runs/{run_id}/export", responses=_sends("*/*"), response_class=Response)
    def export_run(
        run_id: RunId,
        format_name: Annotated[
            str | None, Query(alias="format", description="md, html, pdf, docx or json")
        ] = None,
    ) -> Response:
        """The run as a file. A contest has json and html, and the other kinds json."""
        from glassdesk.reports.export import MEDIA_TYPES

        file = exported(app, app.runs.get(run_id), format_name)
        saved_as = {"Content-Disposition": f'attachment; filename="{quote(file.file_name)}"'}
        return Response(file.content, 200, _PRIVATE | saved_as, MEDIA_TYPES[file.format_name])


def _add_changing(router: APIRouter, app: App) -> None:
    unstarted = {409: "The model cannot be used", 422: "Malformed, or no such company"} | _FULL
    refused = {409: "The run is being played"}

    @router.post("/runs", responses=_answers(Ok[schemas.Standing], unstarted))
    def start_run(asked: schemas.NewAnalysis) -> Response:
        """Queue an analysis. It answers at once."""
        options = Options(**asked.model_dump(exclude={"query"}))
        try:
            run_id = app.start_analysis(asked.query, options)
        except GlassdeskError as error:
            return failed(error, _STATUS_AT_START.get(error.code))
        return answered(standing(app, app.runs.get(run_id)))

    @router.post("/runs/{run_id}/cancel", responses=_answers(Ok[schemas.Standing], _UNKNOWN))
    def cancel_run(run_id: RunId) -> Response:
        """Stop a run that has not completed. Its finished work is kept, and it can be resumed."""
        found = app.runs.get(run_id).run_id
        app.runs.cancel(found)
        return answered(standing(app, app.runs.get(found)))

    @router.post(
        "/runs/{run_id}/resume",
        responses=_answers(Ok[schemas.Standing], _UNKNOWN | refused | _FULL),
    )
    def resume_run(run_id: RunId, asked: schemas.Resumption | None = None) -> Response:
        """Queue a stopped, failed or cancelled run again. A cap that stopped an analysis is
        lifted, unless `max_cost` sets another."""
        run = app.runs.get(run_id)
        if asked and asked.max_cost is not None:
            if run.kind != KIND:
                raise InvalidRequest("Only an analysis takes max_cost here. Leave it out.")
            app.research.set_cap(run.run_id, asked.max_cost)
        try:
            resume(app, run.run_id)
        except QueueFull as error:
            return failed(error, 429)
        return answered(standing(app, app.runs.get(run.run_id)))

    @router.post("/runs/{run_id}/propose", responses=_answers(Ok[schemas.Proposal], _UNKNOWN))
    def propose_order(run_id: RunId) -> Response:
        """Turn a completed analysis's buy or sell into an order that waits for approval. Asking
        again makes no second order."""
        return answered(app.research.propose(run_id))

    @router.delete("/runs/{run_id}", responses=_answers(Ok[schemas.Deleted], _UNKNOWN | refused))
    def delete_run(run_id: RunId) -> Response:
        """Delete a run and its journal for good. Cancel it first if it is being played."""
        run = app.runs.get(run_id)
        if run.run_id != run_id:  # `last` could mean another run when the request is repeated
            raise InvalidRequest(f"To delete a run, give its whole id: {run.run_id}.")
        app.runs.delete(run_id)
        return answered({"run_id": run_id, "deleted": True})


def _answers(model: object, failures: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return documented(failures) | {200: {"model": model}}


def _sends(media_type: str) -> dict[int | str, dict[str, Any]]:
    body = {"model": None, "content": {media_type: {"schema": {"type": "string"}}}}
    return documented(_UNKNOWN) | {200: body}
