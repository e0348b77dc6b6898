import json
import shlex
from html.parser import HTMLParser
from pathlib import Path

import httpx
import pytest

from backtrail.cli import main
from histories import failure, stored_run
from served import serving
from viewer_client import Viewer

MARKUP = "<script>alert(1)</script>\x1b[2J"


@pytest.fixture(autouse=True)
def history(isolated):
    stored_run(0, 10, policy_version="v1")
    stored_run(10, 20, failure(1, 11), failure(2, 12, MARKUP), policy_version="v2")
    stored_run(48, 58, failure(3, 50), policy_version="v2", robot_id="<b>")


@pytest.fixture(params=["local", "remote"])
def command(request, capsys):
    def call(line, extra=()):
        code, (out, errors) = main([*shlex.split(line), *extra]), capsys.readouterr()
        return out if code == 0 else f"{code} {errors}"

    if request.param == "local":
        yield call
    else:
        with serving() as (server, _):
            yield lambda line: call(line, ["--server", str(server.grpc_address)])


def test_a_fix_is_found_again_from_the_incident_that_came_in_spite_of_it(command):
    assert "--class planning" in command("resolve 0001 --cause 'glass wall' --fix 'mapped it' --fixed-at 2025-01-02")
    said = " ".join(command("similar 0003").split())
    for part in ("back after its fix", "Seen once before", "cause: glass wall; fix: mapped it", "strong match"):
        assert part in said
    assert "back after the fix of 0001" in command("show 0003")
    assert "Marked resolved" in command("show 0001")
    rows = [json.loads(line) for line in command("similar 0003 --json").splitlines()]
    assert [row["incident"]["id"][:4] for row in rows] == ["0001", "0002"]
    assert 1 >= rows[0]["similarity"] > rows[1]["similarity"] > 0
    assert json.loads(command("list --resolution resolved --json"))["resolution"]["fix"] == "mapped it"
    assert command("resolve 0001 --state closed").startswith("2 error: 'closed' is no resolution")


def test_stats_are_a_table_json_and_a_page_in_which_users_text_stays_text(command):
    table = command("stats --report stats.html")
    assert "in 30 robot-hours" in table
    assert "\x1b" not in table
    stats = json.loads(command("stats --json --compare v2 v1"))
    assert (stats["total"]["per_hour"]["value"], stats["comparison"]["ratio"]["value"]) == (pytest.approx(0.1), 0)
    assert "policy version from v1 to v2" in " ".join(command(f"stats --pattern {stats['patterns'][0]['id']}").split())
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(Path("stats.html").read_text())
    assert "svg" in tags
    assert not tags & {"script", "b", "link", "img"}
    assert "End it with .html" in command("stats --report stats.csv")


def test_http_and_a_viewer_get_the_same_answers():
    with serving() as (server, _), Viewer(server.foxglove_address) as viewer:
        http = httpx.Client(base_url=f"http://{server.http_address}/v1", trust_env=False)
        assert http.post("/resolutions", json={"id": "0001", "fix": "mapped it"}).is_success
        assert viewer.call("resolve", id="0002", state="RESOLUTION_STATE_WONT_FIX")["class_hint"]
        similar, stats = http.get("/similar?id=0003").json(), http.get("/stats").json()
        assert (viewer.call("similar", id="0003"), viewer.call("stats")) == (similar, stats)
        assert (similar["matches"][0]["resolution"]["fix"], stats["total"]["failures"]) == ("mapped it", 3)
        assert http.get("/incidents?resolution=wont_fix").json()["incidents"][0]["id"].startswith("0002")
        assert "<svg" in http.get("/stats.html?site=").text
        assert [http.get(path).status_code for path in ("/similar?id=ff", "/similar", "/stats?top=-1")] == [
            404,
            400,
            400,
        ]
