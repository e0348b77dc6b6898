"""What is drawn in 3D lies where plain trigonometry says."""

import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtrail.viewers.rerun.frames import Frames
from backtrail.viewers.rerun.geometry import Pose, yawed
from rerun_scenes import ARM, LINKS_M, arm_angles, arm_scene, drawn, header, link, pose, scan, tf, xyz
from scenes import ros, stream

QUARTER = math.pi / 2


def close(actual, expected, within=1e-3):
    np.testing.assert_allclose(actual, expected, atol=within)


def points(saved, entity, second=0.0):
    return saved.placed(entity, saved.at(entity, "Points3D:positions", second), second)


def driving(**stamped):
    """1 m/s along odom's x. Odom lies at (10, 20) of the map, turned a quarter, so the robot drives north."""
    return [
        (0, "/tf_static", tf(link("base_link", "laser", (0.5, 0, 0.2)), link("/map", "odom", (10, 20, 0), QUARTER))),
        *stream("/tf", lambda t: tf(link("odom", "base_link", (t, 0, 0), second=t + stamped.get("skew", 0))), 0, 8, 2),
    ]


def test_a_scan_goes_through_static_and_moving_transforms():
    saved = drawn([*driving(), (4.25, "/front", scan("laser", [2, 1, math.inf, math.nan, 0.05, 11]))])
    expected = [(10, 20 + 4.25 + 0.5 + 2, 0.2), (10 - 1, 20 + 4.25 + 0.5, 0.2)]
    close(points(saved, "/world/front"), expected)
    close(points(saved, "/world/_at_outcome/front", -5), expected)
    close(saved.placed("/world/_outcome/robot", [(1, 0, 0)]), [(10, 26, 0)])
    close(saved.placed("/world/_robot", [(0, 0, 0)], -1), [(10, 24, 0)], 0.02)


@pytest.mark.parametrize(("skew", "stamp", "north"), [(0, 3, 23), (-1000, -997, 23), (-1000, 3, 24), (0, None, 24)])
def test_a_stamp_places_a_late_scan_unless_it_is_of_another_clock(skew, stamp, north):
    saved = drawn([*driving(skew=skew), (4, "/front", scan("base_link", [1], stamp))])
    close(points(saved, "/world/front"), [(10, north + 1, 0)])


def test_maps_costs_plans_footprints_and_clouds_share_the_frame():
    def grid(frame, cells):
        info = {"resolution": 0.5, "width": 2, "height": 2, "origin": pose(1, 0)}
        return ros("nav_msgs/OccupancyGrid", header=header(frame), info=info, data=cells)

    fields = [{"name": name, "offset": 4 * index, "datatype": 7, "count": 1} for index, name in enumerate("xyz")]
    data = list(struct.pack(">4f4f", 1, 0, 1, 9, math.nan, 0, 0, 9))
    cloud = {"height": 1, "width": 2, "fields": fields, "point_step": 16, "is_bigendian": True, "data": data}
    outline = {"points": [xyz(1, 0), xyz(0, 1), xyz(0, -1)]}
    saved = drawn(
        [
            *driving(),
            (0, "/a", grid("map", [100, 0, 0, -1])),
            (0, "/a/b", grid("odom", [50, 0, 0, 0])),
            (1, "/c", ros("nav_msgs/Path", header=header("odom"), poses=[{"pose": pose(x, 1)} for x in (1, 2)])),
            (1, "/d", ros("geometry_msgs/PolygonStamped", header=header("base_link"), polygon=outline)),
            (2, "/e", ros("sensor_msgs/PointCloud2", header=header("laser"), **cloud)),
            (2, "/f", ros("geometry_msgs/PoseStamped", header=header("odom"), pose=pose(3, 0, QUARTER))),
        ]
    )
    assert not saved.contents.skipped
    close(saved.placed("/world/a", [(0, 0, 0)])[:, :2], [(1, 0)])
    close(saved.placed("/world/a.b", [(0, 0, 0)])[:, :2], [(10, 21)])
    (unknown_row, wall_row), costs = (saved.at(f"/world/{n}", "GridMap:data").reshape(2, 2, 4) for n in ("a", "a.b"))
    assert unknown_row[1, 3] == 0
    assert wall_row[0, 0] > wall_row[1, 0]
    assert np.argwhere(costs[..., 3]).tolist() == [[1, 0]]
    close(saved.placed("/world/c", saved.at("/world/c", "LineStrips3D:strips")[0]), [(9, 21, 0), (9, 22, 0)])
    # Published once, the footprint goes along with the robot.
    close(saved.placed("/world/d", saved.at("/world/d", "LineStrips3D:strips")[0])[0], (10, 26, 0))
    close(points(saved, "/world/e"), [(10, 23.5, 1.2)])
    close(saved.at("/world/f", "Arrows3D:origins"), [(10, 23, 0)])
    close(saved.at("/world/f", "Arrows3D:vectors"), [(-0.4, 0, 0)])


