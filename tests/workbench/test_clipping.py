"""Clips, read back by Python's mcap."""

import json
import math
import shutil
from pathlib import Path

import pytest
from mcap.reader import make_reader

import backtrail
from backtrail import Incident
from backtrail.model.v1.incident_pb2 import Excerpt
from scenes import (
    OWN_TYPES,
    STOP,
    Raw,
    config,
    decision,
    flag,
    in_order,
    messages_of,
    ns,
    only,
    presses,
    ros,
    rule,
    run,
    series,
    stop_scene,
    stream,
    table,
    transforms,
    twist,
    write,
)


def cut(incident, out="clip.mcap", **options):
    backtrail.clip(incident.id, out, **options)
    return recorded(out)


def recorded(path):
    messages = (entry for entry in messages_of(path) if not entry[1].topic.startswith("/backtrail/"))
    return [
        (m.log_time, channel.topic, m.publish_time, m.data, schema and schema.data) for schema, channel, m in messages
    ]


def leads(incident):
    return [(lead.topic, lead.time_ns, lead.score) for lead in incident.bindings]


def found_again(incident):
    """From the clip alone, in a folder with no config, and with the baseline that the incident names."""
    cut(incident)
    Path("robot.toml").unlink(missing_ok=True)
    found = backtrail.attribute("clip.mcap", store=False, baseline=incident.baseline.id).incidents
    return {again.id: again for again in found}[incident.id]


def test_each_of_two_close_faults_has_its_whole_window_byte_for_byte():
    config(STOP)
    scene = stop_scene(70, 73, end=90) + stream("/secret", Raw(b"\1\2\3", encoding="acme"), 0, 90, hz=1)
    whole = recorded(write(scene, skew_ns=5))
    for incident, time in zip(backtrail.attribute("run.mcap").incidents, (70, 73), strict=True):
        assert cut(incident) == [message for message in whole if ns(time - 60) <= message[0] <= ns(time + 5)]
        clip = backtrail.show(incident.id).clip
        assert (clip.path, list(clip.missing)) == (str(Path("clip.mcap").absolute()), [])


