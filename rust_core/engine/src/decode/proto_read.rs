//! Reads the wanted fields of a protobuf message from the wire.
//!
//! A field may come anywhere and more than once, so each message is scanned first, which chains the places of each
//! wanted field. A sub-message that came in several parts is then scanned part by part, which merges them.

use std::fmt::Write;
use std::ops::Range;

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, key_len, skip_field};

use super::Malformed;
use super::proto_types::{Coding, Wire, WireField};
use super::types::{Type, Types};
use super::values::{Sink, Value, lossy};
use super::want::{Pick, Want};

/// What is wanted of one value. A message has `fields` and `numbers`; a list or bytes have `each` and `picks`.
#[derive(Clone, Debug, Default)]
struct Node {
    slots: Vec<usize>,
    fields: Vec<(WireField, Node)>,
    /// Sorted by number.
    numbers: Vec<Watched>,
    each: Option<Box<Node>>,
    picks: Vec<Pick<Node>>,
}

#[derive(Clone, Debug)]
struct Watched {
    number: u32,
    /// Its place in `fields`, unless it matters only as a member of a `oneof`.
    wanted: Option<usize>,
    /// The wanted fields that it unsets.
    rivals: Vec<usize>,
}

/// One occurrence of a field.
#[derive(Clone, Debug)]
struct Hit {
    bytes: Range<usize>,
    next: Option<usize>,
}

#[derive(Clone, Debug, Default)]
struct Scratch {
    hits: Vec<Hit>,
    /// The first and last hit of each wanted field of the messages being read, innermost last.
    chains: Vec<Option<(usize, usize)>>,
    text: String,
}

#[derive(Clone, Debug)]
pub struct Reader {
    root: Box<Node>,
    scratch: Scratch,
}

impl Reader {
    pub fn new(types: &Types, wire: &Wire, want: &Want) -> Self {
        Self { root: Box::new(compile(types, wire, &types.root, want)), scratch: Scratch::default() }
    }

    pub fn read(&mut self, data: &[u8], sink: &mut impl Sink) -> Result<(), Malformed> {
        self.scratch.hits.clear();
        self.scratch.chains.clear();
        self.scratch.hits.push(Hit { bytes: 0..data.len(), next: None });
        Walk { data, sink, scratch: &mut self.scratch }.message(&self.root, Some(0), true)
    }
}

fn compile(types: &Types, wire: &Wire, ty: &Type, want: &Want) -> Node {
    let mut node = Node { slots: want.slots.clone(), ..Node::default() };
    match ty {
        Type::Struct(id) => {
            for (field, on_wire) in types.structs[*id].fields.iter().zip(&wire[*id]) {
                if let Some(want) = want.fields.get(&field.name) {
                    node.fields.push((on_wire.clone(), compile(types, wire, &field.ty, want)));
                }
            }
            for field in &wire[*id] {
                let wanted = node.fields.iter().position(|(other, _)| other.number == field.number);
                let rival = |other: &WireField| other.oneof.is_some() && other.oneof == field.oneof;
                let others = (0..node.fields.len()).filter(|&place| Some(place) != wanted);
                let rivals: Vec<_> = others.filter(|&place| rival(&node.fields[place].0)).collect();
                if wanted.is_some() || !rivals.is_empty() {
                    node.numbers.push(Watched { number: field.number, wanted, rivals });
                }
            }
            node.numbers.sort_by_key(|watched| watched.number);
        }
        Type::List(element, _) => {
            node.each = want.each.as_ref().map(|each| Box::new(compile(types, wire, element, each)));
            node.picks = want.picks(|want| compile(types, wire, element, want));
        }
        _ => {}
    }
    node
}

fn is_number(wire_type: WireType) -> bool {
    matches!(wire_type, WireType::Varint | WireType::ThirtyTwoBit | WireType::SixtyFourBit)
}

/// Takes one number off the front.
#[inline]
fn take_bits(wire_type: WireType, bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let (bits, rest) = match wire_type {
        WireType::ThirtyTwoBit => {
            bytes.split_first_chunk().map(|(word, rest)| (u32::from_le_bytes(*word).into(), rest))
        }
        WireType::SixtyFourBit => bytes.split_first_chunk().map(|(word, rest)| (u64::from_le_bytes(*word), rest)),
        _ => decode_varint(bytes).ok().map(|bits| (bits, *bytes)),
    }
    .ok_or(Malformed)?;
    *bytes = rest;
    Ok(bits)
}

