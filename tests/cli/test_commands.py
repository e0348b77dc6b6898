"""What each command prints, where, and with which exit code."""

import json
import re
import shlex
from pathlib import Path

import pytest
from google.protobuf import json_format

import backtrail
from backtrail.cli import main
from backtrail.cli.arguments import parser
from scenes import STOP, config, cut_short, ns, rule, series, stop_scene, twist, write


@pytest.fixture
def command(capsys):
    def call(line):
        try:
            code = main(shlex.split(line))
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return call


@pytest.fixture
def two_stops():
    config('robot_id = "amr-07"\n' + STOP)
    return write(stop_scene(10, 15))


def ids(out):
    return [json.loads(line)["id"] for line in out.splitlines()]


def test_a_backtrail_toml_outside_the_workspace_is_said_to_be_unread(command, two_stops):
    command("attribute run.mcap")
    settings = Path("backtrail.toml")
    settings.write_text('[retention]\nmax_disk = "7GB"')
    code, out, err = command("disk")
    assert (code, "of 2 GB" in out, "not read. Move it to .backtrail/backtrail.toml" in err) == (0, True, True)
    assert "not read" not in command("disk --workspace .")[2]
    settings.rename(".backtrail/backtrail.toml")
    code, out, err = command("disk")
    assert (code, "of 7 GB" in out, err) == (0, True, "")


def test_an_empty_list_for_a_misspelt_kind_names_the_right_one(command, two_stops):
    command("attribute run.mcap")
    assert "Did you mean --kind e_stop?" in command("list --kind e_stopp")[2]
    assert "Did you mean" not in command("list --kind collision")[2]


def test_attribute_prints_each_incident_with_its_leads(command, two_stops):
    code, out, err = command("attribute run.mcap")
    assert (code, err) == (0, "")
    assert "linear.x went from 0.2 to 0.9, 2 s before the outcome." in out
    assert out.splitlines()[-1].startswith("2 incidents (2 new) in 1 recording")


def test_json_is_the_proto_mapping_with_its_own_names_and_defaults(command, two_stops):
    code, out, _ = command("attribute run.mcap --json --out found.jsonl")
    assert (code, Path("found.jsonl").read_text()) == (0, out)
    first = json.loads(out.splitlines()[0])
    assert first.keys() >= {"id", "recording", "outcome", "bindings", "status", "refusal", "clip"}
    assert first["bindings"][0].keys() >= {
        "topic",
        "time_ns",
        "end_ns",
        "method",
        "score",
        "confidence",
        "credit",
        "reasons",
    }
    assert first["clip"].keys() >= {"path", "start_ns", "end_ns", "missing"}
    assert [first["outcome"][key] for key in ("kind", "topic", "time_ns")] == ["e_stop", "/estop", str(ns(10))]
    assert (first["status"], first["repeats"], first["reviews"]) == ("STATUS_NEEDS_REVIEW", 0, [])
    assert json_format.ParseDict(first, backtrail.Incident()) == backtrail.show(first["id"])
    assert command("list --json")[1] == out
    assert json.loads(command(f"show {first['id'][:6]} --json")[1]) == first


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("--limit 1", [1]),
        ("--kind E-Stop --robot amr-07 --status needs_review --recording run", [0, 1]),
        ("--kind collision", []),
        ("--robot amr", []),
        ("--status trusted", []),
        ("--recording other", []),
    ],
)
def test_list_filters(command, two_stops, flags, kept):
    found = ids(command("attribute run.mcap --json")[1])
    assert ids(command(f"list --json {flags}")[1]) == [found[index] for index in kept]


def test_the_ids_that_list_prints_work_with_show_and_clip(command, two_stops):
    command("--workspace w attribute run.mcap")
    short = command("list --workspace w")[1].splitlines()[1].split()[0]
    code, out, _ = command(f"show {short} --workspace w")
    assert (code, "amr-07" in out, "/cmd" in out) == (0, True, True)
    assert command(f"clip {short} --out a.mcap --workspace w")[0] == 0
    assert str(Path("a.mcap").absolute()) in command(f"show {short} --workspace w")[1]


@pytest.mark.parametrize(("name", "mark"), [("r.md", "# "), ("r.html", "<svg")])
def test_a_report_goes_by_its_extension(command, two_stops, name, mark):
    assert command(f"attribute run.mcap --no-store --report {name}")[0] == 0
    assert mark in Path(name).read_text()
    assert "from 0.2 to 0.9" in Path(name).read_text()


