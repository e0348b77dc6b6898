import hashlib
import io
import json
import random
import subprocess
import urllib.request
import zipfile
from pathlib import Path

import pytest
from mcap.reader import make_reader

import backtrail
from backtrail.bundles import archive
from backtrail.cli import main
from backtrail.model.v1.bundle_pb2 import BundleRecord
from backtrail.model.v1.incident_pb2 import STATUS_CONFIRMED, STATUS_EXCLUDED
from backtrail.store import Store
from backtrail.workbench.inputs.baselines import list_baselines
from scenes import STOP, config, decision, messages_of, rule, stop_scene, stream, write
from served import WORKSPACE, drive, eventually, robot, serving
from store.stored import dump

THEIRS = Path("theirs")
SECRETS = '# the wifi password is hunter2\n[bridge]\nurl = "ws://10.1.2.3:8765/?token=hunter2"\n'


@pytest.fixture
def ids():
    """An e-stop with its abort, and a later e-stop."""
    config(
        STOP
        + decision("/plan")
        + rule("aborted", "/status", "goal_aborted")
        + rule("ok", "/dock", "task_success")
        + SECRETS
    )
    scene = stop_scene(10, 70, end=120) + stream("/plan", lambda time: {"x": time // 7}, 0, 120, hz=1)
    scene += [(22, "/status", {"aborted": True}), (50, "/dock", {"ok": True})]
    return [each.id for each in backtrail.attribute(write(scene, "private-folder/run.mcap")).incidents]


def members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def repacked(files, *, resign=False, method=zipfile.ZIP_DEFLATED):
    if resign:
        manifest = json.loads(files["manifest.json"])
        for entry in manifest["files"]:
            entry |= {"size_bytes": len(data := files[entry["path"]]), "sha256": hashlib.sha256(data).hexdigest()}
        files["manifest.json"] = json.dumps(manifest).encode()
    with zipfile.ZipFile("other.zip", "w", method) as file:
        for name, data in files.items():
            file.writestr(name, data)
    return "other.zip"


def test_a_bundle_holds_the_event_and_checks_with_ordinary_tools(ids):
    contents = backtrail.bundle(ids[1][:8], "b.zip")
    assert (list(contents.incident_ids), contents.clips) == ([ids[0]], 2)
    with zipfile.ZipFile("b.zip") as file:
        file.extractall("out")
    subprocess.run(["sha256sum", "--quiet", "--check", "SHA256SUMS"], cwd="out", check=True)
    assert "e-stop, then goal aborted" in Path("out/report.html").read_text()
    assert [json.loads(line)["id"] for line in Path("out/incidents.jsonl").read_text().splitlines()] == ids[:2]
    backtrail.clip(ids[0], "plain.mcap")
    robots = [
        [(c.topic, m.log_time, m.data) for _, c, m in messages_of(path) if not c.topic.startswith("/backtrail/")]
        for path in ("plain.mcap", f"out/clips/{ids[0]}.mcap")
    ]
    assert robots[0] == robots[1]
    (toml,) = Path("out/configs").iterdir()
    again = backtrail.attribute(f"out/clips/{ids[0]}.mcap", config=toml, store=False)
    assert [each.id for each in again.incidents] == ids[:1]


def test_no_secret_and_no_local_folder_is_in_a_bundle_or_its_clips(ids, tmp_path):
    backtrail.pin(ids[0])
    backtrail.bundle(None, "b.zip")
    everything = list((files := members("b.zip")).values())
    for clip in (data for name, data in files.items() if name.endswith(".mcap")):
        reader = make_reader(io.BytesIO(clip))
        everything += [message.data for _, _, message in reader.iter_messages()]
        everything += [attachment.data for attachment in reader.iter_attachments()]
    for private in ("hunter2", "10.1.2.3", "private-folder", str(tmp_path)):
        assert private.encode() not in b"".join(everything)


def test_only_a_review_confirms_and_ranges_count_the_clips_messages(ids):
    def evidence():
        backtrail.bundle(ids[0], "b.zip")
        first = json.loads(members("b.zip")["evidence.jsonl"].splitlines()[0])
        return first, [[claim["topic"] for claim in first[name]] for name in ("confirmed", "hypothesis", "excluded")]

    topics = [lead.topic for lead in backtrail.show(ids[0]).bindings]
    assert evidence()[1] == [[], topics, []]
    backtrail.review(ids[0], topic="/cmd", at="8s", until="8.45s")
    first, kinds = evidence()
    assert kinds[:2] == [["/cmd"], []]
    assert "/plan" in kinds[2]
    # The command comes at 10 Hz from the start, which is where the clip starts.
    assert (first["confirmed"][0]["range"]["first_index"], first["confirmed"][0]["range"]["count"]) == (80, 5)
    backtrail.review(ids[0], exclude=True)
    assert evidence()[1] == [[], [], topics]


def test_an_import_needs_no_recording_and_a_second_changes_nothing(ids):
    backtrail.review(ids[0], confirm=1)
    backtrail.bundle(ids[0], "b.zip")
    Path("private-folder/run.mcap").unlink()
    taken = backtrail.import_bundle("b.zip", workspace=THEIRS)
    assert (list(taken.incident_ids), taken.added, taken.clips, taken.reviews) == ([ids[0]], 2, 2, 1)
    (event,) = backtrail.list_incidents(workspace=THEIRS)
    assert (event.summary, event.status) == (backtrail.show(ids[0]).summary, STATUS_CONFIRMED)
    assert backtrail.clip(ids[0], "theirs.mcap", workspace=THEIRS).clip.path
    before = dump(THEIRS)
    assert backtrail.import_bundle("b.zip", workspace=THEIRS).known == 2
    assert dump(THEIRS) == before
    # The recording's other incident is absent, so its hours would make the rate too low.
    assert backtrail.stats(workspace=THEIRS).total.hours == 0


def test_two_workspaces_agree_after_exchanging_bundles(ids):
    backtrail.bundle(ids[0], "b.zip")
    backtrail.import_bundle("b.zip", workspace=THEIRS)
    backtrail.review(ids[0], confirm=1, reviewer="ours")
    backtrail.resolve(ids[0], "investigating", workspace=THEIRS)
    backtrail.review(ids[0], exclude=True, reviewer="theirs", workspace=THEIRS)
    backtrail.note(ids[1], "on the abort", workspace=THEIRS)
    backtrail.resolve(ids[0], fix="new bumper")
    backtrail.bundle(ids[0], "ours.zip")
    backtrail.bundle(ids[0], "theirs.zip", workspace=THEIRS)
    backtrail.import_bundle("theirs.zip")
    backtrail.import_bundle("ours.zip", workspace=THEIRS)
    for workspace in (WORKSPACE, THEIRS):
        event = backtrail.show(ids[0], workspace=workspace)
        assert ([review.reviewer for review in event.reviews], event.status) == (["ours", "theirs"], STATUS_EXCLUDED)
        assert (event.notes[0].text, event.resolution.fix, len(event.earlier_resolutions)) == (
            "on the abort",
            "new bumper",
            1,
        )
    assert backtrail.show(ids[0]).recording.endswith("private-folder/run.mcap")


def test_everything_moves_whole(ids, capsys):
    backtrail.review(ids[0], confirm=1)
    backtrail.pin(ids[2])
    assert main(["bundle", "--all"]) == main(["bundle", "--import", "backtrail-all.zip", "--workspace", "theirs"]) == 0
    assert "Added 3 incidents, 3 clips, 1 review." in capsys.readouterr().out

    def held(workspace):
        incidents = backtrail.list_incidents(workspace=workspace, with_linked=True)
        with Store.open(workspace, create=False) as store:
            excerpts, successes = [store.excerpt(each) for each in incidents], [s.id for s in store.successes()]
        for each in incidents:
            each.recording = each.clip.path = ""
        return (
            incidents,
            excerpts,
            successes,
            list_baselines(workspace=workspace),
            backtrail.stats(workspace=workspace).total,
        )

    assert held(THEIRS) == held(WORKSPACE)
    assert all(held(THEIRS))


def test_an_incident_with_no_clip_to_be_had_is_bundled_without_one(ids):
    Path("private-folder/run.mcap").unlink()
    contents = backtrail.bundle(ids[2], "b.zip")
    assert (contents.clips, "is not there" in contents.notes[0]) == (0, True)
    assert backtrail.import_bundle("b.zip", workspace=THEIRS).added == 1


def test_a_bundle_that_was_unpacked_and_packed_again_still_imports(ids):
    backtrail.bundle(ids[2], "b.zip")
    files = {f"b/{name}": data for name, data in members("b.zip").items()} | {"__MACOSX/._b": b"", "b/": b""}
    assert backtrail.import_bundle(repacked(files), workspace=THEIRS).added == 1


def test_a_damaged_or_odd_bundle_is_refused_whole(ids):
    backtrail.bundle(ids[0], "b.zip")
    good, (clip, other_clip) = members("b.zip"), (f"clips/{each}.mcap" for each in ids[:2])
    manifest = json.loads(good["manifest.json"])

    def record(**incident):
        return {"records.bin": good["records.bin"] + archive.framed(BundleRecord(incident=incident))}

    for changes, resign, said in [
        ({clip: good[clip][:-1] + b"x"}, False, "does not match its checksum"),
        ({clip: good[clip] + b"x"}, False, "not the size"),
        ({clip: None}, False, "lacks clips/"),
        ({"manifest.json": None}, False, "no manifest.json"),
        ({"manifest.json": b"[" * 100_000}, False, "cannot be read"),
        ({"manifest.json": json.dumps(manifest | {"version": 2})}, False, "newer release"),
        ({"manifest.json": json.dumps(manifest | {"files": [{"path": 1}]})}, False, "damaged manifest"),
        ({"../outside": b""}, False, "leads outside"),
        ({clip: good[other_clip]}, True, "another incident"),
        ({clip: good[clip][:500]}, True, "no whole clip"),
        ({"report.html": bytes(70 << 20)}, True, "would unpack"),
        ({"records.bin": good["records.bin"][:-1]}, True, "cannot be read"),
        ({"records.bin": b"\xff\xff\xff\xff"}, True, "over the limit"),
        (record(id="../x"), True, "no id"),
        (record(id="a" * 20, engine_status=STATUS_CONFIRMED), True, "no engine or review"),
    ]:
        files = {name: data for name, data in (good | changes).items() if data is not None}
        with pytest.raises(backtrail.InputError, match=f"{said}.*Nothing was imported"):
            backtrail.import_bundle(repacked(files, resign=resign), workspace=THEIRS)
    assert not backtrail.list_incidents(workspace=THEIRS)
    assert not list((THEIRS / "clips").iterdir())


def test_no_changed_byte_gives_another_error_or_another_incident(ids):
    backtrail.bundle(ids[2], "b.zip")
    good, chance, refused = Path("b.zip").read_bytes(), random.Random(1), 0
    for _ in range(120):
        data = bytearray(good)
        # Half of them in the ZIP's index, at the end.
        data[chance.choice([chance.randrange(len(data)), -chance.randrange(1, 600)])] ^= 1 << chance.randrange(8)
        Path("c.zip").write_bytes(data)
        try:
            assert list(backtrail.import_bundle("c.zip", workspace=THEIRS).incident_ids) == [ids[2]]
        except backtrail.InputError:
            refused += 1
    assert refused > 60


def test_a_bundle_replaces_only_a_bundle_or_an_empty_file(ids):
    write(stop_scene(), "other.mcap")
    with zipfile.ZipFile("runs.zip", "w") as zipped:
        zipped.write("other.mcap")
    Path("cut.zip").write_bytes(Path("runs.zip").read_bytes()[:-30])
    for name in ("other.mcap", "runs.zip", "cut.zip"):
        before = Path(name).read_bytes()
        with pytest.raises(backtrail.UsageError, match=f"{name} exists and is no bundle"):
            backtrail.bundle(ids[0], name)
        assert Path(name).read_bytes() == before
    Path("from-mktemp").touch()
    backtrail.bundle(ids[0], "from-mktemp")
    backtrail.bundle(ids[2], "from-mktemp")
    assert list(backtrail.import_bundle("from-mktemp", workspace=THEIRS).incident_ids) == [ids[2]]


@pytest.mark.sqlite_file
def test_bundles_pass_both_ways_through_grpc_and_http(ids):
    backtrail.bundle(ids[0], "first.zip")
    backtrail.bundle(ids[2], "second.zip")
    WORKSPACE.rename("old")
    with serving(config=robot()) as (server, client):
        client.push(drive(0, 10, bumps=[5]))
        (live,) = eventually(lambda: [each for each in client.list_incidents() if each.clip.path])
        assert client.import_bundle("first.zip").added == 2
        url, headers = f"http://{server.http_address}/v1", {"Content-Type": "application/zip"}
        with urllib.request.urlopen(
            urllib.request.Request(f"{url}/import", Path("second.zip").read_bytes(), headers)
        ) as got:
            assert json.load(got)["incident_ids"] == [ids[2]]
        with pytest.raises(backtrail.InputError, match="is no bundle"):
            client.import_bundle("robot.toml")
        with pytest.raises(backtrail.NotFoundError):
            client.bundle("f" * 20, "none.zip")
        assert client.bundle(None, "all.zip").clips == 4
        urllib.request.urlretrieve(f"{url}/incidents/{live.id[:8]}/bundle", "live.zip")
    assert backtrail.import_bundle("live.zip", workspace=THEIRS).clips == 1
    assert backtrail.import_bundle("all.zip", workspace=THEIRS).added == 3
    assert not Path("none.zip").exists()
