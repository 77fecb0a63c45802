"""The early dialect, from before messages had ids and parts had kinds."""

from typing import Any

from glassdesk.api.a2a.asking import read_ask
from glassdesk.api.a2a.snapshots import Data, Snapshot
from glassdesk.api.a2a.tasks import Tasks
from glassdesk.core.errors import InvalidRequest

_SEND, _GET, _CANCEL = "message/send", "tasks/get", "tasks/cancel"


def speaks_it(method: str, params: Data) -> bool:
    if method == _SEND:
        message = params.get("message")
        return isinstance(message, dict) and not message.keys() & {"messageId", "message_id"}
    return method in (_GET, _CANCEL) and "taskId" in params


def answer(tasks: Tasks, method: str, params: Data) -> Data:
    if method == _SEND:
        message = params["message"]
        # Its clients expect the baskets whatever the wording, so only metadata picks the desk.
        metadata = params.get("metadata"), message.get("metadata")
        ask = read_ask(_parts(message.get("parts")), *metadata, skill_from_text=False)
        record = tasks.start(ask).record
        return {"task": {"id": record.task_id, "status": record.state}}
    task_id = params["taskId"]
    if not isinstance(task_id, str) or not task_id:
        raise InvalidRequest("taskId must be the id that message/send gave.")
    return {"task": _task(tasks.get(task_id) if method == _GET else tasks.cancel(task_id))}


def _parts(parts: Any) -> list[Data]:
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise InvalidRequest('parts must be like [{"type": "text", "text": "Research Tesla"}].')
    return parts


def _task(task: Snapshot) -> Data:
    record, outcomes = task.record, [task.outcome] if task.outcome else []
    return {
        "id": record.task_id,
        "status": "working" if record.state == "submitted" else record.state,
        "createdAt": record.created_at.isoformat(),
        "updatedAt": task.updated_at.isoformat(),
        "partial_metrics": task.partial_metrics,
        "artifacts": [
            {"type": "data", "mimeType": "application/json", "data": each.data} for each in outcomes
        ],
        **({"roles": task.roles} if task.roles else {}),
        **({"error": task.error} if task.error else {}),
    }
