//! The mergeable part of a baseline: the stretches with the lowest keys, up to a size.
//!
//! Keys are hashes of content, so the sample is a fair one, order does not matter, and a stretch counts once.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use crate::{
    contract::{Baseline, BaselineSummary, Stretch},
    message::SECOND_NS,
    words,
};

/// Under this much normal running, or this many windows of it, no lead is trusted.
const ENOUGH_S: f64 = 300.0;
const ENOUGH_WINDOWS: f64 = 20.0;

/// Follows the fingerprint of the recording that a clip was cut from.
pub const OF_CLIP: &str = "/clip";

/// No shelf grows past this many numbers, however few seconds that is.
const MOST_VALUES: usize = 2_500_000;

#[derive(Clone, Copy, Debug, Default)]
struct Load {
    stretches: usize,
    values: usize,
    length_ns: i128,
}

impl Load {
    fn plus(self, stretch: &Stretch) -> Self {
        let length_ns = self.length_ns + i128::from(stretch.end_ns - stretch.start_ns);
        Self { stretches: self.stretches + 1, values: self.values + size(stretch), length_ns }
    }

    fn less(self, stretch: &Stretch) -> Self {
        let length_ns = self.length_ns - i128::from(stretch.end_ns - stretch.start_ns);
        Self { stretches: self.stretches - 1, values: self.values - size(stretch), length_ns }
    }
}

#[derive(Clone, Debug)]
struct Shelf {
    stretches: BTreeMap<u64, Stretch>,
    load: Load,
    /// It is full with this much of everything, or with `most` stretches.
    enough: Load,
    most: usize,
}

impl Shelf {
    fn new(values: usize, stretches: usize, seconds: i64, most: usize) -> Self {
        let enough = Load { stretches, values, length_ns: i128::from(seconds * SECOND_NS) };
        Self { stretches: BTreeMap::new(), load: Load::default(), enough, most }
    }

    fn is_full(&self, Load { stretches, values, length_ns }: Load) -> bool {
        let has_enough =
            stretches >= self.enough.stretches && values >= self.enough.values && length_ns >= self.enough.length_ns;
        has_enough || stretches >= self.most || values >= MOST_VALUES
    }

    fn wants(&self, key: u64) -> bool {
        !self.is_full(self.load) || self.stretches.last_key_value().is_some_and(|(&last, _)| key <= last)
    }

    /// Keeps the shortest run of lowest keys that fills it, which makes merging associative.
    fn add(&mut self, stretch: Stretch) {
        if let Some(known) = self.stretches.get_mut(&stretch.key) {
            known.fingerprint = stretch.fingerprint.min(std::mem::take(&mut known.fingerprint));
            return;
        }
        self.load = self.load.plus(&stretch);
        self.stretches.insert(stretch.key, stretch);
        while let Some(rest) = self.stretches.last_key_value().map(|(_, last)| self.load.less(last))
            && self.is_full(rest)
        {
            self.stretches.pop_last();
            self.load = rest;
        }
    }
}

/// How many numbers it holds.
pub fn size(stretch: &Stretch) -> usize {
    let traces = stretch.traces.iter();
    traces.map(|trace| trace.steps_ns.len() + trace.fields.iter().map(|field| field.values.len()).sum::<usize>()).sum()
}

#[derive(Clone, Debug)]
pub struct Sample {
    normal: Shelf,
    failures: Shelf,
}

impl Sample {
    pub fn of_robot_type() -> Self {
        Self { normal: Shelf::new(1_200_000, 24, 600, 2000), failures: Shelf::new(1_000_000, 8, 0, 400) }
    }

    /// Smaller, so that one long recording is quick to learn from and does not crowd out the others.
    pub fn of_recording() -> Self {
        Self { normal: Shelf::new(200_000, 12, 330, 500), failures: Shelf::new(100_000, 4, 0, 100) }
    }

    pub fn wants(&self, key: u64, is_failure: bool) -> bool {
        if is_failure { self.failures.wants(key) } else { self.normal.wants(key) }
    }

    pub fn add(&mut self, stretch: Stretch) {
        if stretch.failure_kind.is_empty() { self.normal.add(stretch) } else { self.failures.add(stretch) }
    }

    /// What came from a clip gives way to the recording that it was cut from.
    pub fn extend(&mut self, stretches: Vec<Stretch>) {
        let known = self.normal().chain(self.failures()).chain(&stretches);
        let whole: BTreeSet<_> = known.map(|stretch| stretch.fingerprint.clone()).collect();
        let is_doubled =
            |fingerprint: &str| fingerprint.strip_suffix(OF_CLIP).is_some_and(|source| whole.contains(source));
        if whole.iter().any(|fingerprint| is_doubled(fingerprint)) {
            self.forget(is_doubled);
        }
        stretches.into_iter().filter(|stretch| !is_doubled(&stretch.fingerprint)).for_each(|stretch| self.add(stretch));
    }

    /// Drops what was learned from some recordings, whose rules may since have changed.
    pub fn forget(&mut self, is_stale: impl Fn(&str) -> bool) {
        for shelf in [&mut self.normal, &mut self.failures] {
            shelf.stretches.retain(|_, stretch| !is_stale(&stretch.fingerprint));
            shelf.load = shelf.stretches.values().fold(Load::default(), Load::plus);
        }
    }

    pub fn normal(&self) -> impl Iterator<Item = &Stretch> {
        self.normal.stretches.values()
    }

    pub fn failures(&self) -> impl Iterator<Item = &Stretch> {
        self.failures.stretches.values()
    }

    pub fn summary(&self) -> BaselineSummary {
        let mut hasher = Sha256::new();
        self.normal().chain(self.failures()).for_each(|stretch| hasher.update(stretch.key.to_le_bytes()));
        let recordings: BTreeSet<_> = self.normal().map(|stretch| &stretch.fingerprint).collect();
        let seconds =
            words::seconds(self.normal().map(|stretch| stretch.end_ns - stretch.start_ns).fold(0, i64::saturating_add));
        let id = hasher.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect();
        BaselineSummary { id, recordings: recordings.len() as u32, seconds, thin: is_thin(seconds, 0.0) }
    }

    pub fn to_baseline(&self) -> Baseline {
        let mut stretches: Vec<_> = self.normal().chain(self.failures()).cloned().collect();
        stretches.sort_by_key(|stretch| stretch.key);
        Baseline { summary: Some(self.summary()), stretches, ..Baseline::default() }
    }
}

pub fn is_thin(seconds: f64, window_s: f64) -> bool {
    seconds < enough_s(window_s)
}

pub fn enough_s(window_s: f64) -> f64 {
    ENOUGH_S.max(ENOUGH_WINDOWS * window_s)
}
