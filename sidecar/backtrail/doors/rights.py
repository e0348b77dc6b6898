"""What each role may call, at every door. A call that is not named here is for the owner alone."""

from __future__ import annotations

from backtrail.model.callers import OWNER, ROLES, Caller
from backtrail.model.errors import AccessError

ANY = frozenset(ROLES)
READ = ANY - {"robot"}
REVIEW = frozenset({"reviewer", "guest", "admin"})
OPERATE = frozenset({"reviewer", "admin"})
SEND = frozenset({"robot", "admin"})
ADMINISTER = frozenset({"admin"})
GUEST = frozenset({"guest"})
OWN = frozenset[str]()
"""These reach the machine's own files, or what all tenants share."""

# An RPC goes by its name, a route by its path, and a viewer service by its name under /backtrail/.
_CALLS = (
    (ANY, "RevokeToken", "/v1/revoke"),
    (ANY, "Check", "Watch", "ServerReflectionInfo", "/healthz", "/openapi.json", "/docs", "/"),
    (READ, "ListIncidents", "/v1/incidents"),
    (READ, "GetIncident", "/v1/incidents/{id}", "/v1/incidents/{id}/report", "get_incident"),
    (READ, "WatchIncidents", "catch_up"),
    (READ, "DownloadClip", "/v1/incidents/{id}/clip", "/v1/incidents/{id}/clip.mcap", "play"),
    (READ, "DownloadBundle", "/v1/incidents/{id}/bundle", "/v1/export", "bundle"),
    (READ, "FindSimilar", "/v1/similar", "similar"),
    (READ, "GetStats", "/v1/stats", "/v1/stats.html", "stats"),
    (READ, "GetDiskUse", "/v1/disk", "disk"),
    (READ, "GetStatus", "/v1/status", "/metrics", "status"),
    (READ, "ListRobots", "/v1/robots", "robots"),
    (READ, "ListJobs", "/v1/jobs", "list_jobs"),
    (READ, "GetJob", "/v1/job", "get_job"),
    (READ, "DownloadJobFile", "/v1/job/file"),
    (READ, "GetValue", "/v1/value", "value"),
    (OPERATE, "StartJob", "/v1/job/start", "start_job"),
    (OPERATE, "CancelJob", "/v1/job/cancel", "cancel_job"),
    (OPERATE, "ResumeJob", "/v1/job/resume", "resume_job"),
    (REVIEW, "AddReview", "/v1/reviews", "review"),
    (REVIEW, "AddNote", "/v1/notes", "note"),
    (REVIEW, "Resolve", "/v1/resolutions", "resolve"),
    (OPERATE, "Pin", "/v1/pins", "pin"),
    (OPERATE, "Ask", "/v1/ask", "ask"),
    (OPERATE | SEND, "Save", "/sessions/save", "save"),
    (OPERATE | SEND, "ReportOutcome", "/v1/outcomes", "/v1/alertmanager"),
    (SEND, "Push", "/v1/push"),
    (SEND, "Sync"),
    (SEND, "ExchangeFirings"),
    (SEND | GUEST, "UploadClip"),
    (GUEST, "GuestPush"),
    (ADMINISTER, "ImportBundle", "/v1/import"),
    (ADMINISTER, "Curate", "CheckSlice", "/v1/slices", "/v1/slices/check"),
    (OWN, "AttributeRecording"),
    (OWN, "ExportSlice", "/v1/slices/export"),
    (OWN, "PlanUploads", "/v1/uploads"),
    (OWN, "Sweep", "/v1/sweep"),
    (OWN, "SendAlerts", "/v1/alerts/send"),
)
ROLES_OF = {name: roles for roles, *names in _CALLS for name in names}


def check(caller: Caller, call: str) -> None:
    roles = ROLES_OF.get(call, OWN)
    if caller != OWNER and caller.role not in roles:
        needed = f"one of the role {' or '.join(role for role in ROLES if role in roles)}" if roles else "the owner's"
        raise AccessError(f"A token of the role {caller.role} may not call {call}. Use {needed}.")
