import re

import jsonschema
import pytest
from openapi_spec_validator import validate

from backtrail.doors.access import Access

TOKEN = "0123456789abcdef"


@pytest.mark.parametrize("token", [None, TOKEN])
def test_the_document_is_valid_and_says_whether_a_token_is_needed(serve, token):
    document = serve(Access(token=token)).http.get("/openapi.json", auth=("", TOKEN)).json()
    validate(document)
    assert bool(document["security"]) == bool(token)
    assert set(document["paths"]["/v1/incidents/{id}/clip"]) == {"get", "head"}


def test_real_answers_fit_their_schemas(demo_id, door):
    document = door.http.get("/openapi.json").json()
    for path in ("/v1/incidents", "/v1/incidents/{id}", "/v1/status", "/healthz"):
        schema = document["paths"][path]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        answer = door.http.get(path.format(id=demo_id)).raise_for_status().json()
        jsonschema.validate(answer, schema | {"components": document["components"]})


def test_the_root_leads_to_a_page_whose_links_all_stay_inside(door):
    page = door.http.get("/", follow_redirects=True)
    assert page.headers["content-security-policy"].startswith("default-src 'none'")
    targets = set(re.findall(r'(?:href|src)="([^"]*)"', page.text))
    assert targets - {f"#{each}" for each in re.findall(r' id="([^"]*)"', page.text)} == {"data:,", "openapi.json"}
    assert not re.search(r"url\(|@import", page.text)


def test_the_page_holds_neither_the_token_nor_markup_from_the_host(serve):
    page = serve(Access(token=TOKEN)).http.get("/docs", auth=("", TOKEN), headers={"host": "<u>x"}).text
    assert "$BACKTRAIL_TOKEN" in page
    assert TOKEN not in page
    assert "<u>" not in page
