"""The routes that resolve incidents, and look back over them."""

from __future__ import annotations

from starlette.responses import HTMLResponse, Response

from backtrail.api.http.route import Call, Route
from backtrail.model.v1 import memory_pb2 as memory

_GROUP = "Memory"
_SCOPE = "`since_ns`, `until_ns`, `robot_id`, `site` and `kind` narrow it."


def _stats_page(call: Call) -> Response:
    from backtrail.reports import stats_page

    stats = call.sidecar.get_stats(call.message(memory.GetStatsRequest))
    return HTMLResponse("\n".join(stats_page.render(stats)))


ROUTES = (
    Route(
        "POST",
        "/v1/resolutions",
        lambda call: call.sidecar.resolve(call.message(memory.ResolveRequest)),
        _GROUP,
        "Resolve an incident",
        "Appends what was found and done. What is left out stays as it was, and a `fix` implies resolved.",
        takes=memory.ResolveRequest,
        gives=memory.ResolveResponse,
        example={"id": "3fa9", "cause": "glass wall", "fix": "added it to the map"},
        codes={200: "Done.", 404: "No incident has that id."},
        max_body_bytes=256 * 1024,
        lane="write",
    ),
    Route(
        "GET",
        "/v1/similar",
        lambda call: call.sidecar.find_similar(call.message(memory.FindSimilarRequest)),
        _GROUP,
        "Find similar incidents",
        f"Those most like the incident `id`, with its pattern, or those that best match `text`. {_SCOPE}",
        takes=memory.FindSimilarRequest,
        gives=memory.FindSimilarResponse,
        example={"text": "glass wall"},
        codes={200: "Done.", 404: "No incident has that id."},
        lane="history",
    ),
    Route(
        "GET",
        "/v1/stats",
        lambda call: call.sidecar.get_stats(call.message(memory.GetStatsRequest)),
        _GROUP,
        "Get the figures",
        f"Failures per robot-hour, recurrence, time to resolve, top patterns, and two versions compared. {_SCOPE}",
        takes=memory.GetStatsRequest,
        gives=memory.GetStatsResponse,
        lane="history",
    ),
    Route(
        "GET",
        "/v1/stats.html",
        _stats_page,
        _GROUP,
        "See the figures",
        "The same, as a page with charts.",
        takes=memory.GetStatsRequest,
        media_types=("text/html",),
        lane="history",
    ),
)
