//! A parsed `when`.

use super::{features::Definition, fields::FieldId};
use crate::decode::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Debug)]
pub enum Expr {
    Integer(i128),
    Float(f64),
    Text(String),
    Field {
        id: FieldId,
        previous: bool,
        /// Its path has `[:]`.
        each: bool,
        /// As it was written, if it has filters.
        written: Option<String>,
    },
    /// The condition of a rule without `when`.
    OnlyBool(FieldId),
    Silent {
        topic: usize,
        threshold_ns: i64,
    },
    Feature {
        /// Into [`super::fields::Wanted::features`].
        index: usize,
        text: String,
        definition: &'static Definition,
        fields: Vec<FieldId>,
    },
    /// The feature at `index` holds the time at which a condition was last true.
    Lately {
        index: usize,
        within_ns: i64,
        fields: Vec<FieldId>,
    },
    /// Text, read as a number.
    Number(Box<Expr>),
    Abs(Box<Expr>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    Contains(Box<[Expr; 2]>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
}

impl Expr {
    pub fn children(&self) -> &[Expr] {
        match self {
            Self::Abs(inner) | Self::Number(inner) | Self::Not(inner) => std::slice::from_ref(inner),
            Self::Arithmetic(_, pair) | Self::Compare(_, pair) | Self::Contains(pair) => &pair[..],
            Self::And(parts) | Self::Or(parts) => parts,
            _ => &[],
        }
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.children().iter().for_each(|child| child.walk(visit));
    }

    /// The fields that it names itself.
    pub fn plain_fields(&self) -> Vec<FieldId> {
        let mut fields = Vec::new();
        self.walk(&mut |expr| {
            if let Self::Field { id, .. } | Self::OnlyBool(id) = expr {
                fields.push(*id);
            }
        });
        fields
    }

    /// Those, and the fields that its features cannot do without.
    pub fn needed_fields(&self) -> Vec<FieldId> {
        let mut needed = self.plain_fields();
        self.walk(&mut |expr| {
            if let Self::Feature { fields, .. } = expr {
                needed.extend(fields);
            }
        });
        needed
    }

    /// Those, and the fields under `lately`, whose topics may never speak.
    pub fn fields(&self) -> Vec<FieldId> {
        let mut all = self.needed_fields();
        self.walk(&mut |expr| {
            if let Self::Lately { fields, .. } = expr {
                all.extend(fields);
            }
        });
        all
    }

    pub fn has(&self, is_wanted: impl Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found |= is_wanted(expr));
        found
    }

    pub fn has_previous(&self) -> bool {
        self.has(|expr| matches!(expr, Self::Field { previous: true, .. }))
    }

    /// The parts that no column of a topic shows, each with its name: features, and fields with filters.
    pub fn gauges<'a>(&'a self, visit: &mut impl FnMut(&'a str, &'a Expr)) {
        self.walk(&mut |expr| match expr {
            Self::Feature { text, definition, .. } if !definition.is_text => visit(text, expr),
            Self::Field { written: Some(text), previous: false, .. } => visit(text, expr),
            _ => {}
        });
    }

    /// Whether it holds for a list exactly when it holds for one of the elements.
    pub fn is_by_element(&self) -> bool {
        let ranges = |expr: &Expr| expr.has(|part| matches!(part, Self::Field { each: true, .. }));
        !self.has(|expr| match expr {
            Self::Not(inner) => ranges(inner),
            Self::And(parts) => parts.iter().filter(|part| ranges(part)).count() > 1,
            Self::Field { written, .. } => written.is_some(),
            _ => false,
        })
    }

    /// Of its values. A field is taken for a number until it gives text.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Text(_) | Self::Feature { definition: Definition { is_text: true, .. }, .. } => Kind::Text,
            Self::Compare(..) | Self::Contains(_) | Self::Not(_) | Self::And(_) | Self::Or(_) | Self::Lately { .. } => {
                Kind::Bool
            }
            _ => Kind::Float,
        }
    }

    pub fn silences(&self) -> Vec<(usize, i64)> {
        let mut silences = Vec::new();
        self.walk(&mut |expr| {
            if let Self::Silent { topic, threshold_ns } = expr {
                silences.push((*topic, *threshold_ns));
            }
        });
        silences
    }
}
