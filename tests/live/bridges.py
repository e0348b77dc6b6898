"""Two stand-ins for a robot's bridge, on loopback: the real foxglove-sdk server, and a mock that can misbehave."""

import asyncio
import base64
import json
import socket
import struct
import threading
from typing import NamedTuple

import foxglove
from foxglove.websocket import ServerListener
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from scenes import START_NS, Raw, in_order, messages_of, ns
from served import eventually


class Kind(NamedTuple):
    """A channel."""

    topic: str
    encoding: str = "json"
    schema_name: str = ""
    schema_encoding: str = ""
    schema: bytes = b""


class Sent(NamedTuple):
    kind: Kind
    time_ns: int
    data: bytes


def sent(scene, start_ns=START_NS):
    def one(time, topic, payload):
        if not isinstance(payload, Raw):
            return Sent(Kind(topic), ns(time, start_ns), json.dumps(payload).encode())
        schema = (payload.schema_name, "ros2msg", payload.schema.encode()) if payload.schema else (payload.schema_name,)
        return Sent(Kind(topic, payload.encoding, *schema), ns(time, start_ns), payload.data)

    return [one(*message) for message in in_order(scene)]


def recorded(path):
    def kind(schema, channel):
        described = (schema.name, schema.encoding, schema.data) if schema else ()
        return Kind(channel.topic, channel.message_encoding, *described)

    return [Sent(kind(*described), message.log_time, message.data) for *described, message in messages_of(path)]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Bridge:
    subscribed: set
    """Topics."""

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.port}"

    def offer(self, messages, unwanted=()):
        """Advertises their channels, and waits for the subscriptions."""
        kinds = list(dict.fromkeys(message.kind for message in messages))
        self.advertise(kinds)
        eventually(lambda: {kind.topic for kind in kinds} - set(unwanted) <= self.subscribed)


class SdkBridge(Bridge, ServerListener):
    def __init__(self, port=0):
        self.subscribed, self._channels, self._context = set(), {}, foxglove.Context()
        self.subscriptions = set()
        self._server = foxglove.start_server(host="127.0.0.1", port=port, server_listener=self, context=self._context)
        self.port = self._server.port

    def on_subscribe(self, client, channel):
        self.subscribed.add(channel.topic)
        self.subscriptions.add((client.id, channel.topic))

    def advertise(self, kinds):
        for kind in (kind for kind in kinds if kind not in self._channels):
            schema = foxglove.Schema(name=kind.schema_name, encoding=kind.schema_encoding, data=kind.schema)
            self._channels[kind] = foxglove.Channel(
                kind.topic,
                schema=schema,
                message_encoding=kind.encoding,
                context=self._context,
            )

    def withdraw(self, topic):
        self.subscribed.discard(topic)
        for kind in [kind for kind in self._channels if kind.topic == topic]:
            self._channels.pop(kind).close()

    def send(self, messages):
        for kind, time_ns, data in messages:
            self._channels[kind].log(data, log_time=time_ns)

    def stop(self):
        self._server.stop()


class MockBridge(Bridge):
    """Speaks only the old subprotocol. `heard` is every data frame that a client sent."""

    def __init__(self, port=0):
        self.heard, self._ids, self._subscriptions, self._client, self._count = [], {}, {}, None, 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

        async def listen():
            subprotocols = ["foxglove.websocket.v1"]
            return await serve(self._serve, "127.0.0.1", port, subprotocols=subprotocols, ping_interval=None)

        self._server = self._run(listen())
        self.port = self._server.sockets[0].getsockname()[1]

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    @property
    def subscribed(self):
        return {kind.topic for kind, number in list(self._ids.items()) if number in self._subscriptions}

    async def _serve(self, client):
        self._client, self._subscriptions = client, {}
        offers = ["clientPublish", "parameters", "parametersSubscribe", "services", "connectionGraph", "assets", "time"]
        try:
            await client.send(json.dumps({"op": "serverInfo", "name": "mock", "capabilities": offers}))
            await client.send(self._advertisement(list(self._ids)))
            async for frame in client:
                self.heard.append(frame)
                request = json.loads(frame)
                ended = request.get("subscriptionIds", ())
                kept = {channel: number for channel, number in self._subscriptions.items() if number not in ended}
                self._subscriptions = kept | {s["channelId"]: s["id"] for s in request.get("subscriptions", ())}
        except ConnectionClosed:
            pass

    def _advertisement(self, kinds):
        def channel(kind):
            # The old protocol leaves the schema's encoding to be inferred.
            schema = base64.b64encode(kind.schema) if kind.encoding == "protobuf" else kind.schema
            names = {"topic": kind.topic, "encoding": kind.encoding, "schemaName": kind.schema_name}
            return {"id": self._ids[kind], "schema": schema.decode(), **names}

        return json.dumps({"op": "advertise", "channels": [channel(kind) for kind in kinds]})

    def raw(self, *frames):
        async def send():
            for frame in frames:
                await self._client.send(frame)

        eventually(lambda: self._client)
        self._run(send())

    def advertise(self, kinds):
        if new := [kind for kind in kinds if kind not in self._ids]:
            self._ids = self._ids | {kind: self._count + index for index, kind in enumerate(new)}
            self._count += len(new)
            self.raw(self._advertisement(new))

    def withdraw(self, topic):
        gone = [self._ids.pop(kind) for kind in list(self._ids) if kind.topic == topic]
        self.raw(json.dumps({"op": "unadvertise", "channelIds": gone}))

    def send(self, messages):
        wanted = [(self._subscriptions.get(self._ids[kind]), time_ns, data) for kind, time_ns, data in messages]
        self.raw(*(struct.pack("<BIQ", 1, number, at) + data for number, at, data in wanted if number is not None))

    def trickle(self, frame, seconds):
        """One short frame, a byte at a time, during which no ping is answered."""

        async def send():
            transport = self._client.transport
            transport.pause_reading()
            for byte in bytes([0x82, len(frame)]) + frame:
                transport.write(bytes([byte]))
                await asyncio.sleep(seconds / len(frame))
            transport.resume_reading()

        self._run(send())

    def _drop(self, how):
        async def drop():
            how(self._client.transport)
            self._client, self._subscriptions = None, {}

        self._run(drop())

    def freeze(self):
        """The connection stays open, and nothing on it is read or answered again. A new one is served."""
        self._drop(lambda transport: transport.pause_reading())

    def cut(self):
        self._drop(lambda transport: transport.abort())

    def stop(self):
        async def stop():
            for client in self._server.connections:
                client.transport.abort()
            self._server.close()
            await self._server.wait_closed()

        if not self._loop.is_closed():
            self._run(stop())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
