import pytest

from backtrail.model.errors import WorkspaceError


def times(response):
    return [int(each["outcome"]["time_ns"]) for each in response.json()["incidents"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", [7, 6, 5, 4, 3, 2, 1]),
        ("kind=&status=&page_size=", [7, 6, 5, 4, 3, 2, 1]),
        ("kind=e_stop", [6, 4, 2]),
        ("status=trusted", [3]),
        ("status=STATUS_TRUSTED", [3]),
        ("status=needs_review&kind=collision", [7, 5, 1]),
        ("status=Needs-Review&since_ns=2&until_ns=5", [4, 2]),
        ("robot_id=another", []),
        ("recording=a.mc&page_size=2", [7, 6]),
    ],
)
def test_the_query_filters_the_list(stored, door, query, expected):
    assert times(door.http.get(f"/v1/incidents?{query}")) == expected


def test_pages_give_every_incident_once(stored, door):
    pages, token = [], ""
    while not pages or token:
        response = door.http.get("/v1/incidents", params={"page_size": 3, "page_token": token})
        pages.append(times(response))
        token = response.json()["next_page_token"]
    assert pages == [[7, 6, 5], [4, 3, 2], [1]]


def test_an_incident_has_the_protos_names_and_its_defaults(stored, door):
    incident = door.http.get("/v1/incidents/a3").json()["incident"]
    assert (incident["id"], incident["engine_status"]) == ("a3" + "0" * 18, "STATUS_TRUSTED")
    assert (incident["bindings"], incident["repeats"], incident["window_ns"]) == ([], 0, "0")


@pytest.mark.parametrize(
    ("request_line", "code", "words"),
    [
        ("GET /v1/incidents?knd=x", 400, "nearest is 'kind'"),
        ("GET /v1/incidents?status=open", 400, "needs_review"),
        ("GET /v1/incidents?kind=a&kind=b", 400, "twice"),
        ("GET /v1/incidents?page_size=-1", 400, "page_size"),
        ("GET /v1/incidents?since_ns=yesterday", 400, "since_ns"),
        ("GET /v1/incidents?page_token=junk", 400, "token"),
        ("GET /v1/incidents/ff", 404, "ff"),
        ("GET /v1/incidents/ff/clip", 404, "ff"),
        ("GET /v1/incident", 404, "nearest is /v1/incidents"),
        ("GET /sessions/save", 405, "takes POST"),
        ("POST /sessions/save?label=x", 400, "JSON body"),
    ],
)
def test_a_mistake_gets_json_that_says_what_to_do(stored, door, request_line, code, words):
    response = door.http.request(*request_line.split())
    assert (response.status_code, response.json()["code"]) == (code, code)
    assert words in response.json()["message"]


@pytest.mark.parametrize("odd", ["%00", "%ff", "%25", "%F0%9F%A4%96", "..%2f..", "x" * 5000])
def test_odd_text_in_a_url_is_no_server_error(stored, door, odd):
    for path in (f"/v1/incidents/{odd}", f"/v1/incidents/{odd}/clip", f"/v1/incidents?kind={odd}", f"/{odd}"):
        assert door.http.get(path).status_code in (200, 400, 404)


@pytest.mark.parametrize(("error", "words"), [(WorkspaceError("No disk."), "No disk."), (KeyError("x"), "bug")])
def test_a_failure_inside_is_a_500_with_no_traceback(door, monkeypatch, caplog, error, words):
    def fail():
        raise error

    monkeypatch.setattr(door.sidecar, "status", fail)
    response = door.http.get("/v1/status")
    assert response.status_code == 500
    assert words in response.json()["message"]
    assert "Traceback" not in response.text + caplog.text


def test_a_stopping_sidecar_says_to_try_again(door):
    door.sidecar.stop()
    response = door.http.post("/sessions/save")
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
