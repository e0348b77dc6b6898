"""Clips in a bucket: their keys, putting one there in parts, fetching one, and removing a tenant's."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from backtrail.model.errors import AccessError, BacktrailError, ConfigError, InputError
from backtrail.model.s3_settings import S3
from backtrail.model.settings import load_settings
from backtrail.workbench.kept import buckets, homes

# The least that S3 takes, so that a break in a poor link costs little.
PART_BYTES = 5 << 20
_CHANGED = "The clip changed while it was being sent."


def location(prefix: str, folder: str, incident_id: str, sha256: str) -> str:
    """With the digest in its name, no upload replaces another, and `sha256sum` checks a copy."""
    return f"{prefix.rstrip('/')}/{folder}/{incident_id}-{sha256}.mcap"


class ClipObject:
    def __init__(self, settings: S3, url: str) -> None:
        self.url, self._client = url, buckets.client(settings)
        self._place = dict(zip(("Bucket", "Key"), buckets.split(url), strict=True))

    def size_bytes(self) -> int:
        with buckets.reaching(self.url):
            return int(self._client.head_object(**self._place)["ContentLength"])

    def pieces(self) -> Iterator[bytes]:
        with buckets.reaching(self.url):
            body = self._client.get_object(**self._place)["Body"]
            try:
                yield from body.iter_chunks(1 << 20)
            finally:
                body.close()

    def put(
        self, file: BinaryIO, size: int, sha256: str, begun: str, keep: Callable[[str], None], go_on: Callable[[], None]
    ) -> None:
        """`begun` is the id of a multipart upload to go on with, and `keep` is given that of a new one."""
        file.seek(0)
        if size <= PART_BYTES:
            if hashlib.sha256(data := file.read(PART_BYTES)).hexdigest() != sha256:
                raise InputError(_CHANGED)
            with self._putting():
                self._client.put_object(**self._place, **_checked(data))
            return
        sent = self._parts(begun) if begun else None
        if begun and not sent and self._is_there(size):
            return
        with self._putting():
            if not sent:
                self.abandon(begun)
                sent, begun = {}, self._client.create_multipart_upload(**self._place)["UploadId"]
                keep(begun)
            place, whole, parts = {**self._place, "UploadId": begun}, hashlib.sha256(), []
            for number, data in enumerate(iter(lambda: file.read(PART_BYTES), b""), 1):
                go_on()
                whole.update(data)
                part = sent.get(number)
                if part is None or part["Size"] != len(data):
                    part = self._client.upload_part(**place, PartNumber=number, **_checked(data))
                parts.append({"PartNumber": number, "ETag": part["ETag"]})
            if whole.hexdigest() != sha256:
                self.abandon(begun)
                raise InputError(_CHANGED)
            self._client.complete_multipart_upload(**place, MultipartUpload={"Parts": parts})

    def abandon(self, begun: str) -> None:
        """Parts that stay behind are invisible, and still cost money."""
        if begun:
            with suppress(BacktrailError), buckets.reaching(self.url):
                self._client.abort_multipart_upload(**self._place, UploadId=begun)

    @contextmanager
    def _putting(self) -> Iterator[None]:
        """Only a fault of this one clip may be an `InputError`, since each try at that is paid for."""
        with buckets.reaching(self.url):
            try:
                yield
            except self._client.exceptions.ClientError as error:
                code = error.response.get("Error", {}).get("Code")
                if code == "BadDigest":
                    raise InputError("It was damaged on its way, and the bucket refused it.") from None
                if code == "NoSuchBucket":
                    raise ConfigError(f"The bucket of {self.url} does not exist. Check `to` under [uploads].") from None
                raise

    def _parts(self, begun: str) -> dict[int, Any]:
        with suppress(InputError), buckets.reaching(self.url):
            pages = self._client.get_paginator("list_parts").paginate(**self._place, UploadId=begun)
            return {part["PartNumber"]: part for page in pages for part in page.get("Parts", ())}
        return {}

    def _is_there(self, size: int) -> bool:
        """A robot's keys need not let it look."""
        with suppress(InputError, AccessError):
            return self.size_bytes() == size
        return False


def _checked(data: bytes) -> dict[str, Any]:
    """Every S3-compatible server knows this checksum, and refuses a body that does not have it."""
    return {"Body": data, "ContentMD5": base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()}


def count(workspace: Path, tenant: str) -> int:
    """Of a tenant's objects in the hub's bucket, with their older versions and unfinished uploads."""
    return len(_removals(workspace, tenant))


def remove(workspace: Path, tenant: str) -> None:
    for url, call, arguments in _removals(workspace, tenant):
        with buckets.reaching(url):
            call(**arguments)


def _removals(workspace: Path, tenant: str) -> list[tuple[str, Any, dict[str, str]]]:
    settings = load_settings(workspace)
    if not settings.uploads.bucket:
        return []
    url = f"{settings.uploads.bucket.rstrip('/')}/{homes.file_name(tenant)}/"
    client, (bucket, prefix), found = buckets.client(settings.s3), buckets.split(url), []
    for listing, names, part, call in (
        ("list_object_versions", ("Versions", "DeleteMarkers"), "VersionId", client.delete_object),
        ("list_multipart_uploads", ("Uploads",), "UploadId", client.abort_multipart_upload),
    ):
        with buckets.reaching(url):
            pages = list(client.get_paginator(listing).paginate(Bucket=bucket, Prefix=prefix))
        listed = (each for page in pages for name in names for each in page.get(name, ()))
        own = (each for each in listed if each["Key"].startswith(prefix))
        found += [(url, call, {"Bucket": bucket, "Key": each["Key"], part: each[part]}) for each in own]
    return found
