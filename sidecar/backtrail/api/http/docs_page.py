"""Draws the OpenAPI document as one page that asks the network for nothing."""

from __future__ import annotations

import base64
import hashlib
import json
import re
import shlex
from html import escape
from importlib import resources
from itertools import groupby
from urllib.parse import urlencode

from backtrail.api.http.openapi import Json
from backtrail.api.http.route import JSON, ZIP

# The clipboard API exists only on localhost and https, and a robot is often neither.
_SCRIPT = """
for (const button of document.querySelectorAll("button")) button.onclick = async () => {
  const line = button.previousElementSibling;
  getSelection().selectAllChildren(line);
  const copied = await (navigator.clipboard?.writeText(line.textContent) ?? Promise.reject())
    .then(() => true, () => document.execCommand("copy"));
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => button.textContent = "Copy", 1500);
};
"""
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
POLICY = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'"


def render(document: Json, origin: str) -> str:
    """`origin` is the sidecar's address as the reader typed it."""
    info, needs_token = document["info"], bool(document["security"])
    schemas = document["components"]["schemas"]
    operations = [
        (method.upper(), path, operation)
        for path, item in document["paths"].items()
        for method, operation in item.items()
        if method != "head"
    ]
    links, sections = [], []
    for group, members in groupby(operations, key=lambda each: each[2]["tags"][0]):
        links.append(f"<h2>{escape(group)}</h2>")
        sections.append(f"<h2>{escape(group)}</h2>")
        for method, path, operation in members:
            links.append(f'<a href="#{operation["operationId"]}">{_badge(method)}<code>{escape(path)}</code></a>')
            curl = _curl(origin + path, operation, needs_token)
            sections.append(_section(method, path, operation, curl, schemas))
    types = "".join(
        f'<section id="{name}"><h3>{name}</h3>{_fields(schema)}</section>' for name, schema in schemas.items()
    )
    access = (
        "Every route needs the token. The lines below take it from `BACKTRAIL_TOKEN`."
        if needs_token
        else "This sidecar has no token, so it answers only on its own machine."
    )
    style = resources.files(__package__).joinpath("docs_page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{escape(info['title'])}</title><style>{style}</style></head><body>"
        f'<nav><p class="brand">Backtrail <span>{escape(info["version"])}</span></p>{"".join(links)}'
        '<a href="#types"><b>{ }</b><code>Types</code></a></nav>'
        f"<main><h1>The sidecar's HTTP API</h1><p>{_prose(info['description'])}</p>"
        f'<p class="access">{_prose(access)} A refusal is an <a href="#Error">Error</a> that says what to do. '
        'For tools, there is <a href="openapi.json">openapi.json</a>.</p>'
        f'{"".join(sections)}<h2 id="types">Types</h2><div class="types">{types}</div></main>'
        f"<script>{_SCRIPT}</script></body></html>"
    )


def _curl(url: str, operation: Json, needs_token: bool) -> str:
    query = urlencode({each["name"]: each["example"] for each in operation["parameters"] if "example" in each})
    words = ["curl", shlex.quote(url.replace("{id}", "ID") + (f"?{query}" if query else ""))]
    if needs_token:
        words.append('-H "Authorization: Bearer $BACKTRAIL_TOKEN"')
    takes = operation.get("requestBody", {}).get("content", {})
    if ZIP in takes:
        words.append("--data-binary @bundle.zip")
    elif takes:
        words += ["-d", shlex.quote(json.dumps(takes[JSON]["example"]))]
    if ZIP in operation["responses"].get("200", {}).get("content", {}):
        words.append("--fail -o bundle.zip")
    if "206" in operation["responses"]:
        words.append("--fail --retry 10 -o clip.mcap")
    return " ".join(words)


def _section(method: str, path: str, operation: Json, curl: str, schemas: Json) -> str:
    takes = {each["name"]: each["schema"] | each for each in operation["parameters"]}
    parts = [("Parameters", _fields({"properties": takes}))]
    parts.append(("Body", _content(operation.get("requestBody", {}), schemas)))
    responses = {code: each for code, each in operation["responses"].items() if code != "default"}
    parts.append(("Answer", _content(next(iter(responses.values())), schemas)))
    if list(responses) != ["200"]:
        parts.append(("Codes", _table([(code, _prose(each["description"])) for code, each in responses.items()])))
    facts = "".join(f"<dt>{name}</dt><dd>{html}</dd>" for name, html in parts if html)
    return (
        f'<section id="{operation["operationId"]}"><header><h3>{escape(operation["summary"])}</h3>'
        f"<span>{_badge(method)}<code>{escape(path)}</code></span></header><p>{_prose(operation['description'])}</p>"
        f'<div class="curl"><pre>{escape(curl)}</pre><button type="button">Copy</button></div>'
        f"<dl>{facts}</dl></section>"
    )


def _content(body: Json, schemas: Json) -> str:
    content = body.get("content", {})
    schema = content.get(JSON, {}).get("schema", {})
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    return _fields(schema) or ", ".join(f"<code>{escape(media_type)}</code>" for media_type in content)


def _fields(schema: Json) -> str:
    if "enum" in schema:
        return "<br>".join(f"<code>{escape(name)}</code>" for name in schema["enum"])
    return _table(_rows(schema, ""))


def _rows(schema: Json, prefix: str) -> list[tuple[str, str]]:
    rows: list[tuple[str, str]] = []
    for name, each in schema.get("properties", {}).items():
        inner = _rows(each.get("items", {}), f"{prefix}{name}[].")
        rows += inner or [(prefix + name, f"{_type(each)} {_prose(each.get('description', ''))}")]
    return rows


def _table(rows: list[tuple[str, str]]) -> str:
    cells = "".join(f"<tr><th><code>{escape(name)}</code></th><td>{html}</td></tr>" for name, html in rows)
    return f"<table>{cells}</table>" if rows else ""


def _type(schema: Json) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f'<a href="#{name}">{name}</a>'
    if schema["type"] == "array":
        return f"<i>list of</i> {_type(schema['items'])}"
    kind = schema.get("enum") or schema.get("format") or schema["type"]
    words = " | ".join(kind) if isinstance(kind, list) else kind.replace("byte", "base64")
    return f"<i>{escape(words)}</i>"


def _badge(method: str) -> str:
    return f'<b class="{method.lower()}">{method}</b>'


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
