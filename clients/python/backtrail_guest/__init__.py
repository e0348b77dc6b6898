"""Streams a robot to a Backtrail hub with a guest's token."""

from backtrail_guest._guest import Guest
from backtrail_guest._link import GuestError, revoke

__all__ = ["Guest", "GuestError", "revoke"]
