import shutil
import time
from pathlib import Path

import pytest

import backtrail
from backtrail import Status, UsageError
from backtrail.model.v1 import service_pb2 as api
from backtrail.model.v1.incident_pb2 import Note, Review
from backtrail.workbench.sidecar import Sidecar
from served import WORKSPACE, attributed, put
from store.stored import EXCERPT, incident, sql

CONFIRMED, EXCLUDED = Status.STATUS_CONFIRMED, Status.STATUS_EXCLUDED
S = 10**9
AT = 1_700_000_000 * S
ID = "ab" + "0" * 18
LEADS = [{"topic": "/plan", "time_ns": AT - 2 * S, "end_ns": AT - S}, {"topic": "/cmd", "time_ns": AT - S}]


@pytest.fixture
def sidecar():
    put(incident(AT, id=ID, bindings=LEADS))
    with Sidecar(WORKSPACE) as started:
        yield started


def review(sidecar, incident_id="ab", **fields):
    request = api.AddReviewRequest(review=Review(incident_id=incident_id, **{"verdict": CONFIRMED} | fields))
    return sidecar.add_review(request).incident


def note(sidecar, incident_id="ab", **fields):
    return sidecar.add_note(api.AddNoteRequest(note=Note(incident_id=incident_id, **fields))).incident


def test_each_review_keeps_who_when_and_what_it_replaced(sidecar):
    before = time.time_ns()
    review(sidecar, topic="/pose", time_ns=AT - 3 * S, reviewer=" ops ", reviewed_ns=1, replaced_topic="/forged")
    review(sidecar, outside_software=True)
    review(sidecar, verdict=EXCLUDED)
    now = review(sidecar, topic="/plan", time_ns=AT - 2 * S)
    assert [(each.replaced_status, each.replaced_topic, each.replaced_time_ns) for each in now.reviews] == [
        (Status.STATUS_NEEDS_REVIEW, "/plan", AT - 2 * S),
        (CONFIRMED, "/pose", AT - 3 * S),
        (CONFIRMED, "", 0),
        (EXCLUDED, "/plan", AT - 2 * S),
    ]
    first = now.reviews[0]
    assert (now.status, first.reviewer, first.incident_id) == (CONFIRMED, "ops", ID)
    assert before <= first.reviewed_ns <= time.time_ns()
    assert [first.end_ns, now.reviews[-1].end_ns] == [AT - 3 * S, AT - S]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"verdict": Status.STATUS_TRUSTED}, "confirmed or excluded"),
        ({}, "confirms no cause"),
        ({"topic": " "}, "confirms no cause"),
        ({"topic": "/cmd"}, "over 7 days"),
        ({"topic": "/cmd", "time_ns": AT + S}, "starts 1 s after"),
        ({"topic": "/cmd", "time_ns": AT, "end_ns": AT + S}, "ends 1 s after"),
        ({"topic": "/cmd", "time_ns": AT, "end_ns": AT - S}, "before it starts"),
        ({"topic": "/cmd", "time_ns": AT, "outside_software": True}, "Give one"),
        ({"verdict": EXCLUDED, "outside_software": True}, "one of the two"),
        ({"verdict": EXCLUDED, "note": "x" * 10_001}, "limit of 10,000"),
        ({"verdict": EXCLUDED, "reviewer": "x" * 201}, "limit of 200"),
    ],
)
def test_a_review_that_makes_no_sense_is_refused_and_leaves_no_row(sidecar, fields, complaint):
    with pytest.raises(UsageError, match=complaint):
        review(sidecar, **fields)
    assert sql(WORKSPACE, "SELECT * FROM reviews") == []


def test_a_note_is_at_the_outcome_unless_it_says_otherwise_and_is_no_verdict(sidecar):
    note(sidecar, text="wet floor", author="qa")
    now = note(sidecar, text="<b>backs off</b>", time_ns=AT + S)
    assert [(each.text, each.time_ns) for each in now.notes] == [("wet floor", AT), ("<b>backs off</b>", AT + S)]
    assert now.status == Status.STATUS_NEEDS_REVIEW
    assert [Note.FromString(body) for (body,) in sql(WORKSPACE, "SELECT body FROM notes")] == list(now.notes)
    with pytest.raises(UsageError, match="empty"):
        note(sidecar, text=" \n")


def test_an_incident_stays_small_enough_to_send(sidecar):
    for _ in range(26):
        note(sidecar, text="🤖" * 10_000)
    with pytest.raises(UsageError, match="1 MiB"):
        note(sidecar, text="🤖" * 10_000)
    assert sql(WORKSPACE, "SELECT count(*) FROM notes") == [(26,)]


def test_watchers_see_reviews_and_notes(sidecar):
    updates = iter(sidecar.watch(api.WatchIncidentsRequest()))
    next(updates)
    assert review(sidecar, verdict=EXCLUDED) == next(updates).incident
    assert note(sidecar, text="a test bump") == next(updates).incident


def test_the_excerpt_comes_only_when_asked_for(sidecar):
    assert not sidecar.get_incident(api.GetIncidentRequest(id="ab")).HasField("excerpt")
    assert sidecar.get_incident(api.GetIncidentRequest(id="ab", with_excerpt=True)).excerpt == EXCERPT


def test_a_noted_incident_outlives_a_rerun_that_no_longer_finds_it(sidecar):
    note(sidecar, text="keep this")
    put(incident(AT, id=ID, repeats=2))
    put(rules={"bump"})
    (kept,) = backtrail.list_incidents()
    assert (kept.repeats, [each.text for each in kept.notes]) == (2, ["keep this"])


def test_a_clip_carries_reviews_and_notes_to_another_workspace():
    (found,) = attributed(10)
    with Sidecar(WORKSPACE) as sidecar:
        review(sidecar, found.id, outside_software=True, reviewer="ops")
        written = note(sidecar, found.id, text="pushed by a cart")
    backtrail.clip(found.id, "cut.mcap")
    Path("other").mkdir()
    shutil.copy("cut.mcap", "other")
    arrived = backtrail.show(found.id, workspace="other")
    assert (arrived.status, arrived.reviews, arrived.notes) == (CONFIRMED, written.reviews, written.notes)
    assert sql(Path("other"), "SELECT count(*) FROM notes") == [(1,)]
