import shutil
from pathlib import Path

import pytest

from backtrail.recordings import find
from ros_writers import write_db3, write_mcap, write_metadata


def touch(*names):
    for name in map(Path, names):
        name.parent.mkdir(parents=True, exist_ok=True)
        name.touch()


def found(*names):
    return [str(path) for path in find(map(Path, names))]


def test_a_folder_stands_for_its_recordings_in_natural_order():
    touch("d/run10.bag", "d/run2.ULG", "d/x/a.bag.active", "d/notes.txt", "d/.backtrail/clip.mcap", "d/._run2.bag")
    assert found("d") == ["d/run2.ULG", "d/run10.bag", "d/x/a.bag.active"]


def test_tables_count_only_where_there_is_nothing_else():
    touch("mixed/outcomes.csv", "mixed/deep/a.bag", "tables/a.csv", "tables/b.ndjson")
    assert found("mixed", "tables") == ["mixed/deep/a.bag", "tables/a.csv", "tables/b.ndjson"]
    assert found("mixed", "mixed/outcomes.csv") == ["mixed/deep/a.bag", "mixed/outcomes.csv"]


def test_links_give_each_recording_once_and_never_lead_back_up(tmp_path):
    touch("d/real/a.bag", "outside.bag")
    Path("d/latest").symlink_to("real")
    Path("d/real/up").symlink_to(tmp_path)
    Path("d/self").symlink_to("self")
    assert found("d", "d/latest/a.bag") == ["d/real/a.bag"]


def test_paths_that_yield_nothing_are_passed_through():
    touch("empty/notes.txt", "a.bag")
    assert found("missing", "empty", "a.bag") == ["missing", "empty", "a.bag"]


def test_a_bag_is_one_recording_however_it_is_named():
    touch("d/bag/x_0.mcap", "d/bag/x_1.mcap")
    write_metadata(Path("d/bag"), ["x_0.mcap", "x_1.mcap"])
    assert found("d") == found("d/bag/metadata.yaml") == found(*Path("d/bag").iterdir()) == ["d/bag"]
    assert found("d/bag/x_1.mcap") == ["d/bag/x_1.mcap"]


def test_another_tools_metadata_does_not_make_a_bag():
    touch("d/a.mcap", "d/b.mcap")
    Path("d/metadata.yaml").write_text("site: warehouse\n")
    assert found("d") == ["d/a.mcap", "d/b.mcap"]


ABUTTING, APART, SAME = [(1, 9), (9, 20)], [(1, 9), (500, 520)], [(1, 9), (1, 9)]


@pytest.mark.parametrize(
    ("folder", "names", "times", "writer", "merged"),
    [
        ("run", ["run_0", "run_1"], ABUTTING, {}, True),
        ("run", ["run_0", "run_1"], APART, {}, True),
        ("renamed", ["run_0", "run_1"], ABUTTING, {}, True),
        ("logs", ["run_0", "run_1"], APART, {}, False),
        ("run", ["run_0", "run_1"], SAME, {}, False),
        ("logs", ["run_0", "run_1"], ABUTTING, {"library": "python mcap"}, False),
        ("run", ["run_0", "run_1"], ABUTTING, {"profile": ""}, False),
        ("run", ["run_1", "run_2"], ABUTTING, {}, False),
        ("run", ["run_00", "run_01"], ABUTTING, {}, False),
        ("run", ["0000", "0001"], ABUTTING, {}, False),
        ("logs", ["a_0", "b_0"], ABUTTING, {}, False),
    ],
)
def test_mcap_files_without_metadata_are_merged_only_if_they_are_splits(folder, names, times, writer, merged):
    files = [write_mcap(Path(folder, f"{n}.mcap"), t, **writer) for n, t in zip(names, times, strict=True)]
    assert find([Path(folder)]) == ([Path(folder)] if merged else files)


def test_splits_without_metadata_do_not_hide_their_neighbours():
    for name in ("run_0.db3", "run_1.db3"):
        write_db3(Path("run", name), [])
    touch("run/other.mcap", "run/more/a.ulg")
    assert found("run") == ["run", "run/more/a.ulg", "run/other.mcap"]


def test_a_public_split_bag_is_one_recording_without_its_metadata(public):
    shutil.copytree(public / "mcap-split/wbag", "d/wbag", ignore=shutil.ignore_patterns("*.yaml"))
    assert found("d") == ["d/wbag"]
