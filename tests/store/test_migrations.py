import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from backtrail.model.errors import WorkspaceError
from backtrail.store import Store, tables
from backtrail.store.migrations import alembic_config, upgrade
from store.stored import dump, incident, save, sql


@pytest.fixture
def behind(tmp_path):
    """A store before its first migration, as Alembic marks one."""
    folder = tmp_path / "behind"
    folder.mkdir()
    sql(folder, "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    return folder


def test_a_fresh_store_equals_one_that_the_migrations_made(folder, tmp_path):
    Store.open(folder, create=True).close()
    engine = create_engine(f"sqlite:///{tmp_path / 'backtrail.db'}")
    with engine.begin() as connection:
        upgrade(connection)
    engine.dispose()
    for made in (folder, tmp_path):
        sql(made, "UPDATE counter SET store_id = length(store_id)")
    assert _statements(folder) == _statements(tmp_path)


def _statements(folder):
    """A table that a migration rebuilt has its name in quotes."""
    return sorted(statement.replace('"', "") for statement in dump(folder))


def test_the_listed_revisions_are_alembics():
    newest_first = [script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()]
    assert list(tables.REVISIONS) == newest_first[::-1]


def test_a_store_that_is_behind_is_migrated_when_opened(behind):
    with Store.open(behind, create=False) as store:
        assert save(store, [incident(1)]).added == 1
    assert sql(behind, "SELECT * FROM alembic_version") == [(tables.REVISIONS[-1],)]


def test_a_migration_that_fails_midway_leaves_the_store_as_it_was(behind):
    sql(behind, "CREATE TABLE reviews (mine TEXT)")
    before = dump(behind)
    with pytest.raises(WorkspaceError, match="already exists"):
        Store.open(behind, create=False)
    assert dump(behind) == before


def test_every_table_of_data_has_a_tenant_and_a_change_number(folder):
    Store.open(folder, create=True).close()
    names = {name for (name,) in sql(folder, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    lacking = {
        n for n in names if not {"tenant", "change"} <= {row[1] for row in sql(folder, f"PRAGMA table_info({n})")}
    }
    assert lacking == {
        "alembic_version",
        "uploads",
        "group_members",
        "alert_targets",
        "alerts",
        "clip_files",
        "counter",
        "guest_robots",
        "hub_link",
        "hub_refusals",
        "indexed",
        "jobs",
        "senders",
        "spans",
        "tokens",
        "traits",
        "words",
    }
