"""Who makes a call, and the names that go with tokens."""

from __future__ import annotations

from dataclasses import dataclass

from backtrail.model.v1.token_pb2 import Token, TokenRole

ROLES = ("viewer", "reviewer", "robot", "guest", "admin")
SECRET_PREFIX = "btk_"
GUEST_PREFIX = "guest-"
"""Starts the name of each guest's tenant, and of no other that a token is made for."""


@dataclass(frozen=True)
class Caller:
    tenant: str | None = None
    """None for the owner, who sees every tenant."""
    role: str = "owner"
    token_id: str = ""
    robot_id: str = ""
    """The one robot that it may speak for. Empty for any."""

    @classmethod
    def holding(cls, token: Token) -> Caller:
        return cls(token.tenant_id, role_name(token), token.id, token.robot_id)


OWNER = Caller()


def role_name(token: Token) -> str:
    return TokenRole.Name(token.role).removeprefix("TOKEN_ROLE_").lower()
