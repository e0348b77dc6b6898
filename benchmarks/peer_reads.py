"""What the peers that are libraries are timed on: `peer_reads.py baglab|zstd FILE`, or `receive URL`."""

import json
import struct
import sys
from importlib import import_module
from pathlib import Path

CHUNK, DATA_END = 0x06, 0x0F


def baglab(path: str) -> None:
    fields = {"/cmd_vel": ["linear.x", "angular.z"], "/odom": ["twist.twist.linear.x"], "/estop": ["data"]}
    tables = import_module("baglab_mcap_backend").BagReader(path).read_topics(list(fields), fields)
    if set(tables) != set(fields):
        raise SystemExit("baglab did not read every topic")


def zstd(path: str) -> None:
    """Decompresses every chunk on one core and does nothing else, not even a CRC."""
    decompressor = import_module("zstandard").ZstdDecompressor()
    with Path(path).open("rb") as file:
        file.seek(8)
        while (head := struct.unpack("<BQ", file.read(9)))[0] != DATA_END:
            if head[0] != CHUNK:
                file.seek(head[1], 1)
                continue
            record = memoryview(file.read(head[1]))
            size, name_length = struct.unpack_from("<Q4xI", record, 16)
            decompressor.decompress(record[40 + name_length :], max_output_size=size)


def receive(url: str) -> None:
    """Subscribes to all of a bridge's topics, and throws every message away."""
    connect = import_module("websockets.sync.client").connect
    with connect(url, subprotocols=["foxglove.sdk.v1"], compression=None, max_size=None, proxy=None) as socket:
        for frame in socket:
            if isinstance(frame, str) and (channels := json.loads(frame).get("channels")):
                wanted = [{"id": channel["id"], "channelId": channel["id"]} for channel in channels]
                socket.send(json.dumps({"op": "subscribe", "subscriptions": wanted}))


if __name__ == "__main__":
    {"baglab": baglab, "zstd": zstd, "receive": receive}[sys.argv[1]](sys.argv[2])
