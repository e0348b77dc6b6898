//! A parsed `when`.

use super::{features::Feature, fields::FieldId};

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
    },
    /// The condition of a rule without `when`.
    OnlyBool(FieldId),
    Silent {
        topic: usize,
        threshold_ns: i64,
    },
    Feature(Feature),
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
            Self::Abs(inner) | Self::Not(inner) => std::slice::from_ref(inner),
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

    /// Those, and the fields that its features read.
    pub fn fields(&self) -> Vec<FieldId> {
        let mut fields = self.plain_fields();
        self.walk(&mut |expr| {
            if let Self::Feature(feature) = expr {
                fields.extend(&feature.fields);
            }
        });
        fields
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
