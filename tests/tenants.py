"""Tokens, tenants with something to hide, and a look at the store that does not go through Backtrail's own queries."""

from pathlib import Path

from sqlalchemy import select

import backtrail
from backtrail.store import Store, tables
from backtrail.workbench.access import tokens
from scenes import STOP, config, stop_scene, write

GUEST_ROBOT = """
[[decisions]]
topic = "/cmd"
[[outcomes]]
topic = "/bumper"
outcome_kind = "collision"
when = "hit"
[clip]
before = "10s"
after = "0s"
"""


def secret(workspace, role, tenant=None, **options):
    return tokens.create(role, tenant=tenant, workspace=workspace, **options).secret


def populate(workspace, tenant, *times):
    """E-stops in a recording, with the tenant's name in the robot, the site, a note and a fix."""
    folder = Path(workspace).parent / f"{tenant}-runs"
    recording = write(stop_scene(*times), folder / "run.mcap")
    names = f'tenant_id = "{tenant}"\nrobot_id = "{tenant}-bot"\nsite = "{tenant}-site"\n'
    found = backtrail.attribute(recording, config=config(names + STOP, folder / "robot.toml"), workspace=workspace)
    backtrail.note(found.incidents[0].id, f"{tenant} wet floor", workspace=workspace)
    backtrail.review(found.incidents[0].id, confirm=1, workspace=workspace)
    return found.incidents


def rows(workspace, tenant=None):
    """By table, for every table that has a tenant."""
    with Store.open(Path(workspace), create=False) as store, store.database.reading() as connection:
        found = {t.name: connection.execute(select(t)).all() for t in tables.metadata.sorted_tables if "tenant" in t.c}
    return {name: {tuple(row) for row in every if tenant in (None, row.tenant)} for name, every in found.items()}
