"""Each finding of `doctor`, and whether it would make results wrong."""

import json
from pathlib import Path

import pytest

from backtrail.cli import main
from scenes import STOP, Raw, config, cut_short, flag, in_order, ns, ros, rule, stop_scene, stream, twist, write


@pytest.fixture
def doctor(capsys):
    def check(*paths):
        code = main(["doctor", *map(str, paths), "--json"])
        findings = [f for line in capsys.readouterr().out.splitlines() for f in json.loads(line)["findings"]]
        return code, {f["kind"].removeprefix("FINDING_KIND_"): f["text"] for f in findings}

    return check


def stamped(offset):
    def payload(time):
        second = 0 if offset is None else ns(time + offset) // 10**9
        return ros("geometry_msgs/PoseStamped", header={"stamp": {"sec": second}})

    return stream("/pose", payload, 0, 20, hz=1)


SOUND = in_order(stop_scene(10))
SECRET = [(19.9, "/a", Raw(b"\0\1\0\0\1", "acme/msg/Secret"))]


def test_a_sound_recording_has_no_finding(doctor):
    config(STOP)
    assert doctor(write(SOUND + stamped(0))) == (0, {})


@pytest.mark.parametrize(
    ("scene", "text", "code", "kind", "said"),
    [
        (SOUND, STOP.replace("/estop", "/e_stop"), 1, "MISSING_TOPIC", "nearest topic is /estop"),
        (SOUND, STOP.replace("/cmd", "/cmd_vel"), 1, "MISSING_TOPIC", "nearest topic is /cmd"),
        (SOUND, STOP + '[[signals]]\ntopic = "/odom"', 0, "MISSING_TOPIC", "/odom"),
        (SOUND, STOP + 'when = "date"', 1, "MISSING_FIELD", "did you mean `data`"),
        (SOUND, '[[decisions]]\ntopic = "/cmd"\nfields = ["liner"]', 1, "MISSING_FIELD", "did you mean `linear`"),
        (SOUND + SECRET, STOP, 0, "UNDECODED", "acme/msg/Secret.msg"),
        (SOUND + SECRET, rule("x"), 1, "UNDECODED", "message_definitions"),
        ([*SOUND, (20, "/cmd", twist()._replace(data=b"\0\1"))], STOP, 1, "MALFORMED_MESSAGES", "1 of 201"),
        (SOUND + stream("/cmd", twist(), 25, 30), STOP, 0, "GAP", "/cmd is silent for 5.1 s"),
        ([*SOUND, (None, "/estop", flag(True))], STOP, 0, "ZERO_STAMPS", "1 message of /estop"),
        (stamped(None), "", 0, "ZERO_STAMPS", "header stamp of zero on 20 of 20"),
        (stamped(-30), "", 0, "SKEW", "30 s or more behind"),
        (SOUND + stream("/cmd", twist(), 5.05, 20.05), STOP, 0, "CLOCK_JUMP", "jumps back"),
        (SOUND + stream("/cmd", twist(), 900, 910), STOP, 0, "CLOCK_JUMP", "Every topic is silent"),
        (SOUND, rule("linear.x / linear.y > 1", topic="/cmd"), 0, "RULE", "never be decided"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_it_says_no_only_for_what_would_make_results_wrong(doctor, scene, text, code, kind, said):
    config(text)
    got, findings = doctor(write(scene, sort=False))
    assert (got, list(findings)) == (code, [kind])
    assert said in findings[kind]


@pytest.mark.parametrize(("source", "code"), [("log_time", 0), ("publish_time", 1)])
def test_skew_is_an_error_only_on_the_clock_that_is_used(doctor, source, code):
    config(f'[clock]\nsource = "{source}"\n' + STOP)
    got, findings = doctor(write(SOUND, skew_ns=3 * 10**9))
    assert (got, list(findings)) == (code, ["SKEW"])


def test_damage_says_no(doctor):
    code, findings = doctor(cut_short(write(SOUND, chunk_size=1000), 0.5))
    assert (code, list(findings)) == (1, ["DAMAGE"])


def test_an_oddity_of_the_file_only_warns(doctor):
    Path("a.csv").write_text("t,x\n-1,0\n0,1\n")
    code, findings = doctor("a.csv")
    assert (code, list(findings)) == (0, ["FORMAT"])


def test_an_unreadable_file_is_a_finding_among_others_and_an_error_alone(doctor):
    Path("empty.mcap").touch()
    code, findings = doctor(write(SOUND), "empty.mcap")
    assert (code, list(findings)) == (1, ["UNREADABLE"])
    assert doctor("empty.mcap") == (2, {})


def test_it_counts_messages_by_topic_and_makes_no_workspace(capsys):
    assert main(["doctor", str(write(SOUND)), "--json"]) == 0
    checkup = json.loads(capsys.readouterr().out)
    assert (checkup["messages"], checkup["findings"]) == (203, [])
    assert [(topic["topic"], topic["count"]) for topic in checkup["topics"]] == [("/cmd", 200), ("/estop", 3)]
    assert not Path(".backtrail").exists()
