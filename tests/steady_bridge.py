"""A real foxglove-sdk server on loopback, whose topics are steady, latched or silent."""

import threading
import time
from contextlib import contextmanager
from typing import NamedTuple

import foxglove
from foxglove.websocket import ServerListener
from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_HUMBLE)
CDR = b"\0\1\0\0"


class Offer(NamedTuple):
    """A ROS 2 topic, unless its schema is a JSON one. Its messages are all zeros, which fits any ROS type."""

    topic: str
    type: str
    size: int = 0
    rate_hz: float = 0
    latched: int = 0
    schema: str | dict | None = None


class Bridge(ServerListener):
    def __init__(self, offers):
        self.context, self.offers = foxglove.Context(), {offer.topic: offer for offer in offers}
        self.channels = {offer.topic: self._channel(offer) for offer in offers}
        self.subscribed, self.owed, self.stopping = [], [], threading.Event()

    def _channel(self, offer):
        if isinstance(offer.schema, dict):
            return foxglove.Channel(offer.topic, schema=offer.schema, context=self.context)
        text = offer.schema or TYPES.generate_msgdef(offer.type, ros_version=2)[0]
        schema = foxglove.Schema(name=offer.type, encoding="ros2msg", data=text.encode())
        return foxglove.Channel(offer.topic, schema=schema, message_encoding="cdr", context=self.context)

    def on_subscribe(self, client, channel):
        self.subscribed.append(channel.topic)
        self.owed += [channel.topic] * self.offers[channel.topic].latched

    def send(self, topic, data=None):
        self.channels[topic].log(data or CDR + bytes(self.offers[topic].size - len(CDR)), log_time=time.time_ns())

    def publish(self):
        began, sent = time.monotonic(), dict.fromkeys(self.offers, 0)
        while not self.stopping.wait(0.005):
            while self.owed:
                self.send(self.owed.pop())
            for topic, offer in self.offers.items():
                while sent[topic] < (time.monotonic() - began) * offer.rate_hz:
                    self.send(topic)
                    sent[topic] += 1


@contextmanager
def bridge(*offers):
    running = Bridge(offers)
    server = foxglove.start_server(host="127.0.0.1", port=0, context=running.context, server_listener=running)
    running.url = f"ws://127.0.0.1:{server.port}"
    publisher = threading.Thread(target=running.publish)
    publisher.start()
    try:
        yield running
    finally:
        running.stopping.set()
        publisher.join()
        server.stop()


ROBOT = (
    Offer("/odom", "nav_msgs/msg/Odometry", 720, 50),
    Offer("/cmd_vel", "geometry_msgs/msg/Twist", 52, 20),
    Offer("/camera/image_raw", "sensor_msgs/msg/Image", 500_000, 20),
    Offer("/camera/thumbnail", "sensor_msgs/msg/CompressedImage", 5_000, 10),
    Offer("/points", "sensor_msgs/msg/PointCloud2", 300_000, 10),
    Offer("/rear/image_raw", "sensor_msgs/msg/Image"),
    Offer("/map", "nav_msgs/msg/OccupancyGrid", 8_000_000, latched=1),
    Offer("/tf_static", "tf2_msgs/msg/TFMessage", 200, latched=3),
    Offer("/estop", "std_msgs/msg/Bool"),
    Offer("/goal_pose", "geometry_msgs/msg/PoseStamped"),
)
