"""The same use cases by the command line, gRPC and HTTP."""

import json
from pathlib import Path

import httpx
import pytest

import backtrail
from backtrail.cli import main
from served import serving
from training import curated, episodes, shift


def run(capsys, *arguments):
    code = main(list(arguments))
    return code, "".join(capsys.readouterr())


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_commands_curate_check_export_and_plan(capsys, tmp_path, is_remote):
    made = curated(shift(None))
    with serving(allowed_folders=[tmp_path], export_folders=[tmp_path]) as (server, _):

        def command(*arguments):
            return run(capsys, *arguments, *(["--server", str(server.grpc_address)] * is_remote))

        code, said = command("curate", "slice.toml", "--out", "slice.json")
        assert (code, f"Slice {made.id}: 2 pairs" in said, "train: 1 failure, 1 success" in said) == (0, True, True)
        code, said = command("export", "slice.json", "--out", str(tmp_path / "out"))
        assert (code, "out/train: 2 episodes, 82 frames" in said, len(episodes())) == (0, True, 2)
        code, said = command("uploads", "--max-bytes", "0", "--out", "pull.txt")
        assert (code, "safety events alone are over" in said) == (0, True)
        assert Path("pull.txt").read_text() == f"clip:{made.pairs[1].id}\n"
        assert "Chosen: 0 payloads" in command("uploads", "--max-bytes", "1GB", "--pulled", "pull.txt")[1]
        Path("typed.txt").write_text(f" \r\n clip:{made.pairs[1].id} \r\n", encoding="utf-16")
        assert "Chosen: 0 payloads" in command("uploads", "--max-bytes", "1GB", "--pulled", "typed.txt")[1]
        assert command("uploads")[0] == command("uploads", "--max-bytes", "lots")[0] == 2

        assert command("curate", "--check")[0] == 0
        backtrail.review(made.pairs[1].id, outside=True)
        code, said = command("curate", "--check", made.id[:4])
        assert (code, "outside the software" in said) == (1, True)
        assert command("export", "--out", str(tmp_path / "second"))[0] == 2
        assert len(json.loads(command("curate", "--like", made.id[:4], "--json")[1])["pairs"]) == 1


def test_a_caller_writes_only_in_allowed_folders_and_reads_only_allowed_recordings(tmp_path):
    curated(shift(None), path="runs/run.mcap")
    for name in ("allowed", "private"):
        Path(name).mkdir()
    Path("allowed/link").symlink_to(tmp_path / "private")
    with (
        serving(export_folders=[tmp_path / "allowed"]) as (_, client),
        pytest.raises(backtrail.InputError, match="--allow-folder"),
    ):
        client.export(out="week-1")
    with serving(allowed_folders=[tmp_path / "runs"], export_folders=[tmp_path / "allowed"]) as (server, client):
        outside = ("private/x", "runs/x", "allowed/link/x", "allowed/../x", "allowed", ".backtrail/clips")
        for out in ("../x", "../../private/x", ".", *(tmp_path / each for each in outside)):
            with pytest.raises(backtrail.AccessError, match="--allow-export"):
                client.export(out=out)
        with pytest.raises(backtrail.UsageError, match="replaces nothing"):
            client.export(out=tmp_path / "allowed/link")
        with pytest.raises(backtrail.NotFoundError):
            client.check_slice("../slices/groups")
        with httpx.Client(base_url=f"http://{server.http_address}/v1", trust_env=False, timeout=60) as http:
            assert (
                http.post("/slices", json={"spec": "split.eval = 1"}).json()["slice"]["pairs"][0]["split"]
                == "SPLIT_EVAL"
            )
            assert http.post("/slices/export", json={"out": str(tmp_path / "private/x")}).status_code == 403
            assert http.post("/slices/export", json={"out": "week-1"}).json()["fps"] == 10
    assert len(episodes(".backtrail/exports/week-1/eval")) == 2
    assert not any(Path("private").iterdir())
