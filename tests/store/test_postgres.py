"""What is particular to a store in PostgreSQL. The store's other tests run on it too."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import create_engine

from backtrail.model.errors import ConfigError, WorkspaceError
from backtrail.model.v1.incident_pb2 import Note
from backtrail.store import Store, database, tables
from backtrail.store.migrations import upgrade
from store.stored import incident, numbers, save

SHAPE = """
SELECT table_name || ' ' || column_name || ' ' || data_type || ' ' || is_nullable || ' ' || coalesce(column_default, '')
FROM information_schema.columns WHERE table_schema = current_schema()
UNION SELECT replace(indexdef, current_schema() || '.', '') FROM pg_indexes WHERE schemaname = current_schema()
"""


@pytest.fixture
def naming(folder, monkeypatch):
    """Puts a URL in the workspace's backtrail.toml, by way of the environment."""
    folder.mkdir()
    (folder / "backtrail.toml").write_text('[hub]\ndatabase = { env = "HUB_DATABASE" }\n')
    return lambda url: monkeypatch.setenv("HUB_DATABASE", url) or url


def test_a_fresh_store_equals_one_that_the_migrations_made(postgres, folder, naming):
    import psycopg

    fresh, migrated = naming(postgres.new_schema()), postgres.new_schema()
    Store.open(folder, create=True).close()
    engine = create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(migrated))
    with engine.begin() as connection:
        upgrade(connection)
    engine.dispose()
    assert sorted(postgres.sql(SHAPE, fresh)) == sorted(postgres.sql(SHAPE, migrated))
    assert [path.name for path in folder.iterdir()] == ["backtrail.toml"]


def test_a_store_that_is_behind_is_migrated_whole_or_not_at_all(postgres, folder, naming):
    url = naming(postgres.new_schema())
    postgres.sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY); CREATE TABLE senders ()", url)
    with pytest.raises(WorkspaceError, match="already exists"):
        Store.open(folder, create=False)
    postgres.sql("DROP TABLE senders", url)
    with Store.open(folder, create=False) as store:
        assert save(store, [incident(1)]).added == 1
    assert postgres.sql("SELECT * FROM alembic_version", url) == [(tables.REVISIONS[-1],)]


def test_a_cursor_misses_nothing_and_no_note_is_lost_while_several_create_and_write(postgres, folder, naming):
    url, ready = naming(postgres.new_schema()), threading.Barrier(5)

    def write(me):
        ready.wait()
        with Store.open(folder, create=True) as own:
            for number in range(me, 41, 4):
                save(own, [incident(0), incident(number)], fingerprint=str(number), rules=())
                own.add_note(incident(0), Note(text=str(number)))

    with ThreadPoolExecutor(4) as pool:
        writers, seen = [pool.submit(write, me) for me in (1, 2, 3, 4)], set()
        ready.wait()
        with Store.open(folder, create=True) as store:
            cursor, is_last, changes = store.cursor(from_start=True), False, []
            while changes or not is_last:
                is_last, changes = all(writer.done() for writer in writers), store.changes(cursor)
                cursor = changes[-1].cursor if changes else cursor
                seen.update(numbers(change.incident for change in changes))
            assert [writer.result() for writer in writers] == [None] * 4
            assert seen == set(range(41))
            assert len(store.incident("0" * 20).notes) == 40
    assert postgres.sql("SELECT count(DISTINCT change) FROM notes", url) == [(40,)]


def test_a_reader_has_one_view_and_a_writer_says_why_it_cannot_have_its_turn(postgres, folder, naming, monkeypatch):
    naming(postgres.new_schema())
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.2)
    with Store.open(folder, create=True) as store:
        with store.carrier.snapshot(None) as snapshot:
            assert not list(snapshot.incidents())
            save(store, [incident(1)])
            assert not list(snapshot.incidents())
        with store.database.writing(), pytest.raises(WorkspaceError, match="Another process"):
            assert numbers(store.incidents()) == [1]
            save(store, [incident(2)])


def test_a_server_that_crashes_is_named_and_then_used_again(postgres, folder, naming):
    naming(postgres.new_schema().replace("backtrail@", "backtrail:hunter2@"))
    with Store.open(folder, create=True) as store:
        save(store, [incident(1)])
        postgres.stop()
        try:
            with pytest.raises(WorkspaceError, match="Check that PostgreSQL is running") as raised:
                store.incidents()
        finally:
            postgres.start()
        assert numbers(store.incidents()) == [1]
    assert "hunter2" not in str(raised.value)


def test_a_database_that_is_anothers_or_not_unicode_is_refused(postgres, folder, naming):
    postgres.sql("CREATE TABLE orders ()", naming(postgres.new_schema()))
    with pytest.raises(WorkspaceError, match="other program's database"):
        Store.open(folder, create=True)
    naming(postgres.new_database("TEMPLATE template0 ENCODING LATIN1 LOCALE_PROVIDER libc"))
    with pytest.raises(WorkspaceError, match="createdb -E UTF8"):
        Store.open(folder, create=True)


@pytest.mark.parametrize(
    "url", ["mysql://me:hunter2@/db", "postgresql://me:p@hunter2@/db", "postgresql://me:hunter2%zz@/db", "hunter2"]
)
def test_a_secret_that_is_no_url_is_refused_without_being_repeated(folder, naming, url):
    naming(url)
    with pytest.raises(ConfigError, match="no PostgreSQL URL") as raised:
        Store.open(folder, create=True)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ('database = "postgresql://me:hunter2@/db"', "hold no password"),
        ('database = "postgresql:///db?password=hunter2"', "hold no password"),
        ('database = "postgresql:///db"\naddress = "hub"', "Keep one"),
        ('database = { env = "NO_SUCH_DATABASE" }', "NO_SUCH_DATABASE is empty"),
    ],
)
def test_settings_that_make_no_sense_never_fall_back_to_a_file(folder, table, says):
    folder.mkdir()
    (folder / "backtrail.toml").write_text(f"[hub]\n{table}\n")
    with pytest.raises(ConfigError, match=says) as raised:
        Store.open(folder, create=True)
    assert "hunter2" not in str(raised.value)
    assert not (folder / "backtrail.db").exists()
