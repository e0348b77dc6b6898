"""A ROS 2 node that can look and subscribe, and nothing else."""

from __future__ import annotations

import os
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from backtrail.model.errors import UsageError
from backtrail.model.wording import one_line

DEPTH = 500
"""Messages that wait in a subscription between two drains."""


class Qos(NamedTuple):
    """The two policies that decide what is heard. The others' defaults suit every publisher."""

    is_reliable: bool
    is_latched: bool

    def __str__(self) -> str:
        durability = "transient_local" if self.is_latched else "volatile"
        return f"{'reliable' if self.is_reliable else 'best_effort'}, {durability}"


class Publisher(NamedTuple):
    type: str
    qos: Qos


class Taken(NamedTuple):
    received_ns: int
    sent_ns: int
    data: bytes


class NotBuiltError(Exception):
    """A type's package is not installed, or lacks its compiled support."""


class _Mute:
    def publish(self, _message: object) -> None:
        """Stands in for the publisher of /parameter_events, which rclpy gives every node."""


class Node:
    """For one thread at a time."""

    def __init__(self) -> None:
        try:
            context, nodes, parameters, self._qos, utilities = (
                import_module(f"rclpy.{name}") for name in ("context", "node", "parameter", "qos", "utilities")
            )
        except ImportError as error:
            raise UsageError(
                f"--ros2 needs rclpy, which {sys.executable} cannot import: {one_line(str(error), 150)}. Source your "
                "ROS 2 workspace, and run Backtrail on the Python that ROS was built for. Or use --bridge."
            ) from None
        listener = type("Listener", (nodes.Node,), {"create_publisher": lambda *_, **__: _Mute()})
        self._context = context.Context()
        try:
            self._context.init([], initialize_logging=False)
            self._node = listener(
                f"backtrail_{os.getpid()}",
                context=self._context,
                use_global_arguments=False,
                enable_rosout=False,
                start_parameter_services=False,
                parameter_overrides=[parameters.Parameter("start_type_description_service", value=False)],
            )
        except RuntimeError as error:
            self._context.try_shutdown()
            raise UsageError(
                f"ROS 2 could not start: {one_line(str(error), 300)}. Check ROS_DOMAIN_ID and RMW_IMPLEMENTATION."
            ) from None
        self.name: str = self._node.get_fully_qualified_name()
        self.domain_id: int = self._context.get_domain_id()
        self.rmw: str = utilities.get_rmw_implementation_identifier()

    def close(self) -> None:
        self._node.destroy_node()
        self._context.try_shutdown()

    def topics(self) -> list[str]:
        """Hidden ones too, such as an action's status."""
        return [topic for topic, _ in self._node.get_topic_names_and_types()]

    def publishers(self, topic: str) -> list[Publisher]:
        reliable, latched = self._qos.ReliabilityPolicy.RELIABLE, self._qos.DurabilityPolicy.TRANSIENT_LOCAL
        return [
            Publisher(it.topic_type, Qos(it.qos_profile.reliability == reliable, it.qos_profile.durability == latched))
            for it in self._node.get_publishers_info_by_topic(topic)
        ]

    def subscribe(self, topic: str, kind: Any, qos: Qos) -> Any:
        reliability, durability = self._qos.ReliabilityPolicy, self._qos.DurabilityPolicy
        profile = self._qos.QoSProfile(
            depth=DEPTH,
            reliability=reliability.RELIABLE if qos.is_reliable else reliability.BEST_EFFORT,
            durability=durability.TRANSIENT_LOCAL if qos.is_latched else durability.VOLATILE,
        )
        return self._node.create_subscription(kind, topic, lambda _: None, profile, raw=True)

    def unsubscribe(self, subscription: Any) -> None:
        self._node.destroy_subscription(subscription)


def take(subscription: Any) -> list[Taken]:
    """As rclpy's executor does it. An executor would cost far more a message, and hides the stamps before Iron."""
    taken: list[Taken] = []
    with subscription.handle:
        while len(taken) < DEPTH and (one := subscription.handle.take_message(subscription.msg_type, True)):
            # Not every RMW gives the time of arrival.
            taken.append(Taken(one[1].get("received_timestamp") or time.time_ns(), one[1]["source_timestamp"], one[0]))
    return taken


def message_class(name: str) -> Any:
    """Only an interface package is imported, since the name comes from the network."""
    package, _, rest = name.partition("/")
    folder, _, own = rest.partition("/")
    try:
        if not package.isidentifier() or folder not in ("msg", "srv", "action") or not _has_interfaces(package, folder):
            raise NotBuiltError
        module = import_module(f"{package}.{folder}")
        if folder == "action" and own.endswith("_FeedbackMessage"):
            kind = getattr(module, own.removesuffix("_FeedbackMessage")).Impl.FeedbackMessage
        else:
            kind = getattr(module, own)
        type(kind).__import_type_support__()
    except Exception as error:
        # A half-built package fails in many ways, and rosidl has errors of its own.
        raise NotBuiltError from error
    return kind


def _has_interfaces(package: str, folder: str) -> bool:
    spec = find_spec(package)
    return any(Path(place, folder).is_dir() for place in (spec and spec.submodule_search_locations) or ())
