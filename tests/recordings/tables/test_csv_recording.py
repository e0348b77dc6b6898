import csv
import io
import json
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.model.errors import InputError
from backtrail.recordings import tables
from backtrail.recordings.pieces import BOOKKEEPING_KEY, ReadOptions
from table_reading import read_table, take_apart

HEADER, BODY = "time,speed,count,stop,mode\n", "0.5,-1.25,1200,false,café\n1.5,2.5,7,true,auto\n"
CLEAN = HEADER + BODY
ROWS = [
    {"time": 0.5, "speed": -1.25, "count": 1200, "stop": False, "mode": "café"},
    {"time": 1.5, "speed": 2.5, "count": 7, "stop": True, "mode": "auto"},
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("false", "FALSCH").replace("true", "WAHR")
RESAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands spaces": GERMAN.replace("1200", "1\u202f200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "titles": "Run 7, on Tuesday,,,\nDate,2024-03-05\nTime,10:15\n,,,,\n" + CLEAN,
    "group names": "Time,Motion,Motion,State,State\n" + CLEAN,
    "comments": "# time, in seconds\n" + HEADER + '# a 5" wheel, new\n' + BODY + "// end\n",
    "header as a comment": "# " + CLEAN,
    "empty rows": "\n" + HEADER + ",,,,\n  \n" + BODY + ",,\n\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters on rows": HEADER + BODY.replace("\n", ",\n"),
    "units": HEADER + "s,m/s,,,\n" + BODY,
    "dashes for units": HEADER + "-,-,-,,\n" + BODY,
    "repeated header": CLEAN.replace("café\n", "café\n\ufeff" + HEADER),
    "totals": CLEAN + "Total,1.25,1207,,\n",
    "padding": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "other numerals": CLEAN.replace("-1.25", "\u22121.25").replace("1200", "1.2E+03").replace("2.5", "+2.50"),
    "other booleans": CLEAN.replace("true", "TRUE").replace("false", "False"),
    "column order": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
def test_a_resaved_file_reads_as_the_clean_one_and_keeps_its_fingerprint(content):
    read = read_table(content, "copy.csv")
    assert (read.rows, read.times, read.losses) == (ROWS, [500_000_000, 1_500_000_000], "")
    assert read.source.fingerprint == read_table(CLEAN).source.fingerprint


@pytest.mark.parametrize(("old", "new"), [("1200", "1201"), ("0.5", "0.6"), ("auto", "manual")])
def test_other_content_has_another_fingerprint(old, new):
    assert read_table(CLEAN.replace(old, new)).source.fingerprint != read_table(CLEAN).source.fingerprint


def test_the_public_table_agrees_with_pythons_reader(public):
    path = public / "csv-motor" / "motor_data.csv"
    expected = list(csv.DictReader(path.read_text().splitlines()))
    read = take_apart(tables.open_csv(path, ReadOptions()))
    assert read.rows == [{name: float(cell) for name, cell in row.items()} for row in expected]
    assert read.times == [Decimal(row["t"]) * 10**9 for row in expected]
    assert (len(read.rows), set(read.topics), read.warnings, read.losses) == (756, {"/motor_data"}, "", "")


def test_the_channel_lists_fields_types_and_bookkeeping():
    read = read_table(",Time (ms),linear.x,linear.y,ok,mode,50%\n0,10,1,2,true,a,3\n")
    assert read.rows == [
        {"column_1": 0, "Time (ms)": 10, "linear": {"x": 1, "y": 2}, "ok": True, "mode": "a", "50%": 3}
    ]
    fields = read.fields("/run")
    assert (fields["ok"], fields["mode"]) == ({"type": "boolean"}, {"type": "string"})
    assert fields["linear"]["properties"]["x"] == {"type": "number"}
    assert json.loads(read.channels["/run"].metadata[BOOKKEEPING_KEY]) == ["Time (ms)", "column_1"]


def test_names_that_clash_stay_apart():
    read = read_table("t,a,a.b,x,x\n0,1,2,3,4\n")
    assert read.rows == [{"t": 0, "a": 1, "a.b": 2, "x": 3, "x_5": 4}]
    assert "'x_5'" in read.warnings


def test_each_topic_has_its_own_fields_and_types():
    read = read_table("t,Topic,value,x\n0,/cmd,1.5,2\n1,mode,auto,\n2,/cmd,2.5,\n3,mode,7,NA\n4,mode,off,\n5,,,9\n")
    assert read.topics == ["/cmd", "mode", "/cmd", "mode", "mode", "/run"]
    assert read.column("value") == [1.5, "auto", 2.5, "7", "off", None]
    assert (list(read.fields("/cmd")), list(read.fields("mode"))) == (["t", "value", "x"], ["t", "value"])


def test_missing_cells_are_null_and_infinity_is_the_largest_number():
    read = read_table("t,x,mode\n0,,none\n1,NA,-\n2,NaN,#N/A\n3,#N/A,a\n4,-,a\n5,-inf,a\n6,1e999,a\n")
    assert read.column("x") == [None] * 5 + [-sys.float_info.max, sys.float_info.max]
    assert read.column("mode")[:3] == ["none", "-", None]


def test_ids_and_addresses_stay_exact():
    read = read_table("t,goal_id,robot_id,host\n0,18446744073709551615,007,192.168.100.200\n")
    assert read.rows == [{"t": 0, "goal_id": 2**64 - 1, "robot_id": "007", "host": "192.168.100.200"}]


def test_a_stray_word_leaves_the_numbers_as_numbers_and_is_named():
    read = read_table("t,x\n0,1\n1,about 2\n2,3\n")
    assert read.column("x") == [1, "about 2", 3]
    assert "'about 2' on line 3" in read.warnings


@pytest.mark.parametrize("content", ["t;x\n0;5\n1;1.234\n", "t;x\n0;5\n1;1,234\n", 't,x\n0,5\n1,"1,234"\n'])
def test_a_number_that_could_be_a_thousand_times_larger_is_refused(content):
    with pytest.raises(InputError, match=r"line 3: '1[.,]234' in column 'x' could mean 1\.234 or 1234"):
        read_table(content)


def test_the_last_row_of_a_long_file_can_settle_the_decimal_mark():
    read = read_table("t;x\n" + "".join(f"{row};1.234\n" for row in range(21_000)) + "21000;0,5\n")
    assert read.column("x") == [1234] * 21_000 + [0.5]
    assert read.times == [row * 10**9 for row in range(21_001)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("2,5", "2 cells where the header has 3"),
        ("2,5,a,b", "4 cells"),
        ("soon,5,a", "'soon'"),
        (",5,a", "no t"),
        ('2,5,"open', "quote is never closed"),
        ("\0" * 40, "zero bytes"),
    ],
)
def test_a_bad_row_is_a_loss_and_the_rest_is_read(bad, cause):
    read = read_table(f't,x,note\n1,4,a\n{bad}\n3,6,b\n4,7,"two\nlines"\n')
    assert read.column("note") == ["a", "b", "two\nlines"]
    assert "line 3" in read.losses and cause in read.losses


