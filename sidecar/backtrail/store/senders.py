"""The workspaces that send to a hub: their receipts, and what each last said of itself."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from sqlalchemy import Connection, func, literal, select, tuple_

from backtrail.model.errors import UsageError
from backtrail.store import tables

MAX_SENDERS = 50_000
# One whose name another has taken over is forgotten after this. If it does come back, it sends everything again.
_FORGOTTEN_NS = 30 * 86_400 * 10**9

_columns = tables.senders.c


@dataclass(frozen=True)
class Sender:
    """Times are Unix nanoseconds on the hub's clock."""

    tenant: str
    key: str
    name: str
    receipt: str = ""
    earlier_receipt: str = ""
    """The one before, which the sender still holds if the last answer was lost."""
    first_ns: int = 0
    last_ns: int = 0
    ahead_ns: int = 0
    health: bytes | None = None
    """None for one that is no robot."""

    def with_next_receipt(self, shown: str) -> Sender:
        return replace(self, earlier_receipt=shown, receipt=f"{self.key}.{secrets.token_hex(8)}")


def holder(connection: Connection, tenant: str | None, receipt: str) -> Sender | None:
    """None unless the hub has all that the receipt was given for."""
    query = select(tables.senders).filter_by(key=tables.storable(receipt.partition(".")[0]))
    row = connection.execute(query if tenant is None else query.filter_by(tenant=tenant)).first()
    return Sender(*row) if row and receipt in (row.receipt, row.earlier_receipt) else None


def enrol(connection: Connection, tenant: str, name: str, now_ns: int) -> Sender:
    stale = tables.senders.delete().filter_by(tenant=tenant, name=name)
    connection.execute(stale.where(_columns.last_ns < now_ns - _FORGOTTEN_NS))
    if (connection.scalar(select(func.count()).where(_columns.tenant == tenant)) or 0) >= MAX_SENDERS:
        raise UsageError(f"The hub has {MAX_SENDERS:,} senders of this tenant, which is its limit. Use another hub.")
    sender = Sender(tenant, secrets.token_hex(8), name, first_ns=now_ns, last_ns=now_ns)
    connection.execute(tables.senders.insert(), asdict(sender))
    return sender


def save(connection: Connection, sender: Sender) -> None:
    connection.execute(tables.senders.update().filter_by(key=sender.key), asdict(sender))


def robots(connection: Connection, name: str = "", after: tuple[str, str] | None = None) -> Iterator[Sender]:
    """By name and tenant, from after that pair."""
    query = select(tables.senders).where(_columns.health.is_not(None)).order_by(_columns.name, _columns.tenant)
    if name:
        query = query.where(_columns.name == tables.storable(name))
    if after:
        query = query.where(tuple_(_columns.name, _columns.tenant) > tuple_(*map(literal, map(tables.storable, after))))
    return (Sender(*row) for row in connection.execute(query).all())
