"""What a caller can make a sidecar read."""

import os
from pathlib import Path

import pytest

import backtrail
from backtrail.model.v1.service_pb2 import AttributeRecordingRequest
from backtrail.workbench.sidecar import Sidecar
from ros_writers import write_metadata
from scenes import STOP, config, stop_scene, write
from served import WORKSPACE, attributed, put


@pytest.fixture
def sidecar():
    write(stop_scene(10), "in/run.mcap")
    write(stop_scene(12), "in-private/run.mcap")
    with Sidecar(config=config(STOP), allowed_folders=[Path("in")]) as started:
        yield started


def attribute(sidecar, path, config_path=""):
    return sidecar.attribute_recording(AttributeRecordingRequest(paths=[path], config_path=config_path))


def link(name, target):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).symlink_to(Path(target).absolute())


def refusal(sidecar, *arguments):
    with pytest.raises(backtrail.AccessError, match="--allow-folder") as raised:
        attribute(sidecar, *arguments)
    return str(raised.value)


def test_allowed_folders_the_workspace_and_links_that_stay_inside_are_read(sidecar):
    link("in/latest.mcap", "in/run.mcap")
    link("in/loop/again", "in/loop")
    write(stop_scene(10), WORKSPACE / "runs/run.mcap")
    for path in ("in", "in/x/../latest.mcap", f"{WORKSPACE}/runs"):
        assert len(attribute(sidecar, path).incidents) == 1


@pytest.mark.parametrize("path", ["in-private/run.mcap", "in/../in-private/run.mcap", "in/door/run.mcap", "in-private"])
def test_an_outside_path_gets_the_same_answer_whether_or_not_it_exists(sidecar, path):
    link("in/door", "in-private")
    while_there = refusal(sidecar, path)
    Path("in-private").rename("moved")
    assert refusal(sidecar, path) == while_there


def test_an_outside_link_that_leads_inside_is_not_given_away(sidecar):
    link("in-private/back", "in")
    assert "outside" in refusal(sidecar, "in-private/back/run.mcap")


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("in/a.mcap", "in/a.mcap"),
        ("in/day/.deep/a.mcap", "in/day"),
        ("in/bag/bag_0.mcap", "in/bag/metadata.yaml"),
        ("in/a.db3-wal", "in/a.db3"),
    ],
)
def test_a_link_that_leads_out_is_refused_wherever_a_reader_could_meet_it(sidecar, name, given):
    link(name, "in-private/run.mcap")
    assert name in refusal(sidecar, given)


def test_a_metadata_file_cannot_name_a_split_outside(sidecar):
    Path("in/bag").mkdir()
    write_metadata(Path("in/bag"), ["../../in-private/run.mcap", str(Path("in-private/run.mcap").absolute())])
    with pytest.raises(backtrail.InputError, match="no readable"):
        attribute(sidecar, "in/bag")


@pytest.mark.parametrize(
    "folder", ["../in-private", "../absent", "..\\\\in-private", "msgs", "pkg/msg", "~nobody-at-all/../../absent"]
)
def test_a_config_and_its_definitions_stay_inside(sidecar, folder):
    link("in/msgs/acme", "in-private")
    link("in/pkg/package.xml", "in-private/package.xml")
    config(f'message_definitions = ["{folder}"]\n{STOP}', "in/robot.toml")
    assert "message_definitions" in refusal(sidecar, "in/run.mcap", "in/robot.toml")
    assert "robot.toml is outside" in refusal(sidecar, "in/run.mcap", "robot.toml")


def test_what_is_no_recording_or_config_is_refused_without_being_opened(sidecar):
    os.mkfifo("in/pipe")
    for arguments in (["in/\0"], [""], [f"{WORKSPACE}/backtrail.db"], ["in/run.mcap", "in/pipe"]):
        with pytest.raises(backtrail.UsageError):
            attribute(sidecar, *arguments)
    for path in ("in/pipe", "in/" + "x" * 300):
        with pytest.raises((backtrail.InputError, backtrail.UsageError)):
            attribute(sidecar, path)


def test_a_stored_path_does_not_lead_outside_either(sidecar):
    (found,) = attributed(11, folder="elsewhere")
    backtrail.clip(found.id, "elsewhere/clip.mcap")
    with pytest.raises(backtrail.AccessError, match=r"run\.mcap is outside"):
        sidecar.clip_file(found.id)

    (inside,) = attribute(sidecar, "in/run.mcap").incidents
    inside.origin.config_id = "c1"
    stored = {"id": "c1", "text": 'message_definitions = ["."]', "folder": str(Path("in-private").absolute())}
    put(inside, tenant=inside.identity.tenant_id, config=type(sidecar.robot.stored)(**stored))
    with pytest.raises(backtrail.AccessError, match="message_definitions"):
        sidecar.clip_file(inside.id)
