"""A viewer written from the protocol alone. It knows a topic's type only from what the port advertises."""

import base64
import json
import struct
import threading
from contextlib import suppress
from typing import Any, NamedTuple

import jsonschema
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from served import eventually

SUBPROTOCOLS = ["foxglove.sdk.v1", "foxglove.websocket.v1"]


class Refused(Exception):
    pass


class Heard(NamedTuple):
    topic: str
    time_ns: int
    data: bytes
    clock_ns: int
    """The viewer's clock when it arrived."""
    value: Any


def decoder(encoding, name, schema):
    if encoding == "protobuf":
        pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(schema).file:
            pool.Add(file)
        return message_factory.GetMessageClass(pool.FindMessageTypeByName(name)).FromString
    if encoding != "json":
        return lambda data: None
    if not schema:
        return json.loads
    validator = jsonschema.Draft202012Validator(json.loads(schema))

    def checked(data):
        validator.validate(value := json.loads(data))
        return value

    return checked


def dial(address, query="", subprotocols=SUBPROTOCOLS, scheme="ws", **options):
    return connect(f"{scheme}://{address}/{query}", subprotocols=subprotocols, proxy=None, max_size=None, **options)


class Viewer:
    def __init__(self, address, **options):
        self.socket = dial(address, **options).__enter__()
        self.info, self.channels, self.services, self.statuses, self.heard, self.clock = None, {}, {}, [], [], []
        self._subscriptions, self._answers, self._calls, self._reading = [], {}, 0, threading.Event()
        self._reading.set()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()
        eventually(lambda: self.services and self.channels)

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self._reading.set()
        self.socket.close()
        self._thread.join()

    @property
    def is_closed(self):
        return not self._thread.is_alive()

    def stall(self):
        self._reading.clear()

    def resume(self):
        self._reading.set()

    def _listen(self):
        with suppress(ConnectionClosed):
            for frame in self.socket:
                self._notice(json.loads(frame)) if isinstance(frame, str) else self._binary(frame)
                self._reading.wait()

    def _notice(self, notice):
        match notice["op"]:
            case "serverInfo":
                self.info = notice
            case "advertise":
                assert not self.channels.keys() & {each["topic"] for each in notice["channels"]}
                self.channels = self.channels | {each["topic"]: each for each in notice["channels"]}
            case "unadvertise":
                self.channels = {t: each for t, each in self.channels.items() if each["id"] not in notice["channelIds"]}
            case "advertiseServices":
                self.services = {each["name"]: each for each in notice["services"]}
            case "serviceCallFailure":
                self._answers[notice["callId"]] = Refused(notice["message"])
            case "status":
                self.statuses.append(notice["message"])

    def _binary(self, frame):
        if frame[0] == 1:
            number, time_ns = struct.unpack_from("<IQ", frame, 1)
            topic, decode = self._subscriptions[number]
            self.heard.append(Heard(topic, time_ns, frame[13:], (self.clock or [0])[-1], decode(frame[13:])))
        elif frame[0] == 2:
            self.clock.append(struct.unpack_from("<Q", frame, 1)[0])
        else:
            opcode, _, call, length = struct.unpack_from("<BIII", frame)
            assert (opcode, frame[13 : 13 + length]) == (3, b"json")
            self._answers[call] = frame[13 + length :]

    def subscribe(self, *topics):
        """Returns once the port has taken the subscriptions."""
        wanted = []
        for topic in topics:
            channel = eventually(lambda topic=topic: self.channels.get(topic))
            schema = channel["schema"].encode()
            schema = base64.b64decode(schema) if channel["encoding"] == "protobuf" else schema
            wanted.append({"id": len(self._subscriptions), "channelId": channel["id"]})
            self._subscriptions.append((topic, decoder(channel["encoding"], channel["schemaName"], schema)))
        self.socket.send(json.dumps({"op": "subscribe", "subscriptions": wanted}))
        self.call("status")
        return self

    def unsubscribe(self, topic):
        ids = [number for number, (name, _) in enumerate(self._subscriptions) if name == topic]
        self.socket.send(json.dumps({"op": "unsubscribe", "subscriptionIds": ids}))
        self.call("status")

    def ask(self, service_id, body, encoding=b"json"):
        self._calls += 1
        self.socket.send(struct.pack("<BIII", 2, service_id, self._calls, len(encoding)) + encoding + body)
        return self._calls

    def answer(self, call):
        answer = eventually(lambda: self._answers.get(call))
        if isinstance(answer, Refused):
            raise answer
        return answer

    def call(self, name, **request):
        service = self.services[f"/backtrail/{name}"]
        answer = self.answer(self.ask(service["id"], json.dumps(request).encode()))
        return decoder("json", "", service["response"]["schema"])(answer)

    def settle(self):
        """Returns once the port has acted on all that it was asked before: an update takes a whole turn."""
        for _ in range(2):
            count = len(self.on("/backtrail/updates"))
            self.subscribe("/backtrail/updates").values("/backtrail/updates", count + 1)
        return self

    def on(self, topic):
        return [heard for heard in list(self.heard) if heard.topic == topic]

    def values(self, topic, count=1):
        """All so far, once there are so many."""
        eventually(lambda: len(self.on(topic)) >= count)
        return [heard.value for heard in self.on(topic)]
