"""Runs the robot and Backtrail, and prints what was seen. It is started in a network that has only loopback."""

import fcntl
import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

from google.protobuf.json_format import MessageToDict

import backtrail
from served import SERVE, eventually

ROS = Path(sys.argv[1])
# Backtrail on ROS's Python, where one package of messages is missing.
BACKTRAIL = (
    f"import sys; sys.path += {sys.path!r}; sys.modules['lifecycle_msgs'] = None; "
    "from backtrail.cli import main; sys.exit(main())"
)
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

assert [name for _, name in socket.if_nameindex()] == ["lo"], "DDS must not reach a real network"
with socket.socket() as any_socket:
    fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 0x1009))  # SIOCSIFFLAGS: up, with multicast
os.environ.pop("PYTHONPATH")
# Shared memory is not bound to the network namespace.
os.environ["FASTDDS_BUILTIN_TRANSPORTS"] = "UDPv4"
os.environ.update(AMENT_PREFIX_PATH=f"{Path.cwd()}/overlay:{ROS}", ROS_DOMAIN_ID="17", ROS_HOME="ros")


def start(*arguments, **streams):
    return subprocess.Popen([ROS / "bin/python", *arguments], **PIPES, **streams)


def tell(word):
    print(word, file=robot.stdin, flush=True)
    return json.loads(robot.stdout.readline())


def topic(name):
    return next((each for each in client.status().topics if each.topic == name), None)


robot = start(Path(__file__).with_name("robot.py"))
tell("hello")
init = start("-c", BACKTRAIL, "init", "--ros2", "--listen=2s", "--yes", "--out=-", stderr=subprocess.STDOUT)
seen = {"init": init.communicate()[0]}
sidecar = start("-c", BACKTRAIL, *SERVE[2:], "--ros2")
with backtrail.Client(re.search(r"grpc://(\S+)", sidecar.stdout.readline())[1]) as client:
    eventually(lambda: topic("/estop").problems and topic("/cmd_vel").messages > 100)
    seen["early"] = MessageToDict(client.status(), preserving_proto_field_name=True)
    tell("late")
    eventually(lambda: topic("/estop").messages and tell("look")["matched"] == [2, 1])
    seen["graph"] = tell("count")
    eventually(lambda: topic("/mixed").messages > 20)
    tell("stop")
    eventually(lambda: client.status().counters.clips_written)
    tell("leave")
    eventually(lambda: topic("/cmd_vel").problems)
    seen["late"] = MessageToDict(client.status(), preserving_proto_field_name=True)
sidecar.send_signal(signal.SIGTERM)
seen["printed"], seen["code"] = sidecar.stdout.read(), sidecar.wait()
robot.communicate()
print(json.dumps(seen))
