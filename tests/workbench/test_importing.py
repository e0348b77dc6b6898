import json
from pathlib import Path

import pytest

import backtrail
from backtrail import InputError, Status
from backtrail.cli import main
from reviewed import START, S, led
from served import WORKSPACE, put
from store.stored import dump

# At 2026-05-28 20:26:40, 20:27:40 and 20:28:40 UTC. Each recording starts 30 s before its outcome.
INCIDENTS = [led(number) for number in range(3)]
A, B, C = (incident.id for incident in INCIDENTS)
EXPECTED = [
    (Status.STATUS_CONFIRMED, "/pose", START - 1_500_000_000, START, False),
    (Status.STATUS_CONFIRMED, "", 0, 0, True),
    (Status.STATUS_EXCLUDED, "", 0, 0, False),
]
BY_ID = f"incident_id,verdict,topic,start,end\n{A},,/pose,-1.5s,-0s\n{B},outside,,,\n{C},excluded,,,\n"


@pytest.fixture(autouse=True)
def workspace():
    put(*INCIDENTS)


def imported(content, **options):
    Path("reviews.txt").write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
    return backtrail.import_reviews("reviews.txt", **options)


def verdicts():
    reviews = (review for incident in backtrail.list_incidents() for review in incident.reviews)
    return [(r.verdict, r.topic, r.time_ns, r.end_ns, r.outside_software) for r in reviews]


@pytest.mark.parametrize(
    "content",
    [
        BY_ID,
        f"Shift 3\n\nID;Verdict;Topic;Start (s);End (s)\n{A[:10].upper()};Confirmed;/pose;28,5;45\n"
        f"{B};Outside the software;-;;\n{C};STATUS_EXCLUDED;/plan;;\n",
        "id,outcome time,verdict,topic,start,end\n1,2026-05-28 22:26:40,confirm,/pose,22:26:38.5,22:26:40\n"
        "2,2026-05-28T20:27:40.4Z,,null,,\n3,28.05.2026 22:28:40,exclude\n",
        [
            {"outcome_ns": START, "topic": "/pose", "start_ns": START - 1_500_000_000, "end_ns": str(START)},
            {"outcome_ns": START + 60 * S + 999, "topic": None, "start_ns": START, "robot_id": "amr-07"},
            {"id": "T-17", "incident_id": C, "verdict": "excluded"},
        ],
    ],
    ids=["ids", "spreadsheet", "clock times", "json"],
)
def test_each_way_to_write_the_same_reviews_stores_the_same(content):
    assert imported(content, tz="Europe/Berlin").added == 3
    assert verdicts() == EXPECTED


def test_importing_again_adds_nothing_and_does_not_undo_a_later_verdict():
    content = f"{BY_ID}{C},excluded\n{C},outside\n"
    assert imported(content, reviewer="ops").added == 4
    backtrail.review(A, confirm=1)
    before = dump(WORKSPACE)
    again = imported(content, reviewer="ops")
    assert (again.added, again.repeated, dump(WORKSPACE)) == (0, 5, before)


def test_rows_that_match_nothing_and_ignored_columns_are_named(capsys):
    rows = [{"outcome_ns": START + seconds * S, "topic": None, "shift": 3, "reviewer": "qa"} for seconds in (0, 7, 60)]
    rows[2]["robot_id"] = "amr-08"
    Path("r.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert main(["review", "--import", "r.jsonl", "--reviewer", "ops"]) == 3
    out, err = capsys.readouterr()
    assert out.startswith("Added 1 review.")
    assert "2 of 3 rows match no incident (line 2, 3)" in err
    assert "ignored: 'shift'" in err
    assert backtrail.show(A).reviews[0].reviewer == "qa"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (f"{BY_ID}{B},maybe", "line 5: 'maybe' is no verdict"),
        (f"{BY_ID}{B},?,/plan,-1s", "line 5: '\\?' is no verdict"),
        (f"{BY_ID}{B},confirmed", "line 5: it names no cause"),
        (f"{BY_ID}{B},outside,/plan,-1s", "line 5: it names both"),
        (f"{BY_ID}{B},,/plan", "line 5: it does not say when"),
        (f"{BY_ID}{B},,/plan,31s", "line 5: The span starts 1 s after"),
        (f"{BY_ID}{B},,/plan,soon", "line 5: the time 'soon'"),
        (f"{BY_ID}{B[0]},excluded", "line 5: .* is no incident's id"),
        (f"id,outcome_ns,verdict\n{B},{START},excluded", "line 2: The outcome of .* is not at"),
        ("outcome_ns,verdict\n1.78E+18,excluded", "line 2: .*a spreadsheet has rounded"),
        ("outcome_time,verdict\n30s,excluded", "line 2: .*has no date"),
        (f"id,verdcit,topic,start\n{B},excluded,/plan,-1s", "Name it 'verdict'"),
        ("time,verdict\n1,excluded", "no incident_id or outcome_time column"),
        (f"id,verdict\n{'f' * 20},excluded", "No row"),
        ("id,verdict\n", "holds no review"),
    ],
)
def test_one_bad_row_imports_nothing(content, complaint):
    with pytest.raises(InputError, match=complaint):
        imported(content)
    assert verdicts() == []


def test_two_robots_that_failed_at_once_need_a_robot_id():
    put(twin := led(0, embodiment="arm", robot="arm-01"))
    with pytest.raises(InputError, match="several incidents"):
        imported([{"outcome_ns": START, "topic": None}])
    imported([{"outcome_ns": START, "topic": None, "robot_id": "arm-01"}])
    assert [each.id for each in backtrail.list_incidents(status="confirmed")] == [twin.id]
