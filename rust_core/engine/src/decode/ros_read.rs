//! Runs a compiled plan on a CDR or ROS 1 message.

use super::Malformed;
use super::ros_plan::{Dialect, List, Op, Read, Stride, compile};
use super::ros_types::Ros;
use super::types::{Number, Types};
use super::values::{Sink, Value, lossy};
use super::want::Want;

/// Elements that take no bytes, such as ROS 1's empty messages, are not bounded by the payload. This many are read.
const MAX_EMPTY_ELEMENTS: usize = 4096;

#[derive(Clone, Debug)]
pub struct Reader {
    ros: Ros,
    /// For ROS 1 or XCDR1.
    ops: Vec<Op>,
    xcdr2_ops: Vec<Op>,
    text: String,
}

impl Reader {
    pub fn new(types: &Types, ros: Ros, want: &Want) -> Self {
        let (ops, xcdr2_ops) = match ros {
            Ros::One => (compile(types, Dialect::Ros1, want), Vec::new()),
            Ros::Two => (compile(types, Dialect::Xcdr1, want), compile(types, Dialect::Xcdr2, want)),
        };
        Self { ros, ops, xcdr2_ops, text: String::new() }
    }

    #[inline]
    pub fn read<S: Sink>(&mut self, data: &[u8], sink: &mut S) -> Result<(), Malformed> {
        let (dialect, big_endian, data) = match (self.ros, data) {
            (Ros::One, _) => (Dialect::Ros1, false, data),
            (Ros::Two, [0, kind @ (0x00 | 0x01), _, _, body @ ..]) => (Dialect::Xcdr1, kind & 1 == 0, body),
            // RTPS and XTypes number plain XCDR2 differently.
            (Ros::Two, [0, kind @ (0x06 | 0x07 | 0x10 | 0x11), _, _, body @ ..]) => {
                (Dialect::Xcdr2, kind & 1 == 0, body)
            }
            _ => return Err(Malformed),
        };
        let ops = if dialect == Dialect::Xcdr2 { &self.xcdr2_ops } else { &self.ops };
        let (text, empty_left) = (&mut self.text, MAX_EMPTY_ELEMENTS);
        if big_endian {
            Walk::<S, true> { data, dialect, sink, text, empty_left }.run(ops, 0).map(drop)
        } else {
            Walk::<S, false> { data, dialect, sink, text, empty_left }.run_inlined(ops, 0).map(drop)
        }
    }
}

struct Walk<'a, S, const BIG_ENDIAN: bool> {
    data: &'a [u8],
    dialect: Dialect,
    sink: &'a mut S,
    text: &'a mut String,
    empty_left: usize,
}

/// The `N` bytes before `end`, least significant first.
#[inline(always)]
fn bytes_before<const N: usize, const BIG_ENDIAN: bool>(data: &[u8], end: usize) -> Result<[u8; N], Malformed> {
    let mut bytes = *data.get(..end).and_then(<[u8]>::last_chunk::<N>).ok_or(Malformed)?;
    if BIG_ENDIAN {
        bytes.reverse();
    }
    Ok(bytes)
}

impl<'a, S: Sink, const BIG_ENDIAN: bool> Walk<'a, S, BIG_ENDIAN> {
    #[inline(never)]
    fn run(&mut self, ops: &[Op], at: usize) -> Result<usize, Malformed> {
        self.run_inlined(ops, at)
    }

    /// Returns the position after the last operation.
    #[inline(always)]
    fn run_inlined(&mut self, ops: &[Op], mut at: usize) -> Result<usize, Malformed> {
        for op in ops {
            at = match op {
                Op::Run(sizes, reads) => {
                    let end = self.past(at, sizes.at(at as u64))?;
                    let data = self.data;
                    for read in reads {
                        Self::number(data, self.sink, read, at + read.ends.at(at as u64) as usize)?;
                    }
                    end
                }
                Op::Text(slots) => {
                    let (bytes, end) = self.counted(at, 1)?;
                    if !slots.is_empty() {
                        let terminated = bytes.strip_suffix(&[0]).filter(|_| self.dialect != Dialect::Ros1);
                        self.sink.put_all(slots, Value::Text(lossy(terminated.unwrap_or(bytes), self.text)));
                    }
                    end
                }
                Op::WideText(slots) => self.wide_text(slots, at)?,
                Op::Known(slots, value) => {
                    self.sink.put_all(slots, *value);
                    at
                }
                Op::Skip(ops) => self.run(ops, at)?,
                Op::List(list) => self.list(list, at)?,
            };
        }
        Ok(at)
    }

    #[inline(always)]
    fn past(&self, at: usize, size: u64) -> Result<usize, Malformed> {
        let end = at as u64 + size;
        if end <= self.data.len() as u64 { Ok(end as usize) } else { Err(Malformed) }
    }

