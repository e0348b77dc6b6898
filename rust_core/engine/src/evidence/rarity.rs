//! How often the like of an oddity has been seen.

use std::collections::BTreeMap;

use super::oddity::{Class, Oddity};

/// Strengths this far apart are told apart.
const BLUR: f64 = 0.6;
/// So many are taken to have been missed by chance.
const UNSEEN: f64 = 3.0;

#[derive(Default)]
pub struct Tally {
    /// Each with its strength and weight.
    seen: BTreeMap<Class, Vec<(f64, f64)>>,
    seconds: f64,
}

impl Tally {
    pub fn over(seconds: f64) -> Self {
        Self { seen: BTreeMap::new(), seconds }
    }

    pub fn add(&mut self, oddity: &Oddity, weight: f64) {
        self.seen.entry(oddity.class()).or_default().push((oddity.strength, weight));
    }

    fn alike(&self, oddity: &Oddity) -> impl Iterator<Item = (f64, f64)> {
        self.seen.get(&oddity.class()).into_iter().flatten().copied()
    }

    /// How many were at least as strong.
    pub fn count(&self, oddity: &Oddity) -> usize {
        self.alike(oddity).filter(|seen| seen.0 >= oddity.strength).count()
    }

    /// How many as strong come each second. It is never zero, and goes on falling past the strongest seen.
    pub fn rate(&self, oddity: &Oddity) -> f64 {
        let stronger =
            self.alike(oddity).map(|(strength, weight)| weight / (1.0 + ((oddity.strength - strength) / BLUR).exp()));
        let unseen = UNSEEN / (1.0 + 0.2 * oddity.strength.clamp(0.0, 12.0));
        (stronger.sum::<f64>() + unseen) / self.seconds
    }
}