/// A place in a repeated field: the elements before it, the hit, and the bytes of that hit already passed.
#[derive(Clone, Copy)]
struct Cursor {
    index: usize,
    hit: Option<usize>,
    offset: usize,
}

struct Walk<'a, S> {
    data: &'a [u8],
    sink: &'a mut S,
    scratch: &'a mut Scratch,
}

impl<'a, S: Sink> Walk<'a, S> {
    /// Reads the message in hit `part`, and with `merge` in the rest of its chain too. `None` is an unset message.
    fn message(&mut self, node: &Node, mut part: Option<usize>, merge: bool) -> Result<(), Malformed> {
        self.sink.put_all(&node.slots, Value::Message);
        let (hits, chains) = (self.scratch.hits.len(), self.scratch.chains.len());
        self.scratch.chains.resize(chains + node.fields.len(), None);
        while let Some(Hit { bytes, next }) = part.map(|hit| self.scratch.hits[hit].clone()) {
            self.scan(node, bytes, chains)?;
            part = next.filter(|_| merge);
        }
        for (place, (field, wanted)) in node.fields.iter().enumerate() {
            let first = self.scratch.chains[chains + place].map(|(first, _)| first);
            match (&field.coding, first) {
                _ if field.repeated => self.list(field, wanted, first)?,
                (Coding::Message, _) => self.message(wanted, first, true)?,
                (_, Some(hit)) => self.element(field, wanted, hit, 0)?,
                (Coding::Text | Coding::Bytes, None) => self.bytes(field, wanted, &field.default_bytes),
                (_, None) => self.number(field, wanted, field.default_bits),
            }
        }
        self.scratch.hits.truncate(hits);
        self.scratch.chains.truncate(chains);
        Ok(())
    }

    fn scan(&mut self, node: &Node, bytes: Range<usize>, chains: usize) -> Result<(), Malformed> {
        let mut rest = &self.data[bytes.clone()];
        while !rest.is_empty() {
            let (number, wire_type) = decode_key(&mut rest).map_err(|_| Malformed)?;
            let mut start = bytes.end - rest.len();
            if is_number(wire_type) {
                take_bits(wire_type, &mut rest)?;
            } else if wire_type == WireType::LengthDelimited {
                let size = usize::try_from(take_bits(WireType::Varint, &mut rest)?).map_err(|_| Malformed)?;
                start = bytes.end - rest.len();
                rest = rest.get(size..).ok_or(Malformed)?;
            } else {
                skip_field(wire_type, number, &mut rest, DecodeContext::default()).map_err(|_| Malformed)?;
            }
            let Ok(found) = node.numbers.binary_search_by_key(&number, |watched| watched.number) else { continue };
            let Scratch { hits, chains: all_chains, .. } = &mut *self.scratch;
            let chains = &mut all_chains[chains..];
            node.numbers[found].rivals.iter().for_each(|&rival| chains[rival] = None);
            let Some(place) = node.numbers[found].wanted else { continue };
            let field = &node.fields[place].0;
            let packed = field.repeated && is_number(field.wire_type) && wire_type == WireType::LengthDelimited;
            if wire_type != field.wire_type && !packed {
                return Err(Malformed);
            }
            let end = bytes.end - rest.len() - if wire_type == WireType::StartGroup { key_len(number) } else { 0 };
            let hit = Hit { bytes: start..end, next: None };
            match &mut chains[place] {
                _ if packed && start == end => {}
                Some((_, last)) if field.repeated || matches!(field.coding, Coding::Message) => {
                    hits[*last].next = Some(hits.len());
                    *last = hits.len();
                    hits.push(hit);
                }
                Some((_, last)) => hits[*last] = hit,
                unset => {
                    *unset = Some((hits.len(), hits.len()));
                    hits.push(hit);
                }
            }
        }
        Ok(())
    }

