"""`serve` as a process, and the commands that ask it."""

import json
import os
import re
import shlex
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import backtrail
from backtrail.api.serving import Server
from backtrail.cli import main
from backtrail.doors.access import Access
from scenes import messages_of
from served import SERVE, TOKEN, WORKSPACE, attributed, drive, eventually, process, robot, serving


@pytest.fixture
def command(capsys):
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


@contextmanager
def started():
    with process(*SERVE) as child:
        address = re.fullmatch(r"grpc: (grpc://127\.0\.0\.1:[1-9]\d*)\n", child.stdout.readline())[1]
        assert re.fullmatch(r"http: http://127\.0\.0\.1:[1-9]\d*\n", child.stdout.readline())
        with backtrail.Client(address) as client:
            yield child, client


def until(child, start):
    return next(line for line in child.stdout if line.startswith(start))


def test_the_commands_that_show_suggests_run_as_printed(command):
    incidents = attributed(10, 15)
    Path("my token").write_text(TOKEN)
    elsewhere = WORKSPACE.rename("robot 7")
    with Server(elsewhere, access=Access(TOKEN), allowed_folders=[Path("runs")]) as server:
        places = ("--workspace 'robot 7'", f"--server {server.grpc_address} --token-file 'my token'")
        for incident, flags in zip(incidents, places, strict=True):
            suggested = re.findall(r": backtrail (.*)", command(f"show {incident.id} {flags}")[1])
            assert [(line.split()[0], command(line)[0]) for line in suggested] == [("similar", 0), ("clip", 0)]


def test_a_sidecar_gives_the_same_output_as_its_workspace(command):
    first, _ = attributed(10, 15)
    Path("token").write_text(TOKEN)
    lines = ["list", "list --json --limit 1", "list --kind x", "list --status x", "list --limit -1", "show ffff"]
    lines += [f"show {first.id[:6]}", f"show {first.id} --json", f"clip {first.id} --out a.mcap"]
    with serving(access=Access(TOKEN), allowed_folders=[Path("runs")]) as (server, _):
        flags = f" --server {server.grpc_address} --token-file token"
        for line in lines:
            code, out, err = command(line + flags)
            assert (code, out.replace(flags, ""), err) == command(line)
        code, out, err = command(f"list --server {server.grpc_address}")
    assert (code, out) == (2, "")
    assert "BACKTRAIL_TOKEN" in err
    code, _, err = command(f"status --server {server.grpc_address}")
    assert (code, "No sidecar answers" in err) == (2, True)


def test_save_and_status_ask_the_sidecar(command):
    (WORKSPACE / "clips").mkdir(parents=True)
    (WORKSPACE / "clips/\x1b[2J.mcap").write_text("no clip")
    with serving(config=robot()) as (server, client):
        client.push(drive(0, 3))
        code, out, _ = command(f"save --label 'odd wobble' --server {server.grpc_address}")
        assert (code, client.get(out.split()[1].rstrip(".")).outcome.detail) == (0, "odd wobble")
        assert json.loads(command(f"status --json --server {server.grpc_address}")[1])["robot_id"] == "amr-07"
        table = command(f"status --server {server.grpc_address}")[1]
    assert re.search(r"^/cmd +30 .* decision", table, re.MULTILINE)
    assert re.search(r"^problem: .*\\x1b\[2J\.mcap", table, re.MULTILINE)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_the_pending_clip_and_exits_0(number):
    robot(after="60s")
    with started() as (child, client), client.watch() as watch:
        client.push(drive(0, 8, bumps=[5]))
        announced = until(child, "incident")
        child.send_signal(number)
        last = next(update.incident for update in watch if not update.incident.clip.pending)
        rest = [line for line in child.stdout if not line.startswith("problem")]
        assert (child.wait(), child.stderr.read()) == (0, "")
    assert re.fullmatch(f"incident {last.id[:10]}: Collision on /bumper .*first lead /cmd\n", announced)
    assert [line.split()[:3] for line in rest] == [["clip", f"{last.id[:10]}:", last.clip.path], ["stopped"]]
    assert sum(channel.topic == "/cmd" for _, channel, _ in messages_of(last.clip.path)) == 80
    assert [each.id for each in backtrail.list_incidents()] == [last.id]


def test_after_kill_9_the_next_start_shows_what_was_announced():
    robot(after="60s")
    with started() as (child, client):
        client.push(drive(0, 8, bumps=[5]))
        short_id = until(child, "incident").split()[1].rstrip(":")
    with started() as (_, client):
        clip = client.get(short_id).clip
        assert (clip.pending, clip.path, "sidecar stopped" in clip.missing[-1]) == (False, "", True)
        with pytest.raises(backtrail.NotFoundError, match="sidecar stopped"):
            client.download_clip(short_id, "a.mcap")


def test_with_no_config_it_says_so_and_prints_each_new_problem_once():
    with started() as (child, _):
        assert "no rule is active" in until(child, "rules")
        for name in ("1.mcap", "2.mcap"):
            (WORKSPACE / name).write_text("no clip")
            assert name in next(line for line in child.stdout if ".mcap" in line)


@pytest.mark.parametrize("fault", ["full", "closed"])
def test_an_output_that_nobody_reads_does_not_hold_the_sidecar_up(fault):
    robot(after="0s")
    reading, writing = os.pipe()
    with open(reading, closefd=fault == "closed") as out, process(*SERVE, stdout=writing) as child:
        address = out.readline().split()[1]
        out.close()
        if fault == "full":
            # A descriptor of its own, so that the sidecar's stays blocking.
            filler = os.open(f"/dev/fd/{writing}", os.O_WRONLY | os.O_NONBLOCK)
            with suppress(BlockingIOError):
                while True:
                    os.write(filler, b"x")
            os.close(filler)
        with backtrail.Client(address) as client:
            client.push(drive(0, 12, bumps=[3, 6, 9]))
            eventually(lambda: sum(bool(each.clip.path) for each in client.list_incidents()) == 3)
        child.terminate()
        assert (child.wait(60), child.stderr.read()) == (0, "")
    for descriptor in [writing] if fault == "closed" else [reading, writing]:
        os.close(descriptor)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--grpc 0.0.0.0:0", "needs a token"),
        ("--http 8767", "HOST:PORT"),
        ("--tls-cert a.pem", "--tls-key"),
        ("--token-file absent", "cannot be read"),
        ("--allow-folder absent", "no folder"),
        ("--config absent.toml", "absent.toml"),
    ],
)
def test_serve_refuses_wrong_flags_in_one_line(flags, cause):
    with process(*SERVE, *flags.split()) as child:
        out, err = child.communicate(timeout=60)
    assert (child.returncode, out, err.count("\n"), cause in err) == (2, "", 1, True)
