"""Slack's incoming webhooks. They take one message a second, and 3,000 characters in a block."""

from __future__ import annotations

import json
from typing import Any

from backtrail.alerting import wording
from backtrail.alerting.posting import Post
from backtrail.alerting.targets import Way, url_of
from backtrail.model.alert_settings import Target
from backtrail.model.v1.alert_pb2 import ALERT_TYPE_INCIDENT, Alert

_LONGEST = 3000


def _post(target: Target, alert: Alert, _now_ns: int) -> Post:
    blocks = [_plain(alert.title)]
    for incident in alert.incidents:
        lines = [] if alert.type == ALERT_TYPE_INCIDENT else [wording.headline(incident)]
        blocks.append(_plain("\n".join(lines + wording.history(incident))))
        # The only markup. The link is the owner's template, with the robot's name percent-encoded.
        opening = f"<{_escaped(incident.link)}|Open> or run " if incident.link else ""
        footer = {"type": "mrkdwn", "text": f"{opening}`{wording.command(incident)}`", "verbatim": True}
        blocks.append({"type": "context", "elements": [footer]})
    if alert.incidents and (more := alert.count - len(alert.incidents)):
        blocks.append(_plain(f"And {more:,} more. See: backtrail list"))
    body = {"text": _escaped(alert.title), "mrkdwn": False, "unfurl_links": False, "blocks": blocks}
    return Post(url_of(target), json.dumps(body).encode())


def _plain(text: str) -> dict[str, Any]:
    escaped = _escaped(text)
    if len(escaped) > _LONGEST:
        escaped = escaped[: _LONGEST - 1].rpartition("&")[0] + "\u2026"
    return {"type": "section", "text": {"type": "plain_text", "text": escaped, "emoji": False}}


def _escaped(text: str) -> str:
    """Every mention and link is written with angle brackets."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


WAY = Way(_post, gap_s=1.0)
