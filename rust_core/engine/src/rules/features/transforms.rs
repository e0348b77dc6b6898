//! What a topic of transforms says: its tree, and the jumps of one link.

use std::collections::VecDeque;

use super::{Arguments, Request, Start, numeric};
use crate::{
    decode::{Value, Values},
    frames::{self, POSE_FIELDS, Point, Pose, Tree},
    message::SECOND_NS,
    path::Path,
    rules::{
        eval::number,
        fields::{FieldId, Use},
    },
    topics::Latest,
};

const DRIFT_NS: i64 = 5 * SECOND_NS;
const MOST_SHIFTS: usize = 1000;

/// The child, the parent, and [`POSE_FIELDS`].
pub type Fields = [FieldId; 9];

impl Request<'_> {
    /// The tree of a topic and of the static one beside it, which need not exist.
    pub(super) fn tree(&mut self, topic: usize) -> usize {
        let fixed = format!("{}_static", self.wanted.topics[topic].name);
        let sources =
            [(topic, false), (self.wanted.optional_topic(&fixed, self.line), true)].map(|(topic, optional)| {
                std::array::from_fn(|index| {
                    // As ROS and as Foxglove spell them.
                    let (names, usage) = match index {
                        0 => (["child_frame_id"; 2].map(String::from), Use::Text),
                        1 => (["header.frame_id", "parent_frame_id"].map(String::from), Use::Text),
                        _ => (
                            [format!("transform.{}", POSE_FIELDS[index - 2]), POSE_FIELDS[index - 2].into()],
                            Use::Number,
                        ),
                    };
                    let list = Path::of("transforms[:]");
                    let spellings = vec![list.join(&names[0]), list.join(&names[1]), Path::of(&names[1])];
                    self.field(topic, spellings, usage, optional)
                })
            });
        self.wanted.trees.iter().position(|known| *known == sources).unwrap_or_else(|| {
            self.wanted.trees.push(sources);
            self.wanted.trees.len() - 1
        })
    }
}

/// The child, parent and pose of each transform in the latest message. One that is not whole and finite is left out.
pub fn read<'a>(fields: &Fields, topics: &'a [Latest]) -> impl Iterator<Item = (&'a str, &'a str, Pose)> + use<'a> {
    links(fields.map(|field| &topics[field.topic].values[field.slot]))
}

pub fn links([children, parents, numbers @ ..]: [&Values; 9]) -> impl Iterator<Item = (&str, &str, Pose)> {
    (0..children.len()).filter_map(move |index| {
        let (Value::Text(child), Value::Text(parent)) = (children.get(index), parents.get(index)) else { return None };
        let pose = numbers.map(|values| number(values.get(index)).unwrap_or(f64::NAN));
        pose.iter().all(|number| number.is_finite()).then(|| (frames::bare(child), frames::bare(parent), pose))
    })
}

/// An update of one link.
struct Update<'a> {
    time_ns: i64,
    tree: &'a Tree,
    child: &'a str,
    from: &'a Pose,
    to: &'a Pose,
}

impl Update<'_> {
    /// How it moved the robot. A small turn of `odom` far from its origin comes with a large shift, and the two
    /// cancel where the robot is.
    fn shift(&self) -> Point {
        let robot = self.tree.base_in(self.child).unwrap_or_default();
        let (from, to) = (frames::moved(self.from, robot), frames::moved(self.to, robot));
        std::array::from_fn(|axis| to[axis] - from[axis])
    }
}

fn length(shift: Point) -> f64 {
    shift.iter().map(|axis| axis * axis).sum::<f64>().sqrt()
}

pub fn jump(given: &Arguments, ask: &mut Request) -> Start {
    of_updates(given, ask, |update| length(update.shift()))
}

/// The net of the latest jumps, in which noise cancels and a creep adds up.
pub fn drift(given: &Arguments, ask: &mut Request) -> Start {
    let mut shifts = VecDeque::<(i64, Point)>::new();
    of_updates(given, ask, move |update| {
        shifts.retain(|(time_ns, _)| (0..DRIFT_NS).contains(&(update.time_ns - time_ns)));
        if update.from != update.to {
            shifts.drain(..shifts.len().saturating_sub(MOST_SHIFTS));
            shifts.push_back((update.time_ns, update.shift()));
        }
        length(std::array::from_fn(|axis| shifts.iter().map(|(_, shift)| shift[axis]).sum()))
    })
}

pub fn turn_jump(given: &Arguments, ask: &mut Request) -> Start {
    of_updates(given, ask, |update| frames::turn(update.from, update.to))
}

/// Known only in a message that holds the link. A name without its namespace goes to the first link that fits.
fn of_updates(
    given: &Arguments,
    ask: &mut Request,
    mut size: impl FnMut(Update) -> f64 + Clone + Send + Sync + 'static,
) -> Start {
    let tree = ask.tree(given.topics[0]);
    let (fields, [parent, child]) = (ask.wanted.trees[tree][0], [0, 1].map(|index| given.texts[index].clone()));
    let mut last: Option<(String, Pose)> = None;
    numeric(move |scope, topic| {
        let mut largest = None;
        for (theirs, above, to) in read(&fields, scope.topics).filter(|_| topic == fields[0].topic) {
            match &mut last {
                _ if !frames::is_named(above, &parent) => {}
                Some((child, from)) if child == theirs => {
                    let update = Update { time_ns: scope.now_ns, tree: &scope.trees[tree], child, from, to: &to };
                    largest = Some(size(update).max(largest.unwrap_or(0.0)));
                    *from = to;
                }
                None if frames::is_named(theirs, &child) => last = Some((theirs.to_owned(), to)),
                _ => {}
            }
        }
        largest
    })
}
