"""The route by which a token's holder gives it up."""

from __future__ import annotations

from backtrail.api.http.route import Route
from backtrail.model.v1 import token_pb2 as tokens

ROUTES = (
    Route(
        "POST",
        "/v1/revoke",
        lambda call: call.sidecar.revoke_token(call.message(tokens.RevokeTokenRequest)),
        "Tokens",
        "Revoke this token",
        "Revokes the token that makes the call, and cuts its streams. With `purge`, a guest also removes all that it "
        "sent, and the receipt counts what went and what is left.",
        takes=tokens.RevokeTokenRequest,
        gives=tokens.RevokeTokenResponse,
        example={"purge": True},
        body_is_optional=True,
        lane="revoke",
    ),
)
