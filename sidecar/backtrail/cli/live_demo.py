"""`backtrail demo --live`: a simulated robot, a sidecar beside it, and a client of each door, in one process."""

from __future__ import annotations

import http.client
import json
import queue
import signal
import socket
import threading
import time
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from backtrail import _core
from backtrail.api.client import Client, Watch
from backtrail.api.serving import ANY_PORT, Server
from backtrail.cli import text
from backtrail.cli.remote import same_place
from backtrail.cli.status_text import size
from backtrail.cli.terminal import tell
from backtrail.doors.access import Access, Address
from backtrail.memory import account
from backtrail.memory.account import printable
from backtrail.model.errors import BacktrailError, UnavailableError, UsageError
from backtrail.model.settings import load_settings
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.service_pb2 import GetStatusResponse
from backtrail.viewers.foxglove.links import viewer_links
from backtrail.workbench.demo import demonstrating
from backtrail.workbench.demo.demo_robot import DemoRobot
from backtrail.workbench.paths import workspace_folder

DEFAULT_SPEED = 4.0
SPEEDS = (1, 100)
_PORTS = (50051, 8767, 8766)
# Seconds of the shift: while the robot drives, and once it has reached its charger.
_SAVE_AT_S, _DOCK_AT_S = 33.0, 79.0
_DOCK_SPEEDS = (0.2, 0.1, 0.05, 0.4)
_PATIENCE_S = 30.0

_Cue = tuple[float, Callable[[], None]]


def _say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n", flush=True)


class _Watcher:
    """A gRPC watch. Its updates are printed by the caller's thread, so that they do not split other lines."""

    def __init__(self, watch: Watch) -> None:
        self.incidents: dict[str, Incident] = {}
        self._updates: queue.SimpleQueue[Incident] = queue.SimpleQueue()
        threading.Thread(target=self._follow, args=(watch,), name="watcher", daemon=True).start()

    def _follow(self, watch: Watch) -> None:
        # A watch that breaks shows as incidents that never come, which `_settle` reports.
        with suppress(BacktrailError):
            for update in watch:
                self._updates.put(update.incident)

    def tell(self) -> None:
        while not self._updates.empty():
            incident = self._updates.get()
            before, short_id = self.incidents.get(incident.id), incident.id[: text.SHORT_ID]
            self.incidents[incident.id] = incident
            if before is None:
                _say("", f"incident {short_id}: {account.title(incident)}, {account.status_word(incident.status)}")
                _say(*text.wrapped(_why(incident), 2))
            if not incident.clip.pending and (before is None or before.clip.pending):
                clip = incident.clip
                length = account.duration(clip.end_ns - clip.start_ns)
                _say(f"clip {short_id}: " + (f"{text.near(clip.path)} ({length})" if clip.path else "not written"))
                for missing in clip.missing:
                    _say(*text.wrapped(missing, 2))

    def has(self, incidents: int) -> bool:
        return len(self.incidents) >= incidents and not any(each.clip.pending for each in self.incidents.values())


def _why(incident: Incident) -> str:
    if not incident.bindings:
        return incident.refusal.reason
    lead = incident.bindings[0]
    return " ".join([f"First lead: {lead.topic} ({account.method_word(lead.method)}).", *lead.reasons[:1]])


def demo(options: Namespace) -> None:
    speed = DEFAULT_SPEED if options.speed is None else options.speed
    if not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise UsageError(f"--speed is {speed:g}. Give from {SPEEDS[0]} to {SPEEDS[1]}.")
    if load_settings(workspace_folder(options.workspace)).alerts:
        raise UsageError("This workspace sends alerts, and the live demo would page someone. Give another --workspace.")
    folder = demonstrating.unpack(options.workspace)
    demonstrating.remember(folder)
    # Closed last to first: the sidecar stops before its bridge does, and so never sees it go.
    with ExitStack() as running:
        signals = running.enter_context(_signals())
        robot = running.enter_context(DemoRobot())
        grpc, web, viewers = map(_usual_if_free, _PORTS)
        config = folder / demonstrating.CONFIG
        server = Server(options.workspace, config=config, bridge=robot.url, grpc=grpc, http=web, foxglove=viewers)
        running.enter_context(server)
        client = running.enter_context(Client(str(server.grpc_address)))
        watcher = _Watcher(running.enter_context(client.watch()))
        log = running.enter_context(_core.DecisionLog(f"http://{server.http_address}"))
        _introduce(robot, server, speed, text.near(config))
        cues: deque[_Cue] = deque([(_SAVE_AT_S, partial(_save, server.http_address)), *_docking(log)])
        for second in robot.play(speed):
            if signals:
                break
            if cues and cues[0][0] <= second:
                cues.popleft()[1]()
            watcher.tell()
        log.close(_PATIENCE_S)
        _settle(client, watcher, robot.sent, until=lambda: bool(signals))
        if signals:
            _say("", "Stopping early. Pending clips are finished with what they have.")
        server.sidecar.stop()
        status = _settle(client, watcher, 0, until=lambda: False)
    _conclude(status, list(watcher.incidents.values()), same_place(options))


