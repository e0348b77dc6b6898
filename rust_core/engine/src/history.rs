//! The scalar history: the recent numbers of one topic, a row for each message.

use std::{ops::Range, sync::Arc};

use crate::{
    decode::{Column, Kind, Labels},
    glossary::Glossary,
    path::Path,
    words,
};

/// Past this, the oldest rows go even if they are still wanted, and the incident says so.
const MAX_BYTES: usize = 32 << 20;
const FIRST_PRUNE_ROWS: usize = 256;
/// Kept from before the horizon: the value then in force, and enough to tell the pace of a slow topic.
pub const EARLIER_ROWS: usize = 4;

pub struct History {
    pub names: Vec<String>,
    pub kinds: Vec<Kind>,
    pub labels: Labels,
    pub glossary: Arc<Glossary>,
    pub keep_ns: i64,
    /// NaN is an empty cell or an absent key, which changes nothing. Otherwise it is a value: unset.
    pub is_sparse: bool,
    /// The time of the newest row that has been dropped.
    pub dropped_ns: Option<i64>,
    times_ns: Vec<i64>,
    rows: Vec<f64>,
    prune_at_rows: usize,
}

impl History {
    pub fn new(keep_ns: i64) -> Self {
        Self {
            glossary: Arc::default(),
            names: Vec::new(),
            kinds: Vec::new(),
            labels: Labels::default(),
            keep_ns,
            is_sparse: false,
            dropped_ns: None,
            times_ns: Vec::new(),
            rows: Vec::new(),
            prune_at_rows: FIRST_PRUNE_ROWS,
        }
    }

    /// A history of numbers that are worked out rather than decoded.
    pub fn of(names: impl IntoIterator<Item = String>, keep_ns: i64) -> Self {
        let mut history = Self::new(keep_ns);
        let columns: Vec<_> =
            names.into_iter().map(|name| Column { path: Path::default(), name, kind: Kind::Float }).collect();
        history.adopt(&columns);
        history
    }

    /// Takes on a decoder's columns. The rows so far keep the values of the columns that stay.
    pub fn adopt(&mut self, columns: &[Column]) {
        if self.names.iter().eq(columns.iter().map(|column| &column.name)) {
            return;
        }
        let old: Vec<_> = columns.iter().map(|column| self.column(&column.name)).collect();
        let history = &*self;
        let rows = (0..self.times_ns.len())
            .flat_map(|row| old.iter().map(move |column| column.map_or(f64::NAN, |column| history.value(row, column))));
        self.rows = rows.collect();
        self.names = columns.iter().map(|column| column.name.clone()).collect();
        self.kinds = columns.iter().map(|column| column.kind).collect();
    }

    /// Times never decrease, and `row` has a value for each column.
    pub fn push(&mut self, time_ns: i64, row: &[f64]) {
        if self.times_ns.len() >= self.prune_at_rows {
            self.prune(time_ns);
        }
        self.times_ns.push(time_ns);
        self.rows.extend_from_slice(row);
    }

    fn prune(&mut self, now_ns: i64) {
        let most_rows = MAX_BYTES / 2 / (8 * (self.names.len() + 1));
        let old = self
            .first_at(now_ns - self.keep_ns)
            .saturating_sub(EARLIER_ROWS)
            .max(self.times_ns.len().saturating_sub(most_rows));
        self.dropped_ns = self.times_ns.drain(..old).next_back().or(self.dropped_ns);
        self.rows.drain(..old * self.names.len());
        self.prune_at_rows = (2 * self.times_ns.len()).max(FIRST_PRUNE_ROWS);
    }

    pub fn clear(&mut self) {
        self.times_ns.clear();
        self.rows.clear();
        self.dropped_ns = None;
    }

    /// The first row at or after a time.
    pub fn first_at(&self, time_ns: i64) -> usize {
        self.times_ns.partition_point(|&time| time < time_ns)
    }

    pub fn between(&self, times_ns: Range<i64>) -> Range<usize> {
        self.first_at(times_ns.start)..self.first_at(times_ns.end.max(times_ns.start))
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    pub fn time(&self, row: usize) -> i64 {
        self.times_ns[row]
    }

    pub fn value(&self, row: usize, column: usize) -> f64 {
        self.rows[row * self.names.len() + column]
    }

    /// The value in force at a row, which in a sparse history may be from an earlier one.
    pub fn held(&self, row: usize, column: usize) -> f64 {
        let values = (0..=row).rev().map(|row| self.value(row, column));
        values.take(if self.is_sparse { usize::MAX } else { 1 }).find(|value| !value.is_nan()).unwrap_or(f64::NAN)
    }

    pub fn is_text(&self, column: usize) -> bool {
        matches!(self.kinds[column], Kind::Text | Kind::Enum)
    }

    /// How far a column moved into `row`: 1 for any change of text, infinite into or out of NaN.
    pub fn step(&self, row: usize, column: usize) -> f64 {
        let to = self.value(row, column);
        if self.is_sparse && to.is_nan() {
            return 0.0;
        }
        let from = self.held(row - 1, column);
        if from == to || (from.is_nan() && (to.is_nan() || (self.is_sparse && !self.is_text(column)))) {
            0.0
        } else if self.is_text(column) {
            1.0
        } else if (to - from).is_finite() {
            to - from
        } else {
            f64::INFINITY
        }
    }

    pub fn unit(&self, column: usize) -> &str {
        self.glossary.unit(&self.names[column])
    }

    /// A value as a sentence gives it.
    pub fn shown(&self, column: usize, value: f64) -> String {
        match (self.kinds[column], self.labels.text(value)) {
            _ if value.is_nan() => "unset".into(),
            (Kind::Bool, _) => (value != 0.0).to_string(),
            (Kind::Text, Some(text)) => words::quoted(text),
            (Kind::Enum, Some(name)) => name.to_owned(),
            (Kind::Text | Kind::Enum, None) => "some text".into(),
            _ => words::quantity(value, self.unit(column)),
        }
    }
}
