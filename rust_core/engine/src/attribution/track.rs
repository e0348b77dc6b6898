//! The recent past of a decision, a signal, or the fields that rules read on a topic.

use super::explicit::Ids;
use crate::{
    config::Stream,
    contract::Role,
    decode::{Column, Kind, Value},
    glossary::{self, Names},
    history::History,
    path::Path,
    rules::{
        eval::{Scope, number},
        expr::Expr,
        fields::{FieldId, Place},
    },
    words,
};

pub struct Track {
    pub topic: usize,
    pub role: Role,
    /// Its place among the config's streams. None for what rules read.
    pub stream: Option<usize>,
    pub history: History,
    /// Narrows the history to these slots of the rules.
    pub slots: Vec<usize>,
    pub ids: Option<(FieldId, Ids)>,
    pub places: Option<(Place, History)>,
    /// The channel whose columns `history` has.
    pub writer: Option<usize>,
    /// The decoded columns of the latest message, on their way into `history`.
    row: Vec<f64>,
    /// Its rows gain features or names, so they wait for [`Self::finish`].
    pub is_reworked: bool,
    /// How many columns are decoded, and those of them whose values have names.
    pub decoded: usize,
    named: Vec<(usize, Names)>,
}

impl Track {
    pub fn new(topic: usize, role: Role, keep_ns: i64) -> Self {
        let (slots, row, named) = Default::default();
        Self {
            topic,
            role,
            stream: None,
            history: History::new(keep_ns),
            slots,
            ids: None,
            places: None,
            writer: None,
            row,
            is_reworked: false,
            decoded: 0,
            named,
        }
    }

    pub fn clear(&mut self) {
        self.history.clear();
        self.ids.iter_mut().for_each(|(_, ids)| ids.clear());
        self.places.iter_mut().for_each(|(_, places)| places.clear());
    }

    /// Takes on a decoder's columns, and then one for each feature.
    pub fn adopt(&mut self, columns: &[Column], features: &[(String, Expr)]) {
        let mut columns = columns.to_vec();
        (self.decoded, self.named) = (columns.len(), Vec::new());
        columns.extend(features.iter().map(|(name, expr)| Column {
            path: Path::default(),
            name: name.clone(),
            kind: expr.kind(),
        }));
        for (index, column) in columns.iter_mut().enumerate() {
            let is_number = matches!(column.kind, Kind::Integer | Kind::Float);
            if let Some(names) = self.history.glossary.names(&column.name).filter(|_| is_number) {
                self.named.push((index, names.clone()));
                column.kind = Kind::Enum;
            }
        }
        self.is_reworked = !(features.is_empty() && self.named.is_empty());
        self.history.adopt(&columns);
    }

    #[inline]
    pub fn take(&mut self, time_ns: i64, decoded: &[f64]) {
        if self.is_reworked { decoded.clone_into(&mut self.row) } else { self.history.push(time_ns, decoded) }
    }

    /// Adds what was taken to the history, once the features have seen its message. One with nothing to say is left out.
    pub fn finish(&mut self, stream: Option<&Stream>, scope: &Scope) {
        let Self { history, row, .. } = self;
        row.truncate(self.decoded);
        for (_, expr) in stream.iter().flat_map(|stream| &stream.features) {
            let column = row.len();
            row.push(match scope.first(expr) {
                Value::Text(text) | Value::Enum(_, text) => {
                    history.kinds[column] = Kind::Text;
                    history.labels.code(text)
                }
                other => number(other).unwrap_or(f64::NAN),
            });
        }
        if self.decoded == 0 && row.iter().all(|value| value.is_nan()) {
            return;
        }
        for (column, names) in &self.named {
            let value = row[*column];
            row[*column] = match glossary::name(names, value) {
                Some(name) => history.labels.code(name),
                None if value.is_nan() || history.kinds[*column] == Kind::Text => value,
                None => history.labels.code(&words::number(value)),
            };
        }
        history.push(scope.now_ns, row);
    }
}
