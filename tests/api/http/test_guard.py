import pytest

from backtrail.api.http.routes import ROUTES
from backtrail.doors.access import Access

TOKEN = "0123456789:abcdef"
FOXGLOVE = "https://app.foxglove.dev"
EVERY_CALL = [(method, route.path.replace("{id}", "a1")) for route in ROUTES for method in route.methods]


def test_with_a_token_every_route_checks_it(stored, serve):
    door = serve(Access(token=TOKEN))
    wrong = ["Bearer wrong", f"Bearer {TOKEN}x", TOKEN, "Basic !!!", "Basic /w==", "Basic dXNlcjp3cm9uZw=="]
    for method, path in [*EVERY_CALL, ("GET", "/nowhere"), ("OPTIONS", "/v1/status")]:
        for headers in [{}, *({"authorization": each} for each in wrong)]:
            response = door.http.request(method, path, headers=headers)
            assert response.status_code == 401, (method, path, headers)
            assert response.headers["www-authenticate"].startswith("Basic ")
    assert len(door.http.get("/v1/incidents", auth=("", TOKEN)).json()["incidents"]) == 7


def test_every_route_takes_the_token_as_bearer_or_as_a_password(stored, serve):
    door = serve(Access(token=TOKEN))
    for method, path in EVERY_CALL:
        assert door.http.request(method, path, headers={"authorization": f"Bearer {TOKEN}"}).status_code != 401
        assert door.http.request(method, path, auth=("anyone", TOKEN)).status_code != 401


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://localhost.other.example", ""])
def test_a_page_that_is_not_allowed_has_no_effect(door, origin):
    headers = {"origin": origin, "content-type": "text/plain", "access-control-request-method": "POST"}
    for method, path in [*EVERY_CALL, ("OPTIONS", "/sessions/save")]:
        response = door.http.request(method, path, headers=headers)
        assert response.status_code == 403, (method, path)
        assert "access-control-allow-origin" not in response.headers
    assert door.incidents() == []


def test_a_preflight_needs_no_token_and_a_page_can_read_its_refusal(serve):
    door = serve(Access(token=TOKEN))
    asked = door.http.options("/v1/status", headers={"origin": FOXGLOVE, "access-control-request-method": "GET"})
    assert (asked.status_code, asked.headers["access-control-allow-origin"]) == (204, FOXGLOVE)
    assert {"Authorization", "Range"} <= set(asked.headers["access-control-allow-headers"].split(", "))
    refused = door.http.get("/v1/status", headers={"origin": FOXGLOVE})
    assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, FOXGLOVE)
    assert "access-control-allow-credentials" not in refused.headers


def test_without_a_token_only_loopback_names_are_answered(door):
    for host in ["localhost", "LOCALHOST.:8767", "127.0.0.1:1", "127.8.9.1", "[::1]:8767", "app.localhost"]:
        assert door.http.get("/healthz", headers={"host": host}).status_code == 200, host
    for host in ["other.example", "127.0.0.1.other.example", "notlocalhost", "localhost:1@x", "192.0.2.1", ""]:
        for method, path in EVERY_CALL:
            assert door.http.request(method, path, headers={"host": host}).status_code == 403, host


def test_with_a_token_any_name_is_answered(serve):
    response = serve(Access(token=TOKEN)).http.get("/healthz", headers={"host": "amr-07.example"}, auth=("", TOKEN))
    assert response.json()["ok"] is True
