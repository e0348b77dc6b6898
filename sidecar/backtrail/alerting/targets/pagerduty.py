"""PagerDuty's Events API v2. It takes about 120 events a minute for a key."""

from __future__ import annotations

import json
from datetime import datetime, timezone
from typing import Any

from backtrail.alerting import wording
from backtrail.alerting.posting import Post
from backtrail.alerting.targets import Way, url_of
from backtrail.memory.account import is_date
from backtrail.model.alert_settings import Target
from backtrail.model.v1.alert_pb2 import ALERT_TYPE_INCIDENT, ALERT_TYPE_RESOLVED, Alert

_URL = "https://events.pagerduty.com/v2/enqueue"


def _post(target: Target, alert: Alert, _now_ns: int) -> Post:
    key = target.key.reveal() if target.key else ""
    event: dict[str, Any] = {"routing_key": key, "dedup_key": f"backtrail-{alert.key}", "event_action": "resolve"}
    if alert.type != ALERT_TYPE_RESOLVED:
        links = [{"href": each.link, "text": f"Incident {each.id}"} for each in alert.incidents if each.link]
        event |= {"event_action": "trigger", "client": "Backtrail", "links": links, "payload": _payload(target, alert)}
    return Post(url_of(target, _URL), json.dumps(event).encode(), secrets=(key,))


def _payload(target: Target, alert: Alert) -> dict[str, Any]:
    payload: dict[str, Any] = {"summary": wording.cut(alert.title, 1024), "severity": target.severity or "error"}
    if alert.type != ALERT_TYPE_INCIDENT:
        listed = {each.id: wording.in_one_line(each) for each in alert.incidents}
        return payload | {"source": "backtrail", "custom_details": listed}
    (incident,) = alert.incidents
    details: dict[str, Any] = {field.name: value for field, value in incident.identity.ListFields()}
    details |= {"incident": incident.id, "see": wording.command(incident)}
    details |= {"history": " ".join(wording.history(incident)), "earlier_occurrences": incident.recurrence.earlier}
    if is_date(incident.time_ns):
        payload["timestamp"] = datetime.fromtimestamp(incident.time_ns / 1e9, timezone.utc).isoformat()
    source = incident.identity.robot_id or "backtrail"
    return payload | {"source": source, "class": incident.kind, "custom_details": details}


WAY = Way(_post, gap_s=0.5, tells_resolved=True)
