//! What rules and features work out from messages as they come, and keep.

use super::{
    eval::Scope,
    features::{Measure, transforms},
    fields::Wanted,
};
use crate::{decode::Values, frames::Tree, topics::Latest};

pub struct Memory {
    /// One for each of [`Wanted::trees`].
    pub trees: Vec<Tree>,
    /// One for each of [`Wanted::features`]: its value now, or none while that is unknown.
    pub features: Vec<Values>,
    measures: Vec<Measure>,
    /// By topic: the features that read it.
    readers: Vec<Vec<usize>>,
}

impl Memory {
    pub fn new(wanted: &Wanted) -> Self {
        let reading = |topic| {
            let reads = |index: &usize| wanted.features[*index].fields.iter().any(|field| field.topic == topic);
            (0..wanted.features.len()).filter(reads).collect()
        };
        Self {
            trees: wanted.trees.iter().map(|_| Tree::default()).collect(),
            features: vec![Values::default(); wanted.features.len()],
            measures: wanted.features.iter().map(|feature| (feature.start)()).collect(),
            readers: (0..wanted.topics.len()).map(reading).collect(),
        }
    }

    pub fn scope<'a>(&'a self, topics: &'a [Latest], now_ns: i64) -> Scope<'a> {
        Scope { topics, features: &self.features, trees: &self.trees, now_ns, element: None }
    }

    /// A message of `topic` has just been decoded.
    #[inline]
    pub fn note(&mut self, wanted: &Wanted, topics: &[Latest], topic: usize, now_ns: i64) {
        if self.readers[topic].is_empty() {
            return;
        }
        for (tree, sources) in self.trees.iter_mut().zip(&wanted.trees) {
            for fields in sources.iter().filter(|fields| fields[0].topic == topic) {
                transforms::read(fields, topics).for_each(|(child, parent, pose)| tree.set(child, parent, pose));
            }
        }
        for &index in &self.readers[topic] {
            // A feature reads only those that were parsed before it.
            let (features, own) = self.features.split_at_mut(index);
            let scope = Scope { topics, features, trees: &self.trees, now_ns, element: None };
            (self.measures[index])(&scope, topic, &mut own[0]);
        }
    }
}
