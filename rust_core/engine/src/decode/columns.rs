//! Which fields of a type go into the scalar history.

use std::collections::{BTreeMap, HashSet};

use super::types::{Field, Length, Meeting, Number, Type, Types, child, meet, position};
use super::want::SHORT_LIST;
use super::{Kind, MAX_STEPS};
use crate::path::{Path, Step};

pub const MAX_COLUMNS: usize = 256;
/// Ends the search through types that are recursive or very wide.
const MAX_CANDIDATES: usize = 32_768;
/// The elements taken from a list of messages, the most telling first.
const MESSAGE_INDEXES: [i64; 4] = [0, -1, 1, 2];
const BOOKKEEPING_NAMES: [&str; 5] = ["timestamp", "timestamp_sample", "stamp", "frame_id", "child_frame_id"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// For a list's length, the path of the list.
    pub path: Path,
    pub name: String,
    pub kind: Kind,
}

pub struct Choice {
    pub column: Column,
    pub is_length: bool,
    /// Read only from a list of at most [`SHORT_LIST`].
    pub if_short: bool,
}

#[derive(Clone)]
struct Candidate<'a> {
    ty: &'a Type,
    path: Path,
    /// Sorts in the order of declaration.
    order: Vec<u64>,
    /// The lowest get the columns: 0 if the user named it, 1 outside lists, and more the later its elements are.
    rank: usize,
    /// The structs that it lies within.
    within: Vec<usize>,
    named: bool,
    if_short: bool,
}

impl<'a> Candidate<'a> {
    fn field(&self, id: usize, place: usize, field: &'a Field) -> Self {
        let mut next = self.below(&field.ty, child(&self.path, &field.name), place as u64);
        next.within.push(id);
        next
    }

    /// `turn` is the element's place among those taken from its list, so that lists take turns at the columns.
    fn element(&self, ty: &'a Type, index: i64, turn: usize) -> Self {
        // As unsigned numbers, indexes from the end sort last.
        let next = self.below(ty, self.path.with(Step::Index(index)), index as u64);
        Self { rank: next.rank + 1 + turn, ..next }
    }

    fn below(&self, ty: &'a Type, path: Path, place: u64) -> Self {
        let order = self.order.iter().copied().chain([place]).collect();
        Self { ty, path, order, rank: self.rank.max(1), within: self.within.clone(), named: false, if_short: false }
    }
}

struct Search<'a> {
    types: &'a Types,
    bookkeeping: Vec<Path>,
    /// By rank, order and arrival.
    queue: BTreeMap<(usize, Vec<u64>, usize), Candidate<'a>>,
    arrivals: usize,
}

/// The columns to add to those `taken`, in the order of declaration. Elements of lists fill up to `list_room` in all.
pub fn choose(types: &Types, bookkeeping: &[String], only: &[Path], taken: &[Column], list_room: usize) -> Vec<Choice> {
    let bookkeeping = bookkeeping.iter().map(|name| child(&Path::default(), name)).collect();
    let mut search = Search { types, bookkeeping, queue: BTreeMap::new(), arrivals: 0 };
    let (path, order, within) = Default::default();
    let root = Candidate { ty: &types.root, path, order, rank: 1, within, named: false, if_short: false };
    if only.is_empty() {
        search.offer(root.clone());
    }
    for path in only.iter().filter(|path| path.0.len() <= MAX_STEPS) {
        search.follow(root.clone(), &path.0);
    }
    let mut seen: HashSet<Path> = taken.iter().map(|column| column.path.clone()).collect();
    let mut chosen = Vec::new();
    while seen.len() < MAX_COLUMNS
        && let Some((_, candidate)) = search.queue.pop_first()
        && (candidate.rank <= 1 || seen.len() < list_room)
    {
        if let Some(choice) = search.open(&candidate).filter(|_| seen.insert(candidate.path.clone())) {
            chosen.push((candidate.order, choice));
        }
    }
    chosen.sort_by(|a, b| a.0.cmp(&b.0));
    chosen.into_iter().map(|(_, choice)| choice).collect()
}

impl<'a> Search<'a> {
    fn has_room(&self) -> bool {
        self.arrivals < MAX_CANDIDATES
    }

    fn offer(&mut self, candidate: Candidate<'a>) {
        if self.has_room() && candidate.path.0.len() <= MAX_STEPS {
            self.arrivals += 1;
            self.queue.insert((candidate.rank, candidate.order.clone(), self.arrivals), candidate);
        }
    }

