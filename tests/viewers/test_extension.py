import json
import zipfile
from pathlib import Path

import pytest

from backtrail import _core
from backtrail.cli import main


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def test_out_writes_the_panel_and_a_layout_that_names_it(capsys):
    assert main(["extension", "--out", "my panel.foxe"]) == 0
    with zipfile.ZipFile("my panel.foxe") as archive:
        manifest = json.loads(archive.read("package.json"))
        assert b"registerPanel" in archive.read(manifest["main"].removeprefix("./"))
    assert manifest["version"] == _core.VERSION
    layout = json.loads(Path("my panel-layout.json").read_text())
    assert layout["layout"]["first"].startswith(f"{manifest['displayName']}.Backtrail!")
    assert "my panel-layout.json" in capsys.readouterr().out


@pytest.mark.parametrize(("out", "cause"), [("panel.zip", "does not end in .foxe"), ("no/p.foxe", "is no folder")])
def test_a_bad_out_is_refused_and_nothing_is_written(out, cause, capsys):
    assert main(["extension", "--out", out]) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["home"]


def test_it_installs_into_each_viewer_and_replaces_only_its_own_versions(home, capsys):
    foxglove, lichtblick = home / ".foxglove-studio/extensions", home / ".lichtblick-suite/extensions"
    for other in ("backtrail.backtrail-0.0.1", "backtrail.backtrail-extras-1.0.0"):
        (foxglove / other).mkdir(parents=True)
    lichtblick.parent.mkdir()
    assert [main(["extension"]) for _ in range(2)] == [0, 0]
    ours = f"backtrail.backtrail-{_core.VERSION}"
    assert {path.name for path in foxglove.iterdir()} == {ours, "backtrail.backtrail-extras-1.0.0"}
    for folder in (foxglove / ours, lichtblick / ours):
        assert (folder / json.loads((folder / "package.json").read_text())["main"]).is_file()
    assert str(lichtblick / ours / "backtrail-layout.json") in capsys.readouterr().out


def test_with_no_desktop_viewer_it_says_what_to_do(home, capsys):
    assert main(["extension"]) == 2
    assert "--out backtrail.foxe" in capsys.readouterr().err
    assert not list(home.iterdir())


def test_a_folder_that_cannot_be_written_is_named(home, capsys):
    (home / ".lichtblick-suite").mkdir()
    (home / ".lichtblick-suite/extensions").touch()
    assert main(["extension"]) == 2
    assert ".lichtblick-suite/extensions" in capsys.readouterr().err
