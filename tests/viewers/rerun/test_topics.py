"""Pictures, log lines, numbers and modes, in each encoding; and topics that cannot be drawn."""

import base64
import io
import math
import struct

import foxglove
import numpy as np
import pytest
from foxglove import messages as fox
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import backtrail
from backtrail.recordings.pieces import Channel
from backtrail.viewers.rerun import clip, incident
from rerun_scenes import draw, drawn, scan
from scenes import STOP, Raw, config, flag, ns, ros, stream, twist


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_each_kind_of_picture_keeps_its_pixels():
    def raw(encoding, data, width=1, height=2, **more):
        fields = {"width": width, "height": height, "step": len(data) // height, **more}
        return ros("sensor_msgs/Image", encoding=encoding, data=list(data), **fields)

    def packed(kind, data):
        return ros("sensor_msgs/CompressedImage", format=kind, data=list(data))

    photo, inverse = png(np.zeros((2, 2, 3), np.uint8)), png(np.array([[0, 51]], np.uint16))
    pictures = {
        "padded": raw("bgr8", [1, 2, 3, 0, 4, 5, 6, 0]),
        "depth": raw("16UC1", struct.pack(">2H", 1500, 7), is_bigendian=1),
        "bayer": raw("bayer_bggr8", [1, 2, 2, 3], width=2),
        "uyvy": raw("yuv422", [1, 2, 3, 4], width=2, height=1),
        "photo": packed("rgb8; png compressed bgr8", photo),
        "far": packed("32FC1; compressedDepth png", struct.pack("<iff", 0, 100, 1) + inverse),
        "json": {"width": 1, "height": 1, "encoding": "mono8", "step": 1, "data": base64.b64encode(b"\7").decode()},
        "video": packed("h264", b"\0\0\0\1e"),
        "short": raw("rgb8", [1, 2], step=3),
        "odd": raw("martian", [1, 2]),
    }
    saved = drawn([(1, f"/{name}", picture) for name, picture in pictures.items()])

    def held(name, component="Image:buffer", kind="u1"):
        return saved.at(f"/cameras/{name}", component).view(kind).tolist()

    assert [held(name) for name in ("padded", "bayer", "uyvy", "json")] == [
        [1, 2, 3, 4, 5, 6],
        [3, 2, 1],
        [2, 1, 4, 3],
        [7],
    ]
    assert held("_at_outcome/padded") == held("padded")
    assert held("depth", "DepthImage:buffer", "u2") == [1500, 7]
    assert saved.at("/cameras/depth", "DepthImage:meter") == [1000]
    assert held("far", "DepthImage:buffer", "f4") == [0, 2]
    assert bytes(held("photo", "EncodedImage:blob")) == photo
    assert saved.at("/cameras/video", "VideoStream:sample") == [[0, 0, 0, 1, 101]]
    assert saved.contents.skipped == {
        "/short": "2 bytes are not 2 rows of 3",
        "/odd": "its images are martian, which is not drawn",
    }


def test_numbers_modes_and_log_lines():
    diagnosis = ros("diagnostic_msgs/DiagnosticArray", status=[{"level": 2, "name": "motor", "message": "hot"}])
    saved = drawn(
        [
            *stream("/cmd", lambda time: twist(time * 2), 0, 8, 1),
            *stream("/arm", lambda time: {"mode": "fast" if time < 3 else "slow", "tip": [time, None]}, 0, 8, 1),
            (2, "/rosout", ros("rcl_interfaces/Log", level=30, name="planner", msg="no\x1b[2Jpath")),
            *stream("/diagnostics", diagnosis, 1, 4, 1),
            (1, "/beat", ros("std_msgs/Empty")),
        ]
    )
    assert saved.series("/charts/cmd/linear.x") == [(time - 5, time * 2) for time in range(8)]
    assert saved.series("/charts/arm/tip_0")[-1] == (2, 7)
    assert saved.lane("/arm/mode") == [(-5, "fast"), (-2, "slow")]
    assert saved.lane("/beat")[0] == (-4, "·")
    assert saved.rows("/logs/rosout", "TextLog:text") == [(-3, ["planner: no\\x1b[2Jpath"])]
    assert saved.rows("/logs/rosout", "TextLog:level") == [(-3, ["WARN"])]
    assert saved.rows("/logs/diagnostics", "TextLog:text") == [(-4, ["motor: hot"])]
    assert "/arm/mode" in saved.contents.key_lanes


def test_what_cannot_be_drawn_is_named_and_the_rest_is_shown():
    good = scan("laser", [1.0])
    saved = drawn(
        [
            (1, "/secret", Raw(b"\0\1\0\0", "acme/msg/Secret", "")),
            (1, "/foreign", Raw(b"x", encoding="morse")),
            (1, "/cut", good._replace(data=good.data[:9])),
            (1, "/deep", Raw(b"[" * 100_000, encoding="json")),
            *((time, "/mixed", good._replace(data=good.data[: 9 if time == 1 else None])) for time in (1, 2, 3)),
            *((time, "/shifty", {"x": x, "y": 0, "theta": 0}) for time, x in enumerate((1, "far", 10**400, 2))),
            (1, "/fine", flag(True)),
        ]
    )
    assert list(saved.contents.skipped) == ["/secret", "/foreign", "/cut", "/deep"]
    assert "no definition of acme/Secret" in saved.text("/details")
    assert "Not drawn: `/secret`, `/foreign`, `/cut`, `/deep`" in saved.text()
    assert any(note.startswith("/mixed: 1 of its messages are left out") for note in saved.contents.notes)
    assert saved.series("/charts/fine/data")[0] == (-4, 1)
    assert dict(saved.series("/charts/shifty/x")) == {-5: 1, -2: 2, 0.1: 2}
    assert [
        len(rows)
        for entity in list(saved.data)
        if entity.endswith("/mixed") and (rows := saved.rows(entity, "Points3D:positions"))
    ] == [2, 1]


def test_foxgloves_own_schemas_are_drawn_from_protobuf():
    def place(x):
        return fox.Pose(position=fox.Vector3(x=x), orientation=fox.Quaternion(w=1))

    types = fox.PackedElementFieldNumericType
    xy = [fox.PackedElementField(name=name, offset=4 * i, type=types.Float32) for i, name in enumerate("xy")]
    cost = [fox.PackedElementField(name="cost", offset=0, type=types.Uint8)]
    cube = fox.CubePrimitive(pose=place(2), size=fox.Vector3(x=1, y=1, z=1), color=fox.Color(a=1))
    line = fox.LinePrimitive(points=[fox.Point3(), fox.Point3(x=1)], thickness=0.1, color=fox.Color(a=1))
    grid = {"column_count": 2, "cell_size": fox.Vector2(x=1, y=1), "row_stride": 2, "cell_stride": 1, "fields": cost}
    shift = {"translation": fox.Vector3(y=3), "rotation": fox.Quaternion(w=1)}
    topics = {
        "/t": fox.FrameTransform(parent_frame_id="world", child_frame_id="base_link", **shift),
        "/scan": fox.LaserScan(frame_id="base_link", pose=place(1), start_angle=0, end_angle=math.pi, ranges=[1, 2]),
        "/cloud": fox.PointCloud(frame_id="base_link", point_stride=8, fields=xy, data=struct.pack("<2f", 5, 6)),
        "/grid": fox.Grid(frame_id="world", data=bytes([0, 9]), **grid),
        "/path": fox.PosesInFrame(frame_id="base_link", poses=[place(1), place(2)]),
        "/scene": fox.SceneUpdate(entities=[fox.SceneEntity(frame_id="base_link", id="c", cubes=[cube], lines=[line])]),
        "/image": fox.RawImage(width=1, height=1, encoding="rgb8", step=3, data=b"abc"),
        "/said": fox.Log(level=fox.LogLevel.Error, message="oh"),
        "/joints": fox.JointStates(joints=[fox.JointState(name="knee", position=0.5)]),
    }
    context = foxglove.Context()
    with foxglove.open_mcap("run.mcap", context=context):
        for topic, message in topics.items():
            channel = foxglove.Channel(topic, schema=message.get_schema(), message_encoding="protobuf", context=context)
            channel.log(message.encode(), log_time=ns(1))
        foxglove.Channel("/estop", context=context).log({"data": True}, log_time=ns(2))
    saved = draw(backtrail.attribute("run.mcap", config=config(STOP + 'when = "data"')).incidents[0].id)
    assert (saved.contents.skipped, saved.contents.notes) == ({}, {})
    for entity, component, expected in (
        ("/world/scan", "Points3D:positions", [(2, 3, 0), (-1, 3, 0)]),
        ("/world/cloud", "Points3D:positions", [(5, 9, 0)]),
        ("/world/scene/c/0", "Boxes3D:centers", [(2, 3, 0)]),
        ("/world/scene/c/1", "LineStrips3D:strips", [[(0, 3, 0), (1, 3, 0)]]),
        ("/world/path", "LineStrips3D:strips", [[(1, 3, 0), (2, 3, 0)]]),
    ):
        assert saved.placed(entity, saved.at(entity, component)) == pytest.approx(np.array(expected), abs=1e-5)
    assert len(saved.at("/world/grid", "GridMap:data")) == 8
    assert bytes(saved.at("/cameras/image", "Image:buffer")) == b"abc"
    assert saved.at("/logs/said", "TextLog:level") == ["ERROR"]
    assert saved.series("/joints/position/knee/joints") == [(-1, 0.5)]


def test_a_crowded_clip_is_thinned_and_says_so(monkeypatch):
    monkeypatch.setattr(incident, "MAX_MESSAGES", 100)
    monkeypatch.setattr(incident, "LEAST_A_TOPIC", 50)
    saved = drawn(stream("/fast", lambda time: {"value": time}, 0, 10, 100))
    drawn_count = len(saved.series("/charts/fast/value"))
    assert 50 <= drawn_count <= 101
    assert f"/fast: {drawn_count} of 1,000 messages are drawn" in saved.text("/details")


@given(st.lists(st.integers(0, 300), min_size=1).map(sorted), st.integers(4, 40), st.integers(0, 300))
def test_thinning_keeps_the_order_the_limit_and_a_small_focus_whole(times, most, start):
    thin = clip.Topic(Channel(0, "/a", "json"), times, list(range(len(times)))).thinned(most, (start, start + 20))
    assert thin.payloads == sorted(set(thin.payloads))
    assert thin.times_ns == [times[index] for index in thin.payloads]
    assert len(thin.payloads) == len(times) - thin.left_out <= most + 1
    inside = [index for index, time in enumerate(times) if start <= time <= start + 20]
    assert len(inside) > most * 3 // 4 or set(inside) <= set(thin.payloads)
