"""The addresses that settings may name."""

import ipaddress
import re
from urllib.parse import urlsplit


def is_web_url(text: str) -> bool:
    """Credentials in a URL are refused: they would be a secret in the file."""
    try:
        parts = urlsplit(text)
        has_host = bool(parts.hostname) and parts.port != 0 and parts.username is None
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and bool(re.fullmatch("[!-~]{1,2000}", text))


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
