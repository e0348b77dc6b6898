"""Who may connect, and what a viewer may cost."""

import asyncio
import json
import socket
import ssl
import threading
import time
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus

from backtrail.doors.access import Access, Address
from backtrail.model.errors import UsageError
from backtrail.viewers.foxglove import protocol
from backtrail.viewers.foxglove.limits import Limits
from backtrail.viewers.foxglove.links import viewer_links
from backtrail.viewers.foxglove.outbox import Outbox, Subscription
from backtrail.viewers.foxglove.port import ViewerPort
from served import SERVE, eventually, process, serving
from viewer_client import Refused, Viewer, dial

TOKEN = "correct+horse/battery=&"
QUERY = f"?token={quote(TOKEN, safe='+')}"


def answer(port, **options):
    try:
        with dial(port.address, **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def test_the_token_is_taken_from_the_url_or_a_header_and_the_origin_is_checked_even_so(rig):
    port = rig(access=Access(TOKEN)).port
    assert [answer(port, query=query) for query in ("", "?token=", "?token=wrong", QUERY)] == [401, 401, 401, 101]
    assert answer(port, additional_headers={"Authorization": f"Bearer {TOKEN}"}) == 101
    assert [answer(port, query=QUERY, origin=origin) for origin in ("https://evil.example", "null")] == [403, 101]


def test_without_a_token_only_viewers_pages_may_connect(rig):
    port = rig().port
    allowed = ["https://app.foxglove.dev", "http://localhost:8080", "file://"]
    refused = ["null", "https://app.foxglove.dev.evil.example", "http://localhost.evil.example"]
    assert [answer(port, origin=origin) for origin in allowed + refused] == [101] * 3 + [403] * 3
    assert answer(port, subprotocols=["chat"]) == 400


def test_it_speaks_tls(rig):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path("both.pem")
    port = rig(access=Access(tls_cert=Path("both.pem"), tls_key=Path("both.pem")))
    assert port.viewer(scheme="wss", ssl=trusting).call("status")["version"]


def test_it_refuses_an_open_address_without_a_token_and_one_that_is_taken(rig, monkeypatch):
    running = rig()
    with pytest.raises(UsageError, match="Give --foxglove another address"):
        ViewerPort(running.sidecar, running.port.address, Access())
    monkeypatch.setattr("backtrail.viewers.foxglove.port.listen", lambda *_: pytest.fail("it went on to listen"))
    with pytest.raises(UsageError, match="token"):
        ViewerPort(running.sidecar, Address("0.0.0.0", 0), Access())


def test_viewers_requests_and_their_rate_have_limits(rig):
    running = rig(viewers=2, requests_per_s=20)
    greedy, calm = running.viewer(), running.viewer()
    assert answer(running.port) == 503
    began = time.monotonic()
    for _ in range(40):
        greedy.socket.send("nonsense")
    with pytest.raises(Refused, match="take JSON"):
        greedy.answer(greedy.ask(1, b"", encoding=b"cdr"))
    assert time.monotonic() - began > 0.9
    assert sum("not of the Foxglove" in status for status in greedy.statuses) == 1
    greedy.socket.send(" " * (Limits().request_bytes + 1))
    eventually(lambda: greedy.is_closed and answer(running.port) == 101)
    assert calm.call("status")["version"]


def test_connections_that_say_nothing_are_bounded_too(rig):
    running = rig(connections=2)
    viewer, place = running.viewer(), ("127.0.0.1", running.port.address.port)
    with socket.create_connection(place), socket.create_connection(place, timeout=5) as one_too_many:
        assert one_too_many.recv(1) == b""
    assert viewer.call("status")["version"]


def test_stopping_tells_viewers_of_the_last_clip_and_frees_the_threads():
    with serving() as (server, client), Viewer(server.foxglove_address) as viewer:
        viewer.settle()
        saved = client.save()
        server.stop()
        eventually(lambda: viewer.is_closed)
        last = viewer.values("/backtrail/updates")[-1].incidents[0]
        assert (last.id, last.clip.pending, viewer.socket.close_code) == (saved.id, False, 1001)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("backtrail-viewer")]


def test_serve_prints_a_link_that_leads_to_the_port():
    with process(*SERVE) as child:
        link = next(line for line in child.stdout if line.startswith("open in Foxglove: ")).split()[-1]
        query = parse_qs(urlsplit(link).query)
        assert query["ds"] == ["foxglove-websocket"]
        with Viewer(urlsplit(query["ds.url"][0]).netloc) as viewer:
            assert viewer.info["name"].startswith("Backtrail")


def test_no_link_holds_the_token_or_would_take_it_to_a_site():
    links = viewer_links(Address("robot.local", 8766), Access(TOKEN)).values()
    assert {parse_qs(urlsplit(link).query)["ds.url"][0] for link in links} == {"ws://robot.local:8766/?token=TOKEN"}
    assert not any(link.startswith("http") for link in links)


_JSON = st.recursive(st.none() | st.integers() | st.text(max_size=3), st.lists, max_leaves=4).map(json.dumps)
_NEARLY = st.builds('{{"op": "subscribe", "subscriptions": [{{"id": {}, "channelId": {}}}]}}'.format, _JSON, _JSON)


@given(st.binary() | st.binary().map(b"\2".__add__) | st.text() | _JSON | _NEARLY)
def test_any_frame_is_a_request_that_can_be_answered_or_a_refusal(frame):
    try:
        request = protocol.request(frame)
    except UsageError as error:
        assert str(error).endswith(".")
        return
    if isinstance(request, protocol.Call):
        assert protocol.response(request, "{}")[1:9] == frame[1:9]
    else:
        assert all(protocol.message(number, 0, b"") for number, _ in request.pairs)


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 3000)), max_size=60))
def test_a_full_outbox_keeps_all_that_is_owed_and_the_newest_of_the_rest_in_order(frames):
    async def drained():
        outbox, subscription = Outbox(Limits(queue_bytes=10_000)), Subscription(7)
        for number, (is_owed, size) in enumerate(frames):
            outbox.owe(f"{number}") if is_owed else outbox.put(subscription, 0, bytes([number]) * size)
        return [await outbox.next() for _ in iter(lambda: outbox.is_empty, True)]

    sent = asyncio.run(drained())
    owed, flow = ([number for number, (is_owed, _) in enumerate(frames) if is_owed == wanted] for wanted in (1, 0))
    texts, messages = ([frame for frame in sent if isinstance(frame, kind)] for kind in (str, bytes))
    assert [int(text) for text in texts if text.isdigit()] == owed
    assert [message[13] for message in messages] == flow[len(flow) - len(messages) :]
    assert sum(len(message) for message in messages) <= 10_000
    assert any("misses messages" in text for text in texts) == (len(messages) < len(flow))
