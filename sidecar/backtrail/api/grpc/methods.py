"""The methods: the sidecar's own, health and reflection."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, cast

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.message import Message
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from backtrail.api.grpc.calls import Method
from backtrail.model.errors import UsageError, WorkspaceError
from backtrail.model.v1 import (
    alert_pb2,
    ask_pb2,
    bundle_pb2,
    curation_pb2,
    group_pb2,
    hub_pb2,
    job_pb2,
    memory_pb2,
    retention_pb2,
    token_pb2,
    upload_pb2,
    value_pb2,
)
from backtrail.model.v1 import service_pb2 as api
from backtrail.workbench.sidecar import Sidecar

SERVICE = "backtrail.v1.BacktrailService"
CHUNK_BYTES = 256 << 10


def sidecar_methods(sidecar: Sidecar) -> dict[str, Method]:
    """A part of the sidecar is reached only inside a call, since a tenant is refused the parts that it lacks."""

    def single(request: type[Message], call: Callable[[Any], Message], kind: str = "short calls") -> Method:
        return Method(kind, request, lambda given, _: [call(given)])

    methods = {
        "Push": Method("push streams", api.PushRequest, lambda batches, _: map(sidecar.push, batches), True),
        "ReportOutcome": single(api.ReportOutcomeRequest, sidecar.report_outcome),
        "Save": single(api.SaveRequest, sidecar.save),
        "AttributeRecording": single(api.AttributeRecordingRequest, sidecar.attribute_recording, "attributions"),
        "ListIncidents": single(api.ListIncidentsRequest, sidecar.list_incidents),
        "GetIncident": single(api.GetIncidentRequest, sidecar.get_incident),
        "AddReview": single(api.AddReviewRequest, sidecar.add_review),
        "AddNote": single(api.AddNoteRequest, sidecar.add_note),
        "Resolve": single(memory_pb2.ResolveRequest, sidecar.resolve),
        "FindSimilar": single(memory_pb2.FindSimilarRequest, sidecar.find_similar),
        "GetStats": single(memory_pb2.GetStatsRequest, sidecar.get_stats),
        "WatchIncidents": Method("watches", api.WatchIncidentsRequest, partial(_watch, sidecar)),
        "DownloadClip": Method("downloads", api.DownloadClipRequest, partial(_download, sidecar)),
        "Ask": single(ask_pb2.AskRequest, lambda given: sidecar.questions.ask(given), "outbound calls"),
        "SendAlerts": single(alert_pb2.SendAlertsRequest, lambda given: sidecar.alerter.send(given), "outbound calls"),
        "DownloadBundle": Method(
            "downloads", bundle_pb2.DownloadBundleRequest, lambda given, _: sidecar.bundler.download(given)
        ),
        "ImportBundle": Method("downloads", bundle_pb2.ImportBundleRequest, partial(_import, sidecar), True),
        "GetDiskUse": single(retention_pb2.GetDiskUseRequest, lambda given: sidecar.sweeper.disk_use(given)),
        "Sweep": single(retention_pb2.SweepRequest, lambda given: sidecar.sweeper.sweep(given)),
        "Pin": single(retention_pb2.PinRequest, lambda given: sidecar.sweeper.pin(given)),
        "Curate": single(curation_pb2.CurateRequest, lambda given: sidecar.training.curate(given), "training calls"),
        "CheckSlice": single(
            curation_pb2.CheckSliceRequest, lambda given: sidecar.training.check_slice(given), "training calls"
        ),
        "ExportSlice": single(
            curation_pb2.ExportSliceRequest, lambda given: sidecar.training.export_slice(given), "training calls"
        ),
        "PlanUploads": single(
            curation_pb2.PlanUploadsRequest, lambda given: sidecar.training.plan_uploads(given), "training calls"
        ),
        "GuestPush": Method("guest streams", api.GuestPushRequest, lambda each, _: map(sidecar.guest_push, each), True),
        "RevokeToken": single(token_pb2.RevokeTokenRequest, sidecar.revoke_token, "revocations"),
        "Sync": single(hub_pb2.SyncRequest, sidecar.sync, "batches from robots"),
        "UploadClip": single(upload_pb2.UploadClipRequest, sidecar.upload_clip, "pieces of clips"),
        "ExchangeFirings": single(group_pb2.ExchangeFiringsRequest, sidecar.exchange_firings, "calls from groups"),
        "ListRobots": single(hub_pb2.ListRobotsRequest, sidecar.list_robots),
        "StartJob": single(job_pb2.StartJobRequest, lambda given: sidecar.jobs.start(given)),
        "GetJob": single(job_pb2.GetJobRequest, lambda given: sidecar.jobs.get(given)),
        "ListJobs": single(job_pb2.ListJobsRequest, lambda given: sidecar.jobs.list(given)),
        "CancelJob": single(job_pb2.CancelJobRequest, lambda given: sidecar.jobs.cancel(given)),
        "ResumeJob": single(job_pb2.ResumeJobRequest, lambda given: sidecar.jobs.resume(given)),
        "DownloadJobFile": Method(
            "downloads", job_pb2.DownloadJobFileRequest, lambda given, _: sidecar.jobs.download(given)
        ),
        "GetValue": single(value_pb2.GetValueRequest, lambda given: sidecar.jobs.value(given)),
        "GetStatus": single(api.GetStatusRequest, lambda _: sidecar.status()),
    }
    return {f"/{SERVICE}/{name}": method for name, method in methods.items()}


def _watch(sidecar: Sidecar, request: api.WatchIncidentsRequest, context: grpc.ServicerContext) -> Iterable[Message]:
    watch = sidecar.watch(request)
    if not context.add_callback(watch.close):
        watch.close()
    return watch


def _download(sidecar: Sidecar, request: api.DownloadClipRequest, _context: object) -> Iterator[Message]:
    path = sidecar.clip_file(request.id)
    try:
        with path.open("rb") as file:
            total = os.fstat(file.fileno()).st_size
            if request.offset > total:
                raise UsageError(f"The offset {request.offset:,} is past the clip's {total:,} bytes. Start from 0.")
            file.seek(request.offset)
            # Even with nothing left, one response gives the size.
            yield api.DownloadClipResponse(data=file.read(CHUNK_BYTES), total_bytes=total)
            while data := file.read(CHUNK_BYTES):
                yield api.DownloadClipResponse(data=data, total_bytes=total)
    except OSError as error:
        raise WorkspaceError(f"{path} cannot be read: {error.strerror}. Check its permissions and its disk.") from None


def _import(sidecar: Sidecar, requests: Iterable[bundle_pb2.ImportBundleRequest], _context: object) -> list[Message]:
    return [sidecar.bundler.take(request.data for request in requests)]


def health_methods(servicer: health.HealthServicer) -> dict[str, Method]:
    request = health_pb2.HealthCheckRequest
    return {
        f"/{health.SERVICE_NAME}/Check": Method("short calls", request, lambda *call: [servicer.Check(*call)]),
        f"/{health.SERVICE_NAME}/Watch": Method("probes", request, servicer.Watch),
    }


def reflection_methods() -> dict[str, Method]:
    """The library has only v1alpha. v1 is the same messages under another package."""
    pool = descriptor_pool.DescriptorPool()
    for module in (api, health_pb2, reflection_pb2):
        _add_with_imports(pool, module.DESCRIPTOR)
    v1 = descriptor_pb2.FileDescriptorProto.FromString(reflection_pb2.DESCRIPTOR.serialized_pb)
    _drop_alpha(v1)
    pool.Add(v1)
    names = [reflection.SERVICE_NAME, reflection.SERVICE_NAME.replace("v1alpha", "v1")]
    servicer = reflection.ReflectionServicer([SERVICE, health.SERVICE_NAME, *names], cast(Any, _WithMethods(pool)))
    method = Method("probes", reflection_pb2.ServerReflectionRequest, servicer.ServerReflectionInfo, takes_stream=True)
    return {f"/{name}/ServerReflectionInfo": method for name in names}


def _add_with_imports(pool: descriptor_pool.DescriptorPool, file: Any) -> None:
    for imported in file.dependencies:
        _add_with_imports(pool, imported)
    pool.AddSerializedFile(file.serialized_pb)


class _WithMethods:
    """A pool that also finds a method's file, which `grpcurl describe` asks for and protobuf's own cannot do."""

    def __init__(self, pool: descriptor_pool.DescriptorPool) -> None:
        self._pool = pool

    def __getattr__(self, name: str) -> object:
        return getattr(self._pool, name)

    def FindFileContainingSymbol(self, symbol: str) -> object:
        try:
            return self._pool.FindFileContainingSymbol(symbol)
        except KeyError:
            return self._pool.FindMethodByName(symbol).containing_service.file


def _drop_alpha(file: descriptor_pb2.FileDescriptorProto) -> None:
    file.name, file.package = "grpc/reflection/v1/reflection.proto", "grpc.reflection.v1"
    file.ClearField("options")
    for field in (field for message in file.message_type for field in message.field if field.type_name):
        field.type_name = field.type_name.replace("v1alpha", "v1")
    for method in file.service[0].method:
        method.input_type = method.input_type.replace("v1alpha", "v1")
        method.output_type = method.output_type.replace("v1alpha", "v1")
