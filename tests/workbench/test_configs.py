import re
from pathlib import Path

import pytest

import backtrail
from scenes import OWN_TYPES, STOP, config, only, ros, rule, run, series, stop_scene, stream, times, warnings, write

OUTCOME = '[[outcomes]]\ntopic = "/a"\noutcome_kind = "fault"\n'


def refusal(text):
    with pytest.raises(backtrail.ConfigError) as raised:
        run([], text)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ('\nrobot = "a"', 2, "did you mean `robot_id`"),
        ('[[decision]]\ntopic = "/a"', 1, "did you mean `decisions`"),
        ('[[decisions]]\n\ntopik = "/a"', 3, "did you mean `topic`"),
        ('[[signals]]\ntopic = "/a"\nid = "n"', 3, "unknown key `id`"),
        ('[clock]\nsorce = "log_time"', 2, "did you mean `source`"),
        ('[clock]\nsource = "header"', 2, '"log_time", "publish_time"'),
        ('[clip]\nbefor = "1s"', 2, "did you mean `before`"),
        ("[clip]\nmax_memory = 256", 2, "a size with its unit"),
        ('[decisions]\ntopic = "/a"', 1, "[[decisions]]"),
        ('[[decisions]]\ntopic = "/a"\n[[signals]]\ntopic = "a"', 4, "listed twice"),
        ('[[outcomes]]\ntopic = "/a"', 1, "needs `outcome_kind`"),
        ('[[outcomes]]\ntopic = "/a"\nkind = "e_stop"', 3, "did you mean `outcome_kind`"),
        (OUTCOME + 'windwo = "1s"', 4, "did you mean `window`"),
        (OUTCOME + "window = 5", 4, "a duration with its unit"),
        (OUTCOME + 'window = "0s"', 4, "holds no decision"),
        (OUTCOME + 'for = "-1s"', 4, "a duration"),
        (OUTCOME + 'cooldown = "31d"', 4, "at most 30 days"),
        (OUTCOME + 'fire = "always"', 4, '"edge", "each"'),
        (OUTCOME + "when = “x”", 4, "curly quotes"),
        (OUTCOME + 'when = "x == "a""', 4, "single quotes"),
        (OUTCOME + OUTCOME, 4, "give each a `name`"),
        ('[[outcomes]]\npreset = "stal"', 2, '"stall"'),
        ('[[outcomes]]\npreset = "stall"\nwhen = "x"', 3, "writes its own"),
        ('[[outcomes]]\npreset = "stall"\ntreshold = 1', 3, "did you mean `threshold`"),
        ('[[outcomes]]\npreset = "stall"\nthreshold = nan', 3, "a number from 0 up"),
        ('[[outcomes]]\npreset = "dropout"', 1, "needs `topic`"),
    ],
)
def test_a_bad_config_names_its_file_line_and_the_way_out(text, line, said):
    assert re.search(f"robot.toml line {line}: .*{re.escape(said)}", refusal(text))


@pytest.mark.parametrize(
    ("when", "said"),
    [
        ("", "the text ends"),
        ("x >", "the text ends"),
        ("x = 1", "at character 3: write =="),
        ("x > 0,5", "decimals with a point"),
        ("x > 5m", "without a unit"),
        ("(x > 1", "`)`"),
        ('x == "a', "never closed"),
        ("0 < x < 1", "do not chain"),
        ("x == 1 or 2", "in full"),
        ("x == 2 or 1", "in full"),
        ("x == 2 or 0", "in full"),
        ("x == 1 or -1", "in full"),
        ('x == "a" or "b"', "text can only go with"),
        ("Motor Speed > 1", "backticks"),
        ("abz(x)", "did you mean `abs`"),
        ("silent(/a)", "compare silent() with a number"),
        ("silent(/a) > x", "compare silent() with a number"),
        ("off_path(/a) > 1", "write it as"),
        ("/odom > 1", "name a field"),
        ("x[1.5]", "an index is a whole number"),
        ("(" * 33 + "x" + ")" * 33, "at most 32 deep"),
        ("not " * 1000 + "x", "at most 32 deep"),
        ("x or " * 1000 + "x", "at most 4096 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_rule_names_its_line_and_cause(when, said):
    assert re.search(f"line 4: in `when`, .*{re.escape(said)}", refusal(rule(when)))


def test_a_config_that_is_missing_or_too_large_is_refused():
    assert "over 1 MiB" in refusal("#" * 2**20 + "\n")
    with pytest.raises(backtrail.ConfigError, match=r"nowhere\.toml cannot be read"):
        backtrail.attribute("run.mcap", config="nowhere.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_config_reads_the_same_however_an_editor_saved_it(encoding, newline):
    text = 'robot_id = "Zoë"\n' + STOP
    clean = only(run(stop_scene(10), text))
    Path("robot.toml").write_bytes(text.replace("\n", newline).encode(encoding))
    assert only(backtrail.attribute("run.mcap", store=False)) == clean


def test_a_fieldloop_mapping_is_a_config_and_its_identity_goes_with_each_incident():
    keys = ["tenant_id", "robot_id", "boot_id", "episode_id", "embodiment", "policy_version", "task_id", "model_hash"]
    text = "".join(f'{key} = "my {key}"\n' for key in keys) + '[clock]\nsource = "log_time"\n' + STOP
    identity = only(run(stop_scene(10), text)).identity
    assert {key: getattr(identity, key) for key in keys} == {key: f"my {key}" for key in keys}


def test_the_publish_time_can_be_the_clock():
    config('[clock]\nsource = "publish_time"\n' + STOP)
    assert times(backtrail.attribute(write(stop_scene(10), skew_ns=-(10**9)), store=False)) == [9]


def test_a_tables_time_column_can_be_named():
    Path("a.csv").write_text("t,tick,x\n1,50,0\n2,60,1\n")
    config('[clock]\ncolumn = "tick"\n' + rule("x"))
    assert times(backtrail.attribute("a.csv", store=False), 0) == [60]


def test_relative_paths_start_at_the_config():
    Path("conf/msgs/acme/msg").mkdir(parents=True)
    Path("conf/msgs/acme/msg/Bump.msg").write_text(OWN_TYPES["acme/msg/Bump"])
    path = config('message_definitions = ["msgs"]\n' + rule("right"), "conf/amr.toml")
    recording = write(series("/a", [ros("acme/Bump", right=n)._replace(schema="") for n in (0, 1)]))
    assert times(backtrail.attribute(recording, config=path, store=False)) == [1]


@pytest.mark.parametrize("folder", ["nowhere", "~nobody-at-all/msgs"])
def test_a_missing_folder_of_definitions_is_named(folder):
    assert f"{folder} does not exist" in refusal(f'message_definitions = ["{folder}"]')


def test_a_built_in_kind_may_be_spelled_loosely():
    assert only(run(stop_scene(10), STOP.replace("e_stop", "E-Stop"))).outcome.kind == "e_stop"


def test_the_manuals_example_is_a_valid_config():
    Path("msgs").mkdir()
    manual = (Path(__file__).parents[2] / "docs/config.md").read_text()
    assert run([], re.search("```toml\n(.*?)```", manual, re.DOTALL)[1]).complete


def test_a_misspelt_topic_under_clip_is_warned_of():
    result = run(stream("/camera", {}, 0, 1), '[clip]\nexclude = ["/camrea"]\n')
    assert "[clip] names /camrea, and there is no such topic. The nearest is /camera." in warnings(result)
