"""A robot made of real rclpy publishers. It takes one word a line, and answers each with one line of JSON."""

import json
import select
import sys

import rclpy
from geometry_msgs.msg import TransformStamped, Twist
from lifecycle_msgs.msg import State
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool, Int32, String

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
BEST_EFFORT = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)

rclpy.init()
node = rclpy.create_node("robot")
# The test's ROS has no tf2_msgs, so each static transform goes alone.
for child in ("laser", "camera"):
    node.create_publisher(TransformStamped, "/tf_static", LATCHED).publish(TransformStamped(child_frame_id=child))
node.create_publisher(Int32, "/mixed", LATCHED).publish(Int32(data=-1))
mixed = [node.create_publisher(Int32, "/mixed", qos) for qos in (100, BEST_EFFORT)]
streams = [
    (node.create_publisher(Twist, "/cmd_vel", BEST_EFFORT), Twist()),
    (node.create_publisher(String, "/camera", 10), String()),
    (node.create_publisher(String, "/chatter", 10), String()),
    (node.create_publisher(State, "/custom", 10), State()),
]
estop = Bool()


def obey(word):
    if word == "late":
        streams.append((node.create_publisher(Bool, "/estop", 10), estop))
    elif word == "count":
        for number in range(20):
            mixed[number % 2].publish(Int32(data=number))
    elif word == "stop":
        estop.data = True
    elif word == "leave":
        node.destroy_publisher(streams.pop(0)[0])
    ours = [name for name in node.get_node_names() if name.startswith("backtrail")]
    return {
        "matched": [publisher.get_subscription_count() for publisher in mixed],
        "camera": node.count_subscribers("/camera"),
        "publishes": [node.get_publisher_names_and_types_by_node(name, "/") for name in ours],
        "serves": [node.get_service_names_and_types_by_node(name, "/") for name in ours],
    }


while True:
    for publisher, message in streams:
        publisher.publish(message)
    if select.select([sys.stdin], [], [], 0.02)[0]:
        if not (line := sys.stdin.readline()):
            break
        print(json.dumps(obey(line.strip())), flush=True)
