from pathlib import Path

import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from backtrail.model.errors import ConfigError
from backtrail.recordings.definitions import Definitions
from backtrail.recordings.pieces import Channel
from read_back import read_back

RULE = "=" * 80
IDL = """#include "std_msgs/msg/Header.idl"
module acme { module msg {
  typedef double double__3[3];
  module Bump_Constants { const uint8 LEFT = 1; };
  @verbatim (language="comment", text="A bump.")
  struct Bump {
    std_msgs::msg::Header header; double__3 at; sequence<octet, 4> raw; boolean from; string<8> name; wstring wide;
    @default (value=2) unsigned long long count;
  };
}; };
"""
IDL_AS_MSG = [
    *("uint8 LEFT=1", "std_msgs/Header header", "float64[3] at", "byte[<=4] raw", "bool from", "string<=8 name"),
    *("wstring wide", "uint64 count"),
]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def channel(name, schema="", encoding="cdr", schema_encoding="ros2msg", **metadata):
    return Channel(1, "/t", encoding, name, schema_encoding, schema.encode(), metadata)


def sections(of, *folders):
    """The lines of each type, with the channel's own under the name ""."""
    own, *used = Definitions([Path(f) for f in folders]).complete(of).schema.decode().split(f"{RULE}\nMSG: ")
    return {"": own.splitlines()} | {text.splitlines()[0]: text.splitlines()[1:] for text in used}


@pytest.mark.parametrize("distro", ["foxy", "humble", "jazzy"])
def test_every_standard_type_has_the_fields_of_its_distribution(distro):
    definitions = Definitions([])
    for name, (_, fields) in get_typestore(Stores(f"ros2_{distro}")).fielddefs.items():
        text = definitions.complete(channel(name, ros_distro=distro)).schema.decode()
        if fields[0][0] != "structure_needs_at_least_one_member":
            assert get_types_from_msg(text, name)[name][1] == fields


@pytest.mark.parametrize(("distro", "has"), [("", False), ("rolling", False), ("humble", False), ("jazzy", True)])
def test_the_stated_distribution_decides_the_layout(distro, has):
    assert ("float32 variance" in sections(channel("sensor_msgs/msg/Range", ros_distro=distro))[""]) == has


def test_ros1_types_have_the_ros1_header():
    types = sections(channel("geometry_msgs/PointStamped", encoding="ros1"))
    assert types["std_msgs/Header"] == ["uint32 seq", "time stamp", "string frame_id"]


def test_a_type_with_no_fields_gets_a_definition():
    assert Definitions([]).complete(channel("std_msgs/msg/Empty")).schema.startswith(b"#")


def test_an_unknown_type_leaves_the_channel_unchanged_and_is_named():
    write("msgs/acme/msg/Bump.msg", "other/Side side")
    definitions, bump = Definitions([Path("msgs")]), channel("acme/msg/Bump")
    assert definitions.complete(bump) is bump
    assert definitions.missing(bump) == ["other/Side"]
    for name in ("", "../x", "no type"):
        assert definitions.complete(channel(name)) == channel(name)


@pytest.mark.parametrize("folder", ["ws", "ws/src/checkout", "ws/src/checkout/msg"])
def test_a_package_is_found_from_above_and_from_within(folder):
    write("ws/src/checkout/package.xml", "<package><name>acme</name></package>")
    write("ws/src/checkout/msg/Bump.msg", "\ufeffHeader header # when\r\nSide[<=2] sides\r\nint8 force -1")
    write("ws/src/checkout/msg/Side.msg", "uint8 LEFT = 1 # port\nuint8 side")
    write("ws/src/other/msg/Side.msg", "broken, and not needed")
    Path("ws/src/loop").symlink_to("..")
    types = sections(channel("acme/msg/Bump"), folder)
    assert types[""] == ["std_msgs/Header header", "acme/Side[<=2] sides", "int8 force"]
    assert types["acme/Side"] == ["uint8 LEFT=1", "uint8 side"]
    assert types["builtin_interfaces/Time"] == ["int32 sec", "uint32 nanosec"]


def test_the_recording_comes_before_folders_then_the_install_then_the_standard(monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", "nowhere:install")
    for name in ("Bool", "Int8", "Int16"):
        write(f"install/share/std_msgs/msg/{name}.msg", "bool installed")
    for name in ("Bool", "Int8"):
        write(f"msgs/std_msgs/msg/{name}.msg", "bool folder")
    own = f"Bool a\nInt8 b\nInt16 c\nInt32 d\n{RULE}\nMSG: std_msgs/Bool\nbool carried"
    _, *used = sections(channel("std_msgs/msg/Four", own), "msgs").values()
    assert used == [["bool carried"], ["bool folder"], ["bool installed"], ["int32 data"]]


def test_idl_is_converted_from_the_recording_or_a_folder():
    write("msgs/acme/msg/Bump.idl", IDL)
    for text in (IDL, f"{RULE}\nIDL: acme/msg/Bump\n{IDL}"):
        assert sections(channel("acme/msg/Bump", text, schema_encoding="ros2idl"))[""] == IDL_AS_MSG
    assert sections(channel("acme/msg/Bump"), "msgs")[""] == IDL_AS_MSG


@pytest.mark.parametrize("own", ["int8 a\n---\nbool ok", f"{RULE}\nSRV: acme/srv/Go\nint8 a\n---\nbool ok", ""])
def test_a_service_event_wraps_the_request_and_the_response(own):
    write("msgs/acme/srv/Go.srv", "broken" if own else "int8 a\n---\nbool ok")
    types = sections(channel("acme/srv/Go_Event", own), "msgs")
    assert [line.split()[1] for line in types[""]] == ["info", "request", "response"]
    assert (types["acme/Go_Request"], types["acme/Go_Response"]) == (["int8 a"], ["bool ok"])
    assert "int64 sequence_number" in types["service_msgs/ServiceEventInfo"]


def test_an_actions_feedback_comes_from_its_action_file():
    write("msgs/acme/action/Go.action", "int8 goal\n---\n---\nfloat32 left")
    types = sections(channel("acme/action/Go_FeedbackMessage"), "msgs")
    assert types[""] == ["unique_identifier_msgs/UUID goal_id", "acme/Go_Feedback feedback"]
    assert types["acme/Go_Feedback"] == ["float32 left"]


@pytest.mark.parametrize("line", ["int8", "float x", "int8 a b", "int8[ a"])
def test_a_broken_definition_is_named_with_its_line(line):
    write("msgs/acme/msg/Bump.msg", f"# A bump.\n{line}")
    with pytest.raises(ConfigError, match=r"Bump\.msg.*line 2"):
        sections(channel("acme/msg/Bump"), "msgs")


def test_broken_idl_or_a_missing_folder_is_a_config_error():
    write("msgs/acme/msg/Bump.idl", IDL[:150])
    with pytest.raises(ConfigError, match=r"Bump\.idl"):
        sections(channel("acme/msg/Bump"), "msgs")
    with pytest.raises(ConfigError, match="absent does not exist"):
        Definitions([Path("absent")])


def test_completed_definitions_decode_a_public_recording(public):
    read, definitions = read_back(public / "neato-wall-bump/wall_follow_with_marker"), Definitions([public / "msgs"])
    for topic, data in {topic: data for topic, _, data in read.messages if topic != "/accel"}.items():
        whole, store = definitions.complete(read.channels[topic]), get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg(whole.schema.decode(), whole.schema_name))
        again = store.serialize_cdr(store.deserialize_cdr(data, whole.schema_name), whole.schema_name)
        assert 0 <= len(data) - len(again) < 4
