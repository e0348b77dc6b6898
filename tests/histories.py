"""Made-up histories, stored as `attribute` would store them. Times are hours from the start of 2025, or from boot."""

from pathlib import Path

from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.recording_pb2 import Config, Recording
from backtrail.store import Store
from store.stored import save

NEW_YEAR_NS, HOUR_NS = 1_735_689_600 * 10**9, 3600 * 10**9


def at(hours, is_dated=True):
    return NEW_YEAR_NS * is_dated + round(hours * HOUR_NS)


def failure(number, hours, topic="/plan", *, evidence="EVIDENCE_UNEXPECTED_VALUE", field="speed", **fields):
    """With `topic=None` it has no lead. `stored_run` fills in the rest."""
    incident = Incident(
        id=f"{number:04x}".ljust(20, "0"),
        outcome={"kind": "collision", "topic": "/bumper", "rule": "bump", "time_ns": at(hours)},
        status=contract.STATUS_NEEDS_REVIEW,
        engine_status=contract.STATUS_NEEDS_REVIEW,
        window_ns=5 * 10**9,
    )
    if topic:
        span = {"time_ns": at(hours) - 10**9, "end_ns": at(hours)}
        incident.bindings.add(
            topic=topic, fields=[field], evidence=[evidence], part="PART_ORIGIN", credit=1, score=0.8, **span
        )
    incident.MergeFrom(Incident(**fields))
    return incident


def stored_run(
    start, end, *incidents, name=None, is_dated=True, more="", is_clip=False, workspace=".backtrail", **said
):
    """`said` has robot.toml's identity, and the recording's `parameters`, `format`, `detectors` and `parts`."""
    own = {key: said.pop(key) for key in ("parameters", "format", "detectors", "parts", "topics") if key in said}
    said = {"robot_id": "amr-07"} | said
    text = "".join(f'{key} = "{value}"\n' for key, value in said.items()) + more
    name = name or f"{said['robot_id']}-{start}"
    span = {"start_ns": at(start, is_dated), "end_ns": at(end, is_dated), "duration_ns": at(end) - at(start)}
    recording = Recording(path=f"/runs/{name}.mcap", fingerprint=name, robot_id=said["robot_id"], **span, **own)
    copies = [Incident.FromString(incident.SerializeToString()) for incident in incidents]
    for incident in copies:
        incident.outcome.time_ns -= 0 if is_dated else NEW_YEAR_NS
        incident.identity.MergeFrom(contract.Identity(**{"tenant_id": "acme"} | said))
        incident.origin.MergeFrom(contract.Origin(fingerprint=name, start_ns=recording.start_ns, config_id=text))
    tenant = {"tenant": said["tenant_id"]} if "tenant_id" in said else {}
    with Store.open(Path(workspace), create=True) as store:
        save(store, copies, recording=recording, config=Config(id=text, text=text), is_clip=is_clip, **tenant)


def numbers(incidents):
    return [int(incident.id[:4], 16) for incident in incidents]


def matched(response):
    return numbers(match.incident for match in response.matches)
