"""Keeps a detached worker to the jobs of askers whose settings it has.

A profile is a digest of an asker's settings. It leads the ticket of each of their jobs, and the id
of a worker that was started for them. A worker that a person started has none, and plays any job.
"""

import secrets

from sqlalchemy import ColumnElement, true

from glassdesk.store.job_tables import jobs


def new_name(profile: str) -> str:
    """For a ticket or a worker."""
    return f"{profile}-" * bool(profile) + secrets.token_hex(8)


def profile_of(name: str) -> str:
    return name.rpartition("-")[0]


def may_play(worker_id: str, ticket: str) -> bool:
    return profile_of(worker_id) in ("", profile_of(ticket))


def jobs_for(worker_id: str) -> ColumnElement[bool]:
    profile = profile_of(worker_id)
    return jobs.c.ticket.startswith(f"{profile}-", autoescape=True) if profile else true()
