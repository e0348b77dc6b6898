import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backtrail.model.errors import UsageError
from backtrail.model.v1 import incident_pb2 as contract
from backtrail.model.v1.incident_pb2 import Excerpt, Incident
from backtrail.model.v1.recording_pb2 import SEVERITY_LOSS, SEVERITY_WARNING, Recording
from backtrail.reports import check_report_path, page, write_report

S = 10**9
RECORDING = Recording(path="/runs/a.mcap", format="mcap", messages=184_220, duration_ns=312 * S)
both_formats = pytest.mark.parametrize("name", ["report.html", "report.md"])


def entry(number=1):
    incident = Incident(
        id=f"{number:020x}",
        recording="/runs/a.mcap",
        outcome={"kind": "collision", "topic": "/bump", "time_ns": 9 * S, "detail": "left_front was 1"},
        bindings=[
            {"topic": "/cmd_vel", "time_ns": 7 * S, "end_ns": 8 * S, "method": 2, "score": 0.7, "credit": 0.75},
            {"topic": "/plan", "time_ns": S, "method": 4, "score": 0.2, "credit": 0.25, "reasons": ["It was new."]},
        ],
        status=contract.STATUS_NEEDS_REVIEW,
        refusal={"kind": contract.REFUSAL_KIND_NEARNESS_ONLY, "reason": "They are only near."},
        identity={"robot_id": "amr-07", "policy_version": "nav-2.3"},
        window_ns=5 * S,
    )
    return incident, Excerpt(series=[{"topic": "/cmd_vel", "field": "x", "offsets_s": [-2, -1], "values": [0, 1]}])


class Read(HTMLParser):
    """A report as a reader gets it; Markdown goes through a CommonMark parser first."""

    def __init__(self, name, entries, recordings=(RECORDING,), unread=()):
        super().__init__()
        write_report(Path(name), entries, recordings, unread)
        self.source = Path(name).read_text(encoding="utf-8")
        self.tags, self.attributes, self.text = [], [], ""
        parser = MarkdownIt().enable(["table", "strikethrough"])
        self.feed(parser.render(self.source) if name.endswith(".md") else self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if self.lasttag != "style":
            self.text += data

    def values(self, name):
        return [value for attribute, value in self.attributes if attribute == name]


@both_formats
def test_the_overview_comes_first_and_each_incident_has_all_its_parts(name):
    text = Read(name, [entry()]).text
    parts = ["1 incident in a.mcap", "5 min 12 s", "184,220", "Collision on /bump", "The rule saw: left_front was 1."]
    parts += ["Leads", "/cmd_vel", "from 2 s to 1 s before", "temporal", "0.70", "0.75", "/plan", "It was new."]
    parts += ["They are only near.", "amr-07", "nav-2.3", f"backtrail clip {1:020x} --out {1:020x}.mcap"]
    assert re.search(".*?".join(map(re.escape, parts)), text, re.DOTALL)
    assert "%" not in text


@both_formats
def test_past_the_cap_incidents_stay_in_the_table_and_every_link_has_a_target(name):
    read = Read(name, [(entry(number)[0], Excerpt()) for number in range(1, 503)])
    assert read.text.count("backtrail clip") == 500
    assert "The first 500 incidents have a section below. That leaves 2 only in this table" in read.text
    assert f"{502:020x}" in read.text
    assert {link.removeprefix("#") for link in read.values("href")} == set(read.values("id"))


@both_formats
def test_no_incidents_is_only_good_news_when_everything_was_read(name):
    warned = Recording(path="b.bag", findings=[{"severity": SEVERITY_WARNING, "topic": "/scan", "text": "A gap."}])
    text = Read(name, [], [warned]).text
    assert all(part in text for part in ("No incidents in b.bag", "No failure rule fired", "/scan: A gap."))

    cut = Recording(path="c.bag", findings=[{"severity": SEVERITY_LOSS, "text": "It is cut short."}])
    text = Read(name, [], [warned, cut], ["d\udcff.bag is empty."]).text
    assert "incidents may be missing" in text
    assert "No failure rule fired" not in text
    assert text.index(r"d\udcff.bag is empty.") < text.index("c.bag: It is cut short.") < text.index("A gap.")

    assert "None of the input could be read" in Read(name, [], [], ["d.bag is empty."]).text


def test_the_page_is_one_file_that_loads_nothing():
    read = Read("report.HTM", [entry()])
    assert [path.name for path in Path().iterdir()] == ["report.HTM"]
    assert "svg" in read.tags
    assert not re.search(r"<script|<link|src=|url\(|@import|https?:", read.source)


def with_text(name, text):
    incident = Incident(
        id="1" * 20,
        recording=text,
        outcome={"kind": text, "topic": text, "rule": text, "condition": text, "detail": text},
        bindings=[{"topic": text, "reasons": [text]}],
        refusal={"reason": text},
        identity={"robot_id": text},
        origin={"episode": text},
        caveats=[text],
    )
    excerpt = Excerpt(series=[{"topic": text, "field": text, "offsets_s": [-1], "values": [0], "labels": [text]}])
    recording = Recording(path=text, format=text, findings=[{"text": text}])
    return Read(name, [(incident, excerpt)], [recording], [text])


PIECES = [*"\\`*_[]()<>|&~#!-+=:.\"' a1", "<b>", "</svg>", "&amp;", "[a](b)", "<!--", "```", "1. ", "http://a.b", "]]>"]


@both_formats
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).map(str.strip).filter(bool))
@example("- a")
@example("1. a")
@example("---")
@example("a\\|b")
@example("_a_ __b__")
@example("a\\")
def test_text_from_a_recording_stays_text(name, text):
    plain, read = with_text(name, "PLAIN"), with_text(name, text)
    assert [tag for tag in read.tags if tag != "code"] == [tag for tag in plain.tags if tag != "code"]
    assert {attribute for attribute, _ in read.attributes} == {attribute for attribute, _ in plain.attributes}
    assert f"The rule saw: {text}" in read.text
    assert f"Why Backtrail trusts no lead: {text}\n" in read.text
    for image in read.values("src"):
        assert text in "".join(ElementTree.parse(image).getroot().itertext())


