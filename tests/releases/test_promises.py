"""What each release left in this folder still holds. scripts/keep_release.py writes it."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

import backtrail
from backtrail.cli import main
from backtrail.model.settings import load_settings
from promises.surface import surface
from scenes import messages_of

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@pytest.fixture
def unpacked(release, tmp_path):
    with tarfile.open(release / "stored.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return json.loads(Path("answers.json").read_text().replace("{here}", str(tmp_path)))


def within(then, now):
    """`now` with only the fields that `then` has."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: within(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(within, then, now))
    return now


def counts(workspace):
    with closing(sqlite3.connect(f"{workspace}/backtrail.db")) as store:
        names = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: store.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in names}


def test_the_first_release_is_kept():
    assert RELEASES[0].name == "0.1.0"


@each_release
def test_nothing_public_has_gone_or_changed(release):
    promised = (release / "surface.txt").read_text().splitlines()
    assert len(promised) > 1000
    assert sorted(set(promised) - set(surface())) == []


@each_release
def test_its_workspaces_open_whole_in_another_place(unpacked, capsys):
    before = {workspace: counts(workspace) for workspace in ("robot", "hub")}
    for answer in unpacked:
        assert main([*answer["arguments"], "--json"]) in (0, 1)
        lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert answer["lines"] and within(answer["lines"], lines) == answer["lines"], answer["arguments"]
    for workspace, then in before.items():
        now = counts(workspace)
        assert {name: now[name] for name in then if name in now and now[name] < then[name]} == {}
        for incident in backtrail.list_incidents(workspace=workspace):
            assert main(["show", incident.id, "--workspace", workspace]) == 0
        assert backtrail.stats(workspace=workspace).total.hours > 0
    assert load_settings(Path("robot")).uploads.to == "hub"


@each_release
@pytest.mark.parametrize("workspace", ["robot", "hub", "agent"])
def test_its_clips_open(unpacked, workspace):
    (incident,) = backtrail.list_incidents(robot="arm-1", workspace=workspace)
    backtrail.clip(incident.id, "clip.mcap", workspace=workspace)
    assert sum(channel.topic == "/backtrail/steps" for _, channel, _ in messages_of("clip.mcap")) == 50
    (again,) = backtrail.attribute("clip.mcap", config="files/arm.toml", store=False).incidents
    assert again.bindings[0].time_ns == incident.bindings[0].time_ns


@each_release
def test_its_files_are_taken(unpacked):
    backtrail.import_bundle("files/bundle.zip", workspace="colleague")
    (incident,) = backtrail.list_incidents(workspace="colleague")
    assert [note.text for note in incident.notes] == ["the shelf had been moved"]
    shift = Path(backtrail.__file__).parent / "demo_data/warehouse.mcap"
    pinned = {"baseline": "files/amr.baseline", "calibration": "files/amr.calibration"}
    found = backtrail.attribute(shift, config="robot/demo/robot.toml", store=False, **pinned)
    assert found.incidents[0].bindings[0].topic == "/amcl_pose" and found.incidents[0].baseline.seconds > 480


@each_release
def test_its_slice_is_made_again_and_its_ensemble_answers(unpacked):
    (manifest,) = (path for path in Path("robot/slices").glob("*.json") if path.stem != "groups")
    assert not backtrail.check_slice(manifest.stem, workspace="robot").changes
    assert backtrail.curate(like=manifest.stem, workspace="robot").id == manifest.stem
    fall = backtrail.list_incidents(robot="carrier-01", workspace="robot")[0]
    assert backtrail.value(fall.id, workspace="robot").ensemble.distribution
