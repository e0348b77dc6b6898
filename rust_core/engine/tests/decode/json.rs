use backtrail_engine::decode::{Kind, Layout, Malformed, Value, Values};
use backtrail_engine::path::{Path, Step};

use crate::samples::*;

fn kinds(layout: &Layout, wanted: &str) -> Vec<Option<Kind>> {
    paths(wanted).iter().map(|path| layout.kind(path).ok()).collect()
}

#[test]
fn null_and_absent_are_unknown() {
    let data = r#"{"a": null, "b": true, "v": [{"x": 1}, {}, {"x": 2.5}], "e": [], "big": 18446744073709551615}"#;
    let found = read(&json(""), "a nope b v v[0] v[:].x v[-1].x v[3].x nope[:].x a[:] e[:] b.c big", data);
    assert_eq!(found.unwrap(), "? ? 1 #3 {} 1,?,2.5 2.5 ? ? ?  ? 18446744073709551615");
}

#[test]
fn pythons_tokens_are_numbers_outside_strings_only() {
    let data = r#"{"NaN": [NaN, Infinity, -Infinity, -1], "t": "a \" NaN\\", "u": "Infinity", "z": NaN}"#;
    let found = read(&json(""), "NaN[:] t u z", data);
    assert_eq!(found.unwrap(), r#"NaN,inf,-inf,-1 'a " NaN\' 'Infinity' NaN"#);
}

#[test]
fn floats_are_read_to_the_last_bit() {
    let mut rng = fastrand::Rng::with_seed(2);
    for number in (0..2000).map(|_| format!("{:?}", rng.f64() * 1e3)) {
        assert_eq!(read(&json(""), "x", format!(r#"{{"x": {number}}}"#)).unwrap(), number);
    }
}

#[test]
fn a_key_with_dots_is_reached_whole_or_by_its_parts() {
    let (mut layout, data) = (json(""), br#"{"a": 1, "a.b": [2], "c": {"d.e": {"f": 3}}}"#);
    assert_eq!(read(&layout, "a a.b[0] c.d.e.f c.d", data).unwrap(), "1 2 3 {}");
    let (whole, mut out) = (Path(vec![Step::Field("a.b".into())]), [Values::default()]);
    layout.plan(std::slice::from_ref(&whole)).read(data, &mut out).unwrap();
    assert_eq!(out[0].get(0), Value::List(1));
    layout.learn(data);
    assert_eq!(layout.kind(&whole), Ok(Kind::List));
    assert_eq!(kinds(&layout, "a a.b[:] c.d"), [Kind::Integer, Kind::Integer, Kind::Message].map(Some));
}

#[test]
fn what_is_not_json_or_nests_too_deep_is_malformed() {
    for data in ["", "{", r#"{"a": 1} x"#, r#"{"a": NaNa}"#, &"[".repeat(100_000)] {
        assert_eq!(read(&json(""), "a", data), Err(Malformed));
    }
    assert_eq!(read(&json(""), "a", b"{\"a\": \"\xff\"}").unwrap(), "'\u{fffd}'");
}

#[test]
fn an_open_layout_learns_from_messages() {
    let mut layout = json("");
    assert!(layout.is_open());
    assert_eq!(kinds(&layout, "n"), [None]);
    layout.learn(br#"{"n": 1, "m": 1, "late": null, "none": null, "v": [{}, {"t": "x"}]}"#);
    layout.learn(br#"{"n": 1.5, "m": "one", "late": true}"#);
    let expected = [Kind::Float, Kind::Any, Kind::Bool, Kind::Any, Kind::Text].map(Some);
    assert_eq!(kinds(&layout, "n m late none v[:].t"), expected);
    assert_eq!(layout.kind(&path("lat")).unwrap_err().nearest.unwrap(), "late");
}

#[test]
fn a_layout_that_is_full_denies_no_field() {
    let mut layout = json("");
    let keys: Vec<_> = (0..20_000).map(|n| format!(r#""k{n}": 1"#)).collect();
    layout.learn(format!("{{{}}}", keys.join(",")).as_bytes());
    assert_eq!(kinds(&layout, "k0 k19999"), [Some(Kind::Integer), Some(Kind::Any)]);
}

#[test]
fn a_schema_gives_kinds_through_references_and_alternatives() {
    let layout = json(
        r##"{"type": "object", "$defs": {"P": {"properties": {"x": {"type": ["number", "null"]}}}},
        "properties": {"ps": {"type": "array", "items": {"$ref": "#/$defs/P"}}, "again": {"$ref": "#"},
                       "s": {"anyOf": [{"type": "null"}, {"type": "string"}]}, "free": {}}}"##,
    );
    let expected = [Some(Kind::Float), Some(Kind::Any), Some(Kind::Text), Some(Kind::Any), None];
    assert_eq!(kinds(&layout, "ps[0].x again s free ps[0].y"), expected);
    assert_eq!(read(&json("not a schema"), "a", r#"{"a": 1}"#).unwrap(), "1");
}

#[test]
fn a_schema_that_doubles_at_each_reference_is_cut_short() {
    let part = |n: usize| format!(r##""d{n}": {{"allOf": [{{"$ref": "#/d{0}"}}, {{"$ref": "#/d{0}"}}]}}"##, n + 1);
    let parts: Vec<_> = (0..30).map(part).collect();
    let layout = json(&format!(
        r##"{{"properties": {{"a": {{"type": "boolean"}}, "b": {{"$ref": "#/d0"}}}}, {}}}"##,
        parts.join(",")
    ));
    assert_eq!(kinds(&layout, "a b"), [Some(Kind::Bool), Some(Kind::Any)]);
}
