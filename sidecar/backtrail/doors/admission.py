"""Turns the token that a door was given into the caller."""

from __future__ import annotations

from backtrail.doors.access import Access, bearer
from backtrail.model.callers import OWNER, SECRET_PREFIX, Caller
from backtrail.model.errors import AccessError
from backtrail.workbench.access.gatekeeper import Gatekeeper


def identify(access: Access, gatekeeper: Gatekeeper, authorization_header: str | None) -> Caller:
    """It may read the store. A tenant's token is never taken for the owner's, even if the hub was started with it."""
    given = bearer(authorization_header)
    if given is not None and given.startswith(SECRET_PREFIX):
        if caller := gatekeeper.caller(given):
            return caller
        # Beside a sidecar, BACKTRAIL_TOKEN may hold a token that a hub made.
        if access.is_hub or access.token is None:
            raise AccessError("The token is not known here, or was purged. `backtrail token create` makes one.")
    access.check_token(authorization_header)
    return OWNER