def test_markers_stay_until_they_are_deleted_or_out_of_date():
    def cube(number, **fields):
        shown = {"header": header("odom"), "type": 1, "pose": pose(number), "scale": xyz(1, 1, 1), "color": {"a": 1}}
        return {"ns": "box", "id": number, **shown, **fields}

    kinds = [cube(10 + kind, type=kind, points=[xyz(), xyz(1), xyz(0, 1)], text="hi") for kind in range(12)]
    first = [cube(1), cube(2, lifetime={"sec": 1}), cube(3), *kinds]
    updates = [(1, first), (3, [cube(1, action=2)]), (4, [{"action": 3}])]
    saved = drawn([*driving(), *((t, "/m", ros("visualization_msgs/MarkerArray", markers=m)) for t, m in updates)])
    close(saved.placed("/world/m/box_3/0", [(0, 0, 0)], -3), [(10, 23, 0)])
    assert [saved.rows(f"/world/m/box_{n}/0", "Clear:is_recursive")[0][0] for n in (1, 2, 3)] == [-2, -3, -1]
    assert [kind for kind in range(12) if not saved.data[f"/world/m/box_{10 + kind}/0"]] == [10]
    assert list(saved.contents.notes) == ["/m: markers of type 10, such as mesh files, are left out."]


def odometry(x, y=0.0):
    return ros("nav_msgs/Odometry", header=header("odom"), child_frame_id="body", pose={"pose": pose(x, y)})


def test_with_no_tf_odometry_moves_the_robot_and_a_loose_frame_gets_its_own_view():
    saved = drawn([*stream("/o", odometry, 0, 8), (4, "/near", scan("body", [1])), (4, "/loose", scan("laser", [1]))])
    close(points(saved, "/world/near"), [(5, 0, 0)])
    close(points(saved, "/unjoined/laser/loose"), [(1, 0, 0)])
    assert "No transform joins laser" in saved.text("/details")


def test_a_bare_pose_stands_for_the_robot():
    saved = drawn(stream("/where", lambda time: {"x": time, "y": 2, "theta": QUARTER}, 0, 8))
    close(saved.placed("/world/_outcome/robot", [(1, 0, 0)]), [(5, 3, 0)])


def test_tf_wins_over_odometry_and_a_loop_or_nonsense_is_left_out():
    broken = tf(link("laser", "map"), link("odom", "base_link", (math.nan, 0, 0)), link("a", "a"), link("", "b"))
    other = ros("nav_msgs/Odometry", header=header("odom"), child_frame_id="base_link", pose={"pose": pose(99)})
    saved = drawn([(0, "/o", other), *driving(), (4.9, "/tf", broken)])
    close(saved.placed("/world/_outcome/robot", [(0, 0, 0)]), [(10, 25, 0)])
    assert "The transform of map is left out: its parent laser would close a loop." in saved.contents.notes


def test_utm_coordinates_keep_their_millimetres():
    saved = drawn(stream("/o", lambda time: odometry(500_000 + time / 1000, 5_400_000.123), 0, 8))
    close(saved.placed("/world/_outcome/robot", [(0, 0, 0)]), [(0.005, 0.123, 0)], 1e-5)


def test_an_arm_gets_limbs_a_trail_of_its_tool_and_a_chart_for_each_joint():
    saved = drawn(arm_scene(), ARM)
    waist, *bends = arm_angles(7.15)
    lean = np.cumsum([0, *bends])
    out, up = np.dot(LINKS_M, np.sin(lean)), np.dot(LINKS_M, np.cos(lean))
    tool = (out * math.cos(waist), out * math.sin(waist), up)
    close(saved.at("/world/_trail/window", "LineStrips3D:strips")[0][-1], tool)
    assert sum(math.dist(*limb) for limb in saved.at("/world/_limbs", "LineStrips3D:strips")) == pytest.approx(1.2)
    assert saved.contents.robot == "arm"
    assert {"waist", "shoulder", "elbow", "wrist", "3D: base_link"} <= {name for _, name in saved.first_screen()}
    close(saved.at("/joints/position/shoulder/arm.measured", "Scalars:scalars"), [bends[0]])
    close(saved.at("/joints/position/shoulder/target", "Scalars:scalars"), [0.95 + 0.1 * math.sin(7.1)])


number = st.floats(-50, 50)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), number, number, number), max_size=12))
def test_any_links_give_a_tree_that_agrees_with_complex_numbers(links):
    frames, kept = Frames(), {}

    def chain(frame):
        return [frame, *chain(kept[frame][0])] if frame in kept else [frame]

    for time_ns, (parent, child, x, y, yaw) in enumerate(links):
        frames.add("", time_ns, str(parent), str(child), Pose((x, y, 0), yawed(yaw)))
        if child not in chain(parent):
            kept[child] = parent, complex(x, y), complex(math.cos(yaw), math.sin(yaw))
    frames.world = str(chain(0)[-1])
    for frame in range(6):
        point = 1j
        for step in chain(frame)[:-1]:
            point = kept[step][1] + kept[step][2] * point
        root, placed = frames.place(str(frame), 99)
        assert (root or frames.world) == str(chain(frame)[-1])
        close(placed.apply((0, 1, 0)), (point.real, point.imag, 0), 1e-6)
