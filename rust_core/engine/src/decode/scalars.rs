//! One row of numbers for each message.

use std::sync::Arc;

use super::columns::{self, Column, MAX_COLUMNS};
use super::json::{self, Json};
use super::values::{Sink, Value};
use super::want::Want;
use super::{Kind, Labels, Layout, Malformed, Reader, json_types};
use crate::path::{Path, Step};

/// Columns that the elements of JSON lists leave free for keys that appear later, such as `error`.
const KEPT_FOR_LATE_KEYS: usize = 32;

#[derive(Clone, Debug)]
pub struct Scalars {
    layout: Layout,
    only: Vec<Path>,
    columns: Vec<Column>,
    is_length: Vec<bool>,
    want: Want,
    /// `None` for JSON.
    reader: Option<Reader>,
    row: Vec<f64>,
    /// Whether a message can lack a column. If not, each overwrites the whole row.
    sparse: bool,
}

impl Scalars {
    pub(super) fn new(layout: &Layout, only: Vec<Path>) -> Self {
        let (columns, is_length, want, row) = Default::default();
        let mut scalars =
            Self { layout: layout.clone(), only, columns, is_length, want, reader: None, row, sparse: true };
        scalars.add_columns();
        scalars.reader = (!layout.is_open()).then(|| Reader::new(layout, &scalars.want));
        let in_list = |column: &Column| column.path.0.iter().any(|step| matches!(step, Step::Index(_)));
        scalars.sparse = layout.is_open() || scalars.columns.iter().any(in_list);
        scalars
    }

    /// Fixed for typed schemas. For JSON, columns are appended as keys appear, and the kind of one can widen from
    /// bool to integer to float.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// A number for each column: NaN where it is absent, and the code of a text or of an enum's name.
    #[inline]
    pub fn read(&mut self, data: &[u8], labels: &mut Labels) -> Result<&[f64], Malformed> {
        if self.sparse {
            self.row.fill(f64::NAN);
        }
        match &mut self.reader {
            Some(reader) => reader.read(data, &mut Row { cells: &mut self.row, labels })?,
            None => json::with_parsed(data, |message| self.read_json(message, labels))?,
        }
        Ok(&self.row)
    }

    fn add_columns(&mut self) {
        let list_room = MAX_COLUMNS - if self.layout.is_open() { KEPT_FOR_LATE_KEYS } else { 0 };
        for choice in
            columns::choose(&self.layout.types, &self.layout.bookkeeping, &self.only, &self.columns, list_room)
        {
            let want = self.want.at(&choice.column.path);
            want.slots.push(self.columns.len());
            want.if_short = choice.if_short;
            self.columns.push(choice.column);
            self.is_length.push(choice.is_length);
            self.row.push(f64::NAN);
        }
    }

    #[inline(never)]
    fn read_json(&mut self, message: &Json<'_>, labels: &mut Labels) {
        if self.columns.len() < MAX_COLUMNS && json_types::learn(Arc::make_mut(&mut self.layout.types), message) {
            self.add_columns();
        }
        message.visit(&self.want, &mut |slot, value| {
            let kind = &mut self.columns[slot].kind;
            self.row[slot] = match (value, *kind) {
                (Json::List(elements), _) if self.is_length[slot] => elements.len() as f64,
                _ if self.is_length[slot] => f64::NAN,
                (Json::Text(text), Kind::Text) => labels.code(text),
                (Json::Bool(flag), Kind::Text) => labels.code(&flag.to_string()),
                (Json::Integer(number), Kind::Text) => labels.code(&number.to_string()),
                (Json::Float(number), Kind::Text) if !number.is_nan() => labels.code(&number.to_string()),
                (_, Kind::Text) => f64::NAN,
                (Json::Bool(flag), _) => f64::from(*flag),
                (Json::Integer(number), _) => {
                    *kind = if *kind == Kind::Bool { Kind::Integer } else { *kind };
                    *number as f64
                }
                (Json::Float(number), _) if !number.is_nan() => {
                    *kind = Kind::Float;
                    *number
                }
                _ => f64::NAN,
            };
        });
    }
}

struct Row<'a> {
    cells: &'a mut [f64],
    labels: &'a mut Labels,
}

impl Sink for Row<'_> {
    #[inline(always)]
    fn put(&mut self, slot: usize, value: Value<'_>) {
        self.cells[slot] = match value {
            Value::Float(number) => number,
            Value::Integer(number) => number as f64,
            Value::Text(text) | Value::Enum(_, text) => self.labels.code(text),
            Value::List(count) => count as f64,
            Value::Unknown | Value::Message => f64::NAN,
        };
    }

    #[inline(always)]
    fn integer(&mut self, slot: usize, number: i64) {
        self.cells[slot] = number as f64;
    }

    #[inline(always)]
    fn floats(&mut self, first: usize, numbers: impl ExactSizeIterator<Item = f64>) {
        let cells = &mut self.cells[first..first + numbers.len()];
        cells.iter_mut().zip(numbers).for_each(|(cell, number)| *cell = number);
    }

    /// The row starts as NaN.
    #[inline(always)]
    fn absent(&mut self, _: &[usize]) {}
}
