import ssl
import threading

import httpx
import pytest
import trustme

from backtrail.api.http import start_http
from backtrail.api.http.connections import Limits
from backtrail.doors.access import Access, Address
from backtrail.model.errors import UsageError


@pytest.fixture
def tls(tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    return Access(tls_cert=tmp_path / "cert.pem", tls_key=tmp_path / "key.pem"), trusting


def test_with_tls_only_https_is_answered(serve, tls, caplog):
    door = serve(tls[0])
    with pytest.raises(httpx.TransportError):
        door.http.get("/healthz")
    page = httpx.get(f"https://{door.running.address}/docs", verify=tls[1], trust_env=False)
    assert f"curl https://{door.running.address}/healthz" in page.text
    assert caplog.text == ""


def test_a_handshake_that_never_starts_is_cut_off(serve, tls, caplog):
    assert serve(tls[0], Limits(head_s=0.1)).connect().recv(1) == b""
    assert caplog.text == ""


def test_a_key_that_is_no_key_is_named(door, tls):
    tls[0].tls_key.write_text("no key")
    with pytest.raises(UsageError, match=r"key\.pem"):
        start_http(door.sidecar, Address("127.0.0.1", 0), tls[0])


def test_a_port_in_use_is_named(door):
    with pytest.raises(UsageError, match=f"{door.running.address}: Address already in use"):
        start_http(door.sidecar, door.running.address, Access())


def test_an_address_that_is_not_loopback_needs_a_token(door, monkeypatch):
    monkeypatch.setattr("backtrail.api.http.server.listen", lambda _: pytest.fail("it went on to listen"))
    with pytest.raises(UsageError, match="token"):
        start_http(door.sidecar, Address("0.0.0.0", 0), Access())


def test_stopping_frees_the_port_and_the_thread(door):
    door.http.get("/healthz")
    door.running.stop()
    assert "backtrail-http" not in [thread.name for thread in threading.enumerate()]
    again = start_http(door.sidecar, door.running.address, Access())
    door.opened.callback(again.stop)
    assert door.http.get("/healthz").status_code == 200
