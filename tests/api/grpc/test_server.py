"""The gRPC door, as a client that is not ours sees it."""

import os
import queue
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
import trustme
from google.protobuf import descriptor_pool, message_factory
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import backtrail
from backtrail.api.grpc import calls
from backtrail.api.serving import Server
from backtrail.doors.access import Access
from backtrail.model.v1 import service_pb2 as api
from served import TOKEN, WORKSPACE, attributed, eventually, put, serving
from store.stored import incident

OURS = "/backtrail.v1.BacktrailService"
REFLECTIONS = [f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo" for version in ("v1", "v1alpha")]


@contextmanager
def dialled(**options):
    with serving(**options) as (server, client):
        # Without probing, the window stays small, so that a stream which is not read soon stalls.
        settings = [("grpc.enable_http_proxy", 0), ("grpc.http2.bdp_probe", 0)]
        with grpc.insecure_channel(str(server.grpc_address), settings) as channel:
            yield server, client, channel


def failure(channel, method, request=b"", **options):
    with pytest.raises(grpc.RpcError) as raised:
        list(channel.unary_stream(method)(request, timeout=60, **options))
    return raised.value


def test_reflection_is_enough_to_make_a_call():
    put(incident(7))
    with dialled() as (_, _, channel):
        database = ProtoReflectionDescriptorDatabase(channel)
        pool = descriptor_pool.DescriptorPool(database)
        assert len([pool.FindServiceByName(name) for name in database.get_services()]) == 4
        method = pool.FindServiceByName(OURS[1:]).methods_by_name["GetIncident"]
        request, response = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
        call = channel.unary_unary(f"{OURS}/GetIncident", request.SerializeToString, response.FromString)
        assert call(request(id="0")).incident.outcome.time_ns == 7


@pytest.mark.parametrize("method", REFLECTIONS)
def test_both_versions_of_reflection_describe_a_method(method):
    request = reflection_pb2.ServerReflectionRequest(file_containing_symbol="backtrail.v1.BacktrailService.Save")
    with dialled() as (_, _, channel):
        call = channel.unary_unary(method, response_deserializer=reflection_pb2.ServerReflectionResponse.FromString)
        assert b"SaveRequest" in call(request.SerializeToString()).file_descriptor_response.file_descriptor_proto[0]


def test_health_is_serving_until_the_stop():
    with dialled() as (server, _, channel):
        health, states = health_pb2_grpc.HealthStub(channel), health_pb2.HealthCheckResponse
        assert health.Check(health_pb2.HealthCheckRequest(service=OURS[1:])).status == states.SERVING
        watch = health.Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == states.SERVING
        server.stop()
        assert next(watch).status == states.NOT_SERVING


def test_every_method_needs_the_token():
    ours = [f"{OURS}/{name}" for name in api.DESCRIPTOR.services_by_name["BacktrailService"].methods_by_name]
    methods = [*ours, *REFLECTIONS, "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch", "/no/Such"]
    with dialled(access=Access(TOKEN)) as (_, _, channel):
        for metadata in ((), [("authorization", "Bearer wrong")]):
            assert {failure(channel, m, metadata=metadata).code() for m in methods} == {StatusCode.UNAUTHENTICATED}
        right = [("authorization", f"Bearer {TOKEN}")]
        assert failure(channel, "/no/Such", metadata=right).code() == StatusCode.UNIMPLEMENTED
        for method in ours:
            call = channel.unary_stream(method)(b"\xff", metadata=right)
            assert call.code() == StatusCode.INVALID_ARGUMENT


def test_errors_have_their_own_codes():
    Path("bad.toml").write_text("robot_di = 1")
    ask = api.AttributeRecordingRequest
    cases = [
        ("GetIncident", api.GetIncidentRequest(id="f"), StatusCode.NOT_FOUND),
        ("WatchIncidents", api.WatchIncidentsRequest(cursor="x"), StatusCode.INVALID_ARGUMENT),
        ("AttributeRecording", ask(paths=[str(Path.cwd().parent)]), StatusCode.PERMISSION_DENIED),
        ("AttributeRecording", ask(paths=["a"], config_path="bad.toml"), StatusCode.FAILED_PRECONDITION),
        ("DownloadClip", api.DownloadClipRequest(id="0"), StatusCode.UNAVAILABLE),
        ("Save", api.SaveRequest(label="x" * (16 << 20)), StatusCode.RESOURCE_EXHAUSTED),
        ("GetIncident", api.GetIncidentRequest(id="é" * 100_000), StatusCode.NOT_FOUND),
    ]
    with dialled(allowed_folders=[Path.cwd()]) as (_, _, channel):
        put(incident(1, clip={"pending": True}))
        codes = [failure(channel, f"{OURS}/{name}", request.SerializeToString()).code() for name, request, _ in cases]
        assert codes == [code for _, _, code in cases]
        page = [("origin", "https://elsewhere.example")]
        assert failure(channel, f"{OURS}/GetStatus", metadata=page).code() == StatusCode.PERMISSION_DENIED


def test_a_download_resumes_at_an_offset():
    (found,) = attributed(10)
    with dialled(allowed_folders=[Path("runs")]) as (server, _, channel):
        whole = server.sidecar.clip_file(found.id).read_bytes()
        call = channel.unary_stream(
            f"{OURS}/DownloadClip", api.DownloadClipRequest.SerializeToString, api.DownloadClipResponse.FromString
        )
        for offset in (100, len(whole)):
            chunks = list(call(api.DownloadClipRequest(id=found.id, offset=offset)))
            assert (b"".join(chunk.data for chunk in chunks), chunks[0].total_bytes) == (whole[offset:], len(whole))
        assert call(api.DownloadClipRequest(id=found.id, offset=len(whole) + 1)).code() == StatusCode.INVALID_ARGUMENT


def test_a_port_in_use_is_an_error_and_frees_the_workspace():
    with serving() as (first, _):
        with pytest.raises(backtrail.UsageError, match=f"{first.grpc_address}: Address already in use"):
            Server("other", grpc=first.grpc_address)
        Server("other").stop()


def test_tls_serves_only_those_who_trust_it():
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    for pem, name in ((authority.cert_pem, "ca"), (issued.cert_chain_pems[0], "cert"), (issued.private_key_pem, "key")):
        pem.write_to_path(name)
    trustme.CA().private_key_pem.write_to_path("other-key")
    with pytest.raises(backtrail.UsageError, match="not a certificate and its key"):
        Server(WORKSPACE, access=Access(tls_cert=Path("cert"), tls_key=Path("other-key")))
    with serving(access=Access(tls_cert=Path("cert"), tls_key=Path("key"))) as (server, plain):
        url = f"grpcs://{server.grpc_address}"
        with backtrail.Client(url, tls_ca="ca") as trusting, backtrail.Client(url) as doubting:
            assert trusting.status().version == backtrail.__version__
            for client in (plain, doubting):
                with pytest.raises(backtrail.UnavailableError, match="--tls-ca"):
                    client.status()


def test_a_full_house_of_watchers_leaves_other_calls_their_threads():
    with serving() as (_, client):
        watches = [client.watch() for _ in range(32)]
        with pytest.raises(backtrail.UnavailableError, match="32 watches"):
            client.watch()
        put(incident(1))
        assert len(client.list_incidents()) == 1
        assert {next(watch).incident.outcome.time_ns for watch in watches} == {1}
        watches.pop().close()

        def place_is_free():
            try:
                return client.watch()
            except backtrail.UnavailableError:
                return None

        assert eventually(place_is_free).cursor == watches[0].cursor


def test_a_watcher_that_stops_reading_is_cut_off_and_counted_and_slows_nobody(monkeypatch):
    monkeypatch.setattr(calls, "STALL_S", 1.5)
    with dialled() as (_, client, channel):
        stalled = channel.unary_stream(f"{OURS}/WatchIncidents")(b"")
        next(stalled)
        idle = client.watch()
        put(*(incident(n, caveats=[os.urandom(100_000).hex()]) for n in range(60)))
        assert [next(idle).incident.outcome.time_ns for _ in range(60)] == list(range(60))
        eventually(lambda: client.status().counters.stalled_clients)
        with pytest.raises(grpc.RpcError) as cut:
            list(stalled)
        assert (cut.value.code(), client.status().counters.stalled_clients) == (StatusCode.CANCELLED, 1)


def test_a_call_that_never_sends_its_request_is_cut_off(monkeypatch):
    monkeypatch.setattr(calls, "STALL_S", 0.2)
    nothing = queue.SimpleQueue()
    with dialled() as (_, _, channel):
        code = channel.stream_stream(f"{OURS}/GetStatus")(iter(nothing.get, None), timeout=60).code()
        nothing.put(None)
    assert code == StatusCode.CANCELLED