@both_formats
def test_line_breaks_and_controls_are_written_out(name):
    read = with_text(name, "a\n\n# b\x00\u202e")
    assert r"a\n\n# b\x00\u202e" in read.text
    assert read.tags.count("h1") == 1


def test_markdown_finds_its_plots_whatever_the_reports_name():
    (image,) = Read("day (1) #2 ü.md", [entry()]).values("src")
    assert Path(unquote(image)).parent == Path("day (1) #2 ü-plots")
    assert ElementTree.parse(unquote(image)).getroot().tag == "{http://www.w3.org/2000/svg}svg"


def test_stale_plots_are_removed_and_a_users_files_are_kept():
    first, _ = map(Path, Read("report.md", [entry(1), entry(2)]).values("src"))
    copy, lookalike = first.with_name("keep.svg"), first.with_name("incident-9-abc.svg")
    copy.write_bytes(first.read_bytes())
    lookalike.write_text("<svg/>")
    (new,) = map(Path, Read("report.md", [entry(3)]).values("src"))
    assert set(first.parent.iterdir()) == {new, copy, lookalike}
    copy.unlink()
    lookalike.unlink()
    Read("report.md", [])
    assert list(Path().iterdir()) == [Path("report.md")]


def test_a_write_that_fails_midway_leaves_the_earlier_report(monkeypatch):
    def fill_the_disk(report):
        yield "half"
        raise OSError(28, "No space left on device")

    Path("report.html").write_text("earlier")
    monkeypatch.setattr(page, "render", fill_the_disk)
    with pytest.raises(UsageError, match=r"report\.html: No space left"):
        write_report(Path("report.html"), [], [], [])
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"report.html": "earlier"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("report.pdf", r"\.html or \.md"),
        ("", r"\.html or \.md"),
        ("absent/report.md", "no folder absent"),
        ("folder.html", "it is a folder"),
        ("taken.md", "taken-plots, which is a file"),
    ],
)
def test_a_path_that_cannot_take_a_report_is_refused_before_the_work(name, message):
    Path("folder.html").mkdir()
    Path("taken-plots").touch()
    with pytest.raises(UsageError, match=message):
        check_report_path(Path(name))
