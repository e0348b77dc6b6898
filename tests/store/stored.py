"""Runs to save, and the store's rows as the database's own driver reads them."""

import sqlite3
from contextlib import closing

from backtrail.model.summary import summary
from backtrail.model.v1.incident_pb2 import STATUS_NEEDS_REVIEW, Excerpt, Incident, Series, Success
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import database, tables
from databases import sql_at

EXCERPT = Excerpt(series=[Series(topic="/cmd_vel", field="linear.x", offsets_s=[-1, 0], values=[0.1, 0.35])])


def incident(number, *, rule="bump", kind="collision", tenant="acme", robot="amr-07", **fields):
    defaults = {
        "id": f"{number:020x}",
        "recording": "/runs/a.mcap",
        "outcome": {"kind": kind, "rule": rule, "time_ns": number},
        "identity": {"tenant_id": tenant, "robot_id": robot},
        "status": STATUS_NEEDS_REVIEW,
        "engine_status": STATUS_NEEDS_REVIEW,
        "clip": {"start_ns": -60, "end_ns": 5},
    }
    made = Incident(**defaults | fields)
    made.summary = summary(made)
    return made


def success(number, rule="docked", **fields):
    outcome = {"kind": "task_success", "rule": rule, "time_ns": number}
    return Success(id=f"{number:020x}", outcome=outcome, identity={"tenant_id": "acme"}, **fields)


def save(store, incidents, *, fingerprint="a", excerpt=EXCERPT, **arguments):
    defaults = {
        "tenant": "acme",
        "recording": Recording(path="/runs/a.mcap", fingerprint=fingerprint, duration_ns=10**10),
        "config": Config(id="c1", text="robot_id = 'amr-07'"),
        "successes": [],
        "rules": {"bump", "docked"},
        "is_clip": False,
    }
    excerpt_bytes = excerpt.SerializeToString()
    return store.save_run(incidents=[(each, excerpt_bytes) for each in incidents], **defaults | arguments)


def numbers(found):
    return [int(each.id, 16) for each in found]


def sql(folder, statement):
    if url := database.url_of(folder):
        return sql_at(url, statement)
    with closing(sqlite3.connect(folder / "backtrail.db")) as connection, connection:
        return connection.execute(statement).fetchall()


def dump(folder):
    if database.url_of(folder):
        return {name: sorted(sql(folder, f"SELECT * FROM {name}"), key=repr) for name in tables.metadata.tables}
    with closing(sqlite3.connect(folder / "backtrail.db")) as connection:
        return list(connection.iterdump())


def change_numbers(folder):
    names = ["recordings", "configs", "incidents", "successes", "reviews", "notes", "calibrations"]
    return sorted(change for name in names for (change,) in sql(folder, f"SELECT change FROM {name}"))
