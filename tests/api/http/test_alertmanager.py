import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.api.http.alertmanager import firing_alerts

SECOND = 10**9


def stamp(unix_s):
    return datetime.fromtimestamp(unix_s, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.25Z")


def alert(name="MotorHot", starts="2020-01-01T00:00:00Z", status="firing", summary="Motor at 91 °C", **labels):
    return {
        "status": status,
        "labels": {"alertname": name, **labels},
        "annotations": {"summary": summary},
        "startsAt": starts,
        "endsAt": "0001-01-01T00:00:00Z",
    }


def send(door, *alerts):
    body = {"version": "4", "status": "firing", "receiver": "backtrail", "alerts": list(alerts)}
    return door.http.post("/v1/alertmanager", json=body).raise_for_status().json()


def drive(door, until_s):
    """Twenty seconds of commands, which set the robot's clock."""
    messages = [
        {"topic": "/cmd", "log_time_ns": s * SECOND, "json": '{"x": 1}'} for s in range(until_s - 20, until_s + 1)
    ]
    door.http.post("/v1/push", json={"messages": messages}).raise_for_status()
    return until_s


def times(door):
    return sorted(int(each["outcome"]["time_ns"]) for each in door.incidents())


def test_a_recent_alert_is_an_incident_at_its_start(door):
    start_s = drive(door, int(time.time())) - 3
    answer = send(door, alert(starts=stamp(start_s), motor="left"), alert("Old", status="resolved"))
    (incident,) = door.incidents()
    assert answer == {"incident_ids": [incident["id"]], "reported": 1, "repeated": 0, "resolved": 1, "skipped": 0}
    assert (incident["outcome"]["kind"], times(door)) == ("MotorHot", [start_s * SECOND + SECOND // 4])
    assert incident["outcome"]["detail"].startswith("Motor at 91 °C (motor=left)")


@pytest.mark.parametrize("robot_s", [500, 1_600_000_000], ids=["simulated", "replayed"])
def test_a_recent_alert_is_as_long_ago_on_another_clock(door, robot_s):
    start = stamp(time.time() - 15)
    drive(door, robot_s)
    send(door, alert(starts=start, motor="left"), alert(starts=start, motor="right"))
    assert [robot_s - 60 < each / SECOND < robot_s - 10 for each in times(door)] == [True, True]


@pytest.mark.parametrize(("robot_s", "alert_ago_s"), [(None, 3600), (None, -3600), (500, 3600)])
def test_an_alert_that_is_not_recent_is_timed_now(door, robot_s, alert_ago_s):
    now_s = drive(door, robot_s or int(time.time()))
    send(door, alert(starts=stamp(time.time() - alert_ago_s)))
    (time_ns,) = times(door)
    assert now_s <= time_ns / SECOND < now_s + 600


@pytest.mark.parametrize("name", ["MotorHot", "EmergencyStop", "", "two\nlines", pytest.param("x" * 500, id="long")])
def test_repeats_add_nothing_even_after_a_restart(serve, name):
    door = serve()
    drive(door, int(time.time()))
    first = send(door, alert(name))
    assert send(door, alert(name, summary="Motor at 93 °C")) == first | {"reported": 0, "repeated": 1}
    door.opened.close()
    door = serve()
    assert send(door, alert(name)) == first | {"reported": 0, "repeated": 1}
    assert len(door.incidents()) == 1


def test_retries_that_overlap_add_nothing(door):
    drive(door, int(time.time()))
    with ThreadPoolExecutor(4) as pool:
        assert sum(each["reported"] for each in pool.map(lambda _: send(door, alert()), range(4))) == 1
    assert len(door.incidents()) == 1


def test_alerts_that_start_together_or_fire_again_are_each_an_incident(door):
    now_s = drive(door, int(time.time()))
    send(door, alert(starts=stamp(now_s - 5), motor="left"), alert(starts=stamp(now_s - 5), motor="right"))
    send(door, alert(starts=stamp(now_s - 2), motor="left"))
    assert sorted("left" in each["outcome"]["detail"] for each in door.incidents()) == [False, True, True]


def test_a_large_group_is_bounded_however_often_it_is_sent(door):
    drive(door, int(time.time()))
    group = [alert(cell=str(number)) for number in range(500)]
    answers = [send(door, *group), send(door, *reversed(group))]
    assert [(each["reported"], each["skipped"]) for each in answers] == [(16, 484), (0, 484)]
    assert len(door.incidents()) == 16


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "'alerts'"),
        ({"version": "5", "alerts": []}, "version 4"),
        ({"alerts": [alert(), 3]}, "alerts[1]"),
        ({"alerts": [alert(), alert(starts="2020-13-01T00:00:00Z")]}, "alerts[1].startsAt"),
        ({"alerts": [alert(cell=3)]}, "alerts[0].labels"),
    ],
)
def test_a_bad_webhook_is_refused_whole(door, body, words):
    response = door.http.post("/v1/alertmanager", json=body)
    assert (response.status_code, door.incidents()) == (400, [])
    assert words in response.json()["message"]


@given(st.integers(1, 4 * 10**15), st.integers(-720, 840))
def test_a_start_is_read_in_any_zone(unix_us, zone_minutes):
    moment = datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=unix_us)
    text = moment.astimezone(timezone(timedelta(minutes=zone_minutes))).isoformat()
    assert firing_alerts({"alerts": [alert(starts=text)]})[0][0].starts_ns == unix_us * 1000
