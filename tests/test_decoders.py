"""The CDR and ROS 1 decoders read what rosbags' serializers write."""

import random
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from backtrail import _core
from backtrail.recordings.pieces import Channel

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
PRIMITIVES = ["bool", "byte", "char", "float32", "float64", "string", *INTEGERS]
PLACEHOLDER = "structure_needs_at_least_one_member"
FORMS = ["cdr-little", "cdr-big", "ros1"]


def random_primitive(rng, name):
    if name == "string":
        return "".join(rng.choices("ab /é🤖", k=rng.randrange(9)))
    if name == "bool":
        return rng.random() < 0.5
    if name.startswith("float"):
        return struct.unpack(*{"float32": ("f", rng.randbytes(4)), "float64": ("d", rng.randbytes(8))}[name])[0]
    # The sign of these two differs between ROS 1 and ROS 2, and rosbags has one sign for both.
    if name in ("byte", "char"):
        return rng.randrange(128)
    limits = np.iinfo(name)
    return rng.choice([limits.min, limits.max, rng.randint(limits.min, limits.max)])


def random_value(rng, store, description):
    """A value for rosbags to write, and the same as plain dicts and lists."""
    node, detail = description
    if node == Nodetype.BASE:
        value = random_primitive(rng, detail[0])
        return value, value
    if node == Nodetype.NAME:
        fields = {name: random_value(rng, store, inner) for name, inner in store.fielddefs[detail][1]}
        fields.pop(PLACEHOLDER, None)
        if detail.startswith("builtin_interfaces/"):
            # Likewise for the parts of a time, which ROS 1 signs differently.
            fields = {name: (rng.randrange(2**31),) * 2 for name in fields}
        plain = {name: pair[1] for name, pair in fields.items()}
        return store.types[detail](*(pair[0] for pair in fields.values())), plain
    element, size = detail
    count = size if node == Nodetype.ARRAY else rng.randint(0, min(size or 3, 3))
    pairs = [random_value(rng, store, element) for _ in range(count)]
    values = [pair[0] for pair in pairs]
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        values = np.array(values, {"byte": "uint8", "char": "uint8"}.get(element[1][0], element[1][0]))
    return values, [pair[1] for pair in pairs]


def all_paths(rng, store, description, steps=()):
    """Every leaf and list of a type, through `[:]` or through an index that may be out of range."""
    node, detail = description
    if node == Nodetype.NAME:
        for name, inner in store.fielddefs[detail][1]:
            if name != PLACEHOLDER:
                yield from all_paths(rng, store, inner, (*steps, name))
        return
    yield steps
    if node != Nodetype.BASE:
        reach = detail[1] if node == Nodetype.ARRAY else 4
        for step in (slice(None), rng.randrange(-reach, reach)):
            yield from all_paths(rng, store, detail[0], (*steps, step))


def spelled(steps):
    parts = (f".{s}" if isinstance(s, str) else f"[{s}]" if isinstance(s, int) else "[:]" for s in steps)
    return "".join(parts).lstrip(".")


def values_at(plain, steps):
    if not steps:
        return [len(plain) if isinstance(plain, list) else int(plain) if isinstance(plain, bool) else plain]
    step, rest = steps[0], steps[1:]
    if isinstance(step, slice):
        return [value for element in plain for value in values_at(element, rest)]
    if isinstance(step, int) and not -len(plain) <= step < len(plain):
        return [None]
    return values_at(plain[step], rest)


def check(rng, store, name, definition, form):
    message, plain = random_value(rng, store, (Nodetype.NAME, name))
    if form == "ros1":
        channel = Channel(0, "/t", "ros1", name.replace("/msg/", "/"), "ros1msg", definition.encode())
        data = store.serialize_ros1(message, name)
    else:
        channel = Channel(0, "/t", "cdr", name, "ros2msg", definition.encode())
        data = store.serialize_cdr(message, name, little_endian=form == "cdr-little")
    every = list(all_paths(rng, store, (Nodetype.NAME, name)))
    # A few paths make the decoder skip the rest, which is other code than reading it.
    for paths in (every, *(rng.sample(every, min(count, len(every))) for count in (1, 1, 3))):
        found = _core.read_fields(channel, [spelled(steps) for steps in paths], bytes(data))
        # Compared as text, so that NaN equals NaN and 1 differs from 1.0.
        assert [(spelled(steps), repr(values)) for steps, values in zip(paths, found, strict=True)] == [
            (spelled(steps), repr(values_at(plain, steps))) for steps in paths
        ], definition


@st.composite
def definitions(draw, form):
    """The text of `pkg/T0`, whose types each may use the later ones."""
    count = draw(st.integers(1, 4))
    suffixes = ["", "", "", "[]", "[1]", "[2]", "[3]", *([] if form == "ros1" else ["[<=2]"])]
    sections = []
    for number in range(count):
        later = [f"{package}T{other}" for other in range(number + 1, count) for package in ("", "pkg/")]
        types = st.sampled_from(PRIMITIVES) | st.sampled_from(later or PRIMITIVES)
        fields = draw(st.lists(st.tuples(types, st.sampled_from(suffixes)), min_size=int(number == 0), max_size=6))
        lines = "".join(f"{kind}{suffix} f{place}\n" for place, (kind, suffix) in enumerate(fields))
        sections.append(lines if number == 0 else f"{'=' * 80}\nMSG: pkg/T{number}\n{lines}")
    return "".join(sections)


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=150)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_random_definitions_read_as_rosbags_wrote_them(form, data, seed):
    definition = data.draw(definitions(form))
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, "pkg/msg/T0"))
    check(random.Random(seed), store, "pkg/msg/T0", definition, form)


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=2)
@given(seed=st.integers(0, 2**32))
def test_every_standard_type_reads_as_rosbags_wrote_it(form, seed):
    store = get_typestore(Stores.ROS1_NOETIC if form == "ros1" else Stores.LATEST)
    rng = random.Random(seed)
    assert len(store.fielddefs) > 100
    for name in store.fielddefs:
        definition, _ = store.generate_msgdef(name, ros_version=1 if form == "ros1" else 2)
        # A blank schema means that the recording has no definition.
        check(rng, store, name, definition or "# No fields.", form)
