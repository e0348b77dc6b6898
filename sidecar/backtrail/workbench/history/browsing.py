"""Reads incidents back from the workspace."""

from __future__ import annotations

from backtrail.model.statuses import status_number
from backtrail.model.v1.incident_pb2 import Excerpt, Incident
from backtrail.model.v1.memory_pb2 import Recurrence
from backtrail.model.v1.service_pb2 import ListIncidentsRequest
from backtrail.workbench import indexing
from backtrail.workbench.adapters import add_reach
from backtrail.workbench.history import inquiries, recurring
from backtrail.workbench.kept.keeping import as_it_stands
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, workspace_folder


def list_incidents(
    *,
    workspace: StrPath | None = None,
    kind: str | None = None,
    status: str | None = None,
    robot: str | None = None,
    recording: str | None = None,
    limit: int | None = None,
    with_linked: bool = False,
    site: str | None = None,
    resolution: str | None = None,
    failure_class: str | None = None,
    pattern: str | None = None,
) -> list[Incident]:
    """The stored incidents, oldest first. `recording` is any part of a path, and `limit` keeps the newest.

    An event's first incident stands for those linked under it, unless `with_linked` asks for each.
    """
    number = None if status is None else status_number(status)
    if kind is not None:
        from backtrail.model.kinds import normal_kind

        kind = normal_kind(kind.strip())
    narrowed = ListIncidentsRequest(**inquiries.list_filters(resolution, failure_class, pattern, site))
    with open_store(workspace_folder(workspace)) as store:
        indexing.catch_up_for(store, narrowed)
        found = store.incidents(
            kind=kind,
            status=number,
            robot_id=robot,
            recording=recording,
            limit=limit,
            with_linked=with_linked,
            narrowed=narrowed,
        )
        add_reach(store, workspace_folder(workspace), found)
        return found


def show(incident_id: str, *, workspace: StrPath | None = None) -> Incident:
    """The incident with this id, or whose id starts so."""
    return with_excerpt(incident_id, workspace)[0]


def account(incident: Incident) -> str:
    """The incident in a paragraph that says no more than its evidence does. `incident.summary` is the short form."""
    from backtrail.memory import account as words

    return words.account(incident)


def with_excerpt(incident_id: str, workspace: StrPath | None) -> tuple[Incident, Excerpt]:
    with open_store(workspace_folder(workspace)) as store:
        incident = as_it_stands(store.incident(incident_id))
        add_reach(store, workspace_folder(workspace), [incident])
        return incident, store.excerpt(incident)


def recurrence(incident: Incident, workspace: StrPath | None) -> Recurrence:
    with open_store(workspace_folder(workspace)) as store:
        return recurring.recurrence(store, incident)
