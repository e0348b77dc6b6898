"""A hub that moves from SQLite to PostgreSQL."""

from pathlib import Path

import pytest
from sqlalchemy import select

import backtrail
from backtrail.api.hub_client import HubLine
from backtrail.store import Store, tables
from backtrail.workbench.access import tokens
from backtrail.workbench.fleet import syncing
from fleet.clipped import ROBOT, bytes_of, opt_in, record, ship
from fleet.fleets import HUB, hub, point
from fleet.test_uploads import hub_process
from store.stored import sql


def every_row():
    with Store.open(HUB, create=False) as store, store.database.reading() as connection:
        return {table.name: set(connection.execute(select(table))) for table in tables.metadata.sorted_tables}


def name(url):
    (HUB / "backtrail.toml").write_text(f'[hub]\ndatabase = "{url}"\n')


def test_every_row_moves_so_tokens_reviews_receipts_and_uploads_go_on(postgres, robot):
    (incident,) = record(("stall", 10))
    token = tokens.create("robot", tenant="north", workspace=HUB).secret
    guest, busy = tokens.create("guest", workspace=HUB).token, robot("amr-2")
    busy.save(*map(busy.incident, range(250)), hours=250)
    with hub() as (server, client):
        point(ROBOT, server.grpc_address, opt_in("hub"), token)
        ship()
        busy.send(server)
        client.review(incident.id, confirm=1)
        stats = client.stats()
    before = every_row()

    name(postgres.new_schema())
    assert every_row() == before and len(before["incidents"]) == 251
    assert [path.name for path in HUB.glob("backtrail.db*")] == ["backtrail.db.moved"]
    with hub() as (server, client):
        point(ROBOT, server.grpc_address, opt_in("hub"), token)
        assert not syncing.sync(HubLine, workspace=ROBOT).started_over
        assert len(client.download_clip(incident.id, "got.mcap").reviews) == 1
        assert Path("got.mcap").read_bytes() == bytes_of(incident)
        assert client.stats().total == stats.total
    assert tokens.revoke(guest.id, purge=True, workspace=HUB).receipt.verified


def test_nothing_moves_while_the_hub_runs(postgres, monkeypatch):
    made = tokens.create("viewer", workspace=HUB).token
    with hub_process(monkeypatch) as (child, _):
        name(postgres.new_schema())
        with pytest.raises(backtrail.WorkspaceError, match=r"backtrail\.db cannot move .* Stop the hub"):
            tokens.list_tokens(workspace=HUB)
        child.kill()
        child.wait()
    assert tokens.list_tokens(workspace=HUB) == [made]


def test_a_move_that_fails_leaves_the_file_and_an_empty_database(postgres):
    tokens.create("viewer", workspace=HUB)
    sql(HUB, "UPDATE tokens SET tenant = 'a' || char(0)")
    name(url := postgres.new_schema())
    with pytest.raises(backtrail.WorkspaceError, match="NUL"):
        tokens.list_tokens(workspace=HUB)
    assert (HUB / "backtrail.db").exists()
    assert not postgres.sql("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()", url)
