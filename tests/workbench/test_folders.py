"""What a caller can make a sidecar read."""

import os
from pathlib import Path

import pytest
from mcap.reader import make_reader

import backtrail
from backtrail.model.v1.incident_pb2 import Excerpt
from backtrail.model.v1.service_pb2 import AttributeRecordingRequest, SaveRequest
from backtrail.store import Store
from backtrail.workbench.clips import clipping
from backtrail.workbench.kept import recovering
from backtrail.workbench.sidecar import Sidecar
from ros_writers import write_metadata
from scenes import STOP, config, ns, stop_scene, write
from served import WORKSPACE, attributed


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


def test_a_recording_that_the_owner_attributed_is_cut_wherever_it_lies(sidecar):
    Path("elsewhere/msgs/acme/msg").mkdir(parents=True)
    Path("elsewhere/msgs/acme/msg/Stop.msg").write_text("bool data\n")
    robot = config(f'message_definitions = ["msgs"]\n{STOP}', "elsewhere/robot.toml")
    (found,) = backtrail.attribute(write(stop_scene(11), "elsewhere/run.mcap"), config=robot).incidents
    with sidecar.clip_file(found.id).open("rb") as file:
        logged = {(channel.topic, message.log_time) for _, channel, message in make_reader(file).iter_messages()}
    assert (found.outcome.topic, ns(11)) in logged
    assert "outside" in refusal(sidecar, "elsewhere/run.mcap")


def test_another_file_in_the_place_of_the_owners_recording_is_not_cut(sidecar):
    (found,) = attributed(11, folder="elsewhere")
    Path("elsewhere/run.mcap").unlink()
    link("elsewhere/run.mcap", "in-private/run.mcap")
    with pytest.raises(backtrail.InputError, match="has changed since"):
        sidecar.clip_file(found.id)


def test_a_recording_in_an_allowed_folder_that_became_a_link_out_is_not_cut(sidecar):
    (found,) = attribute(sidecar, "in/run.mcap").incidents
    Path("in/run.mcap").rename("in-private/moved.mcap")
    link("in/run.mcap", "in-private/moved.mcap")
    with pytest.raises(backtrail.AccessError, match=r"run\.mcap is outside"):
        sidecar.clip_file(found.id)


def drop_and_take_away(found, real):
    """The store takes in a clip of the `real` recording that claims to hold this incident."""
    with Store.open(WORKSPACE, create=False) as store:
        store.excerpt = lambda _: Excerpt()
        clipping.cut(store, WORKSPACE.absolute(), found, WORKSPACE / "dropped.mcap", real, None)
        recovering.pick_up(store, recovering.listing(WORKSPACE))
        assert store.incident(found.id).clip.end_ns == found.clip.end_ns
    (WORKSPACE / "dropped.mcap").unlink()


@pytest.mark.parametrize("claim", ["path", "incident", "window"])
def test_what_a_dropped_clip_claims_is_not_the_owners(sidecar, claim):
    """Each clip has the fingerprint and the config of the owner's recording."""
    (found,) = attributed(11, folder="elsewhere")
    real = found.recording
    if claim == "window":
        found.clip.end_ns += 60 * 10**9
    else:
        found.id = "f" * 20
    if claim == "path":
        found.recording = str(Path("in-private/run.mcap").absolute())
    drop_and_take_away(found, real)
    with pytest.raises(backtrail.AccessError, match=r"run\.mcap is outside"):
        sidecar.clip_file(found.id)


def test_the_owners_incident_is_cut_again_after_its_own_clip_was_deleted(sidecar):
    (found,) = attributed(11, folder="elsewhere")
    backtrail.clip(found.id, "copy.mcap")
    Path("copy.mcap").rename(WORKSPACE / "copy.mcap")
    sidecar.clip_file(found.id).unlink()
    assert sidecar.clip_file(found.id).parent.name == "clips"


def test_a_reported_outcome_has_no_recording_to_cut(sidecar):
    attributed(11, folder="elsewhere")
    saved = sidecar.save(SaveRequest(label="elsewhere/run.mcap")).incident
    with Store.open(WORKSPACE, create=False) as store:
        assert not store.is_found_here(saved)


def test_a_dropped_clip_cannot_borrow_the_definitions_of_the_owners_config(sidecar):
    Path("elsewhere/msgs/acme/msg").mkdir(parents=True)
    Path("elsewhere/msgs/acme/msg/Stop.msg").write_text("bool data\n")
    robot = config(f'message_definitions = ["msgs"]\n{STOP}', "elsewhere/robot.toml")
    (found,) = backtrail.attribute("in/run.mcap", config=robot).incidents
    found.id = "f" * 20
    drop_and_take_away(found, found.recording)
    with pytest.raises(backtrail.AccessError, match="message_definitions"):
        sidecar.clip_file(found.id)
