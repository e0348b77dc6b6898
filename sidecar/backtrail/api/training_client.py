"""The client's calls for training data. They wait for as long as the sidecar works on them."""

from __future__ import annotations

from collections.abc import Iterable

from backtrail.api.grpc.connection import Connection
from backtrail.model.v1 import curation_pb2 as pb
from backtrail.workbench import paths
from backtrail.workbench.paths import StrPath, storable
from backtrail.workbench.training import training_requests


class TrainingCalls:
    _connection: Connection

    def curate(self, spec: StrPath | None = None, *, like: str | None = None) -> pb.Slice:
        """As `backtrail.curate`. `spec` is a file on this machine, and `like` an id in the sidecar's workspace."""
        text = "" if spec is None else paths.read_settings(paths.absolute(spec))
        request = pb.CurateRequest(spec=text, like=storable(like or ""))
        return self._connection.call("Curate", request, pb.CurateResponse, None).slice

    def check_slice(self, slice_id: str = "") -> pb.CheckSliceResponse:
        """As `backtrail.check_slice`, by id."""
        request = pb.CheckSliceRequest(id=storable(slice_id))
        return self._connection.call("CheckSlice", request, pb.CheckSliceResponse, None)

    def export(
        self,
        slice_id: str = "",
        *,
        out: StrPath,
        format: str = "lerobot",
        video: bool = True,
        allow_outdated: bool = False,
        skip_missing: bool = False,
    ) -> pb.ExportSliceResponse:
        """As `backtrail.export`. `out` is on the sidecar's machine: a name, or a path in a folder that it allows."""
        request = training_requests.export_request(slice_id, out, format, video, allow_outdated, skip_missing)
        return self._connection.call("ExportSlice", request, pb.ExportSliceResponse, None)

    def plan_uploads(
        self,
        *,
        max_bytes: int | str | None = None,
        max_requests: int | None = None,
        safety: Iterable[str] = (),
        low_confidence: float | None = None,
        assumed_bytes: int | str | None = None,
        pulled: Iterable[str] = (),
    ) -> pb.PlanUploadsResponse:
        """As `backtrail.plan_uploads`."""
        request = training_requests.uploads_request(
            max_bytes, max_requests, safety, low_confidence, assumed_bytes, pulled
        )
        return self._connection.call("PlanUploads", request, pb.PlanUploadsResponse, None)