def test_a_clip_is_indexed_and_holds_its_config_and_its_incident():
    incident = only(run(stop_scene(10), STOP, store=True))
    cut(incident)
    with Path("clip.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_summary().chunk_indexes
        attached = {item.name: item.data for item in reader.iter_attachments()}
        assert attached["robot.toml"].decode() == STOP
        assert Incident.FromString(attached["backtrail.v1.Incident"]).id == incident.id
    notes = {channel.topic: (schema.name, message.data) for schema, channel, message in messages_of("clip.mcap")}
    assert Incident.FromString(notes["/backtrail/incidents"][1]).bindings == incident.bindings
    assert notes["/backtrail/bindings"][0] == "backtrail.v1.Binding"
    assert json.loads(notes["/backtrail/log"][1])["timestamp"]["sec"] == 1_760_000_010


def test_what_a_short_recording_leaves_out_is_said():
    clip = only(run(stop_scene(18), STOP)).clip
    assert (clip.start_ns, clip.end_ns) == (ns(0), ns(19.9))
    assert [text.split(" is missing")[0] for text in clip.missing] == ["The first 42 s", "The last 3.1 s"]


@pytest.mark.parametrize("slash", ["/", ""])
def test_latched_topics_and_quiet_decisions_are_carried_in_and_topics_narrow_the_rest(slash):
    early = [(0, "/tf_static", transforms("a")), (1, "/tf_static", transforms("b"))]
    early += series("/map", [{"v": 1}, {"v": 2}]) + series("/mode", [{"m": 1}, {"m": 2}])
    config(STOP + decision(f"{slash}mode") + f'[clip]\nbefore = "10s"\ntopics = ["{slash}estop", "{slash}mode"]')
    clip = cut(only(backtrail.attribute(write(early + stop_scene(50, end=60), latched=["/map"]))))
    carried = [("/tf_static", transforms(child).data) for child in "ab"] + [
        ("/map", b'{"v": 2}'),
        ("/mode", b'{"m": 2}'),
    ]
    assert [(topic, data) for time, topic, _, data, _ in clip if time == ns(40)] == carried
    assert [topic for time, topic, *_ in clip if time != ns(40)] == ["/estop", "/estop"]


def test_a_latched_message_stamped_zero_still_reaches_the_clip():
    scene = [(None, "/tf_static", transforms("a")), *in_order(stop_scene(10))]
    assert "/tf_static" in [topic for _, topic, *_ in cut(only(run(scene, STOP, sort=False, store=True)))]


LONG = stream("/cmd", lambda time: twist(time >= 98), 0, 130, hz=2)


@pytest.mark.parametrize("start_ns", [ns(0), 10**9], ids=["calendar", "uptime"])
@pytest.mark.parametrize(
    ("scene", "text", "options"),
    [
        (presses(100), rule(topic="/estop"), {}),
        (presses(100), rule('data and /mode.name == "auto"', topic="/estop"), {}),
        ([(100, "/mode", {"name": "manual"})], rule("prev(name) != name", topic="/mode"), {}),
        ([], rule("linear.x", topic="/cmd", for_="20s"), {}),
        (stream("/scan", {}, 0, 100, hz=2), table("outcomes", preset="dropout", topic="/scan"), {}),
        ([], "", {"at": "100s"}),
    ],
    ids=["edge", "an old value elsewhere", "an old prev", "a long for", "dropout", "reported"],
)
def test_a_clip_by_itself_gives_its_incident_again(scene, text, options, start_ns):
    scene = [(1, "/mode", {"name": "auto"}), *LONG, *scene]
    incident = only(run(scene, 'robot_id = "r"\n' + decision("/cmd") + text, store=True, start_ns=start_ns, **options))
    assert leads(found_again(incident)) == leads(incident) != []


def test_a_clip_from_after_a_step_back_holds_one_clock_and_keeps_its_id():
    first = in_order(stream("/cmd", twist(1), 0, 20) + presses(15))
    second = in_order(stream("/cmd", twist(2), 0.05, 20.05) + presses(12))
    _, incident = run(first + second, STOP, sort=False, store=True).incidents
    assert {data for _, topic, _, data, _ in cut(incident) if topic == "/cmd"} == {twist(2).data}
    assert leads(found_again(incident)) == leads(incident)


def test_attributing_a_clip_changes_nothing_that_is_stored():
    first, _ = run(stop_scene(10, 90, end=100), STOP, store=True).incidents
    cut(first)
    before = backtrail.list_incidents()
    assert backtrail.attribute("clip.mcap").added == 0
    assert backtrail.list_incidents() == before


def test_a_clip_carries_the_definitions_that_its_recording_lacked():
    Path("msgs/acme/msg").mkdir(parents=True)
    Path("msgs/acme/msg/Bump.msg").write_text(OWN_TYPES["acme/msg/Bump"])
    scene = series("/a", [ros("acme/Bump", left=n)._replace(schema="") for n in (0, 1)])
    incident = only(run(scene, 'message_definitions = ["msgs"]\n' + rule("left"), store=True))
    assert b"uint8 left" in cut(incident)[0][4]
    shutil.rmtree("msgs")
    Path("robot.toml").unlink()
    assert only(backtrail.attribute("clip.mcap", workspace="laptop")).id == incident.id
    assert cut(incident, "again.mcap", workspace="laptop") == recorded("clip.mcap")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "t;cmd;bump\n1;0;0\n2;0,5;0\n3;0,5;1\n"),
        ("a.jsonl", '{"t":1,"cmd":0,"bump":0}\n{"t":2,"cmd":1,"bump":1}'),
    ],
)
def test_a_table_is_clipped_as_json_messages(name, content):
    Path(name).write_text(content)
    config(decision("/a", fields=["cmd"]) + rule("bump"))
    incident = only(backtrail.attribute(name))
    assert json.loads(cut(incident)[-1][3])["bump"] == 1
    assert leads(found_again(incident)) == leads(incident)


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("neato-wall-bump/wall_follow_with_marker", {}),
        ("actionlib-preempted/action_fibonacci_success_and_preempted_2021-02-18-10-07-23.bag", {}),
        ("px4-offboard-land/sample.ulg", {}),
        ("lerobot-v3/v30_apple_storage", {"at": "3s", "episode": "1"}),
        ("mcap-split/wbag", {"at": "0s"}),
        ("mcap-zstd-file/mcap_zstd", {"at": "0s"}),
        ("mcap-protobuf-osi/MovingHostWithStopLine.mcap", {"at": "1s"}),
    ],
)
def test_every_format_is_clipped_with_schemas_and_found_again(public, path, options):
    settings = None if options else (public / path).parent / "robot.toml"
    incident = only(backtrail.attribute(public / path, config=settings, **options))
    assert leads(found_again(incident)) == leads(incident)
    # Nobody has the definition of the Neato's /accel.
    assert {topic for _, topic, *_, schema in recorded("clip.mcap") if not schema} <= {"/accel"}


