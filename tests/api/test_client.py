"""`backtrail.Client` against a real sidecar."""

import shutil
import socket
import threading
from pathlib import Path

import pytest

import backtrail
from backtrail.api.serving import Server
from backtrail.doors.access import Access
from scenes import messages_of, ns, stop_scene, write
from served import TOKEN, WORKSPACE, attributed, process, put, serving
from store.stored import incident, numbers


def test_listing_hides_pages_and_matches_the_workspace():
    put(*(incident(n, kind="stall" if n % 2 else "collision") for n in range(1, 2101)))
    with serving() as (_, client):
        assert numbers(client.list_incidents()) == list(range(1, 2101))
        assert numbers(client.list_incidents(kind="stall", limit=1001)) == list(range(99, 2101, 2))
        assert numbers(client.list_incidents(since_ns=5, until_ns=7, status="needs review")) == [5, 6]
        assert client.list_incidents(limit=0) == client.list_incidents(status="trusted") == []


def test_errors_are_the_local_functions_own():
    put(incident(1), incident(2))
    with serving() as (_, client):
        for wanted in ("f", "0", ""):
            with pytest.raises(backtrail.BacktrailError) as local:
                backtrail.show(wanted)
            with pytest.raises(type(local.value)) as remote:
                client.get(wanted)
            assert str(remote.value) == str(local.value)
        with pytest.raises(backtrail.InputError, match="does not exist"):
            client.attribute(WORKSPACE / "absent.mcap")
    with pytest.raises(backtrail.UsageError, match="closed"):
        client.status()


def test_the_token_comes_from_the_environment(monkeypatch):
    with serving(access=Access(TOKEN)) as (server, without):
        with pytest.raises(backtrail.AccessError, match="needs its token"):
            without.status()
        monkeypatch.setenv("BACKTRAIL_TOKEN", TOKEN)
        with backtrail.Client(f"grpc://localhost:{server.grpc_address.port}/") as client:
            assert client.list_incidents() == []


def test_loopback_never_goes_through_a_proxy(monkeypatch):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{dead.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        with serving() as (_, client):
            assert client.list_incidents() == []


@pytest.mark.parametrize("server", ["", "http://127.0.0.1:8767", "127.0.0.1:", "unix:/a", "127.0.0.1:1/x"])
def test_what_names_no_sidecar_is_refused(server):
    with pytest.raises(backtrail.UsageError, match="names no sidecar"):
        backtrail.Client(server)


def test_a_recording_is_attributed_as_it_is_locally_and_its_clip_downloaded():
    expected = attributed(10, 15)
    shutil.rmtree(WORKSPACE)
    with serving(allowed_folders=[Path("runs")]) as (_, client), client.watch() as watch:
        assert list(client.attribute("runs", config="runs/robot.toml", store=False).incidents) == expected
        assert client.list_incidents() == []
        client.attribute(["runs/run.mcap"], config="runs/robot.toml")
        assert [next(watch).incident for _ in expected] == expected
        kept = client.download_clip(expected[0].id[:8], "out.mcap").clip.path
    assert Path(kept) == (WORKSPACE / "clips" / f"{expected[0].id}.mcap").resolve()
    assert Path("out.mcap").read_bytes() == Path(kept).read_bytes()
    commands = [m.log_time for _, channel, m in messages_of("out.mcap") if channel.topic == "/cmd"]
    assert (commands[0], commands[-1]) == (ns(0), ns(15))


def test_a_download_that_fails_leaves_the_old_file_alone():
    (found,) = attributed(10)
    write(stop_scene(11), "runs/run.mcap")
    Path("out").mkdir()
    Path("out/a.mcap").write_text("mine")
    with serving(allowed_folders=[Path("runs")]) as (_, client), pytest.raises(backtrail.InputError, match="changed"):
        client.download_clip(found.id, "out/a.mcap")
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_watch_goes_on_after_a_restart_and_misses_nothing(is_lost):
    put(incident(1))
    with serving() as (server, client), client.watch() as watch:
        put(incident(2))
        assert numbers([next(watch).incident]) == [2]
        server.stop()
        if is_lost:
            shutil.rmtree(WORKSPACE)
        put(incident(3))
        with Server(WORKSPACE, grpc=server.grpc_address):
            put(incident(4))
            assert numbers(next(watch).incident for _ in range(2)) == [3, 4]


@pytest.mark.parametrize("closing", ["watch", "client"])
def test_another_thread_can_end_a_watch(closing):
    put(incident(1))
    with serving() as (_, client):
        watch, seen = client.watch(from_start=True), []
        for update in watch:
            seen.append(update.incident)
            threading.Thread(target={"watch": watch, "client": client}[closing].close).start()
    assert numbers(seen) == [1]


def test_the_example_tool_collects_each_clip_once_across_its_own_restart():
    example = Path(__file__).parents[2] / "examples" / "watch_incidents.py"
    (first,) = attributed(10, folder="runs/a")
    with serving(allowed_folders=[Path("runs")]) as (server, _):
        with process(example, server.grpc_address, "got") as tool:
            assert tool.stdout.readline() == f"e_stop (/cmd): got/{first.id}.mcap\n"
        (second,) = attributed(12, folder="runs/b")
        with process(example, server.grpc_address, "got") as tool:
            assert tool.stdout.readline() == f"e_stop (/cmd): got/{second.id}.mcap\n"
    assert "/estop" in {channel.topic for _, channel, _ in messages_of(f"got/{second.id}.mcap")}
