//! What a plan reads, and the reusable buffer that holds it.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Unknown,
    /// Also a bool, as 0 or 1.
    Integer(i128),
    Float(f64),
    Text(&'a str),
    /// A protobuf enum. A number that has no name is named by its digits.
    Enum(i64, &'a str),
    /// The length of a list or of bytes.
    List(usize),
    Message,
}

/// The values of one path in one message.
#[derive(Clone, Debug, Default)]
pub struct Values {
    /// Each with the end of its text in `texts`.
    values: Vec<(Value<'static>, usize)>,
    texts: String,
    /// Ascending: the element of the outermost list that each value lies in. Empty where that is its own index.
    elements: Vec<usize>,
    /// Where it is set, a ROS list of bytes is copied here whole: a value for each cell of a map would be too dear.
    pub bytes: Option<Vec<u8>>,
}

impl Values {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// [`Value::Unknown`] past the end.
    #[inline]
    pub fn get(&self, index: usize) -> Value<'_> {
        let text = |end: usize| &self.texts[index.checked_sub(1).map_or(0, |before| self.values[before].1)..end];
        match self.values.get(index) {
            None => Value::Unknown,
            Some(&(Value::Text(_), end)) => Value::Text(text(end)),
            Some(&(Value::Enum(number, _), end)) => Value::Enum(number, text(end)),
            Some(&(value, _)) => value,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Value<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    #[inline]
    pub fn clear(&mut self) {
        self.values.clear();
        self.texts.clear();
        self.elements.clear();
        self.bytes.iter_mut().for_each(Vec::clear);
    }

    pub fn element(&self, index: usize) -> usize {
        self.elements.get(index).copied().unwrap_or(index)
    }

    /// The indexes of the values that lie in one element.
    pub fn within(&self, element: usize) -> Range<usize> {
        let start = |element: usize| match self.elements.is_empty() {
            true => element.min(self.len()),
            false => self.elements.partition_point(|&other| other < element),
        };
        start(element)..start(element + 1)
    }

    pub fn push_of(&mut self, element: usize, value: Value<'_>) {
        self.elements.push(element);
        self.push(value);
    }

    #[inline]
    pub fn push(&mut self, value: Value<'_>) {
        if let Value::Text(text) | Value::Enum(_, text) = value {
            self.texts.push_str(text);
        }
        let without_text = match value {
            Value::Unknown => Value::Unknown,
            Value::Integer(number) => Value::Integer(number),
            Value::Float(number) => Value::Float(number),
            Value::Text(_) => Value::Text(""),
            Value::Enum(number, _) => Value::Enum(number, ""),
            Value::List(count) => Value::List(count),
            Value::Message => Value::Message,
        };
        self.values.push((without_text, self.texts.len()));
    }
}

/// Where a reader puts what it finds. A slot is the number of a path or of a column.
pub trait Sink {
    fn put(&mut self, slot: usize, value: Value<'_>);

    /// Spares a row of floats the slow conversion from 128 bits.
    #[inline]
    fn integer(&mut self, slot: usize, number: i64) {
        self.put(slot, Value::Integer(number.into()));
    }

    /// Fills slots that follow each other.
    #[inline]
    fn floats(&mut self, first: usize, numbers: impl ExactSizeIterator<Item = f64>) {
        (first..).zip(numbers).for_each(|(slot, number)| self.put(slot, Value::Float(number)));
    }

    #[inline]
    fn put_all(&mut self, slots: &[usize], value: Value<'_>) {
        slots.iter().for_each(|&slot| self.put(slot, value));
    }

    /// The elements of a list that are a byte each, after its length was put.
    #[inline]
    fn bytes(&mut self, _slots: &[usize], _bytes: &[u8]) {}

    #[inline]
    fn absent(&mut self, slots: &[usize]) {
        self.put_all(slots, Value::Unknown);
    }
}

impl Sink for &mut [Values] {
    #[inline]
    fn put(&mut self, slot: usize, value: Value<'_>) {
        if let Some(values) = self.get_mut(slot) {
            values.push(value);
        }
    }

    fn bytes(&mut self, slots: &[usize], bytes: &[u8]) {
        for &slot in slots {
            self.get_mut(slot).into_iter().flat_map(|values| &mut values.bytes).for_each(|kept| kept.extend(bytes));
        }
    }
}

/// As `String::from_utf8_lossy`, but into a buffer that is kept.
pub fn lossy<'a>(bytes: &'a [u8], buffer: &'a mut String) -> &'a str {
    if let Ok(text) = str::from_utf8(bytes) {
        return text;
    }
    buffer.clear();
    for chunk in bytes.utf8_chunks() {
        buffer.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            buffer.push(char::REPLACEMENT_CHARACTER);
        }
    }
    buffer
}
