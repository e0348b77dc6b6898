"""The client's calls that resolve incidents, and look back over them."""

from __future__ import annotations

from backtrail.api.grpc.connection import Connection
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.memory_pb2 import FindSimilarResponse, GetStatsResponse, ResolveResponse
from backtrail.workbench.history import inquiries
from backtrail.workbench.history.verdicts import Time


class MemoryCalls:
    _connection: Connection
    _timeout_s: float

    def resolve(
        self,
        incident_id: str,
        state: str | None = None,
        *,
        cause: str | None = None,
        fix: str | None = None,
        ticket: str | None = None,
        failure_class: str | None = None,
        duplicate_of: str | None = None,
        fixed_at: Time | None = None,
        fixed_in: str | None = None,
        author: str | None = None,
        tz: str | None = None,
    ) -> Incident:
        """As `backtrail.resolve`."""
        request = inquiries.resolve_request(
            incident_id, state, cause, fix, ticket, failure_class, duplicate_of, fixed_at, fixed_in, author, tz
        )
        return self._connection.call("Resolve", request, ResolveResponse, self._timeout_s).incident

    def similar(
        self,
        incident_id: str | None = None,
        *,
        text: str | None = None,
        limit: int = inquiries.USUAL_MATCHES,
        since: Time | None = None,
        until: Time | None = None,
        robot: str | None = None,
        site: str | None = None,
        kind: str | None = None,
        tz: str | None = None,
    ) -> FindSimilarResponse:
        """As `backtrail.similar`."""
        request = inquiries.similar_request(
            incident_id, text, limit, inquiries.scope(since, until, robot, site, kind, tz)
        )
        return self._connection.call("FindSimilar", request, FindSimilarResponse, self._timeout_s)

    def stats(
        self,
        *,
        since: Time | None = None,
        until: Time | None = None,
        robot: str | None = None,
        site: str | None = None,
        kind: str | None = None,
        pattern: str | None = None,
        compare: tuple[str, str] | None = None,
        top: int = inquiries.USUAL_TOP,
        tz: str | None = None,
    ) -> GetStatsResponse:
        """As `backtrail.stats`."""
        request = inquiries.stats_request(pattern, compare, top, inquiries.scope(since, until, robot, site, kind, tz))
        return self._connection.call("GetStats", request, GetStatsResponse, self._timeout_s)
