import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import Pool, event

import backtrail
from backtrail.model.errors import WorkspaceError
from backtrail.store import Store, database
from store.stored import change_numbers, dump, incident, numbers, save, sql


def python(script, *arguments):
    paths = os.pathsep.join([str(Path(backtrail.__file__).parents[1]), str(Path(__file__).parents[1])])
    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": paths},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


@pytest.fixture
def file(folder):
    """A closed store with one incident."""
    with Store.open(folder, create=True) as store:
        save(store, [incident(1)])
    return folder / "backtrail.db"


def test_a_new_workspace_is_in_wal_mode_and_hidden_from_git(file, folder):
    assert sorted(path.name for path in folder.iterdir()) == [".gitignore", "backtrail.db"]
    assert (folder / ".gitignore").read_text() == "*\n"
    assert sql(folder, "PRAGMA journal_mode") == [("wal",)]


def test_a_folder_that_was_there_gets_no_gitignore(tmp_path):
    Store.open(tmp_path, create=True).close()
    assert [path.name for path in tmp_path.iterdir()] == ["backtrail.db"]


@pytest.mark.parametrize("name", ["a b/ü", "50%20?mode=ro#x", "file:x", ":memory:"])
def test_any_folder_name_will_do(name):
    with Store.open(Path(name), create=True) as store:
        save(store, [incident(1)])
    assert sql(Path(name).absolute(), "SELECT count(*) FROM incidents") == [(1,)]


def test_reading_a_missing_store_creates_nothing(folder):
    with pytest.raises(WorkspaceError, match=r"backtrail attribute.*--workspace"):
        Store.open(folder, create=False)
    assert not folder.exists()


def test_an_empty_file_is_no_store_until_a_run_makes_it_one(folder):
    folder.mkdir()
    (folder / "backtrail.db").touch()
    with pytest.raises(WorkspaceError, match="no store"):
        Store.open(folder, create=False)
    assert (folder / "backtrail.db").stat().st_size == 0
    with Store.open(folder, create=True) as store:
        assert store.incidents() == []


@pytest.mark.parametrize("create", [True, False])
@pytest.mark.parametrize("below", ["", "deeper"])
def test_a_workspace_that_is_a_file_is_refused(folder, create, below):
    folder.write_text("mine")
    with pytest.raises(WorkspaceError, match="--workspace"):
        Store.open(folder / below, create=create)
    assert folder.read_text() == "mine"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer release.*Upgrade Backtrail"),
        ("DROP TABLE alembic_version", "other program's database"),
    ],
)
def test_a_store_that_is_not_this_releases_is_refused_untouched(file, folder, statement, message):
    sql(folder, statement)
    before = file.read_bytes()
    with pytest.raises(WorkspaceError, match=message):
        Store.open(folder, create=True)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192].ljust(len(data), b"\xff"),
    ],
    ids=["foreign", "cut short", "overwritten"],
)
def test_a_corrupt_file_is_named_with_the_way_out(file, folder, damage):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(WorkspaceError, match=r"backtrail\.db.*move it aside"), Store.open(folder, create=True) as store:
        store.incidents()


@pytest.mark.parametrize(
    "statement", ["UPDATE incidents SET body = x'ffff'", "DELETE FROM counter", "DROP TABLE incidents"]
)
def test_a_corrupt_row_is_named_with_the_way_out(file, folder, statement):
    sql(folder, statement)
    with Store.open(folder, create=False) as store, pytest.raises(WorkspaceError, match="move it aside"):
        save(store, [incident(1)])


def test_a_locked_store_can_be_read_and_says_why_it_cannot_be_written(file, folder, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.05)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN IMMEDIATE")
        with Store.open(folder, create=True) as store:
            assert numbers(store.incidents()) == [1]
            with pytest.raises(WorkspaceError, match="Another process"):
                save(store, [incident(2)])
            other.rollback()
            assert save(store, [incident(2)]).added == 1


def test_a_read_only_store_says_so(file, folder):
    # File modes do not bind root. SQLite treats a file whose write version (byte 18) is above 2 as read-only.
    data = file.read_bytes()
    file.write_bytes(data[:18] + b"\x03" + data[19:])
    with Store.open(folder, create=True) as store, pytest.raises(WorkspaceError, match="read-only"):
        save(store, [incident(2)])


def test_a_full_disk_says_so_and_saves_none_of_the_run(file, folder):
    def limit(connection, _):
        connection.execute("PRAGMA max_page_count = 100")

    before = dump(folder)
    event.listen(Pool, "connect", limit)
    try:
        with Store.open(folder, create=True) as store, pytest.raises(WorkspaceError, match="Free some space"):
            save(store, [incident(number) for number in range(5000)], fingerprint="b")
    finally:
        event.remove(Pool, "connect", limit)
    assert dump(folder) == before


WRITER = """
import sys
from pathlib import Path
from backtrail.store import Store
from store.stored import incident, save

me = int(sys.argv[1])
print("ready", flush=True)
for line in sys.stdin:
    with Store.open(Path(line.strip()), create=True) as store:
        added = save(store, [incident(0), incident(me)], fingerprint=str(me), rules=[]).added
    print(added, flush=True)
assert "alembic" not in sys.modules
"""


def test_processes_create_and_write_one_workspace_at_once_without_importing_alembic(tmp_path):
    writers = [python(WRITER, number) for number in (1, 2, 3, 4)]
    try:
        assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 4
        for attempt in range(10):
            folder = tmp_path / str(attempt)
            for writer in writers:
                print(folder, file=writer.stdin, flush=True)
            assert sum(int(writer.stdout.readline()) for writer in writers) == 5
            changes = change_numbers(folder)
            assert len(changes) == len(set(changes)) == 4 + 1 + 5
    finally:
        for writer in writers:
            writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 4


def test_threads_share_one_store(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: save(store, [incident(number)], fingerprint=str(number)), range(20)))
    assert numbers(store.incidents()) == list(range(20))
