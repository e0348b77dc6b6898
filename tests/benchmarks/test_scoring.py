import find_causes
import numpy as np
import pytest
from causes.rivals import Recording, Stream, largest_anomaly, latest_decision
from causes.scoring import names_cause, score
from causes.worlds import WORLDS

S = 10**9


def cause(at_s, topic):
    return {"outcome_ns": at_s * S, "topic": topic, "start_ns": (at_s - 3) * S, "end_ns": (at_s - 2) * S}


def incident(at_s, status, confidence, *topics):
    bindings = [{"topic": topic, "time_ns": str((at_s - 3) * S), "confidence": confidence} for topic in topics]
    return {"outcome": {"time_ns": str(at_s * S)}, "status": status, "bindings": bindings}


def test_each_figure_counts_what_it_says():
    truth = [*(cause(at_s, "/a") for at_s in (10, 20, 30, 40, 50)), cause(60, None), cause(70, None), cause(80, None)]
    incidents = [
        incident(10, "STATUS_TRUSTED", 0.95, "/a"),
        incident(20, "STATUS_NEEDS_REVIEW", 0.55, "/a"),
        incident(30, "STATUS_TRUSTED", 0.95, "/b", "/c", "/a"),
        incident(40, "STATUS_NEEDS_REVIEW", 0.55, "/b", "/c", "/d", "/a"),
        incident(60, "STATUS_TRUSTED", 0.95, "/a"),
        incident(70, "STATUS_UNATTRIBUTED", 0),
        incident(80, "STATUS_UNATTRIBUTED", 0),
    ]
    assert score(truth, incidents) == pytest.approx(
        {
            "found": 7 / 8,
            "top1": 2 / 5,
            "top3": 3 / 5,
            "trusted_share": 1 / 5,
            "wrong_among_trusted": 2 / 3,
            "outside_causes_trusted": 1 / 3,
            "calibration_error": ((3 * 0.95 - 1) + (2 * 0.55 - 1)) / 8,
        }
    )


@pytest.mark.parametrize(("at_s", "right"), [(6.7, False), (6.75, True), (8.25, True), (8.3, False)])
def test_a_lead_must_start_within_a_quarter_second_of_the_fault(at_s, right):
    assert names_cause({"topic": "/a", "time_ns": round(at_s * S)}, cause(10, "/a")) is right


@pytest.mark.parametrize(("topic", "right"), [("/amcl_pose", True), ("/tf", True), ("/plan", False)])
def test_a_fault_that_is_published_on_two_topics_may_be_named_by_either(topic, right):
    assert names_cause({"topic": topic, "time_ns": 7 * S}, cause(10, "/amcl_pose") | {"also_on": ["/tf"]}) is right


def test_the_rivals_name_the_last_message_and_the_spike():
    times = np.arange(30) * S
    steady = np.resize([0.0, 1.0], 30)
    spiked = np.where(times == 25 * S, 9.0, steady)
    streams = {"/spiked": Stream(times, {"x": spiked}), "/last": Stream(times + 1, {"x": steady})}
    firsts = [
        rival(WORLDS["aisle"], [Recording(streams, 30 * S)])[0]["bindings"][0]
        for rival in (latest_decision, largest_anomaly)
    ]
    assert [(lead["topic"], lead["time_ns"]) for lead in firsts] == [("/last", 29 * S + 1), ("/spiked", 25 * S)]


def test_the_command_finds_every_failure_of_a_world_that_it_wrote(tmp_path, capsys):
    find_causes.main(["--worlds", "cell", "--runs", "3", "--alone", "--work", str(tmp_path)])
    rows = [[cell.strip() for cell in line.split("|")] for line in capsys.readouterr().out.splitlines()]
    assert rows[2][2] == "found"
    assert rows[4][1:3] == ["Backtrail", "1.000"]
