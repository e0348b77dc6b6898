"""The routes that build slices, export them, and plan uploads."""

from __future__ import annotations

from backtrail.api.http.route import Route
from backtrail.model.v1 import curation_pb2 as curation

_GROUP = "Training data"
_CODES = {200: "Done.", 404: "No slice has that id."}

ROUTES = (
    Route(
        "POST",
        "/v1/slices",
        lambda call: call.sidecar.training.curate(call.message(curation.CurateRequest)),
        _GROUP,
        "Curate a slice",
        "Builds a slice from a spec's TOML, or from the defaults, and keeps its manifest in the workspace.",
        takes=curation.CurateRequest,
        gives=curation.CurateResponse,
        example={"spec": "split.eval = 0.1"},
        body_is_optional=True,
        codes=_CODES,
        max_body_bytes=2 << 20,
        lane="training",
    ),
    Route(
        "GET",
        "/v1/slices/check",
        lambda call: call.sidecar.training.check_slice(call.message(curation.CheckSliceRequest)),
        _GROUP,
        "Check a slice",
        "Says how reviews and reruns have outdated the slice `id`, or else the latest.",
        takes=curation.CheckSliceRequest,
        gives=curation.CheckSliceResponse,
        codes=_CODES,
        lane="training",
    ),
    Route(
        "POST",
        "/v1/slices/export",
        lambda call: call.sidecar.training.export_slice(call.message(curation.ExportSliceRequest)),
        _GROUP,
        "Export a slice",
        "Writes it on the sidecar's machine: under the workspace's `exports`, or in a folder of `--allow-export`.",
        takes=curation.ExportSliceRequest,
        gives=curation.ExportSliceResponse,
        example={"out": "week-12", "no_video": True},
        codes={**_CODES, 403: "`out` lies outside the allowed folders."},
        lane="training",
    ),
    Route(
        "POST",
        "/v1/uploads",
        lambda call: call.sidecar.training.plan_uploads(call.message(curation.PlanUploadsRequest)),
        _GROUP,
        "Plan uploads",
        "Chooses the clips and step payloads worth pulling within a budget. It moves nothing.",
        takes=curation.PlanUploadsRequest,
        gives=curation.PlanUploadsResponse,
        example={"max_requests": 20},
        max_body_bytes=16 << 20,
        lane="training",
    ),
)
