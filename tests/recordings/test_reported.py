import json
from pathlib import Path

import pytest

import backtrail
from backtrail.model.errors import InputError
from backtrail.model.kinds import normal_kind
from backtrail.model.v1.incident_pb2 import ReportedOutcome
from backtrail.recordings.reported import read_outcomes
from scenes import config, stop_scene, write

S = 10**9
START = 1_710_288_000 * S  # 2024-03-13T00:00:00Z


def read(content, zone=None):
    path = Path("outcomes.txt")
    path.write_text(content, encoding="utf-8")
    return read_outcomes(path, zone)


FULL = {"Time": "12.5", "Outcome Kind": "E-Stop", "note": "hit it", "Decision ID": "007", "window": "1500ms"}
FULL |= {"x": 1.5, "y": -2, "z": 0, "tenant_id": "a", "robotId": "b", "boot_id": 3, "episode": 4}
FULL |= {"recording": "run.mcap", "operator": "on-call"}


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (",".join(FULL) + "\n" + ",".join(map(str, FULL.values())), 2),
        ("\ufeffShift report\n\n" + ";".join(FULL) + "\n" + ";".join(map(str, FULL.values())).replace(".5", ",5"), 4),
        (json.dumps(FULL), 1),
        (json.dumps([FULL], indent=2), 2),
    ],
)
def test_every_column_reaches_the_outcome(content, line):
    (row,) = read(content)
    ids = {"decision_id": "007", "tenant_id": "a", "robot_id": "b", "boot_id": "3", "episode": "4"}
    assert row.outcome == ReportedOutcome(
        kind="e_stop", note="hit it", window_ns=15 * 10**8, position=[1.5, -2, 0], **ids
    )
    assert (row.line, row.recording, row.moment.resolve(START)) == (line, "run.mcap", START + 12_500_000_000)


@pytest.mark.parametrize(
    ("columns", "cells", "seconds"),
    [
        ("time", "2m30s", 150),
        ("time_ms", "2000", 2),
        ("offset_s", "7", 7),
        ("offset", "01:30", 90),
        ("timestamp", "1710288005000", 5),
        ("time", "01:01", 60),
        ("time,zone", "02:01,+02:00", 60),
        ("Time (UTC)", "00:01", 60),
        ("date,time", "13/03/2024,01:01", 60),
        ("date,time", "2024-03-13,12", 12),
        ("datetime", "45364.5", 11 * 3600),
        ("sec,nanosec", "1710288005,0", 5),
        ("time,offset", ",9", 9),
    ],
)
def test_the_time_is_read_by_its_column(columns, cells, seconds):
    (row,) = read(f"{columns},kind\n{cells},collision\n", "Europe/Berlin")
    assert row.moment.resolve(START) == START + seconds * S


def test_time_ns_is_on_the_recordings_own_clock():
    (row,) = read("time_ns,kind\n1500000000,collision\n")
    assert row.moment.resolve(S) == 1_500_000_000


def test_a_row_may_leave_out_its_note_or_start_with_a_ticket_number():
    assert [row.line for row in read("ticket,time,kind,note\n#12,1,e_stop\n# checked\n#13,2,e_stop,ok\n")] == [2, 4]


def test_a_header_alone_or_an_empty_array_has_no_outcomes():
    assert read("time,kind\n") == read("[]") == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,kind\nyesterday,e_stop\n", "line 2: the time 'yesterday'"),
        ("time,kind\n,e_stop\n", "line 2: it has no time"),
        ("time,kind\n1,e_stop\n2\n", "line 3: it has no kind"),
        ("time,kind\n1,5,e_stop\n", "line 2: it has 3 cells"),
        ("time,kind\n02:14,e_stop\n", "line 2.*no time zone"),
        ("time,kind\n01/02/2024 10:00Z,e_stop\n", "line 2.*could be"),
        ("time,kind\n1.76E+18,e_stop\n", "line 2.*precision is gone"),
        ("time_ns,kind\n1.76E+18,e_stop\n", "line 2.*precision is gone"),
        ("time,kind\n45364.59375,e_stop\n", "line 2.*spreadsheet's date"),
        ("time;kind\n1.234;e_stop\n", "line 2.*1.234 or 1234"),
        ("time,offset,kind\n1,2,e_stop\n", "line 2.*both give a time"),
        ("time,kind,x,y\n1,e_stop,1,\n", "line 2.*no number for y"),
        ("time,kind,x,y\n1,e_stop,1,left\n", "line 2: 'left'"),
        ("time,kind,window\n1,e_stop,0\n", "line 2: the window"),
        ("time,kind,decision_id\n1,e_stop,1.76E+18\n", "line 2.*rounded the decision_id"),
        ("time,kind,windw\n1,e_stop,2\n", "'windw'.*'window'"),
        ("time,kind,decision\n1,e_stop,2\n", "'decision_id'"),
        ("time,kind,x_mm,y_mm\n1,e_stop,2,3\n", "in metres"),
        ("time,kind,kind\n1,e_stop,a\n", "more than one column"),
        ("time,what\n1,e_stop\n", "no 'kind' column.*'what'"),
        ("1,e_stop\n2,collision\n", "no 'time' column"),
        ("1,e_stop\ntime,kind\n2,collision\n", "line 1.*above the header"),
        ('{"time": 1, "kind": "a"}\n{"time": 2, "ki', "line 2.*cut short"),
    ],
)
def test_any_bad_row_or_doubtful_column_stops_the_reading(content, message):
    with pytest.raises(InputError, match=rf"outcomes\.txt.*{message}"):
        read(content)


def test_a_kind_is_spelled_as_a_rule_of_that_kind_spells_it():
    kinds = [
        "E-Stop",
        "estop",
        " e stop",
        "Teleop takeover",
        "TaskSuccess!",
        "Emergency Stop",
        "Success",
        "Dropped part",
    ]
    rules = (f'[[outcomes]]\nname = "{n}"\ntopic = "/estop"\noutcome_kind = "{k}"\n' for n, k in enumerate(kinds))
    found = backtrail.attribute(write(stop_scene(10)), config=config("".join(rules)), store=False).incidents
    assert {int(each.outcome.rule): each.outcome.kind for each in found} == dict(enumerate(map(normal_kind, kinds)))
    assert [normal_kind(kind) for kind in kinds[:4]] == ["e_stop", "e_stop", "e_stop", "teleop_takeover"]
