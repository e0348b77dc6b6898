import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from backtrail.model.errors import InputError
from read_back import is_subsequence, read_back, zstd
from ros_writers import QOS, insert, some_messages, write_db3

PATH = Path("odd #name?/run.db3")
PAGE = 1024
MESSAGES = some_messages(1200, sizes=(4, 30, 200, 200, 2500))


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    return write_db3(tmp_path_factory.mktemp("db3") / "run.db3", MESSAGES).read_bytes()


def read_bytes(content, name="damaged.db3"):
    Path(name).write_bytes(content)
    return read_back(Path(name))


def snapshot(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_messages_come_as_written_and_every_topic_is_announced():
    messages = some_messages(300, sizes=(0, 20_000))
    read = read_back(write_db3(PATH, messages))
    assert (read.messages, read.findings) == (messages, [])
    assert read.batches > 1
    assert read.channels["/quiet"].metadata == {"offered_qos_profiles": QOS, "ros_distro": "humble"}


@pytest.fixture
def crashed(isolated):
    """The folder of a recorder that died with all but ten messages in its write-ahead log."""
    with closing(sqlite3.connect(write_db3(PATH, MESSAGES[:10]))) as database:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        for message in MESSAGES[10:50]:
            with database:
                insert(database, [message])
        return Path(shutil.copytree(PATH.parent, "crashed"))


def test_a_write_ahead_log_is_read_and_left_alone(crashed):
    before = snapshot(crashed)
    read = read_back(crashed / PATH.name)
    assert (read.messages, read.findings) == (MESSAGES[:50], [])
    assert snapshot(crashed) == before


def test_a_cut_write_ahead_log_is_a_loss(crashed):
    log = crashed / "run.db3-wal"
    log.write_bytes(log.read_bytes()[:-100])
    read = read_back(crashed / PATH.name)
    assert read.messages == MESSAGES[:49]
    assert read.losses


def test_nothing_is_created_beside_a_database_in_wal_mode():
    with closing(sqlite3.connect(write_db3(PATH, MESSAGES[:10]))) as database:
        database.execute("PRAGMA journal_mode = WAL")
    before = snapshot(PATH.parent), PATH.parent.stat().st_mtime_ns
    assert read_back(PATH).messages == MESSAGES[:10]
    assert (snapshot(PATH.parent), PATH.parent.stat().st_mtime_ns) == before


def test_deleted_rows_are_no_damage_and_do_not_come_back():
    with closing(sqlite3.connect(write_db3(PATH, MESSAGES))) as database, database:
        database.execute("PRAGMA secure_delete = OFF")
        database.execute("DELETE FROM messages WHERE id BETWEEN 101 AND 600")
    kept, read = MESSAGES[:100] + MESSAGES[600:], read_back(PATH)
    assert (read.messages, read.findings) == (kept, [])
    assert is_subsequence(read_bytes(PATH.read_bytes()[:-10]).messages, kept)


def test_another_programs_database_is_refused():
    with closing(sqlite3.connect("notes.db3")) as database:
        database.execute("CREATE TABLE notes(text)")
    with pytest.raises(InputError, match="no readable rosbag2 topics"):
        read_back(Path("notes.db3"))


def test_a_cut_file_gives_the_rows_before_the_cut(content):
    for cut in [*random.Random(1).sample(range(4 * PAGE, len(content)), 25), 50 * PAGE, len(content) - 1]:
        read = read_bytes(content[:cut])
        assert is_subsequence(read.messages, MESSAGES)
        # The rows of the last pages may have lost their leaf or their end.
        whole = max(0, len(MESSAGES) * cut // len(content) - 60)
        assert read.messages[:whole] == MESSAGES[:whole]
        assert f"cut short at byte {cut:,}" in read.losses[0]


def test_a_cut_before_the_topics_is_refused(content):
    for cut in (16, 50, PAGE, PAGE + 100):
        with pytest.raises(InputError, match="cut short"):
            read_bytes(content[:cut])


def test_reading_goes_on_past_a_bad_page(content):
    chance = random.Random(2)
    leaves = [at for at in range(5 * PAGE, len(content), PAGE) if content[at] == 13]
    for at in [*chance.sample(leaves, 15), leaves[-1]]:
        read = read_bytes(content[:at] + chance.choice([bytes(PAGE), b"\xff" * PAGE]) + content[at + PAGE :])
        assert is_subsequence(read.messages, MESSAGES)
        assert len(read.messages) == len(MESSAGES) - int.from_bytes(content[at + 3 : at + 5], "big")
        assert "Lost rows" in read.losses[0]


def test_a_bad_root_page_costs_no_message(content):
    assert read_bytes(content[: 3 * PAGE] + bytes(PAGE) + content[4 * PAGE :]).messages == MESSAGES


def test_random_damage_is_never_a_crash_or_a_silent_loss(content):
    chance = random.Random(3)
    for _ in range(60):
        damaged = bytearray(content)
        at = chance.choice([chance.randrange(16, 5 * PAGE), chance.randrange(len(content) // PAGE) * PAGE + 2])
        damaged[at : at + 8] = chance.randbytes(8)
        with suppress(InputError):
            read = read_bytes(damaged)
            assert len(read.messages) == len(MESSAGES) or read.losses, at


def test_a_compressed_file_is_read_whole_or_up_to_its_cut(content):
    packed = zstd.compress(content)
    read = read_bytes(packed, "run.db3.zstd")
    assert (read.messages, read.findings) == (MESSAGES, [])
    read = read_bytes(packed[: len(packed) * 3 // 4], "run.db3.zstd")
    assert read.messages[:600] == MESSAGES[:600]
    assert "compression is cut short" in read.losses[0]


def test_the_pages_of_a_public_recording_hold_what_sqlite_reads(public):
    (path,) = (public / "neato-wall-bump").rglob("*.db3")
    whole, salvaged = read_back(path), read_bytes(path.read_bytes() + b"\0")
    assert (salvaged.messages, salvaged.channels) == (whole.messages, whole.channels)
