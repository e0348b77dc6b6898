from prometheus_client.parser import text_string_to_metric_families

from backtrail.model.v1.service_pb2 import Counters, GetStatusResponse

ODD = '/a"b\\c\nd'


def scrape(door):
    families = text_string_to_metric_families(door.http.get("/metrics").text)
    return {(each.name, each.labels.get("topic")): each.value for family in families for each in family.samples}


def test_the_metrics_carry_the_whole_status(door, monkeypatch):
    counters = {field.name: 100 + field.number for field in Counters.DESCRIPTOR.fields}
    status = GetStatusResponse(
        counters=counters,
        ring={"capacity_bytes": 1000, "used_bytes": 250, "whole_s": 9.5},
        bridge={"connected": True},
        topics=[{"topic": ODD, "rate_hz": 20, "age_s": 0, "problems": ["a", "b"]}, {"topic": "/never"}],
    )
    monkeypatch.setattr(door.sidecar, "status", lambda: status)
    found = scrape(door)
    assert {name: found[f"backtrail_{name}_total", None] for name in counters} == counters
    whole = ("ring_capacity_bytes", "ring_used_bytes", "ring_whole_seconds", "bridge_connected")
    assert [found[f"backtrail_{name}", None] for name in whole] == [1000, 250, 9.5, 1]
    assert [found[f"backtrail_topic_{name}", ODD] for name in ("rate_hertz", "age_seconds", "problems")] == [20, 0, 2]
    assert ("backtrail_topic_age_seconds", "/never") not in found


def test_with_no_bridge_none_is_shown_as_lost(door):
    assert ("backtrail_bridge_connected", None) not in scrape(door)
