"""Files that other people recorded, against the counts and times that independent readers found in them."""

import hashlib
import json

import pytest
from mcap.reader import make_reader

import backtrail

DAMAGED = {"mcap-truncated"}


@pytest.fixture(scope="module")
def manifest(public):
    entries = json.loads((public / "manifest.json").read_text())
    assert len(entries) >= 27
    return entries


def digest(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_every_recording_reads_with_its_counts_and_is_left_as_it_was(public, manifest):
    before = digest(public)
    for entry in manifest:
        (recording,) = backtrail.doctor(public / entry["path"])
        counts = {topic.topic: topic.count for topic in recording.topics}
        assert recording.messages == sum(counts.values())
        if entry["format"] == "ulog":
            counts = {t: n for t, n in counts.items() if t not in ("/log", "/parameter_changes", "/hard_fault")}
        if "rows" in entry:
            assert recording.messages == entry["rows"], entry["name"]
        else:
            assert counts == entry["topics"], entry["name"]
        problems = [f.text for f in recording.findings if f.severity != backtrail.Severity.SEVERITY_WARNING]
        assert bool(problems) == (entry["name"] in DAMAGED), problems
        assert recording.duration_ns < 3600 * 10**9, entry["name"]
    assert digest(public) == before


def test_every_config_finds_exactly_the_known_outcomes(public, manifest):
    ruled = [entry for entry in manifest if "outcomes_ns" in entry]
    assert len(ruled) >= 7
    for entry in ruled:
        result = backtrail.attribute(public / entry["path"], config=public / entry["name"] / "robot.toml")
        assert [incident.outcome.time_ns for incident in result.incidents] == entry["outcomes_ns"], entry["name"]
        assert result.complete
        assert all(incident.status != backtrail.Status.STATUS_TRUSTED for incident in result.incidents)


def test_the_wall_bump_has_leads_on_the_command_and_a_clip_with_its_static_transforms(public, tmp_path):
    folder = public / "neato-wall-bump"
    (incident,) = backtrail.attribute(folder, config=folder / "robot.toml").incidents
    assert {binding.topic for binding in incident.bindings} == {"/cmd_vel"}

    backtrail.clip(incident.id, "bump.mcap")
    with (tmp_path / "bump.mcap").open("rb") as file:
        messages = list(make_reader(file, validate_crcs=True).iter_messages())
    schemas = {channel.topic: schema for schema, channel, _ in messages}
    assert b"left_front" in schemas["/bump"].data
    assert b"Vector3" in schemas["/cmd_vel"].data
    assert "/accel" in schemas
    assert sum(channel.topic == "/tf_static" for _, channel, _ in messages) == 2


def test_every_conformance_file_gives_its_count(public):
    files = sorted((public / "mcap-conformance").glob("*.mcap"))
    assert len(files) == 208
    for path in files:
        records = json.loads(path.with_suffix(".json").read_text())["records"]
        (recording,) = backtrail.doctor(path)
        assert recording.messages == sum(record["type"] == "Message" for record in records), path.name
        assert all(f.severity == backtrail.Severity.SEVERITY_WARNING for f in recording.findings), path.name
