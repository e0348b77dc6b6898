"""The client's calls for bundles and retention."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from backtrail.api.grpc.connection import Connection
from backtrail.model.errors import InputError, UnavailableError
from backtrail.model.v1 import bundle_pb2 as bundles
from backtrail.model.v1 import retention_pb2 as retention
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.workbench import paths
from backtrail.workbench.paths import StrPath, storable

_CHUNK_BYTES = 256 << 10


class StorageCalls:
    _connection: Connection
    _timeout_s: float

    def bundle(self, incident_ids: str | Sequence[str] | None, out: StrPath) -> bundles.BundleContents:
        """As `backtrail.bundle`. It writes the whole file or nothing."""
        out_file, ids = paths.absolute(out), [incident_ids] if isinstance(incident_ids, str) else incident_ids
        paths.check_zip_output(out_file, [], "bundle")
        request = bundles.DownloadBundleRequest(ids=map(storable, ids or ()), all=ids is None)
        chunks = self._connection.stream("DownloadBundle", request, bundles.DownloadBundleResponse)
        try:
            first = next(chunks)

            def whole() -> Iterator[bytes]:
                received = 0
                for chunk in chain([first], chunks):
                    received += len(chunk.data)
                    yield chunk.data
                if received != first.contents.size_bytes:
                    raise UnavailableError(f"The bundle was cut short, so {out_file} was not written. Try again.")

            paths.write_whole_bytes(out_file, whole())
        finally:
            chunks.cancel()
        return first.contents

    def import_bundle(self, file: StrPath) -> bundles.ImportBundleResponse:
        """As `backtrail.import_bundle`. The file is on this machine."""
        path = paths.absolute(file)
        try:
            with path.open("rb") as opened:
                pieces = (
                    bundles.ImportBundleRequest(data=each) for each in iter(lambda: opened.read(_CHUNK_BYTES), b"")
                )
                return self._connection.send("ImportBundle", pieces, bundles.ImportBundleResponse)
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None

    def disk_use(self) -> retention.DiskUse:
        """As `backtrail.disk_use`."""
        request = retention.GetDiskUseRequest()
        return self._connection.call("GetDiskUse", request, retention.GetDiskUseResponse, self._timeout_s).use

    def sweep(self, *, dry_run: bool = False) -> retention.SweepResponse:
        """As `backtrail.sweep`."""
        return self._connection.call("Sweep", retention.SweepRequest(dry_run=dry_run), retention.SweepResponse, None)

    def pin(self, incident_id: str, *, unpin: bool = False) -> Incident:
        """As `backtrail.pin`."""
        request = retention.PinRequest(id=storable(incident_id), unpin=unpin)
        return self._connection.call("Pin", request, retention.PinResponse, None).incident
