"""A profile that a user adds as one file."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import backtrail
from scenes import only, ros, series, stream, twist, write
from stacks import runs

DOCS = Path(__file__).parents[2] / "docs/stacks.md"
(LIFT,) = re.findall(r"```toml\n(title = .*?)```", DOCS.read_text(), re.DOTALL)


def install(text, name="lift"):
    path = Path(f".config/backtrail/profiles/{name}.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def lifting(namespace=""):
    def height(time):
        return ros("std_msgs/Float64", data=0.2 if time < 8 else 3.0)

    states = [ros("std_msgs/Int32", data=code)._replace(schema_name="acme_msgs/msg/LiftState") for code in (0, 7)]
    return stream(f"{namespace}/lift/height_wanted", height, 0, 12) + series(f"{namespace}/lift/state", states, 10)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_documented_profile_finds_its_failure_under_any_namespace(saved):
    install(saved(LIFT))
    incident = only(backtrail.attribute(write(lifting("/site/amr_3")), store=False))
    assert (incident.outcome.rule, incident.window_ns) == ("lift jammed (/site/amr_3)", 13 * 10**9)
    assert "JAMMED" in incident.outcome.detail
    assert "from 0.2 m to 3 m" in incident.bindings[0].reasons[0]


@pytest.mark.parametrize("named", ["team", "team/lift.toml"])
def test_the_variable_names_a_profile_or_a_folder(named, monkeypatch):
    Path("team").mkdir()
    Path("team/lift.toml").write_text(LIFT)
    monkeypatch.setenv("BACKTRAIL_PROFILES", named)
    assert 'name = "lift jammed"' in backtrail.init(write(lifting()))
    monkeypatch.setenv("BACKTRAIL_PROFILES", "absent")
    with pytest.raises(backtrail.ConfigError, match="BACKTRAIL_PROFILES names absent"):
        backtrail.init("run.mcap")


def test_a_rule_on_a_field_that_the_type_lacks_is_said_to_be_blind():
    install(LIFT.replace("data == 7", "code == 7"))
    result = backtrail.attribute(write(lifting()), store=False)
    blind = {each.name: each.obstacle for each in result.recordings[0].detectors if not each.active}
    assert (result.incidents, blind["lift jammed"]) == ([], "/lift/state has no `code`")


def test_a_built_in_kind_counts_however_it_is_spelt():
    install(LIFT.replace('"jam"', '"Collision"'))
    written = backtrail.init(write(lifting() + stream("/cmd_vel", twist(), 0, 12)))
    assert 'outcome_kind = "collision"' in written and "Blind to collision" not in written


def test_a_file_with_a_bundled_profiles_name_replaces_it():
    install('title = "Off"\n[topics]', "nav2")
    assert "Nav2" not in backtrail.init(write(runs.nav2(False)))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("marks =", "mark =", "did you mean `marks`"),
        ('marks = ["state"]', 'marks = ["stat"]', "did you mean `state`"),
        ('topic = "{target}"', 'topic = "{targt}"', "did you mean `target`"),
        ('topic = "{target}"', 'topic = "/lift"', "with a name from [topics]"),
        ('names = ["lift/state"]', 'names = ["lift/(state"]', "`names` must list some"),
        ('names = ["lift/state"]', 'names = "lift/state"', "must be a list"),
        ("data == 7", "data === 7", ""),
        ("outcome_kind =", "outcome_knd =", "outcome_kind"),
        ("{ jam_timeout = 8 }", '{ jam_timeout = "8s" }', "must be like { timeout = 10 }"),
        ('title = "Acme lift"', "title = Acme lift", "this is not TOML"),
    ],
)
def test_a_bad_profile_is_refused_with_its_file_and_line_whatever_the_recording(old, new, said):
    install(LIFT.replace(old, new))
    line = LIFT[: LIFT.index(old)].count("\n") + 1
    with pytest.raises(backtrail.ConfigError, match=rf"lift\.toml, line {line}: .*{re.escape(said)}"):
        backtrail.attribute(write(series("/cmd_vel", [twist()])), store=False)


VALUES = ["1", "-1", "nan", "true", '""', '"{state}"', '"{others}"', "[]", '["{state}"]', "[1]", "{}", "{ a = 1 }"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([n for n, line in enumerate(LIFT.split("\n")) if " = " in line]), st.sampled_from(VALUES))
def test_any_value_for_any_key_works_or_is_refused_by_name(number, value):
    lines = LIFT.split("\n")
    lines[number] = f"{lines[number].partition(' = ')[0]} = {value}"
    install("\n".join(lines))
    with suppress(backtrail.ConfigError):
        backtrail.attribute(Path("run.mcap") if Path("run.mcap").exists() else write(lifting()), store=False)
