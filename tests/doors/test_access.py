"""Addresses, tokens and origins."""

from pathlib import Path

import pytest

from backtrail import AccessError, UsageError
from backtrail.api.serving import Server
from backtrail.doors.access import Access, Address, read_token
from served import TOKEN


@pytest.mark.parametrize("text", ["127.0.0.1:1", "127.8.9.1:0", "localhost:65535", "[::1]:50051"])
def test_loopback_needs_no_token(text):
    address = Address.parse(text)
    Access().check_listener(address)
    assert (address.is_loopback, str(address)) == (True, text)


@pytest.mark.parametrize("door", ["grpc", "http"])
@pytest.mark.parametrize("text", ["0.0.0.0:0", "[::]:0", "192.0.2.1:0", "localhost.example:0", "0:0"])
def test_any_other_address_refuses_to_start_without_a_token(door, text):
    with pytest.raises(UsageError, match="needs a token"):
        Server("ws", **{door: Address.parse(text)})
    assert not Path("ws").exists()


@pytest.mark.parametrize("text", ["", "50051", ":50051", "host", "host:65536", "::1:5", "unix:/a", "a b:1", "h:٣"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(UsageError, match="HOST:PORT"):
        Address.parse(text)


def test_a_short_token_is_refused():
    with pytest.raises(UsageError, match="at least 16"):
        Server("ws", access=Access("x" * 15))


@pytest.mark.parametrize("header", [None, "", TOKEN, "Bearer", f"Basic {TOKEN}", f"Bearer {TOKEN}x", "Bearer é\udc80"])
def test_only_the_token_passes(header):
    access = Access(TOKEN)
    access.check_token(f"bearer {TOKEN}")
    with pytest.raises(AccessError) as refusal:
        access.check_token(header)
    assert TOKEN not in f"{refusal.value} {access}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_token_file_wins_over_the_environment_and_may_not_be_empty(monkeypatch, encoding):
    monkeypatch.setenv("BACKTRAIL_TOKEN", "from-the-environment")
    Path("token").write_bytes("from-the-file\r\n".encode(encoding))
    assert (read_token(None), read_token(Path("token"))) == ("from-the-environment", "from-the-file")
    # As PowerShell's > writes it.
    Path("token").write_text("from-the-file\r\n", encoding="utf-16")
    assert read_token(Path("token")) == "from-the-file"
    Path("token").write_text("\n")
    with pytest.raises(UsageError, match="holds no token"):
        read_token(Path("token"))


@pytest.mark.parametrize(
    ("origin", "is_allowed"),
    [
        ("http://localhost:8080", True),
        ("https://[::1]", True),
        ("https://app.foxglove.dev", True),
        ("https://app.rerun.io:443", True),
        ("null", False),
        ("", False),
        ("http://app.foxglove.dev", False),
        ("https://app.foxglove.dev:8443", False),
        ("https://app.foxglove.dev.example", False),
        ("http://localhost.example", False),
        ("http://localhost:80@example", False),
    ],
)
def test_local_pages_and_the_viewers_are_allowed_by_default(origin, is_allowed):
    assert Access().allows_origin(origin) == is_allowed


@pytest.mark.parametrize("origin", ["*", "null", "ops.example", "https://ops.example/page"])
def test_what_is_no_origin_cannot_be_allowed(origin):
    with pytest.raises(UsageError, match="no origin"):
        Access(origins=(origin,))
