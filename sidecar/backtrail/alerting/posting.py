"""One HTTP POST, and what its answer means. A URL can be a secret, so this uses a client that logs nothing."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, responses
from typing import NamedTuple
from urllib import request
from urllib.error import URLError

from backtrail._core import VERSION
from backtrail.model.deadlines import within
from backtrail.model.urls import is_loopback

TIMEOUT_S = 10.0
_LONGEST_WAIT_S = 86_400
_TRY_AGAIN = (408, 425, 429)


@dataclass(frozen=True, repr=False)
class Post:
    url: str
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()
    """Those in the body, which an error page might repeat."""


class Reply(NamedTuple):
    problem: str = ""
    """Empty when the message was taken."""
    is_final: bool = False
    wait_s: float = 0.0


def send(post: Post, now_ns: int) -> Reply:
    try:
        return within(TIMEOUT_S, lambda: _exchange(post, now_ns))
    except TimeoutError:
        return Reply(f"no answer in {TIMEOUT_S:g} s")


def _exchange(post: Post, now_ns: int) -> Reply:
    # With no handler for redirects, a secret goes only where it was configured to.
    opener = request.OpenerDirector()
    proxies = request.ProxyHandler({} if is_loopback(post.url) else None)
    for handler in (proxies, request.HTTPHandler(), request.HTTPSHandler(), request.UnknownHandler()):
        opener.add_handler(handler)
    headers = {"Content-Type": "application/json", "User-Agent": f"backtrail/{VERSION}", **post.headers}
    try:
        with opener.open(request.Request(post.url, post.body, headers), timeout=2 * TIMEOUT_S) as response:
            status, wait_s = response.status, _wait_s(response.headers.get("Retry-After", ""), now_ns)
            if 200 <= status < 300:
                return Reply()
            cause = _cause(response.read(4096), post)
    except (OSError, HTTPException, ValueError) as error:
        reason = error.reason if isinstance(error, URLError) else error
        # Only the system's own words: the others may hold the URL.
        said = getattr(reason, "verify_message", None) or getattr(reason, "strerror", None)
        return Reply(f"no connection ({said or type(reason).__name__})")
    problem = f"HTTP {status} ({cause or responses.get(status, 'unknown')})"
    return Reply(problem, is_final=status < 500 and status not in _TRY_AGAIN, wait_s=wait_s)


def _wait_s(header: str, now_ns: int) -> float:
    wait_s = 0.0
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(header)
        wait_s = mktime_tz(date) - now_ns / 1e9 if date else float(header)
    return min(wait_s, _LONGEST_WAIT_S) if wait_s > 0 else 0.0


def _cause(body: bytes, post: Post) -> str:
    """Slack's one word, or PagerDuty's first error. Any other page may repeat the request, and is left out."""
    said = body.decode(errors="replace").strip()
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        said = str(json.loads(said)["errors"][0])
    secrets = [word for secret in (*post.secrets, *post.headers.values()) for word in secret.split()[-1:]]
    secrets += [part for part in re.split("[/?&=]", post.url)[3:] if len(part) > 7]
    is_plain = re.fullmatch(r"[\w '.,()]{1,120}", said, re.ASCII) and not any(secret in said for secret in secrets)
    return said if is_plain else ""
