"""The routes for bundles and retention."""

from __future__ import annotations

from collections.abc import Iterator

from starlette.responses import Response, StreamingResponse

from backtrail.api.http.route import ZIP, Call, Route
from backtrail.model.v1 import bundle_pb2 as bundles
from backtrail.model.v1 import retention_pb2 as retention
from backtrail.workbench.clips.bundler import MAX_WHOLE_BYTES

_CODES = {200: "Done.", 404: "No incident has that id."}


def _download(call: Call) -> Response:
    ids = [call.incident_id] if call.incident_id else []
    file, contents = call.sidecar.bundler.file(bundles.DownloadBundleRequest(ids=ids, all=not ids))

    def pieces() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(256 << 10), b"")

    name = f"backtrail-{contents.incident_ids[0][:10] if ids and contents.incident_ids else 'all'}.zip"
    headers = {"Content-Length": str(contents.size_bytes), "Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(pieces(), media_type=ZIP, headers=headers)


ROUTES = (
    Route(
        "GET",
        "/v1/incidents/{id}/bundle",
        _download,
        "Bundles",
        "Download a bundle",
        "One ZIP file with the incident's event: its clips, report, config, evidence and checksums.",
        media_types=(ZIP,),
        codes=_CODES,
        lane="bundle",
    ),
    Route(
        "GET",
        "/v1/export",
        _download,
        "Bundles",
        "Download everything",
        "The whole workspace as one bundle.",
        media_types=(ZIP,),
        lane="bundle",
    ),
    Route(
        "POST",
        "/v1/import",
        lambda call: call.sidecar.bundler.take([bytes(call.body)]),
        "Bundles",
        "Import a bundle",
        "The body is the ZIP file. A second time changes nothing.",
        takes_file=ZIP,
        gives=bundles.ImportBundleResponse,
        max_body_bytes=MAX_WHOLE_BYTES,
        too_large="Run `backtrail bundle --import` with --server, which has no such limit.",
        lane="bundle",
    ),
    Route(
        "GET",
        "/v1/disk",
        lambda call: call.sidecar.sweeper.disk_use(call.message(retention.GetDiskUseRequest)),
        "Retention",
        "Get the disk use",
        "What the clips and the store take, beside the limits of `[retention]` in backtrail.toml.",
        gives=retention.GetDiskUseResponse,
    ),
    Route(
        "POST",
        "/v1/sweep",
        lambda call: call.sidecar.sweeper.sweep(call.message(retention.SweepRequest)),
        "Retention",
        "Sweep now",
        "Removes what is over the cap or too old, as the sidecar also does by itself. `dry_run` only says what.",
        takes=retention.SweepRequest,
        gives=retention.SweepResponse,
        example={"dry_run": True},
        body_is_optional=True,
        lane="bundle",
    ),
    Route(
        "POST",
        "/v1/pins",
        lambda call: call.sidecar.sweeper.pin(call.message(retention.PinRequest)),
        "Retention",
        "Pin an incident",
        "Keeps its event and their clips from every sweep. `unpin` undoes that.",
        takes=retention.PinRequest,
        gives=retention.PinResponse,
        example={"id": "3fa9"},
        codes=_CODES,
        lane="bundle",
    ),
)
