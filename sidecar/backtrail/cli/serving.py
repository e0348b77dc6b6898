"""`backtrail serve`: starts the sidecar, says what happens, and stops it on a signal."""

from __future__ import annotations

import gc
import os
import queue
import re
import signal
import threading
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress

from backtrail.api.serving import Server
from backtrail.cli import status_text, text
from backtrail.doors.access import DEFAULT_ORIGINS, Access, Address, read_token
from backtrail.memory import account
from backtrail.memory.detectors import BLIND, told
from backtrail.model.callers import GUEST_PREFIX
from backtrail.model.errors import BacktrailError, UnavailableError
from backtrail.model.settings import load_settings
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.service_pb2 import GetStatusResponse, WatchIncidentsRequest
from backtrail.ros2.listening import DISCOVERY_S
from backtrail.viewers.foxglove.links import viewer_links
from backtrail.viewers.rerun import feed
from backtrail.workbench import paths
from backtrail.workbench.inputs import configs
from backtrail.workbench.kept import agent_records
from backtrail.workbench.sidecar import Sidecar

STATUS_EVERY_S = 2.0
MAX_WAITING_LINES = 1000
# How many incidents are remembered, so that an update to one is not printed as a new one.
REMEMBERED = 4096
# A number that is no part of a name.
_FIGURE = re.compile(r"(?<![\w/.-])[0-9][0-9,.]*(?![\w/])")


class Lines:
    """Standard output, written by a thread of its own. When nobody reads it, lines are dropped and counted."""

    def __init__(self) -> None:
        self._waiting: queue.Queue[str | None] = queue.Queue(MAX_WAITING_LINES)
        self._dropped = 0
        self._thread = threading.Thread(target=self._write, name="stdout", daemon=True)
        self._thread.start()

    def say(self, line: str) -> None:
        try:
            self._waiting.put_nowait(line)
        except queue.Full:
            self._dropped += 1

    def finish(self) -> None:
        with suppress(queue.Full):
            self._waiting.put(None, timeout=1.0)
            self._thread.join(1.0)

    def _write(self) -> None:
        counted = 0
        while (line := self._waiting.get()) is not None:
            lines = [account.printable(line)]
            if self._waiting.empty() and (dropped := self._dropped - counted):
                counted += dropped
                lines.append(f"note: {text.count(dropped, 'line')} not printed, as the output was not being read.")
            data = "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")
            # Not sys.stdout, whose lock a blocked write would still hold at exit.
            with suppress(OSError):
                while data:
                    data = data[os.write(1, data) :]


