"""Turns the alerts of Alertmanager's version 4 webhook into reported outcomes."""

from __future__ import annotations

import hashlib
import json
import re
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from backtrail.model.errors import UsageError
from backtrail.model.kinds import normal_kind
from backtrail.model.v1.incident_pb2 import Incident, ReportedOutcome
from backtrail.model.v1.service_pb2 import ListIncidentsRequest, ReportOutcomeRequest
from backtrail.workbench.sidecar import Sidecar

MAX_ALERTS = 16
"""Of one group. Each costs a clip."""
RECENT_S = 60

_REMEMBERED = 4096
_MAX_KIND_CHARACTERS = 100
_MAX_TEXT_CHARACTERS = 400
_STAMP = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)", re.ASCII)


@dataclass(frozen=True)
class Alert:
    kind: str
    text: str
    starts_ns: int
    """Unix time; zero when it was not given."""
    mark: str
    """Ends the outcome's note, and names this firing of this alert, so the store knows it after a restart."""


def firing_alerts(document: dict[str, Any]) -> tuple[list[Alert], int]:
    """The firing alerts, newest first, and how many others are resolved. Unknown fields are a later release's."""
    if str(document.get("version", "4")) != "4":
        raise UsageError(f"The webhook's version is {document['version']!r}. Send Alertmanager's version 4.")
    if not isinstance(given := document.get("alerts"), list):
        raise UsageError("The body has no list of 'alerts'. Send Alertmanager's webhook, or use /v1/outcomes.")
    firing = []
    for index, each in enumerate(given):
        status = each.get("status", document.get("status")) if isinstance(each, dict) else None
        if status not in ("firing", "resolved"):
            raise UsageError(f"alerts[{index}] must be an object whose 'status' is firing or resolved.")
        if status == "firing":
            firing.append(_alert(each, f"alerts[{index}]"))
    return sorted(firing, key=lambda alert: (-alert.starts_ns, alert.mark)), len(given) - len(firing)


def _alert(given: dict[str, Any], place: str) -> Alert:
    labels, annotations = _texts(given, "labels", place), _texts(given, "annotations", place)
    starts_ns = _unix_ns(given.get("startsAt"), place)
    digest = hashlib.sha256(json.dumps([labels, starts_ns], sort_keys=True).encode()).hexdigest()[:16]
    name = _shorten(labels.pop("alertname", ""), _MAX_KIND_CHARACTERS)
    kind = normal_kind("".join(each if each.isprintable() else " " for each in name).strip()) or "alert"
    summary = annotations.get("summary") or annotations.get("description") or annotations.get("message") or kind
    listed = ", ".join(f"{name}={value}" for name, value in sorted(labels.items()))
    text = _shorten(summary) + (f" ({_shorten(listed)})" if listed else "")
    since = f", firing since {given['startsAt']}" if starts_ns else ""
    return Alert(kind, f"{text}{since}", starts_ns, f"[alert {digest}]")


def _texts(given: dict[str, Any], name: str, place: str) -> dict[str, str]:
    members = given.get(name) or {}
    if not isinstance(members, dict) or not all(isinstance(value, str) for value in members.values()):
        raise UsageError(f"{place}.{name} must be an object of strings.")
    return dict(members)


def _shorten(text: str, limit: int = _MAX_TEXT_CHARACTERS) -> str:
    return (text if len(text) <= limit else text[: limit - 1] + "…").encode(errors="replace").decode()


def _unix_ns(stamp: object, place: str) -> int:
    if stamp is None:
        return 0
    try:
        if not (match := _STAMP.fullmatch(str(stamp))):
            raise ValueError
        seconds = int(datetime.fromisoformat(match[1] + match[3].replace("Z", "+00:00")).timestamp())
    except ValueError:
        raise UsageError(f"{place}.startsAt is {stamp!r}. Give a time such as 2025-03-05T14:30:00Z.") from None
    # Go writes an unset time as the year 1.
    return max(0, seconds * 10**9 + int((match[2] or "").ljust(9, "0")))


class Alerts:
    def __init__(self, sidecar: Sidecar) -> None:
        self._sidecar = sidecar
        self._known: OrderedDict[str, str] = OrderedDict()
        # A retry may arrive while its first attempt is still being stored.
        self._lock = threading.Lock()

    def receive(self, document: dict[str, Any]) -> dict[str, Any]:
        firing, resolved = firing_alerts(document)
        incident_ids, reported = [], 0
        with self._lock:
            for alert in firing[:MAX_ALERTS]:
                if alert.mark not in self._known:
                    reported += self._report(alert)
                self._known.move_to_end(alert.mark)
                incident_ids.append(self._known[alert.mark])
                if len(self._known) > _REMEMBERED:
                    self._known.popitem(last=False)
        return {
            "incident_ids": [each for each in dict.fromkeys(incident_ids) if each],
            "reported": reported,
            "repeated": len(incident_ids) - reported,
            "resolved": resolved,
            "skipped": len(firing) - len(incident_ids),
        }

    def _report(self, alert: Alert) -> bool:
        """False if the store had it already."""
        stored = self._sidecar.list_incidents(
            ListIncidentsRequest(kind=alert.kind, page_size=1000, with_linked=True)
        ).incidents
        for incident in stored:
            if incident.reported.note.endswith(alert.mark):
                self._known[alert.mark] = incident.id
                return False
        # The sidecar moves a wall time onto the robot's clock, where that is another.
        time_ns = alert.starts_ns if 0 <= time.time_ns() - alert.starts_ns <= RECENT_S * 10**9 else 0
        taken = {incident.outcome.time_ns for incident in stored}
        for _ in range(MAX_ALERTS):
            # One kind at one time is one incident, and the alerts of one rule start together.
            while time_ns and time_ns in taken:
                time_ns += 1
            incident = self._incident_at(alert, time_ns)
            if not incident.id or incident.reported.note.endswith(alert.mark):
                break
            time_ns = incident.outcome.time_ns + 1
        self._known[alert.mark] = incident.id
        return True

    def _incident_at(self, alert: Alert, time_ns: int) -> Incident:
        outcome = ReportedOutcome(time_ns=time_ns, kind=alert.kind, note=f"{alert.text} {alert.mark}")
        try:
            return self._sidecar.report_outcome(ReportOutcomeRequest(outcome=outcome)).incident
        except UsageError:
            if not time_ns:
                raise
        return self._incident_at(alert, 0)  # that time is still to come on the robot's clock
