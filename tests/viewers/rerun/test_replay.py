"""A replay's side-by-side view, read back from the file and set against the runs' own MCAP files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import backtrail
from backtrail.cli import main
from backtrail.model import tiers
from backtrail.replay.changes import Change
from backtrail.replay.episodes import ADAPTER, BUILT_IN, CONFIG, episode, record
from backtrail.replay.robot import load
from rerun_scenes import Saved
from scenes import messages_of
from served import serving

REPAIR = ["--add", "/attitude.pitch=-0.4"]


@pytest.fixture
def fall():
    """The carrier's pitch reads too high from step 125 on, for 660 ms."""
    shutil.copytree(BUILT_IN["carrier"], "robot")
    Path(".backtrail").mkdir()
    Path(".backtrail/backtrail.toml").write_text(f'[replay]\nadapters = ["../robot/{ADAPTER}"]\n[jobs]\nworkers = 1')
    robot = load(Path("robot", ADAPTER).absolute())
    fault = Change(target="/attitude.pitch", add=0.4, after_s=2.5, for_s=0.66)
    run = record(Path("run.mcap"), robot, episode(robot, 0), [fault])
    (incident,) = backtrail.attribute("run.mcap", config=Path("robot", CONFIG)).incidents
    before = f"{(incident.outcome.time_ns - run.time_ns[125]) // 1000}us"
    return incident, run, ["--before", before, "--for", "660ms"]


def test_both_bodies_and_their_margins_share_one_timeline(fall, capsys):
    incident, run, before = fall
    assert main(["replay", incident.id, *REPAIR, *before, "--save", "out.rrd", "--json"]) == 0
    result, saved = json.loads(capsys.readouterr().out), Saved("out.rrd")
    assert saved.first_screen()[:5] == [
        ("TextDocument", "The replay"),
        ("3D", "Unchanged: fails at 0 s"),
        ("3D", "Changed: does not fail"),
        ("TimeSeries", "Margin: at or under 0, it has failed"),
        ("TimeSeries", "/attitude pitch"),
    ]
    said = saved.text().replace("\\", "")
    assert "/attitude.pitch lowered by 0.4" in said and tiers.explained(backtrail.Tier.TIER_PHYSICS_VALIDATED) in said
    failed_s = (int(result["unchanged"]["failed_ns"]) - incident.outcome.time_ns) / 1e9
    uprightness, base = {}, load(BUILT_IN["carrier"] / ADAPTER).model.body(1).name
    for index, name in enumerate(("unchanged", "changed")):
        margins = [
            ((message.log_time - incident.outcome.time_ns) / 1e9, json.loads(message.data)["value"])
            for _, channel, message in messages_of(result[name]["path"])
            if channel.topic.endswith("margin")
        ]
        assert np.allclose(saved.series(f"/charts/backtrail.replay.margin_value/{index}_{name}"), margins)
        foot, head = saved.placed(f"/{name}/floor/bodies/{base}", [(0, 0, 0), (0, 0, 1)], failed_s)
        assert np.hypot(*foot[:2]) < 0.2
        uprightness[name] = (head - foot)[2]
    _, x, y, _ = run.qpos[run.failed_at, 3:7]
    assert uprightness["unchanged"] == pytest.approx(1 - 2 * (x * x + y * y), abs=1e-4)
    assert uprightness["unchanged"] < 0.9 < uprightness["changed"]


def test_a_sidecars_replay_is_fetched_and_drawn_here(fall):
    incident, _, before = fall
    with serving() as (server, _):
        there = ["--server", str(server.grpc_address)]
        assert main(["replay", incident.id, *REPAIR, *before, "--save", "out.rrd", *there]) == 0
    assert ("3D", "Changed: does not fail") in Saved("out.rrd").first_screen()


def test_without_physics_no_body_and_no_fate_is_shown(fall):
    incident, _, before = fall
    adapter = Path("robot", ADAPTER)
    adapter.write_text("".join(line for line in adapter.read_text().splitlines(True) if not line.startswith("model")))
    assert main(["replay", incident.id, *REPAIR, *before, "--save", "out.rrd"]) == 0
    saved = Saved("out.rrd")
    assert {kind for kind, _ in saved.first_screen()} == {"TextDocument", "TimeSeries"}
    assert not any("Margin" in name for _, name in saved.first_screen())
    assert tiers.explained(backtrail.Tier.TIER_POLICY_ONLY) in saved.text().replace("\\", "")


@pytest.mark.parametrize(("flags", "said"), [(["--save", "out.png"], "ends in .rrd"), (["--view"], "no display")])
def test_a_view_that_cannot_be_had_is_refused_before_any_work(flags, said, capsys, monkeypatch):
    monkeypatch.setattr("backtrail.viewers.rerun.window.has_display", lambda: False)
    assert main(["replay", "3fa9", *flags]) == 2
    assert said in capsys.readouterr().err
