"""Makes, lists and revokes tokens."""

from __future__ import annotations

import hashlib
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from backtrail.model.callers import GUEST_PREFIX, SECRET_PREFIX, role_name
from backtrail.model.errors import NotFoundError, UsageError
from backtrail.model.v1.token_pb2 import Allowance, CreatedToken, RevokeTokenResponse, Token
from backtrail.model.wording import wall_time
from backtrail.store import Store
from backtrail.store import tokens as stored
from backtrail.workbench.access import purging
from backtrail.workbench.paths import StrPath, workspace_folder

GUEST_LIFE_NS = 72 * 3600 * 10**9
MAX_LIFE_NS = 100 * 365 * 86_400 * 10**9
USUAL_ALLOWANCE = Allowance(robots=3, messages=5_000_000, bytes=1_000_000_000)
MAX_ROBOTS = 8
MAX_TEXT = 200


def create(
    role: str,
    *,
    tenant: str | None = None,
    robot_id: str | None = None,
    label: str = "",
    life_ns: int | None = None,
    allowed: Allowance | None = None,
    workspace: StrPath | None = None,
) -> CreatedToken:
    """The secret is in the result, and nowhere else. A field of `allowed` that is zero takes the usual value."""
    token = Token(id=secrets.token_hex(6), role=f"TOKEN_ROLE_{role.upper()}", created_ns=time.time_ns())
    token.label = _checked(label, "label") if label else ""
    if robot_id is not None:
        if role != "robot":
            raise UsageError("Only a robot's token is tied to a robot. Give --role robot, or drop --robot.")
        token.robot_id = _checked(robot_id, "robot_id")
    if role == "guest":
        if tenant is not None:
            raise UsageError("Each guest has a tenant of its own. Drop --tenant.")
        life_ns = GUEST_LIFE_NS if life_ns is None else life_ns
        if life_ns > GUEST_LIFE_NS:
            raise UsageError("A guest's token lives for 72 hours at most. Give --expires less, or drop it.")
        token.tenant_id = GUEST_PREFIX + token.id
        token.allowed.CopyFrom(USUAL_ALLOWANCE)
        token.allowed.MergeFrom(allowed or Allowance())
    else:
        if allowed and allowed.ListFields():
            raise UsageError("Only a guest's token has an allowance. Give --role guest, or drop the limits.")
        token.tenant_id = "default" if tenant is None else _checked(tenant, "tenant")
        if token.tenant_id.startswith(GUEST_PREFIX):
            raise UsageError(f"Tenants that start with {GUEST_PREFIX} are the guests'. Give --tenant another name.")
    if life_ns is not None:
        if not 0 < life_ns <= MAX_LIFE_NS:
            raise UsageError("A token lives for more than no time, and at most 100 years. Give --expires such as 30d.")
        token.expires_ns = token.created_ns + life_ns
    secret = SECRET_PREFIX + secrets.token_hex(24)
    with Store.open(workspace_folder(workspace), create=True) as store:
        stored.add(store.database, token, digest(secret))
    return CreatedToken(token=token, secret=secret)


def _checked(text: str, what: str) -> str:
    if not (0 < len(text) <= MAX_TEXT and text.isprintable() and text == text.strip()):
        raise UsageError(
            f"{text[:60]!r} is no {what}. Give up to {MAX_TEXT} printable characters, with no space around."
        )
    return text


def digest(secret: str) -> str:
    """A secret has 192 random bits, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def ending(token: Token | None) -> str:
    """Why the token is of no use any more. Empty while it is."""
    if token is None or token.revoked_ns:
        return "The token was revoked. Ask for a new one."
    if 0 < token.expires_ns <= time.time_ns():
        return f"The token expired at {wall_time(token.expires_ns, 0):%Y-%m-%d %H:%M} UTC. Ask for a new one."
    return ""


def list_tokens(*, workspace: StrPath | None = None) -> list[Token]:
    with Store.open(workspace_folder(workspace), create=False) as store:
        return stored.read(store.database)


def revoke(token_id: str, *, purge: bool = False, workspace: StrPath | None = None) -> RevokeTokenResponse:
    """A sidecar or hub on the workspace cuts the token's streams by itself."""
    folder, prefix = workspace_folder(workspace), token_id.strip().lower()
    if prefix.startswith(SECRET_PREFIX):
        raise UsageError("That is a token's secret. Give its id, which `backtrail token list` shows.")
    with Store.open(folder, create=False) as store:
        ids = [token.id for token in stored.read(store.database) if prefix and token.id.startswith(prefix)]
        if not ids:
            raise NotFoundError(f"{folder} has no token {token_id[:60]!r}. `backtrail token list` shows the ids.")
        if len(ids) > 1:
            raise UsageError(f"Several tokens start with {prefix!r}: {', '.join(ids[:8])}. Give more of the id.")
        return revoked(store, folder.resolve(), ids[0], purge, lambda: None)


def revoked(
    store: Store, workspace: Path, token_id: str, purge: bool, on_revoked: Callable[[], None]
) -> RevokeTokenResponse:
    if purge and any(role_name(token) != "guest" for token in stored.read(store.database, [token_id])):
        raise UsageError(
            "Only a guest can be purged, since other tokens share their tenant. Revoke it without a purge."
        )
    token = stored.revoke(store.database, token_id)
    on_revoked()
    return RevokeTokenResponse(token=token, receipt=purging.purge(store, workspace, token) if purge else None)
