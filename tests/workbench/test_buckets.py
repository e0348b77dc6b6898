from pathlib import Path

import pytest

from backtrail import AccessError, ConfigError, InputError, UsageError
from backtrail.model.s3_settings import S3
from backtrail.model.settings import load_settings
from backtrail.workbench.kept import buckets
from seaweed import KEY_ID, SECRET


def read(settings, url):
    bucket, key = buckets.split(url)
    with buckets.reaching(url):
        return buckets.client(settings).get_object(Bucket=bucket, Key=key)["Body"].read()


def test_the_endpoint_and_keys_come_from_the_variables_or_the_settings(s3, monkeypatch):
    s3.put("a b/é.txt", b"hello")
    assert read(S3(), s3.url("a b/é.txt")) == b"hello"
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(AccessError, match="refused"):
        read(S3(), s3.url("a b/é.txt"))
    monkeypatch.setenv("OUR_ID", KEY_ID)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(AccessError, match="no keys"):
        read(S3(), s3.url("a b/é.txt"))
    Path("secret").write_text(SECRET)
    keys = 'access_key_id = { env = "OUR_ID" }\nsecret_access_key = { file = "secret" }'
    Path("backtrail.toml").write_text(f'[s3]\nendpoint = "{s3.endpoint}"\n{keys}')
    settings = load_settings(Path.cwd()).s3
    assert buckets.client(settings).meta.endpoint_url == s3.endpoint
    assert read(settings, s3.url("a b/é.txt")) == b"hello"
    with pytest.raises(InputError, match="does not exist"):
        read(settings, s3.url("absent"))


def test_half_an_address_or_half_the_keys_is_refused():
    with pytest.raises(UsageError, match="names no bucket"):
        buckets.split("s3:///logs")
    Path("backtrail.toml").write_text('[s3]\naccess_key_id = { env = "OUR_ID" }')
    with pytest.raises(ConfigError, match="go together"):
        load_settings(Path.cwd())
