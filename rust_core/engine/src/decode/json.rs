//! Parses a JSON message, and finds values in it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::Malformed;
use super::types::{Meeting, meet, parts, position};
use super::values::{Value, Values};
use super::want::{SHORT_LIST, Want};
use crate::path::Step;

/// Parsed, a message can take 16 times its size.
const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// Python writes these, and JSON has no spelling for them.
const TOKENS: [(&str, f64); 3] = [("NaN", f64::NAN), ("Infinity", f64::INFINITY), ("-Infinity", f64::NEG_INFINITY)];
/// Starts the string that stands in for a token. Unicode keeps this character for such internal use.
const STAND_IN: char = '\u{fdd0}';

/// Unlike `serde_json::Value`, it keeps the order of keys, borrows its text and can hold NaN.
#[derive(Debug)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

/// serde_json refuses nesting past 128 levels.
pub fn with_parsed<T>(data: &[u8], then: impl FnOnce(&Json<'_>) -> T) -> Result<T, Malformed> {
    if data.len() > MAX_MESSAGE_BYTES {
        return Err(Malformed);
    }
    let text = str::from_utf8(data).map_or_else(|_| String::from_utf8_lossy(data), Cow::Borrowed);
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    let text =
        if text.contains("NaN") || text.contains("Infinity") { quote_tokens(text).into() } else { Cow::from(text) };
    serde_json::from_str(&text).map(|message| then(&message)).map_err(|_| Malformed)
}

fn quote_tokens(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 64);
    let (mut copied, mut in_string, mut escaped) = (0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'N' | b'I' | b'-' if !in_string && at >= copied => {
                if let Some((token, _)) = TOKENS.iter().find(|(token, _)| text[at..].starts_with(token)) {
                    out.push_str(&text[copied..at]);
                    out.extend(['"', STAND_IN].into_iter().chain(token.chars()).chain(['"']));
                    copied = at + token.len();
                }
            }
            _ => {}
        }
    }
    out + &text[copied..]
}

impl<'a> Json<'a> {
    fn text(text: Cow<'a, str>) -> Self {
        let token = text.strip_prefix(STAND_IN).and_then(|name| TOKENS.iter().find(|(token, _)| *token == name));
        token.map_or(Self::Text(text), |(_, number)| Self::Float(*number))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn entries(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    pub fn elements(&self) -> &[Self] {
        if let Self::List(elements) = self { elements } else { &[] }
    }

    /// Appends the values at a path, or one unknown if the message does not have it.
    pub fn read(&self, steps: &[Step], out: &mut Values) {
        if !self.find(steps, out) {
            out.push(Value::Unknown);
        }
    }

    /// Appends nothing unless it returns true.
    fn find(&self, steps: &[Step], out: &mut Values) -> bool {
        match (self, steps) {
            (Self::Null, []) => out.push(Value::Unknown),
            (Self::Bool(flag), []) => out.push(Value::Integer((*flag).into())),
            (Self::Integer(number), []) => out.push(Value::Integer(*number)),
            (Self::Float(number), []) => out.push(Value::Float(*number)),
            (Self::Text(text), []) => out.push(Value::Text(text)),
            (Self::List(elements), []) => out.push(Value::List(elements.len())),
            (Self::Object(_), []) => out.push(Value::Message),
            (Self::List(elements), [Step::Each, rest @ ..]) => elements.iter().for_each(|each| each.read(rest, out)),
            (Self::List(elements), [Step::Index(index), rest @ ..]) => {
                return position(*index, elements.len()).is_some_and(|at| elements[at].find(rest, out));
            }
            (Self::Object(entries), _) => {
                let mut inside_a_key = false;
                // Of two keys for one path, the last counts.
                for (key, value) in entries.iter().rev() {
                    match meet(key, steps) {
                        Some(Meeting::Past(rest)) if value.find(rest, out) => return true,
                        Some(Meeting::Inside) => inside_a_key = true,
                        _ => {}
                    }
                }
                if !inside_a_key {
                    return false;
                }
                out.push(Value::Message);
            }
            _ => return false,
        }
        true
    }

    /// Calls `found` with the slot and the value of each wanted path that the message has.
    pub fn visit(&self, want: &Want, found: &mut impl FnMut(usize, &Self)) {
        want.slots.iter().for_each(|&slot| found(slot, self));
        for (key, value) in self.entries() {
            if let Some(want) = parts(key).try_fold(want, |want, part| want.fields.get(part)) {
                value.visit(want, found);
            }
        }
        let elements = self.elements();
        for (&index, want) in want.indexes.iter().filter(|(_, want)| !want.if_short || elements.len() <= SHORT_LIST) {
            if let Some(at) = position(index, elements.len()) {
                elements[at].visit(want, found);
            }
        }
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder)
    }
}

struct Builder;

impl<'de> Visitor<'de> for Builder {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'de>, E> {
        Ok(Json::Integer(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'de>, E> {
        Ok(Json::Integer(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'de>, E> {
        Ok(Json::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::text(text.into()))
    }

    /// Text that had escapes in it, which a stand-in never has.
    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Json<'de>, A::Error> {
        let mut elements = Vec::new();
        while let Some(element) = list.next_element()? {
            elements.push(element);
        }
        Ok(Json::List(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Json<'de>, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = object.next_entry()? {
            let Json::Text(key) = key else { return Err(A::Error::custom("a key must be text")) };
            entries.push((key, value));
        }
        Ok(Json::Object(entries))
    }
}
