"""Any URL. The body is `backtrail.v1.Alert` as JSON, signed as the Standard Webhooks specification says."""

from __future__ import annotations

import base64
import hmac
import json

from google.protobuf.json_format import MessageToDict

from backtrail.alerting.posting import Post
from backtrail.alerting.targets import Way, headers_of, url_of
from backtrail.model.alert_settings import Target
from backtrail.model.errors import ConfigError
from backtrail.model.toml_values import Secret
from backtrail.model.v1.alert_pb2 import Alert


def _post(target: Target, alert: Alert, now_ns: int) -> Post:
    fields = MessageToDict(alert, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)
    body, seconds = json.dumps(fields).encode(), now_ns // 10**9
    headers = headers_of(target) | {"webhook-id": alert.id, "webhook-timestamp": str(seconds)}
    if target.key:
        signature = hmac.digest(_key(target.key), f"{alert.id}.{seconds}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    return Post(url_of(target), body, headers)


def _key(secret: Secret) -> bytes:
    """The specification's libraries all decode a key, so one that is not base64 could never be verified."""
    text = secret.reveal().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < 16:
        raise ConfigError(f"{secret} must hold 16 bytes or more in base64. Make a key with: openssl rand -base64 32")
    return key


WAY = Way(_post, gap_s=0.1, tells_resolved=True)
