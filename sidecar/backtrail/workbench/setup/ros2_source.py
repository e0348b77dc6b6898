"""`--ros2`: what a node of our own hears, for the live core and for inferring a config."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from backtrail import _core
from backtrail.model.errors import InputError
from backtrail.model.v1 import service_pb2 as api
from backtrail.model.v1.recording_pb2 import Recording
from backtrail.model.wording import one_line
from backtrail.recordings.pieces import BatchBuilder, Channel, Piece, Source
from backtrail.ros2.listening import DISCOVERY_S, DRAIN_EVERY_S, Heard, Listener, discover
from backtrail.ros2.node import Node
from backtrail.workbench.inputs import reading
from backtrail.workbench.inputs.configs import Robot
from backtrail.workbench.progress import Progress

_BATCH_BYTES = 8 << 20
_CHECK = "Start the robot's software, and check that ROS_DOMAIN_ID and RMW_IMPLEMENTATION are the same as its."


class Ros2Source:
    """Feeds a live core from a thread of its own, between `start` and `stop`."""

    def __init__(self, node: Node, live: _core.Live) -> None:
        self._node, self._live = node, live
        self._listener = Listener(node, self._offer)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="ros2", daemon=True)
        self._failure = ""

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.ident:
            self._thread.join()

    def _run(self) -> None:
        while not self._stopping.wait(1.0 if self._failure else DRAIN_EVERY_S):
            try:
                self._push(self._listener.poll())
                self._failure = ""
            except Exception as error:
                # rclpy's errors have no common base. A thread that died would leave the sidecar deaf and silent.
                self._failure = f"ROS 2 is not being heard: {one_line(repr(error), 300)}. Backtrail keeps trying."

    def _offer(self, topics: Sequence[tuple[str, str]]) -> set[str]:
        """The core finds each type's definition, and knows which topics the config wants."""
        channels = [api.Channel(topic=topic, message_encoding="cdr", schema_name=kind) for topic, kind in topics]
        self._live.push(api.PushRequest(channels=channels).SerializeToString())
        return {each.topic for each in api.GetStatusResponse.FromString(self._live.status()).topics if each.subscribed}

    def _push(self, heard: list[Heard]) -> None:
        request, size = api.PushRequest(), 0
        for each in heard:
            request.messages.add(
                topic=each.topic, log_time_ns=each.log_ns, publish_time_ns=max(each.publish_ns, 0), data=each.data
            )
            if (size := size + len(each.data)) > _BATCH_BYTES or each is heard[-1]:
                self._live.push(request.SerializeToString())
                request, size = api.PushRequest(), 0

    def describe(self, status: api.GetStatusResponse) -> None:
        node, ros2 = self._node, status.ros2
        ros2.domain_id, ros2.rmw, ros2.node = node.domain_id, node.rmw, node.name
        report = {topic.topic.lstrip("/"): (topic, problems) for topic, problems in self._listener.report}
        ros2.topics.extend(topic for topic, _ in report.values())
        status.problems.extend(filter(None, [self._failure]))
        is_settled = status.uptime_s > DISCOVERY_S
        if is_settled and not any(topic.publishers for topic in ros2.topics):
            status.problems.append(f"Nothing publishes on {_place(node)}. {_CHECK}")
        for topic in status.topics:
            seen, problems = report.get(topic.topic.lstrip("/"), (None, []))
            topic.problems.extend(problems)
            # What the config names has a role, or is listed though it was never offered. A sender may push it.
            is_missing = topic.role and not seen.publishers if seen else not (topic.schema or topic.messages)
            if is_missing and not seen:
                ros2.topics.add(topic=topic.topic)
            if is_missing and is_settled:
                topic.problems.append(f"{topic.topic} has no publisher. Start its node, or correct the config.")


def _place(node: Node) -> str:
    return f"ROS 2 domain {node.domain_id} ({node.rmw})"


def listen(
    length_ns: int, robot: Robot, complete: Callable[[Channel], Channel], progress: Progress
) -> tuple[str, Recording, list[str]]:
    """Where it listened, every topic as it was heard for that long from the first message on, and the problems."""
    problems: list[str] = []
    with closing(Node()) as node:
        discover(node)
        source = Source(Path("ros2"), "live", "", lambda: _pieces(node, length_ns, complete, problems))
        heard = reading.read(source, robot, progress, thorough=True).recording
    if not heard.topics and not heard.empty_topics:
        raise InputError(f"Nothing publishes on {_place(node)}. {_CHECK}")
    heard.duration_ns = length_ns
    return _place(node), heard, problems


def _pieces(node: Node, length_ns: int, complete: Callable[[Channel], Channel], problems: list[str]) -> Iterator[Piece]:
    ids: dict[str, int] = {}
    offered: list[Channel] = []

    def offer(topics: Sequence[tuple[str, str]]) -> set[str]:
        offered.extend(Channel(ids.setdefault(topic, len(ids)), topic, "cdr", kind) for topic, kind in topics)
        return set(ids)

    listener, batch = Listener(node, offer), BatchBuilder()
    end_ns, is_heard = time.monotonic_ns() + length_ns, False
    while (now_ns := time.monotonic_ns()) < end_ns:
        messages = listener.poll()
        while offered:
            yield complete(offered.pop(0))
        if messages and not is_heard:
            end_ns, is_heard = now_ns + length_ns, True
        for each in messages:
            batch.add(ids[each.topic], now_ns, each.data)
        yield batch.take(max(0.0, 1 - (end_ns - now_ns) / length_ns))
        time.sleep(DRAIN_EVERY_S)
    problems.extend(problem for _, its_own in listener.report for problem in its_own)
