//! The fields of a message type, whatever its encoding.

use std::collections::HashMap;

use super::{Kind, MAX_FIELDS, MAX_STEPS};
use crate::glossary::Names;
use crate::path::{Path, Step};

const SECONDS: [&str; 3] = ["sec", "secs", "seconds"];
const NANOSECONDS: [&str; 4] = ["nanosec", "nsec", "nsecs", "nanos"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Number {
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(usize),
    AtMost(usize),
    /// JSON: the longest list so far, and the longest that was short enough for a column an element.
    Seen {
        longest: usize,
        longest_short: usize,
    },
}

impl Length {
    pub const ANY: Self = Self::AtMost(usize::MAX);
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Type {
    Number(Number),
    Text,
    WideText,
    Enum,
    /// An index into [`Types::structs`].
    Struct(usize),
    List(Box<Type>, Length),
    /// JSON: only null so far.
    #[default]
    Unseen,
    /// JSON: of different types in different messages.
    Mixed,
}

impl Type {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Number(Number::Bool) => Kind::Bool,
            Self::Number(Number::F32 | Number::F64) => Kind::Float,
            Self::Number(_) => Kind::Integer,
            Self::Text | Self::WideText => Kind::Text,
            Self::Enum => Kind::Enum,
            Self::Struct(_) => Kind::Message,
            Self::List(..) => Kind::List,
            Self::Unseen | Self::Mixed => Kind::Any,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// Of its values, by the type's constants.
    pub names: Names,
}

#[derive(Clone, Debug, Default)]
pub struct Struct {
    pub name: String,
    pub fields: Vec<Field>,
    places: HashMap<String, usize>,
}

impl Struct {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn add(&mut self, name: &str, ty: Type) -> usize {
        self.places.insert(name.to_owned(), self.fields.len());
        self.fields.push(Field { name: name.to_owned(), ty, names: Names::new() });
        self.fields.len() - 1
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    /// The names of the seconds and nanoseconds, if this is a time or a duration.
    pub fn time_parts(&self) -> Option<[&str; 2]> {
        let part = |names: &[&str]| {
            let fits = |field: &&Field| names.contains(&field.name.as_str()) && field.ty.kind() == Kind::Integer;
            self.fields.iter().find(fits).map(|field| field.name.as_str())
        };
        if self.fields.len() == 2 { Some([part(&SECONDS)?, part(&NANOSECONDS)?]) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Types {
    pub root: Type,
    pub structs: Vec<Struct>,
    /// JSON: how many fields and lists have been recorded.
    pub learned: usize,
}

/// Where a path failed: how many steps were left, and the struct that it had reached.
type Miss = (usize, Option<usize>);

impl Types {
    /// Whether there may be JSON fields that were seen but not recorded.
    pub fn is_full(&self) -> bool {
        self.learned >= MAX_FIELDS
    }

    /// The type at a path; `None` for the `a` of a JSON key `a.b`. The error holds the names where the path failed.
    pub fn find(&self, path: &Path) -> Result<Option<&Type>, Vec<String>> {
        if path.0.len() > MAX_STEPS {
            return Err(Vec::new());
        }
        self.descend(&self.root, &path.0).map_err(|(_, level)| {
            level.iter().flat_map(|id| &self.structs[*id].fields).map(|field| field.name.clone()).collect()
        })
    }

    fn descend<'a>(&'a self, ty: &'a Type, steps: &[Step]) -> Result<Option<&'a Type>, Miss> {
        match (ty, steps) {
            (_, []) | (Type::Mixed, _) => Ok(Some(ty)),
            (Type::Struct(id), _) => {
                let mut best = Err((steps.len(), Some(*id)));
                for field in &self.structs[*id].fields {
                    match meet(&field.name, steps) {
                        Some(Meeting::Past(rest)) => match self.descend(&field.ty, rest) {
                            Err(miss) => best = best.map_err(|other| other.min(miss)),
                            found => return found,
                        },
                        Some(Meeting::Inside) => best = Ok(None),
                        None => {}
                    }
                }
                best
            }
            (Type::List(element, _), [Step::Each, rest @ ..]) => self.descend(element, rest),
            (Type::List(element, length), [Step::Index(index), rest @ ..]) => match length {
                Length::Fixed(count) if position(*index, *count).is_none() => Err((steps.len(), None)),
                _ => self.descend(element, rest),
            },
            (Type::List(element, _), _) => match **element {
                Type::Struct(id) => Err((steps.len(), Some(id))),
                _ => Err((steps.len(), None)),
            },
            _ => Err((steps.len(), None)),
        }
    }

    /// The parts of a time answer to the names of ROS 1, ROS 2 and protobuf alike.
    pub fn without_aliases(&self, path: &Path) -> Path {
        if let Some((Step::Field(name), parent)) = path.0.split_last()
            && let Some(part) = [&SECONDS[..], &NANOSECONDS].iter().position(|names| names.contains(&name.as_str()))
            && let parent = Path(parent.to_vec())
            && let Ok(Some(Type::Struct(id))) = self.find(&parent)
            && let Some(parts) = self.structs[*id].time_parts()
        {
            return parent.join(parts[part]);
        }
        path.clone()
    }
}

/// The element that an index picks from a list of `count`.
pub fn position(index: i64, count: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 { count.checked_sub(distance) } else { (distance < count).then_some(distance) }
}

/// The steps that a field's name stands for: a JSON key `a.b` is two, but `a.` and `...` are one.
pub fn parts(name: &str) -> impl Iterator<Item = &str> {
    let whole = name.starts_with('.') || name.ends_with('.') || name.contains("..");
    name.splitn(if whole { 1 } else { usize::MAX }, '.')
}

pub fn child(path: &Path, name: &str) -> Path {
    Path(path.0.iter().cloned().chain(parts(name).map(|part| Step::Field(part.to_owned()))).collect())
}

pub fn split_at_dots(path: &Path) -> Path {
    let split = |step: &Step| match step {
        Step::Field(name) => child(&Path::default(), name).0,
        other => vec![other.clone()],
    };
    Path(path.0.iter().flat_map(split).collect())
}

pub enum Meeting<'a> {
    /// The path leads through the field, and these steps are left.
    Past(&'a [Step]),
    /// The path ends at a dot within the field's name.
    Inside,
}

/// How a path that is not empty meets a field of this name.
pub fn meet<'a>(name: &str, mut steps: &'a [Step]) -> Option<Meeting<'a>> {
    if !matches!(steps.first(), Some(Step::Field(first)) if name.starts_with(first.as_str())) {
        return None;
    }
    for part in parts(name) {
        match steps {
            [] => return Some(Meeting::Inside),
            [Step::Field(step), rest @ ..] if step == part => steps = rest,
            _ => return None,
        }
    }
    Some(Meeting::Past(steps))
}
