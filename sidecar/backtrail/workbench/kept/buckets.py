"""S3 and what speaks like it: the client, its addresses, and its failures in a user's words."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from backtrail.model.errors import AccessError, ConfigError, InputError, UnavailableError, UsageError
from backtrail.model.extras import require
from backtrail.model.s3_settings import S3

_KEYS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name the keys under [s3] in backtrail.toml."
_ENDPOINT = "Check AWS_ENDPOINT_URL, or `endpoint` under [s3] in backtrail.toml, and try again."
_making = threading.Lock()


def split(url: str) -> tuple[str, str]:
    """The bucket and the key, which may be empty, of s3://bucket/key."""
    if not (found := re.fullmatch(r"s3://(\w[\w.-]{1,254})(?:/(.*))?", url, re.ASCII | re.IGNORECASE | re.DOTALL)):
        raise UsageError(f"{url[:200]!r} names no bucket. Write it as s3://bucket/prefix.")
    return found[1], found[2] or ""


def client(settings: S3) -> Any:
    """A boto3 client, which threads may share. Use it inside `reaching`."""
    keys = tuple(key.reveal() if key else None for key in (settings.access_key_id, settings.secret_access_key))
    variables = tuple(entry for entry in os.environ.items() if entry[0].startswith("AWS_"))
    with _making:
        return _client(settings, keys, variables)


@lru_cache(4)
def _client(settings: S3, keys: tuple[str | None, ...], _variables: object) -> Any:
    """Making one takes longer than fetching a small recording."""
    require("S3", "hub", {"boto3": "boto3"})
    import boto3.session
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError

    # Not every S3-compatible server knows the checksums that boto3 would add by itself.
    config = Config(
        connect_timeout=10,
        read_timeout=30,
        retries={"mode": "standard", "max_attempts": 3},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    try:
        session = boto3.session.Session(*keys, region_name=settings.region or None)
        return session.client("s3", endpoint_url=settings.endpoint or None, config=config)
    except (BotoCoreError, ValueError) as error:
        raise ConfigError(f"S3 cannot be used: {error}. Check the AWS variables, and [s3] in backtrail.toml.") from None


@contextmanager
def reaching(url: str, *, is_one_of_many: bool = False) -> Iterator[None]:
    """`InputError` is about this one object. `AccessError` and `UnavailableError` may be about all."""
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError

    try:
        yield
    except ClientError as error:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
        code = error.response.get("Error", {}).get("Code") or status
        if status in (401, 403) and code != "InvalidObjectState":
            kind = InputError if is_one_of_many and code == "AccessDenied" else AccessError
            raise kind(f"S3 refused {url} ({code}). Check the keys and what they may do.") from None
        if status == 404:
            raise InputError(f"{url} does not exist ({code}). Check the bucket and the key.") from None
        if status == 412:
            raise InputError(f"{url} changed while it was read. Try again.") from None
        if status in (403, 416):
            raise InputError(f"{url} cannot be read ({code}). If it is archived, restore it.") from None
        raise UnavailableError(f"S3 failed on {url} ({code}). {_ENDPOINT}") from None
    except NoCredentialsError:
        raise AccessError(f"There are no keys for {url}. {_KEYS}") from None
    except ParamValidationError as error:
        raise UsageError(f"{url} is no address in S3: {' '.join(str(error).split())[:200]}") from None
    except BotoCoreError as error:
        raise UnavailableError(f"{url} cannot be reached: {str(error).rstrip('.')}. {_ENDPOINT}") from None
