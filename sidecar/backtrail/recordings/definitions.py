"""Finds the definition of a ROS type that a recording does not carry, or carries only in part."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from backtrail.model.errors import ConfigError
from backtrail.recordings import layouts, ros_types
from backtrail.recordings.pieces import Channel
from backtrail.recordings.ros_types import GENERATED_SUFFIX, RosType, Types

MAX_DEFINITION_BYTES = 4 << 20

_KINDS = ("msg", "srv", "action")
_SECTION = re.compile(r"^={3,}[ \t\r]*\n(MSG|SRV|ACTION|IDL): *(\S+)[ \t\r]*$", re.MULTILINE)
_NAME = re.compile(r"\w+/\w+", re.ASCII)


class Definitions:
    """Each type comes from the first that has it.

    They are the recording, `folders`, AMENT_PREFIX_PATH, the standard types, and the bundled layouts.
    """

    def __init__(self, folders: Sequence[Path], *, with_ament: bool = True) -> None:
        for folder in folders:
            if not os.path.isdir(folder):  # noqa: PTH112 (Path's raises without permission)
                raise ConfigError(
                    f"message_definitions: {folder} does not exist or is not a folder. "
                    "Give a folder that holds <package>/msg/*.msg."
                )
        self._folders = tuple(folders)
        prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        self._shares = [Path(prefix, "share") for prefix in prefixes if prefix and with_ament]
        self._parsed: dict[Path, Types] = {}

    def complete(self, channel: Channel) -> Channel:
        """The channel with a whole ros2msg or ros1msg definition, or unchanged if a type is not known."""
        types, missing = self._resolve(channel)
        if missing or not types:
            return channel
        (_, own), *used = types.items()
        # An empty schema means "unknown" in MCAP, so a type with no fields needs some text.
        text = (own.text or "# no fields\n") + "".join(f"{'=' * 80}\nMSG: {name}\n{t.text}" for name, t in used)
        encoding = "ros1msg" if channel.message_encoding == "ros1" else "ros2msg"
        return replace(channel, schema_encoding=encoding, schema=text.encode())

    def missing(self, channel: Channel) -> list[str]:
        """The types, as `package/Name`, for want of which `complete` leaves the channel unchanged."""
        return self._resolve(channel)[1]

    def _resolve(self, channel: Channel) -> tuple[Types, list[str]]:
        root = ros_types.short_name(channel.schema_name)
        if channel.message_encoding not in ("cdr", "ros1") or not _NAME.fullmatch(root):
            return {}, []
        ros1 = channel.message_encoding == "ros1"
        distro = "noetic" if ros1 else channel.metadata.get("ros_distro", "").lower().replace("noetic", "")
        carried = _carried(root, channel)
        bundled = {} if ros1 else layouts.bundled(root, channel.topic, channel.metadata.get(layouts.FITTING_KEY))
        types, missing, wanted = Types(), [], [root]
        for name in wanted:
            found = (
                carried.get(name)
                or self._from_folders(name)
                or (None if ros1 else self._from_ament(name))
                or ros_types.standard(name, distro)
                or bundled.get(name)
            )
            if found is None:
                missing.append(name)
            else:
                types[name] = found
                wanted += [used for used in dict.fromkeys(found.uses) if used not in wanted]
        return types, missing

    def _from_folders(self, name: str) -> RosType | None:
        base = GENERATED_SUFFIX.sub("", name)
        for path in dict.fromkeys(self._index.get(name, []) + self._index.get(base, [])):
            own_name = f"{name.partition('/')[0]}/{path.stem}"
            # X.srv defines X_Request and not X, and X.msg the reverse.
            if path.suffix != ".idl" and (path.suffix == ".msg") != (own_name == name):
                continue
            try:
                if found := self._read(path, own_name).get(name):
                    return found
            except (OSError, ValueError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                raise ConfigError(f"{path} cannot define {name}: {cause}. Correct the file, or remove it.") from error
        return None

    def _from_ament(self, name: str) -> RosType | None:
        package, own = name.split("/")
        base = GENERATED_SUFFIX.sub("", own)
        files = [f"msg/{own}.msg", f"msg/{own}.idl"]
        if base != own:
            files += [f"{kind}/{base}.{extension}" for kind in _KINDS[1:] for extension in (kind, "idl")]
        for path in (share / package / file for share in self._shares for file in files):
            with suppress(OSError, ValueError):
                if found := self._read(path, f"{package}/{path.stem}").get(name):
                    return found
        return None

    def _read(self, path: Path, name: str) -> Types:
        if path not in self._parsed:
            if path.stat().st_size > MAX_DEFINITION_BYTES or not path.is_file():
                raise ValueError(f"it is not a regular file of at most {MAX_DEFINITION_BYTES >> 20} MiB")
            text = path.read_text(encoding="utf-8", errors="replace")
            self._parsed[path] = ros_types.from_idl(text) if path.suffix == ".idl" else ros_types.from_msg(name, text)
        return self._parsed[path]

    @cached_property
    def _index(self) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for folder in self._folders:
            for name, path in sorted(_definition_files(folder), key=lambda entry: (entry[1].suffix == ".idl", entry)):
                index.setdefault(name, []).append(path)
        return index


def _carried(root: str, channel: Channel) -> Types:
    """The usable sections of the channel's own schema."""
    if len(channel.schema) > MAX_DEFINITION_BYTES:
        return {}
    first, *rest = _SECTION.split(channel.schema.decode(errors="replace"))
    sections = list(zip(rest[::3], rest[1::3], rest[2::3], strict=True))
    if first.strip():
        sections.insert(0, ("IDL" if "idl" in channel.schema_encoding else "MSG", root, first))
    types: Types = {}
    for kind, name, text in sections:
        with suppress(ValueError):
            parsed = ros_types.from_idl(text) if kind == "IDL" else ros_types.from_msg(ros_types.short_name(name), text)
            types = parsed | types
    return types


def _definition_files(root: Path) -> Iterator[tuple[str, Path]]:
    seen: set[str] = set()
    for place, folders, files in os.walk(os.path.abspath(root), followlinks=True):  # noqa: PTH100 (keeps links' names)
        real = os.path.realpath(place)
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith("."))
        seen.add(real)
        paths = [Path(place, name) for name in files if name.endswith((".msg", ".srv", ".action", ".idl"))]
        if paths:
            package = _package_name(Path(place))
            yield from ((f"{package}/{path.stem}", path) for path in paths)


def _package_name(folder: Path) -> str:
    """A checkout's folder need not have its package's name, and msg/ may have folders of its own."""
    package = next((above.parent for above in (folder, folder.parent) if above.name in _KINDS), folder)
    with suppress(OSError):
        manifest = package / "package.xml"
        if manifest.is_file() and (stated := re.search(rb"<name>\s*(\w+)\s*</name>", manifest.read_bytes())):
            return stated[1].decode()
    return package.name