class Commentary:
    """One line for each new incident, finished clip, new problem and newly blind detector."""

    def __init__(self, sidecar: Sidecar, say: Callable[[str], None]) -> None:
        self._sidecar, self._say = sidecar, say
        self._clips: dict[str, str | None] = {}
        """The latest incidents, each with the path of its clip, or None while that is pending."""
        self._problems: set[str] = set()
        self._blind: set[str] = set()
        self._thread = threading.Thread(target=self._follow, name="commentary", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def finish(self) -> None:
        """Call it once the sidecar has stopped."""
        self._thread.join()

    def tell_problems(self, status: GetStatusResponse) -> None:
        # A problem whose count has grown is not a new one.
        now = {_FIGURE.sub("", problem): problem for problem in status_text.problems(status)}
        for key, problem in now.items():
            if key not in self._problems:
                self._say(f"problem: {problem}")
        self._problems = set(now)
        if status.HasField("ros2") and status.uptime_s < DISCOVERY_S:
            return
        # A lost bridge is a problem already, and blinds every rule.
        if status.bridge.connected or not status.HasField("bridge") or not self._sidecar.robot.parsed.rule_names:
            blind = {line: None for label, line in told([status.detectors]) if label == BLIND}
            for line in (line for line in blind if line not in self._blind):
                self._say(f"{BLIND}: {line}")
            self._blind = set(blind)

    def _follow(self) -> None:
        cursor = self._sidecar.first_cursor
        while True:
            try:
                for update in self._sidecar.watch(WatchIncidentsRequest(cursor=cursor)):
                    if update.HasField("incident") and not update.withdrawn:
                        self._tell(update.incident)
                    cursor = update.cursor
            except UnavailableError:
                return
            except BacktrailError:
                # The store is failing, which the status says.
                if self._sidecar.stopping.wait(STATUS_EVERY_S):
                    return

    def _tell(self, incident: Incident) -> None:
        clip, short_id = incident.clip, incident.id[: text.SHORT_ID]
        if incident.id not in self._clips:
            # A purge could not take a guest's incident out of a log.
            if incident.identity.tenant_id.startswith(GUEST_PREFIX) or not self._sidecar.is_new(incident):
                return
            lead = f"; first lead {incident.bindings[0].topic}" if incident.bindings else ""
            whose = f"{incident.identity.robot_id or incident.sender}: " if incident.sender else ""
            status = account.status_word(incident.status)
            if incident.linked_to:
                self._say(f"linked {short_id} under {incident.linked_to[: text.SHORT_ID]}: {account.title(incident)}")
            else:
                self._say(
                    f"incident {short_id}: {whose}{account.title(incident)} at {account.when(incident)}, {status}{lead}"
                )
        before = self._clips.pop(incident.id, "")
        now = self._clips[incident.id] = None if clip.pending else clip.path
        if now is not None and now != before:
            self._say(" ".join([f"clip {short_id}: {now or 'not written.'}", *clip.missing]))
        if len(self._clips) > REMEMBERED:
            del self._clips[next(iter(self._clips))]


def serve(options: Namespace) -> None:
    # Unlike an Event, a SimpleQueue may be used by a signal handler.
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _frame: signals.put(number))
    token_file, cert, key = (p and paths.absolute(p) for p in (options.token_file, options.tls_cert, options.tls_key))
    is_hub = options.command == "hub"
    access = Access(read_token(token_file), (*DEFAULT_ORIGINS, *options.allow_origin), cert, key, is_hub)
    rerun_address = options.rerun and feed.address_of(options.rerun)
    server = Server(
        options.workspace,
        config=None if is_hub else configs.config_path(options.config),
        bridge=options.bridge,
        ros2=options.ros2,
        baseline=options.baseline,
        calibration=options.calibration,
        grpc=Address.parse(options.grpc),
        http=Address.parse(options.http),
        foxglove=Address.parse(options.foxglove),
        access=access,
        allowed_folders=options.allow_folder,
        export_folders=options.allow_export,
    )
    lines = Lines()
    commentary = Commentary(server.sidecar, lines.say)
    with server, feed.streaming(server.sidecar, rerun_address, lines.say):
        _introduce(server, access, lines.say)
        commentary.start()
        # `main` all but turns collection off, which suits only a short run.
        gc.freeze()
        gc.set_threshold(2000)
        while True:
            commentary.tell_problems(server.sidecar.status())
            with suppress(queue.Empty):
                signals.get(timeout=STATUS_EVERY_S)
                break
    commentary.finish()
    lines.say("stopped")
    lines.finish()


def _introduce(server: Server, access: Access, say: Callable[[str], None]) -> None:
    secure = "s" if access.tls_cert else ""
    say(f"grpc: grpc{secure}://{server.grpc_address}")
    say(f"http: http{secure}://{server.http_address}")
    say(f"foxglove: ws{secure}://{server.foxglove_address}")
    for viewer, link in viewer_links(server.foxglove_address, access).items():
        say(f"open in {viewer}: {link}" + (" (put the token in place of TOKEN)" if access.needs_token else ""))
    say(f"workspace: {server.sidecar.workspace}")
    if server.sidecar.is_hub:
        say("hub: robots send here when [hub] in their backtrail.toml has the gRPC address.")
    else:
        _tell_of_robot(server.sidecar, say)
    addresses = (server.grpc_address, server.http_address, server.foxglove_address)
    if not secure and not all(address.is_loopback for address in addresses):
        say("warning: without --tls-cert, the token and the clips cross the network unencrypted.")


def _tell_of_robot(sidecar: Sidecar, say: Callable[[str], None]) -> None:
    status = sidecar.status()
    bridge = status.bridge.url or "none; only pushed messages are heard. Give --bridge or --ros2."
    if not status.bridge.url and agent_records.is_running(sidecar.workspace):
        bridge = "none; the agent listens, and its incidents are picked up."
    say(f"ros2: {status_text.ros2(status.ros2)}" if status.HasField("ros2") else f"bridge: {bridge}")
    if address := load_settings(sidecar.workspace).hub.address:
        say(f"hub: {address}")
    if sidecar.outlook.note:
        say(f"note: {sidecar.outlook.note}")
    rules = sidecar.robot.parsed.rule_names
    none = "no rule is active, so only `backtrail save` and reported outcomes make incidents. See `backtrail init`."
    say(f"rules: {', '.join(rules) or none}")
