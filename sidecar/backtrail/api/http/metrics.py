"""The sidecar's status in Prometheus's text format."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from backtrail.model.v1.service_pb2 import GetStatusResponse, TopicStatus

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_Family = type[CounterMetricFamily] | type[GaugeMetricFamily]
_PER_TOPIC: tuple[tuple[_Family, str, str, Callable[[TopicStatus], float | None]], ...] = (
    (CounterMetricFamily, "messages", "Messages received.", lambda topic: topic.messages),
    (CounterMetricFamily, "limited", "Messages that a limit left out of the ring.", lambda topic: topic.limited),
    (CounterMetricFamily, "overwritten", "Messages overwritten too early.", lambda topic: topic.overwritten),
    (GaugeMetricFamily, "subscribed", "0 if the config leaves the topic out.", lambda topic: topic.subscribed),
    (GaugeMetricFamily, "rate_hertz", "Messages a second, lately.", lambda topic: topic.rate_hz),
    (GaugeMetricFamily, "bytes_per_second", "Bytes a second, lately.", lambda topic: topic.bytes_per_s),
    (GaugeMetricFamily, "problems", "How many problems /v1/status lists.", lambda topic: len(topic.problems)),
    (
        GaugeMetricFamily,
        "age_seconds",
        "Since the last message. Absent before the first.",
        lambda topic: topic.age_s if topic.HasField("age_s") else None,
    ),
)


def exposition(status: GetStatusResponse, *, with_process: bool) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Snapshot(status))
    if with_process:
        ProcessCollector(registry=registry)
    return generate_latest(registry)


@dataclass(eq=False)
class _Snapshot(Collector):
    status: GetStatusResponse

    def collect(self) -> Iterator[Metric]:
        status = self.status
        info = GaugeMetricFamily("backtrail_info", "Always 1.", labels=["version", "robot_id"])
        info.add_metric([status.version, status.robot_id], 1)
        yield info
        gauges = [
            ("uptime_seconds", "Since the sidecar started.", status.uptime_s),
            ("problems", "How many problems /v1/status lists, apart from the topics' own.", len(status.problems)),
            ("clips_pending", "Clips that have yet to be written.", status.clips_pending),
            ("ring_capacity_bytes", "The ring's size.", status.ring.capacity_bytes),
            ("ring_used_bytes", "What the ring holds.", status.ring.used_bytes),
            ("ring_whole_seconds", "How far back every topic is whole.", status.ring.whole_s),
        ]
        if status.HasField("bridge"):
            gauges.append(("bridge_connected", "1 while the bridge is connected.", status.bridge.connected))
        for name, text, value in gauges:
            yield GaugeMetricFamily(f"backtrail_{name}", text, value)
        for field in status.counters.DESCRIPTOR.fields:
            text = f"counters.{field.name} of /v1/status, since the sidecar started."
            yield CounterMetricFamily(f"backtrail_{field.name}", text, getattr(status.counters, field.name))
        for kind, name, text, read in _PER_TOPIC:
            family = kind(f"backtrail_topic_{name}", text, labels=["topic"])
            for topic in status.topics:
                if (reading := read(topic)) is not None:
                    family.add_metric([topic.topic], reading)
            yield family
