import os
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Literal

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtrail.model.errors import ConfigError
from backtrail.model.toml_file import parse_toml, read_toml
from backtrail.model.toml_lines import line_of
from backtrail.model.toml_values import Duration, KeyValueError, NamedSecret, RelativePath, Section, Several, Size


@dataclass(frozen=True)
class Shelf(Section):
    name: str
    colour: Literal["red", "blue"] = "red"
    tags: Several[str] = ()
    count: int = 1

    def __post_init__(self):
        if self.count > 9:
            raise KeyValueError("count", "a shelf holds nine")


@dataclass(frozen=True)
class Disk(Section):
    cap: Size = 5
    age: Duration | None = None
    folder: RelativePath | None = None
    key: NamedSecret | None = None


@dataclass(frozen=True)
class Shop(Section):
    disk: Disk = field(default_factory=Disk)
    shelves: Several[Shelf] = ()
    named: dict[str, Disk] = field(default_factory=dict)


def refusal(text, model=Shop):
    with pytest.raises(ConfigError) as raised:
        parse_toml(text, model, "f.toml")
    return str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_windows_saved_it(tmp_path, encoding):
    text = "[disk]\r\ncap = '1.5 GiB'\r\nage = '1d 12H'\r\nfolder = 'a\\b'\r\n[shelves]\r\nname = 'café'\r\ntags = 'x'"
    (tmp_path / "f.toml").write_bytes(text.encode(encoding))
    disk = Disk(cap=1_610_612_736, age=129_600 * 10**9, folder=tmp_path / "a" / "b")
    assert read_toml(tmp_path / "f.toml", Shop) == Shop(disk, (Shelf("café", tags=("x",)),))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\n[dsk]", "line 2: unknown key `dsk` in the file; did you mean `disk`?"),
        ("[disk]\n\nfoldr = 'a'", "line 3: unknown key `foldr` in [disk]; did you mean `folder`?"),
        ("[named.a]\n[named.b]\nagee = 1", "line 3: unknown key `agee` in [named.b]; did you mean `age`?"),
        ("[disk]\nzzz = 1", "line 2: unknown key `zzz` in [disk]; the known ones are cap, age, folder, key."),
        ("[[shelves]]\nname = 'a'\n[[shelves]]\nnme = 'b'", "line 4: unknown key `nme` in [shelves]; did you mean"),
        ("[[shelves]]\nname = 'a'\n[[shelves]]\ncount = 2", "line 3: [shelves] needs `name`."),
        ("[shelves]\nname = 'a'\ncount = 10", "line 3: a shelf holds nine."),
        ("[shelves]\nname = 'a'\ncount = 'x'", "line 3: `count` must be a whole number."),
        ("shelves = [\n{name = 'a'},\n{name = 'b', colour = 'x'},\n]", 'line 3: `colour` must be "red" or "blue".'),
        ("[shelves]\nname = 'a'\ntags = [\n'a', # ]\n[1],\n]", "line 5: `tags` must be text in quotes."),
        ("\ndisk.age = 30", "line 2: `age` must be a duration with its unit"),
        ("[disk]\ncap = '2 GX'", "line 2: `cap` must be a size with its unit"),
        ("[disk]\ncap = 2GB", "line 2: this is not TOML"),
        ("[disk]\ncap = \u201c2GB\u201d", "straight quotes"),
        ('[disk]\nfolder = "C:\\Users"', "single quotes"),
        ("```toml\n[disk]\n```", "Remove the ``` lines"),
        ("a = " + "[" * 5000, "f.toml"),
    ],
)
def test_a_fault_is_named_with_its_line(text, said):
    assert said in refusal(text)


def test_a_pydantic_model_is_read_too():
    class Spec(pydantic.BaseModel, extra="forbid"):
        wait: Duration = pydantic.Field(0, alias="for")

    assert parse_toml("for = '2m'", Spec, "f").wait == 120 * 10**9
    assert "line 2: unknown key `fro` in the file; did you mean `for`?" in refusal("\nfro = 1", Spec)


@pytest.mark.parametrize("value", ['"{}"', '{{ env = "{}" }}', '{{ file = "https://h/{}" }}', "{}"])
def test_a_secret_pasted_into_the_file_is_refused_and_not_repeated(value):
    secret = "R0ABCDEF0123456789ABCDEF01234567"
    said = refusal("[disk]\nkey = " + value.format(secret))
    assert "line 2" in said
    assert secret not in said


def test_a_secret_is_read_where_the_file_says_when_it_is_used(tmp_path, monkeypatch):
    shop = parse_toml("disk.key = { env = 'SHOP_KEY' }\nnamed.a.key = { file = 'k' }", Shop, "f", tmp_path)
    with pytest.raises(ConfigError, match="SHOP_KEY is empty or not set"):
        shop.disk.key.reveal()
    monkeypatch.setenv("SHOP_KEY", "hunter2")
    (tmp_path / "k").write_bytes("hunter3\r\n".encode("utf-16"))
    assert (shop.disk.key.reveal(), shop.named["a"].key.reveal()) == ("hunter2", "hunter3")
    assert "hunter" not in repr(shop)


VALUES = ["1", '"a = [#"', "'''\n[[t]]\nk = '1'''", '"""\\"""\n""""', "[\n[1, 2], # ]\n{ k = '}' },\n]", "{ a.k = [] }"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.sampled_from(VALUES), max_size=3), min_size=1, max_size=4))
def test_every_key_is_found_on_the_line_where_it_was_written(tables):
    text, lines = "", {}
    for number, values in enumerate(tables):
        text += "[[ t ]] # [u]\n[t.'x]']\n"
        for key, value in enumerate(values):
            lines["t", number, "x]", f"k={key}"] = text.count("\n") + 1
            text += f'"k={key}" = {value} # "\n'
    assert {place: line_of(text, place) for place in lines} == lines


def test_without_the_file_pydantic_is_not_loaded(tmp_path):
    code = "import sys, pathlib, backtrail.model.settings as s; s.load_settings(pathlib.Path()); print(*sys.modules)"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env, text=True)
    assert "backtrail.model.settings" in loaded
    assert "pydantic" not in loaded
