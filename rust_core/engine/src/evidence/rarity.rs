//! How often the like of an oddity has been seen.

use std::collections::BTreeMap;

use super::oddity::{Class, Oddity};
use crate::{baseline::catalog::Catalog, contract::Evidence};

/// Strengths this far apart are told apart.
const BLUR: f64 = 0.6;
/// So many are taken to have been missed by chance.
const UNSEEN: f64 = 3.0;
/// The other topics count once there are more than about this many.
const POOLED: f64 = 5.0;

#[derive(Default)]
pub struct Tally {
    /// Each with its strength and weight.
    seen: BTreeMap<Class, Vec<(f64, f64)>>,
    /// The strengths of each kind of evidence, on any topic, ascending.
    pooled: BTreeMap<Evidence, Vec<f64>>,
    /// By topic.
    seconds: Vec<f64>,
    topics: usize,
}

impl Tally {
    pub fn over(catalog: &Catalog, topics: usize) -> Self {
        Self { seconds: catalog.topics.iter().map(|topic| topic.seconds).collect(), topics, ..Self::default() }
    }

    pub fn add(&mut self, oddity: &Oddity, weight: f64) {
        self.seen.entry(oddity.class()).or_default().push((oddity.strength, weight));
        let pooled = self.pooled.entry(oddity.evidence()).or_default();
        pooled.insert(pooled.partition_point(|&strength| strength < oddity.strength), oddity.strength);
    }

    fn alike(&self, oddity: &Oddity) -> impl Iterator<Item = (f64, f64)> {
        self.seen.get(&oddity.class()).into_iter().flatten().copied()
    }

    /// How many were at least as strong.
    pub fn count(&self, oddity: &Oddity) -> usize {
        self.alike(oddity).filter(|seen| seen.0 >= oddity.strength).count()
    }

    /// How many were about as strong or stronger, each by its weight.
    pub fn weighted(&self, oddity: &Oddity) -> f64 {
        self.alike(oddity).map(|(strength, weight)| weight / (1.0 + ((oddity.strength - strength) / BLUR).exp())).sum()
    }

    /// How many as strong come each second. It is never zero, and goes on falling past the strongest seen.
    pub fn rate(&self, oddity: &Oddity) -> f64 {
        // What none of many topics has shown is rarer than one topic's history can tell.
        let pooled = self.pooled.get(&oddity.evidence()).map_or(&[][..], Vec::as_slice);
        let elsewhere = pooled.len() - pooled.partition_point(|&strength| strength < oddity.strength - BLUR);
        let share = ((elsewhere as f64 + POOLED) / (self.topics as f64 + POOLED)).min(1.0);
        let beyond = pooled.last().map_or(0.0, |strongest| (oddity.strength - strongest).clamp(0.0, 4.0));
        let unseen = UNSEEN * share * (-0.5 * beyond).exp() / (1.0 + 0.2 * oddity.strength.clamp(0.0, 12.0));
        (self.weighted(oddity) + unseen) / self.seconds[oddity.topic]
    }
}
