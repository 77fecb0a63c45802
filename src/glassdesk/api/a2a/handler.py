"""A2A 1.0 and 0.3. The SDK reads and writes both, and calls this handler."""

import json
import logging
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import NoReturn, TypeVar

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler, validate_request_params
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils import errors
from a2a.utils import task as paging
from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped]

from glassdesk.api.a2a import shapes
from glassdesk.api.a2a.asking import checked_id, read_ask
from glassdesk.api.a2a.errors import UNSUPPORTED_OPERATION, RpcError, as_rpc_errors
from glassdesk.api.a2a.records import Filter
from glassdesk.api.a2a.snapshots import Snapshot
from glassdesk.api.a2a.tasks import Tasks
from glassdesk.core.clock import from_micros, to_micros
from glassdesk.core.errors import InvalidRequest
from glassdesk.core.threads import in_thread

T = TypeVar("T")
PAGE_SIZE = 50
_ERRORS = {code: kind for kind, code in errors.JSON_RPC_ERROR_CODE_MAP.items()}
_STATE_NAMES = {state: name for name, state in shapes.STATES.items()}
_NO_PUSH = "This agent calls no webhook. Stream the task, or poll it."
_SDK_LOGGERS = ("a2a.server.routes.jsonrpc_dispatcher", "a2a.compat.v0_3.jsonrpc_adapter")


def dispatcher(tasks: Tasks) -> JsonRpcDispatcher:
    for name in _SDK_LOGGERS:
        logging.getLogger(name).addFilter(_is_our_fault)
    return JsonRpcDispatcher(Handler(tasks), enable_v0_3_compat=True)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """The SDK logs each caller's mistake too, some with a traceback."""
    return not str(record.msg).startswith(("Failed to", "Request Error"))


class Handler(RequestHandler):
    """The SDK's own handler runs a task inside the server, where a restart would end it."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks

    @validate_request_params
    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> types.Task:
        task = await _call(partial(self._start, params))
        if not params.configuration.return_immediately:
            with _as_sdk_errors():
                async for later in self._tasks.follow(task):
                    task = later
        return paging.apply_history_length(shapes.task_of(task), params.configuration)

    @validate_request_params
    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        task = await _call(partial(self._start, params))
        yield paging.apply_history_length(shapes.task_of(task), params.configuration)
        async for event in self._events_after(task):
            yield event

    @validate_request_params
    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        task = await _call(partial(self._tasks.get, params.id))
        if task.ended and context.state["method"] == "SubscribeToTask":  # 1.0 demands this
            raise errors.UnsupportedOperationError(f"Task {params.id} has ended. Use GetTask.")
        yield shapes.task_of(task)
        async for event in self._events_after(task):
            yield event

    @validate_request_params
    async def on_get_task(
        self, params: types.GetTaskRequest, context: ServerCallContext
    ) -> types.Task:
        paging.validate_history_length(params)
        task = await _call(partial(self._tasks.get, params.id))
        return paging.apply_history_length(shapes.task_of(task), params)

    @validate_request_params
    async def on_cancel_task(
        self, params: types.CancelTaskRequest, context: ServerCallContext
    ) -> types.Task:
        return shapes.task_of(await _call(partial(self._tasks.cancel, params.id)))

    async def on_list_tasks(
        self, params: types.ListTasksRequest, context: ServerCallContext
    ) -> types.ListTasksResponse:
        paging.validate_history_length(params)
        size = params.page_size if params.HasField("page_size") else PAGE_SIZE
        paging.validate_page_size(size)
        return await _call(partial(self._list, params, size))

    async def on_get_extended_agent_card(
        self, params: object, context: ServerCallContext
    ) -> NoReturn:
        text = "The public card is the only one."
        if context.state["method"] == "GetExtendedAgentCard":
            raise errors.UnsupportedOperationError(text)
        raise errors.ExtendedAgentCardNotConfiguredError(text)

    async def _refuse_push(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError(_NO_PUSH)

    on_create_task_push_notification_config = _refuse_push
    on_get_task_push_notification_config = _refuse_push
    on_list_task_push_notification_configs = _refuse_push
    on_delete_task_push_notification_config = _refuse_push

    def _start(self, params: types.SendMessageRequest) -> Snapshot:
        message = params.message
        if params.configuration.history_length < 0:
            raise InvalidRequest("historyLength cannot be negative.")
        if params.configuration.HasField("task_push_notification_config"):
            code = errors.JSON_RPC_ERROR_CODE_MAP[errors.PushNotificationNotSupportedError]
            raise RpcError(code, _NO_PUSH)
        if message.task_id:
            self._tasks.get(message.task_id)
            text = "A task takes one message. Leave out taskId to start another."
            raise RpcError(UNSUPPORTED_OPERATION, text)
        parts = [MessageToDict(part) for part in message.parts]
        ask = read_ask(parts, MessageToDict(params.metadata), MessageToDict(message.metadata))
        message_id = checked_id("messageId", message.message_id)
        return self._tasks.start(ask, message_id, checked_id("contextId", message.context_id))

    async def _events_after(self, seen: Snapshot) -> AsyncGenerator[Event]:
        if seen.ended:
            yield shapes.last_event(seen)
        with _as_sdk_errors():
            async for now in self._tasks.follow(seen):
                for event in shapes.events_between(seen, now):
                    yield event
                seen = now

    def _list(self, params: types.ListTasksRequest, size: int) -> types.ListTasksResponse:
        since = params.status_timestamp_after
        wanted = Filter(
            checked_id("contextId", params.context_id),
            _STATE_NAMES.get(params.status, "never reached") if params.status else None,
            since.ToDatetime(UTC) if params.HasField("status_timestamp_after") else None,
        )
        records, total = self._tasks.records.page(wanted, size + 1, _place(params.page_token))
        token = ""
        if len(records) > size:
            last = records[size - 1]
            cursor = paging.ListTasksCursor(to_micros(last.changed_at) * 1000, last.task_id)
            token = paging.encode_list_tasks_cursor(cursor)
        found = (shapes.task_of(self._tasks.snapshot(record)) for record in records[:size])
        return types.ListTasksResponse(
            tasks=[paging.apply_history_length(task, params) for task in found],
            next_page_token=token,
            page_size=size,
            total_size=total,
        )


def _place(page_token: str) -> tuple[datetime, str] | None:
    if not page_token:
        return None
    cursor = paging.decode_list_tasks_cursor(page_token)
    if cursor is None or cursor.timestamp_ns is None or not 0 <= cursor.timestamp_ns < 2**63:
        raise InvalidRequest("pageToken must be the nextPageToken of an earlier answer.")
    return from_micros(cursor.timestamp_ns // 1000), checked_id("pageToken", cursor.task_id)


async def _call(work: Callable[[], T]) -> T:
    with _as_sdk_errors():
        return await in_thread(work)


@contextmanager
def _as_sdk_errors() -> Iterator[None]:
    try:
        with as_rpc_errors():
            yield
    except RpcError as error:
        # In 1.0 an error's details are a map of strings.
        details = {
            k: v if isinstance(v, str) else json.dumps(v) for k, v in (error.data or {}).items()
        }
        raise _ERRORS[error.code](error.message, details or None) from None