def test_no_incident_and_no_message_both_exit_0(command):
    config(STOP)
    for scene in (stop_scene(), []):
        code, out, _ = command(f"attribute {write(scene)}")
        assert (code, out.splitlines()[-1].split(" in ")[0]) == (0, "0 incidents")


def test_damage_exits_3_with_the_incidents_that_could_be_read(command):
    config(STOP)
    cut_short(write(stop_scene(10, 90, end=100), chunk_size=2000), 0.5)
    code, out, err = command("attribute run.mcap --json")
    assert (code, len(ids(out)), err.startswith("lost: ")) == (3, 1, True)
    assert command(f"clip {ids(out)[0]} --out a.mcap")[0] == 3


@pytest.mark.parametrize("name", ["attribute", "doctor", "init --out -"])
@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "does not exist"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "PNG"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
    ids=["missing", "empty", "foreign", "pointer"],
)
def test_an_unusable_file_exits_2_with_its_name_and_the_cause(command, name, content, said):
    if content is not None:
        Path("bad.mcap").write_bytes(content)
    code, out, err = command(f"{name} bad.mcap")
    assert (code, out) == (2, "")
    assert re.match(f"error: .*bad.mcap.*{said}", err)


def test_one_bad_file_of_many_exits_3_and_all_bad_2(command, two_stops):
    code, out, err = command("attribute a.mcap run.mcap --json")
    assert (code, len(ids(out)), "a.mcap" in err) == (3, 2, True)
    code, _, err = command("attribute a.mcap b.mcap")
    assert (code, "a.mcap" in err, "b.mcap" in err) == (2, True, True)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "attribute",
        "attribute run.mcap --no-such-flag",
        "attribute run.mcap --config run.mcap",
        "attribute run.mcap --report r.pdf",
        "attribute run.mcap --out r.md --report r.md",
        "attribute run.mcap --workspace run.mcap",
        "attribute run.mcap --outcomes nowhere.csv",
        "init",
        "init run.mcap --from robot.toml --out -",
        "list --status good",
        "list --limit -1",
        "show ffffffff",
        "show ''",
        "show f --workspace nowhere",
        "clip ffffffff --out a.mcap",
    ],
)
def test_wrong_usage_exits_2_with_an_error_and_no_result(command, two_stops, line):
    command("attribute run.mcap")
    code, out, err = command(line)
    assert (code, out, "error: " in err) == (2, "", True)


def test_init_then_doctor_read_as_text(command):
    write(stop_scene(10))
    assert command("init run.mcap")[1].startswith("Wrote robot.toml: 1 decision, 0 signals, 1 outcome.")
    code, out, _ = command("doctor run.mcap")
    assert (code, out.splitlines()[-1]) == (0, "  No problem found.")
    assert re.search(r"/cmd +200 .* decision +geometry_msgs/msg/Twist", out)


def test_a_recordings_text_cannot_drive_the_terminal(command):
    config(rule("text", topic="/a\x1b[2J"))
    write([(1, "/a\x1b[2J", {"text": "\x1b[31m"})], "r\x1b[1m.mcap")
    outputs = [command(line) for line in ("attribute .", "doctor .", "list")]
    outputs.append(command(f"show {backtrail.list_incidents()[0].id}"))
    assert [(code, "\x1b" in out + err) for code, out, err in outputs] == [(0, False)] * 4


def test_many_incidents_are_printed_as_a_table(command):
    config(rule())
    lines = command(f"attribute {write(series('/a', [twist()] * 30))} --no-store")[1].splitlines()
    assert (lines[0].split()[:3], len(lines)) == (["ID", "TIME", "KIND"], 64)


@pytest.mark.parametrize(
    "name", ["", "demo", "init", "doctor", "attribute", "list", "show", "clip", "serve", "save", "status"]
)
def test_help_has_examples_that_parse(command, name):
    code, out, _ = command(f"{name} --help")
    examples = re.findall(r"^  backtrail (.+?)(?:  .*)?$", out.partition("examples:")[2], re.MULTILINE)
    commands = {parser().parse_args(shlex.split(example)).command for example in examples}
    assert (code, commands) == (0, {name} if name else {"demo", "attribute", "init", "serve"})
