import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from backtrail.model.errors import InputError
from backtrail.recordings import find, open_recording
from backtrail.recordings.pieces import McapFile, ReadOptions
from read_back import read_back, zstd
from ros_writers import some_messages, write_bag, write_mcap

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


def test_public_recordings_give_the_counts_of_an_independent_reader(public):
    # The cut MCAP file is the core's to read.
    entries = [e for e in json.loads((public / "manifest.json").read_text()) if "rows" not in e]
    entries = [e for e in entries if e["format"] != "mcap (truncated)"]
    assert len(entries) > 20
    for entry in entries:
        path = public / entry["path"]
        assert find([path]) == [path]
        read = read_back(path)
        # In a ULog these are kinds of record, which the manifest does not count as topics.
        notes = ("/log", "/hard_fault", "/parameter_changes") if entry["format"] == "ulog" else ()
        counts = {topic: n for topic, n in read.counts.items() if topic not in notes}
        assert counts == {topic: n for topic, n in entry["topics"].items() if n}, path
        assert not read.losses


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mcap", b"", "0 bytes"),
        ("a.csv", b"", "0 bytes"),
        ("a.bag", LFS, "git lfs pull"),
        ("a.csv", LFS, "git lfs pull"),
        ("a.mcap", b"PK\x03\x04....", "zip"),
        ("a.bag", gzip.compress(b"x", mtime=0), "gzip"),
        ("a.ulg", b"\n<!DOCTYPE html><html>", "HTML page"),
        ("a.db3", bytes(5000), "zero bytes only"),
        ("a.mcap", b"\x89MC", "cut short"),
        ("a.mcap", b"hello", "not in the MCAP format"),
        ("a.mcap.zstd", zstd.compress(b"hello"), "zstd"),
        ("a.txt", b"hello", "no known format"),
        ("a.bag", b"#ROSBAG V1.2\n", "rosbag fix"),
    ],
)
def test_a_foreign_file_is_refused_with_its_name_and_the_cause(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        open_recording(Path(name), ReadOptions())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.symlink_to("gone"), "link to nothing"),
        (lambda path: path.symlink_to(path), "cannot be read"),
        (os.mkfifo, "pipe"),
        (Path.mkdir, "holds no recording"),
    ],
)
def test_what_is_not_a_file_is_refused(make, cause):
    make(Path("a.mcap"))
    with pytest.raises(InputError, match=cause):
        open_recording(Path("a.mcap"), ReadOptions())


def test_content_decides_before_the_extension():
    messages = some_messages(5)
    assert read_back(write_bag(Path("a.mcap"), messages)).messages == messages
    packed = Path("upload.bin")
    packed.write_bytes(zstd.compress(write_mcap(Path("b.csv")).read_bytes()))
    for path in (Path("b.csv"), packed):
        source = open_recording(path, ReadOptions())
        assert (source.format, list(source.pieces())) == ("mcap", [McapFile(path)])


def test_opening_an_mcap_file_imports_nothing_heavy():
    write_mcap(Path("d/a.mcap"))
    script = """
import sys
from pathlib import Path
from backtrail.recordings import definitions, find, open_recording, pieces
definitions.Definitions([Path("d")])
assert list(open_recording(*find([Path("d")]), pieces.ReadOptions()).pieces())
print(*{"numpy", "rosbags", "ruamel", "yaml", "sqlite3", "pyarrow", "pyulog"} & sys.modules.keys())
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b""