@contextmanager
def _signals() -> Iterator[list[int]]:
    """Notes Ctrl-C and SIGTERM, so that neither breaks into a call."""
    seen: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda number, _frame: seen.append(number)) for number in numbers]
    try:
        yield seen
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _usual_if_free(port: int) -> Address:
    with suppress(OSError), socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((ANY_PORT.host, port))
        return Address(ANY_PORT.host, port)
    return ANY_PORT


def _introduce(robot: DemoRobot, server: Server, speed: float, config: str) -> None:
    shift = f"{robot.length_s:.0f} s shift" + (f" in {robot.length_s / speed:.0f} s" if speed > 1 else "")
    _say(
        f"A simulated warehouse robot works a {shift}, with the sidecar beside it. Ctrl-C ends it early.",
        f"The sidecar has learned what normal looks like from an uneventful shift, {demonstrating.EARLIER},",
        "and remembers the failures of earlier weeks.",
        "",
        f"Robot:   {robot.url} (a Foxglove server)",
        f"Sidecar: grpc://{server.grpc_address} and http://{server.http_address}/docs",
        f"Viewer:  {viewer_links(server.foxglove_address, Access())['Foxglove']}",
        f"Config:  {config}",
        "",
        "While it runs, try in another terminal:",
        f"""  curl -X POST http://{server.http_address}/sessions/save -d '{{"label": "my first clip"}}'""",
        f"  grpcurl -plaintext {server.grpc_address} backtrail.v1.BacktrailService/WatchIncidents",
        "",
        "Each incident is announced over gRPC at once, and its clip follows: the 60 s before it and the 5 s after.",
        "The robot has only just been switched on, so the first clips are shorter.",
    )


def _save(address: Address) -> None:
    body = json.dumps({"label": "operator heard a rattle"})
    _say("", f"An operator asks for a clip over HTTP: POST /sessions/save {body}")
    connection = http.client.HTTPConnection(address.host, address.port, timeout=_PATIENCE_S)
    try:
        connection.request("POST", "/sessions/save", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        if response.status != 200:
            tell("warning", f"the save was refused: {response.read().decode(errors='replace').strip()}")
    except (OSError, http.client.HTTPException) as error:
        tell("warning", f"the save did not get through: {error}")
    finally:
        connection.close()


def _docking(log: _core.DecisionLog) -> list[_Cue]:
    """A docking policy slows down, then lunges. Its supervisor reports that step."""
    context = log.register_context("dock-1.4", embodiment="amr", task_id="dock")
    ids: list[str] = []

    def step(index: int, speed: float) -> None:
        if index == 0:
            _say("", "At the charger, a docking policy logs its steps with backtrail.DecisionLog:")
        ids.append(log.log_step("dock-0001", index, context, 1800, action=[speed, 0.0]))
        _say(f"  step {ids[-1]}: forward at {speed} m/s")

    def report() -> None:
        _say(f"  It overshoots, and reports docking_failure with the id of step {ids[-1]}.")
        log.report("docking_failure", decision_id=ids[-1], note="overshot the charger")
        log.flush(_PATIENCE_S)

    acts: list[Callable[[], None]] = [
        *(partial(step, index, speed) for index, speed in enumerate(_DOCK_SPEEDS)),
        report,
    ]
    return [(_DOCK_AT_S + index / 2, act) for index, act in enumerate(acts)]


def _settle(client: Client, watcher: _Watcher, messages: int, until: Callable[[], bool]) -> GetStatusResponse:
    """Waits until the sidecar has heard that many messages from the robot, and every clip has been announced."""
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        status = client.status()
        watcher.tell()
        heard = sum(topic.messages for topic in status.topics if not topic.topic.startswith("/backtrail/"))
        if until() or (heard >= messages and watcher.has(status.counters.incidents)):
            return status
        if time.monotonic() > deadline:
            raise UnavailableError(" ".join(["The sidecar did not finish its clips.", *status.problems, "Try again."]))
        time.sleep(0.05)


def _conclude(status: GetStatusResponse, incidents: list[Incident], flags: str) -> None:
    counters, ring = status.counters, status.ring
    of_first = (("show", "one with all its leads"), ("similar", "whether it has happened before"))
    tries = [
        *((f"backtrail {name} {i.id[: text.SHORT_ID]}{flags}", job) for i in incidents[:1] for name, job in of_first),
        (f"backtrail list{flags}", "every incident"),
        ("backtrail init --bridge ws://127.0.0.1:8765", "write a config for your own robot"),
        ("backtrail serve", "run beside it"),
    ]
    _say(
        "",
        "The demo is over, and the robot and the sidecar have stopped.",
        f"Heard:   {text.count(counters.messages, 'message')} ({size(counters.bytes)}), {counters.dropped:,} dropped",
        f"Ring:    {size(ring.used_bytes)} of {size(ring.capacity_bytes)} used",
        f"Saved:   {text.count(counters.incidents, 'incident')} and {text.count(counters.clips_written, 'clip')}"
        + (". A clip is an MCAP file; open one in Foxglove." if counters.clips_written else ""),
        *(f"Problem: {problem}" for problem in status.problems),
        "",
        "Then try:",
        *text.columns(tries, "  "),
    )