def test_many_losses_are_folded():
    read = read_table("t,x\n0,1\n" + "bad,1\n" * 500)
    assert "500 rows" in read.losses and "495 more" in read.losses and len(read.losses) < 700


def test_a_header_alone_is_an_empty_recording():
    read = read_table(HEADER)
    assert (read.rows, read.losses, list(read.fields("/run"))) == ([], "", HEADER.strip().split(","))


def test_a_second_reading_gives_the_same_pieces():
    source = read_table("Title\n" + CLEAN + "cut,").source
    assert list(source.pieces()) == list(source.pieces())


REFUSED = {
    "is empty": "",
    "Git LFS": "version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
    "Save the sheet as CSV": b"PK\x03\x04abc",
    "not a text file": bytes(range(1, 256)),
    "no row that can be read. On line 2": "t,x\nsoon,1\n",
    "10,000 columns": "t" + ",x" * 10_000,
    "line 3: the row is longer than": "t,x\n0,1\n1," + "a" * 2**24,
    "2,000 topics": "t,topic\n" + "".join(f"0,/{number}\n" for number in range(2001)),
    "line 3: the header comes again": "t,x,y\n0,1,2\nt,y,x\n1,2,1\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_unusable_file_is_refused_with_the_cause(message):
    with pytest.raises(InputError, match=rf"run\.csv.*{message}"):
        read_table(REFUSED[message])


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        tables.open_csv(Path("gone.csv"), ReadOptions())


NOTES = st.text(' ab,;|\t"\n\\%é', max_size=8).map(lambda text: f"w{text}w")
VALUES = st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.integers(-(2**63), 2**64), NOTES)


@given(st.lists(VALUES, min_size=1, max_size=8), st.sampled_from(",;\t|"), st.sampled_from(".,"), st.booleans())
def test_what_pythons_writer_writes_is_read_back(rows, delimiter, mark, quote_all):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerow(["t", "x", "n", "note"])
    writer.writerows([f"{t}{mark}5", repr(x).replace(".", mark), n, note] for t, (x, n, note) in enumerate(rows))
    read = read_table(out.getvalue())
    assert [(row["x"], row["n"], row["note"]) for row in read.rows] == rows


@given(st.lists(st.text('019.,;-+eE:"# tx/T\t', max_size=14), max_size=6), st.sampled_from(["t,x", "t;x", "date,time"]))
def test_any_rows_give_valid_messages_or_an_input_error(lines, header):
    with suppress(InputError):
        read = read_table("\n".join([header, *lines]))
        assert len(read.rows) <= len(lines) and all(time >= 0 for time in read.times)
