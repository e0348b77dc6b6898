import json
import shlex

import pytest

import backtrail
from backtrail import Status
from backtrail.cli import main
from scenes import ns
from served import attributed, put, serving
from store.stored import incident


@pytest.fixture(params=["local", "remote"])
def command(request, capsys, monkeypatch):
    """Runs a command on the workspace, or through a sidecar that serves it."""
    monkeypatch.setenv("LOGNAME", "ops")

    def call(line, extra=()):
        return main([*shlex.split(line), *extra]), *capsys.readouterr()

    if request.param == "local":
        yield call
    else:
        with serving() as (server, _):
            yield lambda line: call(line, ["--server", str(server.grpc_address)])


@pytest.fixture
def stop():
    """An e-stop 10 s into a recording that starts at 2025-10-09 08:53:20 UTC."""
    return attributed(10)[0]


def test_each_kind_of_verdict_is_stored_and_shown(command, stop):
    for flags in ("--confirm", "--topic /other --at -1.5s --until -1s", "--outside --reviewer qa", "--exclude"):
        assert command(f"review {stop.id[:4]} {flags} --note 'as seen'")[0] == 0
    assert command(f"note {stop.id} 'wet floor\nby dock 3' --at -2s")[1].endswith("Note 2 s before the outcome\n")
    now, lead = backtrail.show(stop.id), stop.bindings[0]
    assert [(r.verdict, r.topic, r.time_ns, r.end_ns, r.outside_software, r.reviewer) for r in now.reviews] == [
        (Status.STATUS_CONFIRMED, lead.topic, lead.time_ns, lead.end_ns, False, "ops"),
        (Status.STATUS_CONFIRMED, "/other", ns(8.5), ns(9), False, "ops"),
        (Status.STATUS_CONFIRMED, "", 0, 0, True, "qa"),
        (Status.STATUS_EXCLUDED, "", 0, 0, False, "ops"),
    ]
    shown = " ".join(command(f"show {stop.id}")[1].split())
    assert "Confirmed a cause outside the software (was confirmed: /other, 1.5 s before the outcome) as seen" in shown
    assert "Note 2 s before the outcome wet floor by dock 3" in shown


def test_every_way_to_write_a_time_gives_the_same_moment(command, stop):
    for time in ("-1.5", "-1500ms", "8.5s", "2025-10-09T08:53:28.5Z", "10:53:28.5 --tz Europe/Berlin", ns(8.5)):
        _, out, _ = command(f"note {stop.id} here --json --at {time}")
        assert int(json.loads(out)["notes"][-1]["time_ns"]) == ns(8.5), time


def test_a_verdict_that_makes_no_sense_exits_2_and_stores_nothing(command, stop):
    for flags, complaint in {
        "": "one verdict",
        "--confirm --exclude": "one verdict",
        "--confirm 0": "no lead 0",
        "--confirm 99": "no lead 99",
        "--topic /cmd": "needs the time",
        "--outside --at -1s": "go with --topic",
        "--topic /cmd --at 11s": "1 s after the outcome",
        "--topic /cmd --at -1parsec": "Cannot read the time",
        "--topic cmd --at -1s": "Write '/cmd'",
    }.items():
        code, _, err = command(f"review {stop.id} {flags}")
        assert code == 2
        assert complaint in err
    assert "Put its id first" in command("review --outside")[2]
    assert not backtrail.show(stop.id).reviews


def test_the_queue_has_the_doubtful_and_a_marked_fifth_of_the_trusted(command):
    trusted = [incident(number, engine_status=Status.STATUS_TRUSTED) for number in range(256)]
    put(*trusted, incident(0x1FF), incident(0x2FF, engine_status=Status.STATUS_UNATTRIBUTED), incident(0x3FF))
    backtrail.review(trusted[0].id, exclude=True)
    backtrail.review(incident(0x3FF).id, outside=True)
    waiting = [int(json.loads(line)["id"], 16) for line in command("review --json")[1].splitlines()]
    assert waiting == [*range(1, 51), 0x1FF, 0x2FF]
    out = command("review")[1]
    assert out.count("  spot check  ") == 50
    assert "2 in doubt, and 50 spot checks" in out


def test_the_verdict_that_the_queue_suggests_works_on_an_incident_with_no_lead(command):
    leadless = incident(0x1FF)
    del leadless.bindings[:]
    leadless.status = leadless.engine_status = Status.STATUS_UNATTRIBUTED
    put(leadless)
    flag = command("review")[1].partition(" (or see")[0].split()[-1]
    assert command(f"review {leadless.id} {flag}")[0] == 0
