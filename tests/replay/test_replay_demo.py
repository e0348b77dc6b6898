import re
import shlex
from pathlib import Path

import pytest

import backtrail
from backtrail.cli import main
from backtrail.model import tiers
from backtrail.model.demo import is_bundled
from backtrail.model.settings import load_settings
from backtrail.workbench.adapters import adapters_of
from backtrail.workbench.demo import demo_falls


def test_it_leaves_each_fall_with_its_cause_and_tier_and_prints_commands_that_work(capsys):
    assert main(["demo", "--replay", "--workspace", "my demo"]) == 0
    out, err = capsys.readouterr()
    assert err == ""
    commands = [shlex.split(line) for line in re.findall(r"(?m)^ +(?:\$ )?backtrail (.*?)(?:  |$)", out)]
    assert {"attribute", "replay", "scan", "gate", "list"} == {command[0] for command in commands}
    for command in commands:
        # The report that it points to is of a blocked candidate.
        assert main(command) == ("--show" in command), command
    assert re.findall(r"(?m)^ +(\w+) +[1-9]\d* in \d+ runs of physics", out) == ["carrier", "trotter"]
    assert re.findall(r"(hasty|steady) +(passed|blocked)", out) == [("hasty", "blocked"), ("steady", "passed")] * 2
    incidents = sorted(backtrail.list_incidents(workspace="my demo"), key=lambda each: each.outcome.time_ns)
    assert [tiers.badge(each) for each in incidents] == [
        *["proved at physics_validated"] * 2,
        "proved at physics_reroll",  # Its load is not in the model.
        *["proved at physics_validated"] * 2,
        "nothing proved at physics_validated",  # It was shoved.
    ]
    causes = ["/attitude", "/torque", "/gyro", "/parameters", "/velocity"]
    assert [each.bindings[0].topic for each in incidents[:5]] == causes
    assert all(map(is_bundled, incidents)), "they would be alerted"


def test_it_adds_its_adapters_to_the_owners_settings_once(tmp_path):
    own = "# mine\n[jobs]\nworkers = 1"
    Path("backtrail.toml").write_text(own)
    demo_falls.set_up(tmp_path)
    once = Path("backtrail.toml").read_text()
    demo_falls.set_up(tmp_path)
    assert Path("backtrail.toml").read_text() == once and once.startswith(own)
    assert (set(adapters_of(tmp_path)), load_settings(tmp_path).jobs.workers) == ({"carrier", "trotter"}, 1)


def test_it_does_not_edit_the_owners_list_of_adapters(capsys):
    Path("backtrail.toml").write_text(own := "[replay]\nadapters = []\n")
    assert main(["demo", "--replay", "--workspace", "."]) == 2
    assert '"demo/robots/carrier/adapter.toml"' in capsys.readouterr().err
    assert Path("backtrail.toml").read_text() == own


def test_without_the_extra_it_says_how_to_install_it_and_makes_nothing(monkeypatch, capsys):
    monkeypatch.setattr("backtrail.model.extras.find_spec", lambda _: None)
    assert main(["demo", "--replay"]) == 2
    assert "pip install mujoco onnxruntime" in capsys.readouterr().err
    assert not Path(".backtrail").exists()


@pytest.mark.parametrize("other", [["--live"], ["--view"], ["--speed", "2"]])
def test_it_goes_with_no_other_demo(other, capsys):
    assert main(["demo", "--replay", *other]) == 2
    assert "--replay is a demo of its own" in capsys.readouterr().err
