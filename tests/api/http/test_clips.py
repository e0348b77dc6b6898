import io
from pathlib import Path

import pytest
from mcap.reader import make_reader


@pytest.fixture
def clip(demo_id, door):
    url = f"/v1/incidents/{demo_id}/clip"
    whole = door.http.get(url)
    assert whole.status_code == 200, whole.text
    return url, whole.content


def test_the_clip_is_the_workspaces_mcap_at_both_urls(door, demo_id, clip):
    url, whole = clip
    assert whole == Path(f"ws/clips/{demo_id}.mcap").read_bytes() == door.http.get(f"{url}.mcap").content
    topics = {channel.topic for _, channel, _ in make_reader(io.BytesIO(whole), validate_crcs=True).iter_messages()}
    assert "/backtrail/incidents" in topics


def test_head_gives_the_size_and_no_body(door, clip):
    response = door.http.head(clip[0])
    assert (response.content, response.headers["accept-ranges"]) == (b"", "bytes")
    assert int(response.headers["content-length"]) == len(clip[1])


def test_ranges_give_the_files_bytes(door, clip):
    url, whole = clip
    size = len(whole)
    spans = {"0-7": (0, 8), "-8": (size - 8, size), "100-": (100, size), "5-5": (5, 6), f"9-{size * 2}": (9, size)}
    for asked, (start, end) in spans.items():
        response = door.http.get(url, headers={"range": f"bytes={asked}"})
        assert (response.status_code, response.content) == (206, whole[start:end])
        assert response.headers["content-range"] == f"bytes {start}-{end - 1}/{size}"


def test_a_bad_range_gets_json(door, clip):
    url, whole = clip
    outside = door.http.get(url, headers={"range": f"bytes={len(whole) + 1}-"})
    assert (outside.json()["code"], outside.headers["content-range"]) == (416, f"bytes */{len(whole)}")
    assert door.http.get(url, headers={"range": "nonsense"}).json()["code"] == 400


def test_foxglove_may_read_the_range_headers(door, clip):
    headers = door.http.get(clip[0], headers={"origin": "https://app.foxglove.dev", "range": "bytes=0-7"}).headers
    assert headers["access-control-allow-origin"] == "https://app.foxglove.dev"
    assert {"Accept-Ranges", "Content-Range"} <= set(headers["access-control-expose-headers"].split(", "))