    fn bytes_of(&self, hit: usize) -> &'a [u8] {
        &self.data[self.scratch.hits[hit].bytes.clone()]
    }

    fn element(&mut self, field: &WireField, node: &Node, hit: usize, offset: usize) -> Result<(), Malformed> {
        match field.coding {
            Coding::Message => return self.message(node, Some(hit), false),
            Coding::Text | Coding::Bytes => self.bytes(field, node, self.bytes_of(hit)),
            _ => self.number(field, node, take_bits(field.wire_type, &mut &self.bytes_of(hit)[offset..])?),
        }
        Ok(())
    }

    /// Moves on to element `index`, or to the end of the list.
    fn seek(&self, field: &WireField, mut cursor: Cursor, index: usize) -> Result<Cursor, Malformed> {
        while cursor.index < index
            && let Some(hit) = cursor.hit
        {
            let bytes = self.bytes_of(hit);
            let mut rest = &bytes[cursor.offset..];
            match field.wire_type {
                WireType::ThirtyTwoBit | WireType::SixtyFourBit => {
                    let width = if field.wire_type == WireType::ThirtyTwoBit { 4 } else { 8 };
                    let count = rest.len().div_ceil(width).min(index - cursor.index);
                    rest = rest.get(count * width..).ok_or(Malformed)?;
                    cursor.index += count;
                }
                WireType::Varint => cursor.index += take_bits(WireType::Varint, &mut rest).map(|_| 1)?,
                _ => (rest, cursor.index) = (&[], cursor.index + 1),
            }
            (cursor.hit, cursor.offset) =
                if rest.is_empty() { (self.scratch.hits[hit].next, 0) } else { (Some(hit), bytes.len() - rest.len()) };
        }
        Ok(cursor)
    }

    fn list(&mut self, field: &WireField, node: &Node, first: Option<usize>) -> Result<(), Malformed> {
        let start = Cursor { index: 0, hit: first, offset: 0 };
        let count = self.seek(field, start, usize::MAX)?.index;
        self.sink.put_all(&node.slots, Value::List(count));
        let mut cursor = start;
        let mut read = |walk: &mut Self, node: &Node, index: usize| {
            cursor = walk.seek(field, if index < cursor.index { start } else { cursor }, index)?;
            walk.element(field, node, cursor.hit.ok_or(Malformed)?, cursor.offset)
        };
        for pick in &node.picks {
            match pick.position(count) {
                Some(index) => read(self, &pick.read, index)?,
                None => self.sink.absent(&pick.slots),
            }
        }
        node.each.iter().try_for_each(|each| (0..count).try_for_each(|index| read(self, each, index)))
    }

    fn bytes(&mut self, field: &WireField, node: &Node, bytes: &[u8]) {
        if matches!(field.coding, Coding::Text) {
            return self.sink.put_all(&node.slots, Value::Text(lossy(bytes, &mut self.scratch.text)));
        }
        self.sink.put_all(&node.slots, Value::List(bytes.len()));
        for pick in &node.picks {
            match pick.position(bytes.len()) {
                Some(index) => self.sink.put_all(&pick.slots, Value::Integer(bytes[index].into())),
                None => self.sink.absent(&pick.slots),
            }
        }
        if let Some(each) = &node.each {
            bytes.iter().for_each(|&byte| self.sink.put_all(&each.slots, Value::Integer(byte.into())));
        }
    }

    fn number(&mut self, field: &WireField, node: &Node, bits: u64) {
        let unzigzag = |bits: u64| (bits >> 1) as i64 ^ -((bits & 1) as i64);
        let integer = match &field.coding {
            Coding::Bool => (bits != 0).into(),
            Coding::Signed32 => (bits as i32).into(),
            Coding::Unsigned32 => (bits as u32).into(),
            Coding::ZigZag32 => unzigzag((bits as u32).into()),
            Coding::ZigZag64 => unzigzag(bits),
            Coding::Unsigned64 => return self.sink.put_all(&node.slots, Value::Integer(bits.into())),
            Coding::Float => return self.sink.put_all(&node.slots, Value::Float(f32::from_bits(bits as u32).into())),
            Coding::Double => return self.sink.put_all(&node.slots, Value::Float(f64::from_bits(bits))),
            Coding::Enum(names) => {
                let (number, digits) = (bits as i32, &mut self.scratch.text);
                let name = names.get(&number).unwrap_or_else(|| {
                    digits.clear();
                    // Writing to a string cannot fail.
                    let _ = write!(digits, "{number}");
                    digits
                });
                return self.sink.put_all(&node.slots, Value::Enum(number.into(), name));
            }
            _ => bits as i64,
        };
        node.slots.iter().for_each(|&slot| self.sink.integer(slot, integer));
    }
}
