"""`serve --rerun`."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
from contextlib import suppress

import psutil
import pytest
from rerun.chunk import RrdReader

import backtrail
from backtrail.doors.access import Address
from backtrail.model.errors import UsageError
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.recordings.pieces import Channel
from backtrail.viewers.rerun import feed, window
from backtrail.viewers.rerun.canvas import new_stream
from backtrail.viewers.rerun.live import LiveDrawing
from rerun_scenes import Saved, link, scan, tf
from scenes import ns, stream
from served import SERVE, drive, eventually, process, robot, serving


@pytest.fixture(autouse=True)
def no_window(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.filterwarnings("ignore:RRD file has no footer")
def test_a_viewer_gets_the_robots_topics_and_each_incident():
    robot()
    with process(*SERVE, "--rerun", "127.0.0.1:0") as child:
        said = "".join(next(child.stdout) for _ in range(2))
        url, address = re.search(r"rerun: (\S+)", said)[1], re.search(r"grpc: (\S+)", said)[1]
        (drawer,) = psutil.Process(child.pid).children()
        assert {each.laddr.ip for each in drawer.net_connections()} == {"127.0.0.1"}
        command = [*window.launcher(), url, "--port", str(window.free_port()), "--save", "heard.rrd"]
        with subprocess.Popen(command, env=window.environment(), start_new_session=True) as viewer:
            try:
                with backtrail.Client(address) as client:
                    seconds = iter(range(1000))

                    def heard():
                        second = next(seconds)
                        client.push(drive(second, second + 1, bumps=[second] if second == 8 else []))
                        threading.Event().wait(0.2)
                        with suppress(Exception):
                            paths = {str(chunk.entity_path) for chunk in RrdReader("heard.rrd").stream()}
                            return paths >= {"/charts/cmd/speed", "/incident/outcome", "/logs/backtrail", "/account"}

                    eventually(heard)
            finally:
                os.killpg(viewer.pid, signal.SIGKILL)
        child.terminate()
        assert child.wait() == 0
        assert not drawer.is_running()


def test_a_stalled_or_dead_drawing_costs_the_sidecar_nothing():
    said = []
    with (
        serving(config=robot("0s").absolute()) as (server, client),
        feed.Feed(server.sidecar, Address("127.0.0.1", 0), said.append) as fed,
    ):
        fed.process.send_signal(signal.SIGSTOP)
        heavy = json.dumps({"filler": "x" * 200_000})
        for second in range(30):
            blobs = [backtrail.Message(topic="/blob", log_time_ns=ns(second + 0.95), json=heavy)] * 8
            client.push(drive(second, second + 1, bumps=[25]) + blobs)
        (incident,) = eventually(client.list_incidents)
        assert (incident.outcome.time_ns, client.status().counters.messages) == (ns(25), 30 * 28)
        fed.process.kill()
        assert "the stream to Rerun has ended" in eventually(lambda: said)[0]
        assert client.save("still here").id


def test_only_a_free_loopback_port_will_do():
    with pytest.raises(UsageError, match="takes no token"):
        feed.address_of("0.0.0.0:0")
    refused = pytest.raises(UsageError, match="another port")
    with socket.create_server(("127.0.0.1", 0)) as taken, serving() as (server, _), refused:
        feed.Feed(server.sidecar, Address(*taken.getsockname()), print)


def test_a_long_run_is_drawn_in_place_and_keeps_nothing_more_as_it_goes():
    scene = [
        (0, "/tf_static", tf(link("base_link", "laser", (0.5, 0, 0)))),
        *stream("/tf", lambda time: tf(link("odom", "base_link", (time, 0, 0))), 0, 300, 0.5),
        *stream("/scan", scan("laser", [1]), 0, 300, 0.1),
    ]
    kinds = {topic: raw for _, topic, raw in scene}
    channels = {
        topic: Channel(number, topic, "cdr", raw.schema_name, "ros2msg", raw.schema.encode())
        for number, (topic, raw) in enumerate(kinds.items())
    }
    out = new_stream("test")
    out.save("live.rrd")
    drawing = LiveDrawing(out, "")
    for start in range(0, 300, 10):
        messages = [(channels[topic].id, ns(t), raw.data) for t, topic, raw in scene if start <= t < start + 10]
        incident = Incident(id=f"{start:010}", outcome={"kind": "bump", "time_ns": ns(start + 4)})
        incident.bindings.add(topic="/cmd", time_ns=ns(start + 2), end_ns=ns(start + 3))
        drawing.add(
            feed.Parcel(
                ns(start + 8),
                {each.id: each for each in channels.values()},
                messages,
                [incident.SerializeToString()] * 2,
                1,
            )
        )
    out.disconnect()
    saved, last = Saved("live.rrd", timeline="recording_time"), ns(300) / 1e9
    assert saved.placed("/world/scan", saved.at("/world/scan", "Points3D:positions", last), last).tolist() == [
        [291.5, 0, 0]
    ]
    assert [x for x, _, _ in saved.at("/world/_incidents", "Points3D:positions", last)] == list(range(204, 300, 10))
    assert [state for _, state in saved.lane("/incident/lead_1")] == ["/cmd #1", ""] * 30
    assert "backtrail view 0000000290" in saved.at("/account", "TextDocument:text", last)[0]
    assert "30 messages came faster" in saved.at("/details", "TextDocument:text", last)[0]
    assert "3D" in {kind for kind, _ in saved.first_screen()}
    # A relay never lets go of static rows, so none may be written again and again.
    assert max(sum(time is None for time, _ in rows) for each in saved.data.values() for rows in each.values()) == 1
    assert drawing.canvas.frames.place("base_link", ns(0))[1].position[0] > 200
    assert not drawing.canvas.contents.notes
