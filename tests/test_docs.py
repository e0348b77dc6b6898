"""The manual points only at what exists, and the table of claims matches the README."""

import ast
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from backtrail.cli.commands import GROUPS
from promises.surface import surface

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md"), *ROOT.glob("examples/*/README.md")]
)
MARKDOWN = MarkdownIt().enable("table")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def tokens(page):
    return MARKDOWN.parse(page.read_text(encoding="utf-8"))


def inline(page):
    return [child for token in tokens(page) for child in token.children or ()]


def anchors(page):
    found = tokens(page)
    titles = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def section(title):
    text = (ROOT / "README.md").read_text(encoding="utf-8").split(f"\n## {title}\n")[1].split("\n## ")[0]
    return " ".join(re.sub(r"- \*\*\w+\.\*\*", "", text).split())


def claims():
    rows = [line.split("|")[1:-1] for line in (ROOT / "docs/claims.md").read_text().splitlines() if line[:1] == "|"]
    return {claim.strip(): cells for claim, *cells in rows[2:]}


@each_page
def test_every_link_leads_to_a_file_a_heading_or_a_test(page):
    rotten = []
    for link in inline(page):
        target = link.attrs.get("href") or link.attrs.get("src") or "://"
        if "://" not in target:
            name, _, anchor = target.partition("#")
            path, test = page.parent / name if name else page, link.attrs.get("title")
            if not path.exists() or (anchor and anchor not in anchors(path)):
                rotten.append(target)
            elif test and test not in {getattr(node, "name", "") for node in ast.parse(path.read_text()).body}:
                rotten.append(test)
    assert rotten == []


@each_page
def test_every_path_of_the_repository_that_it_names_exists(page):
    folders = "benchmarks|clients|docs|examples|foxglove-extension|packaging|proto|rust_core|scripts|sidecar|tests"
    named = set(re.findall(rf"(?<![\w/.-])(?:{folders})/[\w/.-]*\w", page.read_text(encoding="utf-8")))
    missing = [name for name in sorted(named) if not (ROOT / name).exists()]
    made = subprocess.run(
        ["git", "check-ignore", "-", *(f"{name}/" for name in missing)], cwd=ROOT, capture_output=True
    )
    assert [name for name in missing if name not in made.stdout.decode()] == []


@each_page
def test_every_command_that_it_shows_has_those_flags(page):
    known, unknown = set(surface()), []
    code = [token.content for token in (*tokens(page), *inline(page)) if token.type in ("fence", "code_inline")]
    for line in re.findall(r"(?m)(?:^|\$ |&& |/)backtrail ([a-z][^#|&\n]*)", "\n".join(code).replace("\\\n", "")):
        name, *words = shlex.split(line)
        flags = {word.partition("=")[0] for word in words if word.startswith("--")} - {"--workspace", "--help"}
        unknown += [each for each in (name, *(f"{name} {flag}" for flag in flags)) if f"command {each}" not in known]
    assert unknown == []


def test_the_readme_links_to_every_page_and_the_manual_has_every_command():
    linked = {link.attrs.get("href", "").partition("#")[0] for link in inline(ROOT / "README.md")}
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} - linked == set()
    listed = set(re.findall(r"`([a-z]+)[ `]", (ROOT / "docs/commands.md").read_text(encoding="utf-8")))
    assert {name for group in GROUPS.values() for name in group} - listed == set()


def test_each_row_of_claims_quotes_the_readme_and_has_code_and_a_test():
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    assert [claim for claim in claims() if claim not in readme] == []
    assert [claim for claim, (code, test, _) in claims().items() if "](" not in code or "](" not in test] == []


@pytest.mark.parametrize("title", ["What it does", "Figures"])
def test_each_sentence_of_the_readme_that_claims_something_has_a_row(title):
    rows = {claim for claim, (*_, benchmark) in claims().items() if title != "Figures" or "](" in benchmark}
    sentences = re.split(r"(?<=\.) (?=[A-Z])", section(title))
    assert len(sentences) > 3
    assert [sentence for sentence in sentences if not any(claim in sentence for claim in rows)] == []