def test_a_moved_recording_can_be_named_and_another_is_refused():
    incident = only(run(stop_scene(10), STOP, store=True))
    Path("run.mcap").rename("moved.mcap")
    with pytest.raises(backtrail.InputError, match="--recording"):
        cut(incident)
    with pytest.raises(backtrail.InputError, match="is not the recording"):
        cut(incident, recording=write([(0, "/estop", flag(True))], "other.mcap"))
    assert not Path("clip.mcap").exists()
    assert len(cut(incident, recording="moved.mcap")) == 151 + 3


@pytest.mark.parametrize("out", ["bag/bag_0.mcap", "bag/bag_1.mcap", ".backtrail/backtrail.db"])
def test_a_clip_never_replaces_or_joins_its_recording(out):
    config(STOP)
    content = write(stop_scene(10), "bag/bag_0.mcap").read_bytes()
    Path("bag/metadata.yaml").write_text("rosbag2_bagfile_information:\n  relative_file_paths: [bag_0.mcap]\n")
    incident = only(backtrail.attribute("bag"))
    with pytest.raises(backtrail.UsageError, match="Choose another path"):
        cut(incident, out)
    assert [path.read_bytes() for path in Path("bag").glob("*.mcap")] == [content]


def annotations(topic):
    return [
        (m.log_time, m.data) for _, channel, m in messages_of("clip.mcap") if channel.topic == f"/backtrail/{topic}"
    ]


def test_a_panel_finds_the_incident_and_its_excerpt_on_opening_and_at_the_outcome():
    cut(only(run(stop_scene(10), STOP, store=True)))
    assert [time_ns for time_ns, _ in annotations("incidents") + annotations("excerpts")] == [ns(0), ns(10)] * 2
    assert Excerpt.FromString(annotations("excerpts")[0][1]).series[0].topic == "/estop"
    assert [time_ns for time_ns, data in annotations("plot") if json.loads(data)["failure"]] == [ns(10)]


def link(parent, child, x=0.0, yaw=0.0):
    pose = {"translation": {"x": x}, "rotation": {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}}
    return ros(
        "tf2_msgs/TFMessage", transforms=[{"header": {"frame_id": parent}, "child_frame_id": child, "transform": pose}]
    )


def test_markers_stand_where_the_robot_then_was_in_the_world():
    # The robot drives along its odometry's x at 1 m/s, and that frame is turned left in the map, 2 m along.
    moving = stream("/tf", lambda time: link("odom", "/base_link", x=time), 0, 20)
    incident = only(
        run([(0, "/tf_static", link("map", "odom", 2, math.pi / 2)), *stop_scene(10), *moving], STOP, store=True)
    )
    cut(incident)
    scenes = [json.loads(data)["entities"] for _, data in annotations("markers")]
    assert [len(scene) for scene in scenes] == list(range(1, min(len(incident.bindings), 3) + 2))
    places = {entity["texts"][0]["text"]: entity["spheres"][0]["pose"]["position"] for entity in scenes[-1]}
    assert {entity["frame_id"] for entity in scenes[-1]} == {"map"}
    assert places["Failure: e stop"] == pytest.approx({"x": 2, "y": 10, "z": 0})
    assert places["Lead 1: /cmd"] == pytest.approx({"x": 2, "y": (incident.bindings[0].time_ns - ns(0)) / 1e9, "z": 0})


@pytest.mark.parametrize(
    "links",
    [
        [link("map", "a/base_link"), link("map", "b/base_link")],
        [link("map", "gripper")],
        [link("odom", "base_link"), link("base_link", "odom")],
        [link("odom", "base_link", x=math.nan)],
    ],
)
def test_there_are_no_markers_where_the_robots_place_is_not_known(links):
    cut(only(run(stop_scene(10) + series("/tf", links), STOP, store=True)))
    assert annotations("incidents")
    assert not annotations("markers")