    /// Offers whatever lies at the end of a path that the user named.
    fn follow(&mut self, from: Candidate<'a>, steps: &[Step]) {
        self.arrivals += 1;
        match (from.ty, steps) {
            _ if !self.has_room() => {}
            (_, []) => {
                let rank = if from.rank == 1 { 0 } else { from.rank };
                self.offer(Candidate { named: true, rank, within: Vec::new(), ..from });
            }
            (Type::Struct(id), _) => {
                for (place, field) in self.types.structs[*id].fields.iter().enumerate() {
                    match meet(&field.name, steps) {
                        Some(Meeting::Past(rest)) => self.follow(from.field(*id, place, field), rest),
                        Some(Meeting::Inside) => {
                            self.offer_field(from.field(*id, place, field), from.path.0.len() + steps.len());
                        }
                        None => {}
                    }
                }
            }
            (Type::List(_, Length::Fixed(count)), [Step::Index(index), ..]) if position(*index, *count).is_none() => {}
            (Type::List(element, _), [Step::Index(index), rest @ ..]) => {
                self.follow(Candidate { rank: from.rank, ..from.element(element, *index, 0) }, rest);
            }
            (Type::List(element, length), [Step::Each, rest @ ..]) => {
                for (turn, index) in indexes(element, *length, true).into_iter().enumerate() {
                    self.follow(from.element(element, index, turn), rest);
                }
            }
            _ => {}
        }
    }

    /// Offers what lies within the candidate, and returns the column that it makes itself.
    fn open(&mut self, at: &Candidate<'a>) -> Option<Choice> {
        let kind = match at.ty {
            Type::Unseen => return None,
            // A recursive type is entered once more, and no further.
            Type::Struct(id) if at.within.iter().filter(|outer| *outer == id).count() > 1 => return None,
            Type::Struct(id) => {
                for (place, field) in self.types.structs[*id].fields.iter().enumerate() {
                    if self.has_room() {
                        self.offer_field(at.field(*id, place, field), at.path.0.len());
                    }
                }
                return None;
            }
            Type::List(element, length) => {
                let fixed = matches!(length, Length::Fixed(_));
                let if_short = !at.named && !fixed && is_leaf(element);
                for (turn, index) in indexes(element, *length, at.named).into_iter().enumerate() {
                    if self.has_room() {
                        self.offer(Candidate { if_short, ..at.element(element, index, turn) });
                    }
                }
                (!fixed).then_some(Kind::Integer)?
            }
            Type::Mixed => Kind::Float,
            leaf => leaf.kind(),
        };
        let is_length = matches!(at.ty, Type::List(..));
        let name = match (is_length, at.path.0.is_empty()) {
            (true, _) => at.path.join("length").to_string(),
            (false, true) => "value".to_owned(),
            (false, false) => at.path.to_string(),
        };
        let column = Column { path: at.path.clone(), name, kind };
        Some(Choice { column, is_length, if_short: at.if_short })
    }

    /// Leaves out what only counts or times messages. The steps before `new` have passed already.
    fn offer_field(&mut self, field: Candidate<'a>, new: usize) {
        let steps = &field.path.0;
        let by_name = (new..steps.len()).any(|at| {
            let Step::Field(name) = &steps[at] else { return false };
            let in_header = matches!(steps[..at].last(), Some(Step::Field(outer)) if outer.ends_with("header"));
            BOOKKEEPING_NAMES.contains(&name.as_str())
                || (name == "seq" && in_header)
                || name.starts_with("_padding")
                || name.to_lowercase().contains("covariance")
        });
        if !by_name && !self.is_bookkeeping_type(field.ty) && !self.bookkeeping.contains(&field.path) {
            self.offer(field);
        }
    }

    fn is_bookkeeping_type(&self, ty: &Type) -> bool {
        match ty {
            Type::Struct(id) => {
                let of = &self.types.structs[*id];
                of.time_parts().is_some() || matches!(&*of.name, "std_msgs/Header" | "std_msgs/MultiArrayLayout")
            }
            Type::List(element, _) => {
                matches!(**element, Type::Struct(id) if self.types.structs[id].time_parts().is_some())
            }
            _ => false,
        }
    }
}

fn is_leaf(ty: &Type) -> bool {
    !matches!(ty, Type::Struct(_) | Type::List(..))
}

/// The elements that get columns. A list that the user named is not passed over as bulk data.
fn indexes(element: &Type, length: Length, named: bool) -> Vec<i64> {
    let count = match length {
        Length::Fixed(count) if count > SHORT_LIST && is_leaf(element) && !named => 0,
        Length::Fixed(count) => count,
        Length::AtMost(most) | Length::Seen { longest: most, .. } if !is_leaf(element) => {
            return MESSAGE_INDEXES.into_iter().filter(|&index| position(index, most).is_some()).collect();
        }
        Length::AtMost(_) if !named && matches!(element, Type::Number(Number::U8 | Number::I8)) => 0,
        Length::AtMost(most) => most.min(SHORT_LIST),
        Length::Seen { longest, .. } if named => longest,
        Length::Seen { longest_short, .. } => longest_short,
    };
    (0..count.min(MAX_COLUMNS) as i64).collect()
}
