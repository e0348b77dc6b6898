"""The sidecar's HTTP door."""

from backtrail.api.http.server import RunningHttp, start_http

__all__ = ["RunningHttp", "start_http"]
