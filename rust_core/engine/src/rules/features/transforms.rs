//! What a topic of transforms says: its tree, and the jumps of one link.

use super::{Arguments, Request, Start, numeric};
use crate::{
    decode::{Value, Values},
    frames::{self, POSE_FIELDS, Pose, Tree},
    path::Path,
    rules::{
        eval::number,
        fields::{FieldId, Use},
    },
    topics::Latest,
};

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

/// How far an update moved the robot. A small turn of `odom` far from its origin comes with a large shift, and the
/// two cancel where the robot is.
pub fn jump(given: &Arguments, ask: &mut Request) -> Start {
    change(given, ask, |tree, child, from, to| {
        let robot = tree.base_in(child).unwrap_or_default();
        let (from, to) = (frames::moved(from, robot), frames::moved(to, robot));
        (0..3).map(|axis| (to[axis] - from[axis]).powi(2)).sum::<f64>().sqrt()
    })
}

pub fn turn_jump(given: &Arguments, ask: &mut Request) -> Start {
    change(given, ask, |_, _, from, to| frames::turn(from, to))
}

/// Known only in a message that holds the link. A name without its namespace goes to the first link that fits.
fn change(given: &Arguments, ask: &mut Request, size: fn(&Tree, &str, &Pose, &Pose) -> f64) -> Start {
    let tree = ask.tree(given.topics[0]);
    let (fields, [parent, child]) = (ask.wanted.trees[tree][0], [0, 1].map(|index| given.texts[index].clone()));
    let mut last: Option<(String, Pose)> = None;
    numeric(move |scope, topic| {
        let mut largest = None;
        for (theirs, above, pose) in read(&fields, scope.topics).filter(|_| topic == fields[0].topic) {
            match &mut last {
                _ if !frames::is_named(above, &parent) => {}
                Some((ours, from)) if ours == theirs => {
                    largest = Some(size(&scope.trees[tree], ours, from, &pose).max(largest.unwrap_or(0.0)));
                    *from = pose;
                }
                None if frames::is_named(theirs, &child) => last = Some((theirs.to_owned(), pose)),
                _ => {}
            }
        }
        largest
    })
}