    #[inline(always)]
    fn number(data: &[u8], sink: &mut S, read: &Read, end: usize) -> Result<(), Malformed> {
        macro_rules! get {
            ($ty:ty) => {
                <$ty>::from_le_bytes(bytes_before::<{ size_of::<$ty>() }, BIG_ENDIAN>(data, end)?)
            };
        }
        // By far the most common, and worth keeping out of the jump table.
        if read.number == Number::F64 {
            let (words, _) = data[end - 8 * read.count..end].as_chunks();
            let float = |word: &[u8; 8]| if BIG_ENDIAN { f64::from_be_bytes(*word) } else { f64::from_le_bytes(*word) };
            sink.floats(read.slot, words.iter().map(float));
            return Ok(());
        }
        match read.number {
            Number::Bool => sink.integer(read.slot, (get!(u8) != 0).into()),
            Number::I8 => sink.integer(read.slot, get!(i8).into()),
            Number::U8 => sink.integer(read.slot, get!(u8).into()),
            Number::I16 => sink.integer(read.slot, get!(i16).into()),
            Number::U16 => sink.integer(read.slot, get!(u16).into()),
            Number::I32 => sink.integer(read.slot, get!(i32).into()),
            Number::U32 => sink.integer(read.slot, get!(u32).into()),
            Number::I64 => sink.integer(read.slot, get!(i64)),
            Number::U64 => sink.put(read.slot, Value::Integer(get!(u64).into())),
            Number::F32 => sink.put(read.slot, Value::Float(get!(f32).into())),
            Number::F64 => sink.put(read.slot, Value::Float(get!(f64))),
        }
        Ok(())
    }

    /// The count that leads a string or a list, and the position after it.
    #[inline(always)]
    fn count(&self, at: usize) -> Result<(usize, usize), Malformed> {
        let end = if self.dialect == Dialect::Ros1 { at + 4 } else { (at + 7) & !3 };
        Ok((u32::from_le_bytes(bytes_before::<4, BIG_ENDIAN>(self.data, end)?) as usize, end))
    }

    #[inline(always)]
    fn counted(&self, at: usize, unit: u64) -> Result<(&'a [u8], usize), Malformed> {
        let (count, start) = self.count(at)?;
        let end = self.past(start, count as u64 * unit)?;
        Ok((&self.data[start..end], end))
    }

    /// ROS 2 writes a count of UTF-16 units and four bytes for each. XCDR2 has a count of bytes, and two for each.
    #[inline(never)]
    fn wide_text(&mut self, slots: &[usize], at: usize) -> Result<usize, Malformed> {
        let (counted, width) = if self.dialect == Dialect::Xcdr2 { (1, 2) } else { (4, 4) };
        let (bytes, end) = self.counted(at, counted)?;
        if !slots.is_empty() {
            let units = bytes.chunks_exact(width).flat_map(|unit| {
                let shift = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
                let unit = if BIG_ENDIAN { unit.iter().fold(0, shift) } else { unit.iter().rfold(0, shift) };
                // A writer with 32-bit characters does not split them into surrogates.
                let mut pair = [unit as u16, 0];
                let whole = char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER);
                let count = if unit > 0xffff { whole.encode_utf16(&mut pair).len() } else { 1 };
                pair.into_iter().take(count)
            });
            self.text.clear();
            self.text.extend(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
            self.sink.put_all(slots, Value::Text(self.text));
        }
        Ok(end)
    }

    #[inline]
    fn skip(&mut self, stride: &Stride, at: usize, count: usize) -> Result<usize, Malformed> {
        match stride {
            Stride::Fixed(sizes) => self.past(at, sizes.times(at as u64, count)),
            Stride::Walk(ops) => (0..count).try_fold(at, |at, _| self.run(ops, at)),
        }
    }

    #[inline(never)]
    fn list(&mut self, list: &List, at: usize) -> Result<usize, Malformed> {
        let (count, start) = list.count.map_or_else(|| self.count(at), |count| Ok((count, at)))?;
        let least_end = match &list.stride {
            Stride::Fixed(_) => self.skip(&list.stride, start, count)?,
            // An element of no fixed size holds at least one count.
            Stride::Walk(_) => self.past(start, 4 * count as u64)?,
        };
        self.sink.put_all(&list.length_slots, Value::List(count));
        if let Some(bytes) = self.data.get(start..least_end).filter(|bytes| bytes.len() == count) {
            self.sink.bytes(&list.length_slots, bytes);
        }
        // An element's index and position.
        let mut cursor = (0, start);
        for pick in &list.picks {
            let Some(index) = pick.position(count) else {
                self.sink.absent(&pick.slots);
                continue;
            };
            let (from, at) = if index < cursor.0 { (0, start) } else { cursor };
            cursor = (index, self.skip(&list.stride, at, index - from)?);
            self.run(&pick.read, cursor.1)?;
        }
        if let Some(each) = &list.each {
            if least_end == start {
                self.empty_left = self.empty_left.checked_sub(count).ok_or(Malformed)?;
            }
            return (0..count).try_fold(start, |at, _| {
                self.run(each, at)?;
                self.skip(&list.stride, at, 1)
            });
        }
        if list.last { Ok(start) } else { self.skip(&list.stride, cursor.1, count - cursor.0) }
    }
}
