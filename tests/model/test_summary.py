import pytest

from backtrail.model.summary import summary
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident

S = 10**9
# `date -u -d @1772414024` gives 2026-03-02 01:13:44.
TIME_NS = 1_772_414_024 * S
STORY = "localisation jumped 0.6 m, the plan moved, the controller followed it"


def span(topic, seconds_before, **fields):
    return {"topic": topic, "time_ns": TIME_NS - seconds_before * S, "end_ns": TIME_NS - seconds_before * S, **fields}


def link(topic, seconds_before, part, gist, role="ROLE_DECISION"):
    return span(topic, seconds_before, part=f"PART_{part}", gist=gist, role=role)


def lead(topic, seconds_before, score=0.95):
    return span(topic, seconds_before, method="METHOD_EVIDENCE", part="PART_ORIGIN", score=score)


CHAIN = [
    link("/mode", 4, "DECOY", "the mode changed"),
    link("/tf", 3, "ORIGIN", "localisation jumped 0.6 m"),
    link("/plan", 2, "ECHO", "the plan moved"),
    link("/cmd_vel", 1, "ECHO", "the controller followed it"),
    link("/odom", 1, "ECHO", "the robot turned", "ROLE_SIGNAL"),
    link("/brake", 1, "REACTION", "the brake came on"),
]


def crash(refusal=None, **fields):
    defaults = {
        "outcome": {"kind": "collision", "time_ns": TIME_NS},
        "bindings": [lead("/tf", 3)],
        "chain": CHAIN,
        "engine_status": contract.STATUS_NEEDS_REVIEW if refusal else contract.STATUS_TRUSTED,
        "refusal": refusal and {"kind": f"REFUSAL_KIND_{refusal}"},
        "utc_offset_s": 3600,
    }
    return Incident(**defaults | fields)


def confirmed(topic="", seconds_before=0, **fields):
    return [span(topic, seconds_before, verdict="STATUS_CONFIRMED", **fields)]


@pytest.mark.parametrize(
    ("incident", "expected"),
    [
        (crash(), f"02:13:41, {STORY}, impact"),
        (crash(utc_offset_s=None), f"01:13:41 UTC, {STORY}, impact"),
        (crash("THIN_BASELINE"), f"02:13:44, impact; possible cause: {STORY}"),
        (crash("BELOW_THRESHOLD", bindings=[lead("/tf", 3, 0.2)]), "02:13:44, impact; cause unknown"),
        (
            crash("NEARNESS_ONLY", bindings=[span("/tf", 3, method="METHOD_TEMPORAL", score=0.9)]),
            "02:13:44, impact; cause unknown",
        ),
        (
            crash(
                "LEADS_TIED",
                bindings=[lead("/tf", 3), lead("/goal", 3)],
                chain=[*CHAIN, link("/goal", 3, "ORIGIN", "a new goal came")],
            ),
            "02:13:44, impact; possible causes: localisation jumped 0.6 m, or a new goal came",
        ),
        (
            crash("OUTSIDE_SOFTWARE", chain=[link("/imu", 1, "ORIGIN", "a jolt", "ROLE_SIGNAL")]),
            "02:13:44, impact; no decision explains it (a jolt)",
        ),
        (
            crash(chain=[link("/tf", 3, "ORIGIN", ""), link("/plan", 2, "ECHO", ""), link("/cmd", 1, "ECHO", "")]),
            "02:13:41, /tf left its normal range, /plan and /cmd followed it, impact",
        ),
        (
            crash(outcome={"kind": "jolt", "time_ns": TIME_NS, "suggested": True}),
            f"02:13:44, perhaps a failure (jolt); possible cause: {STORY}",
        ),
        (
            crash("NO_CANDIDATE_IN_WINDOW", bindings=[], outcome={"kind": "fault", "key": "lidar", "time_ns": 12 * S}),
            "12.0 s, fault (lidar); cause unknown",
        ),
    ],
)
def test_only_a_trusted_cause_is_told_as_fact(incident, expected):
    assert summary(incident) == expected


@pytest.mark.parametrize(
    ("reviews", "expected"),
    [
        (confirmed("/tf", 3), f"02:13:41, {STORY}, impact (confirmed)"),
        (confirmed("/tf", 20), "02:13:24, /tf went wrong, impact (confirmed)"),
        (confirmed("/cmd_vel", 1), "02:13:43, /cmd_vel left its normal range, impact (confirmed)"),
        (confirmed(outside_software=True), "02:13:44, impact; the cause is outside the software (confirmed)"),
        ([*confirmed("/tf", 3), {"verdict": "STATUS_EXCLUDED"}], "02:13:44, impact; ruled out by a review"),
    ],
)
def test_the_latest_review_overrules_the_engine(reviews, expected):
    assert summary(crash(reviews=reviews)) == expected


def test_a_linked_incidents_cause_is_only_a_possible_one():
    abort = {"outcome": {"kind": "goal_aborted", "key": "3fa9-77b0"}, "possible_cause": "the plan moved"}
    said = summary(crash("NO_CANDIDATE_IN_WINDOW", bindings=[], linked=[abort]))
    assert said == "02:13:44, impact, then goal aborted; possible cause: the plan moved"


def test_it_stays_one_short_line_whatever_the_names():
    said = summary(crash(outcome={"kind": "a\nb" * 999, "key": "\x1b[2J", "time_ns": TIME_NS}))
    assert said.isprintable()
    assert len(said) < 250
