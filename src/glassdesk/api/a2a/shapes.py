"""A task and its events as the SDK's types, from which it writes 1.0 and 0.3."""

from collections.abc import Iterator

from a2a.types import (
    Artifact,
    Message,
    Part,
    Role,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)

from glassdesk.api.a2a.records import Record
from glassdesk.api.a2a.snapshots import Data, Outcome, Snapshot

STATES = {
    "submitted": TaskState.TASK_STATE_SUBMITTED,
    "working": TaskState.TASK_STATE_WORKING,
    "completed": TaskState.TASK_STATE_COMPLETED,
    "failed": TaskState.TASK_STATE_FAILED,
    "canceled": TaskState.TASK_STATE_CANCELED,
}
JSON, MARKDOWN = "application/json", "text/markdown"


def task_of(snapshot: Snapshot) -> Task:
    record = snapshot.record
    question = _message(record, record.asked["message_id"], Role.ROLE_USER, record.asked["query"])
    return Task(
        id=record.task_id,
        context_id=record.context_id,
        status=_status(snapshot),
        artifacts=[_artifact(record, snapshot.outcome)] if snapshot.outcome else [],
        history=[question],
        metadata={
            "skill": record.asked["skill"],
            **_progress(snapshot, snapshot.partial_metrics),
            **({"error": snapshot.error} if snapshot.error else {}),
        },
    )


def events_between(
    before: Snapshot, now: Snapshot
) -> Iterator[TaskStatusUpdateEvent | TaskArtifactUpdateEvent]:
    """Figures come once each, and always ahead of the result, however quickly the task ended."""
    record, fresh = now.record, now.partial_metrics[len(before.partial_metrics) :]
    if fresh or now.roles != before.roles or not now.ended:
        status = _status(now)
        if now.ended:
            status.state = TaskState.TASK_STATE_WORKING
            status.message.message_id += "-figures"
        status.message.parts.append(_data_part(_progress(now, fresh)))
        yield TaskStatusUpdateEvent(
            task_id=record.task_id, context_id=record.context_id, status=status
        )
    if now.outcome:
        yield TaskArtifactUpdateEvent(
            task_id=record.task_id,
            context_id=record.context_id,
            artifact=_artifact(record, now.outcome),
            last_chunk=True,
        )
    if now.ended:
        yield last_event(now)


def last_event(ended: Snapshot) -> TaskStatusUpdateEvent:
    return TaskStatusUpdateEvent(
        task_id=ended.record.task_id,
        context_id=ended.record.context_id,
        status=_status(ended),
        metadata={"error": ended.error} if ended.error else None,
    )


def _progress(snapshot: Snapshot, figures: list[Data]) -> Data:
    return {"roles": snapshot.roles} if snapshot.roles else {"partial_metrics": figures}


def _status(snapshot: Snapshot) -> TaskStatus:
    record, at = snapshot.record, snapshot.updated_at
    message_id = f"{record.task_id}-{at:%Y%m%d%H%M%S%f}-{len(snapshot.partial_metrics)}"
    message = _message(record, message_id, Role.ROLE_AGENT, snapshot.news)
    return TaskStatus(state=STATES[record.state], message=message, timestamp=at)


def _message(record: Record, message_id: str, role: Role, text: str) -> Message:
    return Message(
        message_id=message_id,
        task_id=record.task_id,
        context_id=record.context_id,
        role=role,
        parts=[Part(text=text)],
    )


def _artifact(record: Record, outcome: Outcome) -> Artifact:
    return Artifact(
        artifact_id=f"{record.task_id}-{outcome.name}",
        name=outcome.name,
        description=record.title,
        parts=[_data_part(outcome.data), Part(text=outcome.text, media_type=MARKDOWN)],
    )


def _data_part(data: Data) -> Part:
    part = Part(media_type=JSON)
    part.data.struct_value.update(data)
    return part
