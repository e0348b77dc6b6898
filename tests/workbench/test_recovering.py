"""Clips bring their incidents with them, and a start clears up after a crash."""

import shutil
from pathlib import Path

import pytest
from mcap.reader import make_reader

import backtrail
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED, Clip, Review
from backtrail.model.v1.service_pb2 import GetIncidentRequest, ListIncidentsRequest
from backtrail.store import Store
from backtrail.workbench import sidecar as sidecar_module
from backtrail.workbench.sidecar import Sidecar
from scenes import STOP, config, cut_short
from served import WORKSPACE, attributed, eventually, put
from store.stored import incident

CLIPS = WORKSPACE / "clips"


@pytest.fixture
def found():
    """A stored incident, whose clip is `clip.mcap`."""
    (only,) = attributed(10)
    return backtrail.clip(only.id, "clip.mcap")


def copy_in(name="clips/a.mcap"):
    (WORKSPACE / name).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy("clip.mcap", WORKSPACE / name).resolve()


def review(found, verdict):
    with Store.open(WORKSPACE, create=False) as store:
        store.add_review(found, Review(verdict=verdict))


@pytest.mark.parametrize("name", ["a.mcap", "clips/a.mcap", "clips/amr-08/March/A.MCAP"])
def test_a_lost_store_is_rebuilt_from_a_clip_with_no_sidecar_and_no_recording(found, name):
    with Store.open(WORKSPACE, create=False) as store:
        excerpt = store.excerpt(found)
    shutil.rmtree(WORKSPACE)
    shutil.rmtree("runs")
    found.clip.path = str(copy_in(name))
    assert backtrail.list_incidents() == [found]
    backtrail.clip(found.id, "again.mcap")
    assert Path("again.mcap").read_bytes() == Path("clip.mcap").read_bytes()
    with Store.open(WORKSPACE, create=False) as store:
        assert (store.incident(found.id), store.excerpt(found)) == (found, excerpt)
        assert store.config(found.identity.tenant_id, found.origin.config_id).text == STOP


def test_a_folder_of_recordings_is_not_made_into_a_workspace(found):
    with pytest.raises(backtrail.WorkspaceError, match="no store"):
        backtrail.list_incidents(workspace="runs")


def test_a_clip_replaces_neither_reviews_nor_newer_leads(found):
    backtrail.attribute("runs/run.mcap", config=config(STOP.replace('"/cmd"', '"/cmd"\nfields = ["angular.z"]')))
    review(found, STATUS_EXCLUDED)
    newer = backtrail.show(found.id)
    assert newer.bindings != found.bindings
    newer.clip.path = str(copy_in())
    assert backtrail.show(found.id) == newer


def test_reviews_inside_a_clip_come_back_with_a_lost_store(found):
    review(found, STATUS_CONFIRMED)
    backtrail.clip(found.id, "clip.mcap")
    shutil.rmtree(WORKSPACE)
    copy_in()
    assert backtrail.show(found.id).status == STATUS_CONFIRMED
    backtrail.attribute("runs/run.mcap", config=config(f'{STOP}name = "{found.outcome.rule}"\nwhen = "data > 5"'))
    assert backtrail.show(found.id).status == STATUS_CONFIRMED


def test_the_store_follows_a_clip_that_moves_or_has_a_copy(found):
    first = copy_in()
    assert backtrail.show(found.id).clip.path == str(first)
    second = copy_in("clips/b.mcap")
    assert backtrail.show(found.id).clip.path == str(first)
    first.unlink()
    assert backtrail.show(found.id).clip.path == str(second)
    WORKSPACE.rename("moved")
    assert backtrail.show(found.id, workspace="moved").clip.path == str(Path("moved/clips/b.mcap").resolve())


@pytest.mark.sqlite_file
def test_a_file_that_is_not_a_whole_clip_is_a_problem_until_it_changes(found, monkeypatch):
    monkeypatch.setattr(sidecar_module, "PICK_UP_EVERY_S", 0.05)
    shutil.rmtree(WORKSPACE)
    cut_short(copy_in(), 0.9)
    shutil.copy("runs/run.mcap", WORKSPACE)
    (CLIPS / "link.mcap").symlink_to(Path("clip.mcap").absolute())
    with Sidecar() as sidecar:

        def named():
            problems = " ".join(sidecar.status().problems)
            return [name for name in ("a.mcap", "link.mcap", "run.mcap") if name in problems]

        assert named() == ["a.mcap", "link.mcap", "run.mcap"]
        assert not sidecar.list_incidents(ListIncidentsRequest()).incidents
        path = copy_in()
        eventually(lambda: named() == ["link.mcap", "run.mcap"])
        assert sidecar.clip_file(found.id) == path

        # Its recording is where the clip says, and is not the sidecar's to read.
        cut_short(path, 0.5)
        with pytest.raises(backtrail.InputError, match="gone or damaged"):
            sidecar.clip_file(found.id)


@pytest.mark.parametrize("place", ["chunk", "summary"])
@pytest.mark.sqlite_file
def test_a_clip_with_one_changed_bit_is_not_picked_up(found, place):
    shutil.rmtree(WORKSPACE)
    path = copy_in()
    content = bytearray(path.read_bytes())
    with path.open("rb") as file:
        chunk = make_reader(file).get_summary().chunk_indexes[0]
    content[chunk.chunk_start_offset + chunk.chunk_length // 2 if place == "chunk" else content.rindex(b"Vector3")] ^= 1
    path.write_bytes(content)
    with Sidecar() as sidecar:
        assert "a.mcap" in " ".join(sidecar.status().problems)
        assert not sidecar.list_incidents(ListIncidentsRequest()).incidents


def test_a_start_after_a_crash_settles_every_pending_clip(found):
    written = copy_in()
    (CLIPS / ".clip-x1.partial").write_bytes(b"half")
    put(incident(1, clip={"pending": True, "end_ns": 5}))
    with Store.open(WORKSPACE, create=False) as store:
        store.set_clip(found, Clip(pending=True))
    with Sidecar() as sidecar:
        assert sidecar.get_incident(GetIncidentRequest(id=found.id)).incident.clip.path == str(written)
        lost = sidecar.get_incident(GetIncidentRequest(id=incident(1).id)).incident.clip
        assert (lost.pending, lost.end_ns, lost.path) == (False, 5, "")
        assert "sidecar stopped before" in lost.missing[0]
    assert [path.name for path in CLIPS.iterdir()] == ["a.mcap"]


def test_a_workspace_has_one_sidecar_at_a_time():
    with Sidecar():
        put(incident(1, clip={"pending": True}))
        with pytest.raises(backtrail.WorkspaceError, match="Another sidecar"):
            Sidecar()
        assert backtrail.show("0").clip.pending
    with Sidecar():
        assert not backtrail.show("0").clip.pending
