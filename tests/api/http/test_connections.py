import json
import select
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from backtrail.api.http.connections import Limits
from backtrail.model.v1.service_pb2 import PushResponse

HALF_A_HEAD = b"GET /healthz HTTP/1.1\r\nHost: loc"
HALF_A_BODY = b'POST /sessions/save HTTP/1.1\r\nHost: localhost\r\nContent-Length: 20\r\n\r\n{"la'
DOWNLOAD = b"GET /v1/incidents/a/clip HTTP/1.1\r\nHost: localhost\r\n\r\n"
PUSH = b"POST /v1/push HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
CLIP_BYTES = 64 * 2**20


def rest(raw):
    received = bytearray()
    with suppress(ConnectionResetError):
        while chunk := raw.recv(2**16):
            received += chunk
    return bytes(received)


def code(response):
    return json.loads(response.partition(b"\r\n\r\n")[2])["code"]


@pytest.fixture
def big_clip(tmp_path, monkeypatch):
    """More than the kernel will buffer."""
    with (tmp_path / "big.mcap").open("wb") as file:
        file.truncate(CLIP_BYTES)
    monkeypatch.setattr("backtrail.workbench.sidecar.Sidecar.clip_file", lambda *_: tmp_path / "big.mcap")


def test_a_request_that_stalls_gets_a_408(serve):
    door = serve(limits=Limits(head_s=0.1, body_s=0.1))
    stalled = [door.connect(each) for each in (b"", HALF_A_HEAD, HALF_A_BODY)]
    assert [code(rest(raw)) for raw in stalled] == [408, 408, 408]
    assert door.incidents() == []


def test_a_trickle_of_headers_does_not_renew_the_deadline(serve):
    raw = serve(limits=Limits(head_s=0.5)).connect(HALF_A_HEAD)
    for _ in range(200):
        if select.select([raw], [], [], 0.15)[0]:
            break
        raw.send(b"a")
    else:
        pytest.fail("the connection was kept")
    assert code(rest(raw)) == 408


def test_a_stalled_download_is_cut_off_and_counted(serve, big_clip, monkeypatch):
    counted = threading.Event()
    monkeypatch.setattr("backtrail.workbench.sidecar.Sidecar.count_stalled_client", lambda _: counted.set())
    raw = serve(limits=Limits(download_s=0.1)).connect(DOWNLOAD)
    assert counted.wait(20)
    assert 0 < len(rest(raw)) < CLIP_BYTES


def test_stalled_clients_hold_up_nobody(serve, big_clip):
    door = serve(limits=Limits(connections=16, head_s=600, body_s=600, download_s=600))
    for _ in range(6):
        assert door.connect(DOWNLOAD).recv(12) == b"HTTP/1.1 200"
    stalled = [door.connect(each) for each in (HALF_A_HEAD, HALF_A_BODY) * 15]
    assert len(door.http.get("/v1/incidents/a/clip").content) == CLIP_BYTES
    assert rest(stalled[0])[:12] in (b"HTTP/1.1 503", b"")


def test_stopping_does_not_wait_for_stalled_clients(serve, big_clip, caplog):
    door = serve(limits=Limits(head_s=600, body_s=600, download_s=600))
    *requests, download = (door.connect(each) for each in (HALF_A_HEAD, HALF_A_BODY, DOWNLOAD))
    assert download.recv(12) == b"HTTP/1.1 200"
    ThreadPoolExecutor().submit(door.running.stop).result(timeout=20)
    assert [code(rest(raw)) for raw in requests] == [503, 503]
    assert len(rest(download)) < CLIP_BYTES
    assert caplog.text == ""


@pytest.mark.parametrize(("connections", "status_line"), [(4, b"HTTP/1.1 503"), (5, b"HTTP/1.1 200")])
def test_blocked_pushes_keep_their_connections_and_leave_status_free(serve, monkeypatch, connections, status_line):
    door = serve(limits=Limits(connections=connections))
    entered, release = threading.Semaphore(0), threading.Event()

    def push(_request):
        entered.release()
        release.wait(20)
        return PushResponse()

    monkeypatch.setattr(door.sidecar, "push", push)
    pushes = [door.connect(PUSH) for _ in range(4)]
    assert all(entered.acquire(timeout=20) for _ in pushes)
    assert door.connect(b"GET /v1/status HTTP/1.0\r\n\r\n").recv(12) == status_line
    release.set()
    assert {rest(raw)[:12] for raw in pushes} == {b"HTTP/1.1 200"}


def test_unfinished_uploads_are_bounded_and_small_requests_still_pass(door):
    head = b"POST /v1/push HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000001\r\n\r\n"
    uploads = [door.connect(head + bytes(4_000_000)) for _ in range(9)]
    assert select.select(uploads, [], [], 20)[0][0].recv(12) == b"HTTP/1.1 503"
    assert door.http.post("/v1/push", content=b"small").status_code == 400


@pytest.mark.parametrize("sent", [b"\x16\x03\x01junk\r\n\r\n", b"GET / HTTP/1.1\r\nX: " + b"a" * 40_000], ids=len)
def test_what_is_not_http_gets_a_400_and_is_not_logged(door, caplog, sent):
    assert code(rest(door.connect(sent))) == 400
    assert caplog.text == ""
