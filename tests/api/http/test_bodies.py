import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtrail.doors import bodies
from backtrail.model.errors import UsageError
from backtrail.model.v1.service_pb2 import PushRequest
from backtrail.workbench.printing import json_line


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("/sessions/save", b'{"lable": "x"}', "nearest is 'label'"),
        ("/sessions/save", b"label=x", "not JSON"),
        ("/sessions/save", b'["x"]', "not an object"),
        ("/sessions/save", b'{"label": 3}', "'label' holds text"),
        ("/sessions/save", b'{"label": "a", "label": "b"}', "twice"),
        ("/sessions/save", b'{"label": "\xe9"}', "UTF-8"),
        ("/sessions/save", b'{"label": "\\ud800"}', "surrogate"),
        ("/v1/outcomes", b'{"kind": "collision"}', "inside 'outcome'"),
        ("/v1/outcomes", b'{"outcome": ""}', "must be an object"),
        ("/v1/outcomes", b'{"outcome": {"time_ns": 1, "timeNs": 2}}', "Keep one"),
        ("/v1/outcomes", b'{"outcome": {"time_ns": 1e400}}', "time_ns"),
        ("/v1/push", b'{"steps": [{}, {"indx": 1}]}', "'steps[1].indx' is no field of Step. The nearest is 'index'"),
        ("/v1/push", b'{"steps": {}}', "must be a list"),
        ("/v1/push", b'{"messages": [{"data": "!!!!"}]}', "base64"),
        ("/v1/push", b'{"messages": [{"json": {"x": 1}}]}', "one JSON string"),
        pytest.param("/v1/push", b'{"steps":' + b"[" * 40 + b"]" * 40 + b"}", "nested", id="deep"),
        pytest.param("/v1/push", b"[" * 1_000_000, "nested", id="very deep"),
    ],
)
def test_a_bad_body_is_a_400_that_names_the_place(door, path, body, words):
    response = door.http.post(path, content=body)
    assert response.status_code == 400
    assert words in response.json()["message"]
    assert door.incidents() == []


def test_bytes_that_are_no_protobuf_are_refused(door):
    response = door.http.post("/v1/push", content=b"\xff\xff", headers={"content-type": "application/x-protobuf"})
    assert response.status_code == 400
    assert "PushRequest" in response.json()["message"]


@pytest.mark.parametrize(("path", "limit"), [("/sessions/save", 2**16), ("/v1/push", 2**22)])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_may_reach_the_limit_and_not_pass_it(door, path, limit, chunked):
    for size, code in ((limit + 1, 413), (limit, 400)):
        assert door.http.post(path, content=iter([b"x" * size]) if chunked else b"x" * size).status_code == code


def test_a_huge_body_is_refused_before_it_is_sent(door):
    raw = door.connect(b"POST /v1/push HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
    assert raw.recv(12) == b"HTTP/1.1 413"


def test_a_compressed_body_is_named_as_such(door):
    assert door.http.post("/v1/push", content=b"x", headers={"content-encoding": "gzip"}).status_code == 415


STEPS = st.fixed_dictionaries(
    {"id": st.text(), "time_ns": st.integers(-(2**63), 2**63 - 1), "action": st.lists(st.floats(allow_nan=False))}
)


@given(st.lists(STEPS, max_size=3), st.binary())
def test_what_rust_prints_is_read_back_unchanged(steps, data):
    request = PushRequest(steps=steps, messages=[{"data": data}])
    assert bodies.from_json(json_line(request).encode(), PushRequest) == request


NAMES = st.sampled_from(["steps", "messages", "outcomes", "sequence", "action", "data", "json", "time_ns", "\ud800"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.lists(st.dictionaries(NAMES, inner, max_size=2), max_size=2),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.dictionaries(NAMES, VALUES, max_size=2))
def test_any_json_is_read_or_refused(document):
    with suppress(UsageError):
        assert isinstance(bodies.from_json(json.dumps(document).encode(), PushRequest), PushRequest)
