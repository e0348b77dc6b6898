"""A real S3-compatible server on loopback, for the `s3` fixture."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

KEY_ID, SECRET = "backtrail-tests", "only-for-this-server"
_PORTS = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


@dataclass(frozen=True)
class Bucket:
    """`client` is boto3's own, and so an independent reader."""

    name: str
    endpoint: str
    client: object

    def url(self, key=""):
        return f"s3://{self.name}/{key}"

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def upload(self, folder, prefix=""):
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            self.put(f"{prefix}{path.relative_to(folder).as_posix()}", path.read_bytes())

    def keys(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return [each["Key"] for page in pages for each in page.get("Contents", ())]


def program():
    return shutil.which("weed") or shutil.which("weed", path=Path(__file__).parents[1] / ".seaweedfs" / "bin")


@cache
def client_of(endpoint):
    import boto3.session
    from botocore.config import Config

    config = Config(retries={"max_attempts": 0}, proxies={}, request_checksum_calculation="when_required")
    return boto3.session.Session(KEY_ID, SECRET, region_name="us-east-1").client(
        "s3", endpoint_url=endpoint, config=config
    )


@contextmanager
def running():
    """Its endpoint, once it takes objects."""
    with ExitStack() as held:
        ports = [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in _PORTS]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        owner = {"name": "tests", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [owner]}))
        flags = (
            "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -dir=. -s3 -s3.config=s3.json "
            "-s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock -volume.max=2000 "
            "-master.volumeSizeLimitMB=64 -volume.minFreeSpace=10MiB"
        )
        command = [program(), f"-logdir={folder}", "server", *flags.split(), *map("{}={}".format, _PORTS, ports)]
        environment = {"HOME": folder, "PATH": os.defpath, "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server:
            try:
                _wait(endpoint := f"http://127.0.0.1:{ports[-2]}", server, Path(log.name))
                yield endpoint
            finally:
                server.kill()
                for port in ports:
                    for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                        left.unlink()


def _wait(endpoint, server, log):
    from botocore.exceptions import BotoCoreError, ClientError

    client, deadline = client_of(endpoint), time.monotonic() + 120
    while True:
        try:
            client.create_bucket(Bucket=(name := f"ready-{os.urandom(4).hex()}"))
            # After its first object, a new SeaweedFS takes no other until it is 15 s old.
            for key in ("first", "second"):
                client.put_object(Bucket=name, Key=key, Body=bytes(4096))
            return
        except (BotoCoreError, ClientError):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.1)
