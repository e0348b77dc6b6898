import json
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from backtrail.model.errors import InputError
from backtrail.recordings.tables import text
from table_reading import read_table

ROWS = [{"t": 0.5, "pose": {"x": 1.25}, "tags": ["a,}"]}, {"t": 1.5, "pose": {"x": -2}, "tags": []}]
CLEAN = "".join(json.dumps(row) + "\n" for row in ROWS)
RESAVED = {
    "bom and crlf": CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "array": json.dumps(ROWS),
    "pretty array": json.dumps(ROWS, indent=2),
    "pretty objects": "\n".join(json.dumps(row, indent=4) for row in ROWS),
    "comment": "// exported\n" + CLEAN,
    "trailing commas": CLEAN.replace("}\n", ",},\n"),
    "dotted keys": CLEAN.replace('"pose": {"x": 1.25}', '"pose.x": 1.25'),
    "quoted numbers": CLEAN.replace("1.25", '"1.25"').replace("-2", '"-2"'),
}


def read(content):
    return read_table(content, "run.jsonl")


@pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
def test_a_resaved_file_reads_as_the_clean_one_and_keeps_its_fingerprint(content):
    got = read(content)
    assert (got.rows, got.times, got.losses) == (ROWS, [500_000_000, 1_500_000_000], "")
    assert got.source.fingerprint == read(CLEAN).source.fingerprint


@pytest.mark.parametrize(
    "row",
    [
        '{"time": "1760000000000000005"}',
        '{"header": {"stamp": {"sec": 1760000000, "nanosec": 5}}}',
        '{"header.stamp": 1760000000.000000005}',
        '{"Timestamp": "2025-10-09T08:53:20.000000005Z"}',
    ],
)
def test_the_time_may_be_quoted_nested_or_a_date(row):
    assert read(row).times == [1_760_000_000_000_000_005]


def test_the_topic_key_routes_a_row_and_is_no_field():
    got = read('{"t": 0, "topic": "/a", "id": 18446744073709551615, "y": null}\n{"t": 1, "goal_id": "17"}\n')
    assert (got.topics, got.rows) == (["/a", "/run"], [{"t": 0, "id": 2**64 - 1}, {"t": 1, "goal_id": "17"}])


def test_tokens_that_json_lacks_become_json():
    got = read('{"t": 0, "x": [NaN, -Infinity, 1e999], "note": "NaN"}')
    assert got.rows == [{"t": 0, "x": [None, -sys.float_info.max, sys.float_info.max], "note": "NaN"}]


BAD = {
    "cut short": '{"t": 2, "x":',
    "not valid JSON": "{'t': 2}",
    "not a JSON object": "[1, 2]",
    "has no t": '{"x": 1}',
    "nested more than 64": '{"t": 2, "x": ' + "[" * 65 + "]" * 65 + "}",
    "64 deep": '{"t": 2, "x": ' + "[" * 100_000,
    "up to 1 more": '{"t": oops}{"t": 2}',
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_line_is_a_loss_and_the_rest_is_read(cause):
    got = read(f'{{"t": 1}}\n\n{BAD[cause]}\n{{"t": 3}}\n')
    assert got.column("t") == [1, 3]
    assert "1 row" in got.losses and "line 3" in got.losses and cause in got.losses


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_cut_anywhere_gives_its_whole_objects_and_a_loss(indent):
    whole = json.dumps([{"t": 1, "x": [1]}, {"t": 2, "x": "ab"}, {"t": 3, "x": 3.5}], indent=indent)
    for size in range(whole.index("}") + 1, len(whole)):
        got = read(whole[:size])
        assert got.column("t") == [1, 2, 3][: whole[:size].count("}")] and got.losses


def test_an_empty_array_is_an_empty_recording_and_prose_is_refused():
    assert read("[]").rows == []
    with pytest.raises(InputError, match="no row that can be read"):
        read("Dear all,\n")


LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    LEAVES | st.text('a"\\{}[],\n'), lambda inner: st.lists(inner) | st.dictionaries(st.text("ab"), inner), max_leaves=8
)


@given(st.lists(VALUES, min_size=1, max_size=5), st.sampled_from([None, 0, 2]), st.booleans(), st.integers(1, 40))
@example([None], 0, True, 2)
def test_what_json_writes_is_read_back_wherever_the_blocks_end(values, indent, as_array, block):
    rows = [{"t": t, "value": value} for t, value in enumerate(values)]
    content = json.dumps(rows, indent=indent) if as_array else "\n".join(json.dumps(row, indent=indent) for row in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_CHARACTERS", block)
        got = read(content)
    assert (got.rows, got.losses) == (rows, "")
