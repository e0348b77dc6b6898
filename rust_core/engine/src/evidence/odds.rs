//! Weighs the departures before a failure against each other, and against a cause that left no trace.
//!
//! A window is taken to hold harmless departures, spread evenly in time, and at most one cause. What tends to come
//! before each kind of failure, and how long before, is learned from the baseline's failures with no labels.

use std::collections::BTreeMap;

use super::{
    chain::Departure,
    oddity::{Class, Oddity},
    rarity::Tally,
};

/// The share of failures taken to leave no trace, unless more are seen to.
const TRACELESS: f64 = 0.15;
/// So many failures count as much as the prior, which never counts for less than `LEAST_PRIOR`.
const PRIOR_FAILURES: f64 = 12.0;
const LEAST_PRIOR: f64 = 0.15;
const ROUNDS: usize = 8;
/// The share of causes whose effects go out of sight before the failure.
const HIDDEN: f64 = 0.25;

/// A departure as a candidate for the cause.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The departure's rarest.
    pub oddity: Oddity,
    /// How many like it come in a window of normal running, other than as echoes.
    usual: f64,
    weight: f64,
    /// As shares of the window: from its start to the outcome, and from the last of its effects.
    lag: f64,
    pub quiet: f64,
}

impl Candidate {
    /// `relevance` is from 0 to 1: whether the outcome can follow from its topic.
    pub fn new(departure: &Departure, origins: &Tally, relevance: f64, window_s: f64) -> Self {
        let rated = departure.oddities.iter().map(|oddity| (origins.rate(oddity) * window_s, oddity));
        let (usual, oddity) = rated.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((1.0, departure.first()));
        let (lag, quiet) = (-departure.first().start_s / window_s, -departure.reach_s / window_s);
        let in_window = if quiet > 1.0 {
            0.0
        } else if lag > 1.0 {
            0.3
        } else {
            1.0
        };
        Self { oddity: oddity.clone(), usual, weight: departure.originality() * relevance * in_window, lag, quiet }
    }

    /// How much likelier its timing is for a cause than for a harmless departure.
    fn timeliness(&self) -> f64 {
        HIDDEN + (1.0 - HIDDEN) * 4.0 * (-self.quiet / 0.1).exp()
    }
}

/// The candidates before one failure.
pub struct Case {
    pub key: u64,
    pub candidates: Vec<Candidate>,
}

/// What the failures of one kind have in common.
#[derive(Default)]
pub struct Precedent {
    cases: usize,
    /// The case, the lag, and the probability that it was the cause.
    causes: BTreeMap<Class, Vec<(u64, f64, f64)>>,
    /// The other candidates, over one second for each case.
    harmless: Tally,
    traceless: f64,
}

pub struct Odds {
    /// By candidate: that it is the cause.
    pub shares: Vec<f64>,
    pub traceless: f64,
}

impl Precedent {
    /// Expectation-maximisation, with each case judged by the others alone.
    pub fn learn(cases: &[Case], topics: usize) -> Self {
        let mut precedent = Self::default();
        for _ in 0..ROUNDS {
            let mut next = Self { cases: cases.len(), harmless: Tally::over(cases.len() as f64), ..Self::default() };
            for case in cases {
                let odds = precedent.weigh(case, topics);
                next.traceless += odds.traceless / cases.len() as f64;
                for (candidate, share) in
                    case.candidates.iter().zip(odds.shares).filter(|(candidate, _)| candidate.weight > 0.02)
                {
                    next.harmless.add(&candidate.oddity, candidate.weight * (1.0 - share));
                    if share > 0.01 {
                        next.causes.entry(candidate.oddity.class()).or_default().push((case.key, candidate.lag, share));
                    }
                }
            }
            precedent = next;
        }
        precedent
    }

    /// The other failures that had a likely cause like this one, with how closely their lags agree.
    fn alike(&self, key: u64, candidate: &Candidate) -> impl Iterator<Item = (f64, f64)> {
        let others =
            self.causes.get(&candidate.oddity.class()).into_iter().flatten().filter(move |cause| cause.0 != key);
        let (width, ours) = (0.03 + 0.08 * candidate.lag, candidate.lag);
        others.map(move |&(_, lag, share)| {
            (share, (1.0 - ((lag - ours) / (2.5 * width)).powi(2)).max(0.0).powi(2) * 0.375 / width)
        })
    }

    /// In how many other failures the like was the likeliest cause at about this lag, and how many there are in all.
    pub fn count(&self, key: u64, candidate: &Candidate) -> (usize, usize) {
        (self.alike(key, candidate).filter(|&(share, density)| share > 0.5 && density > 0.0).count(), self.cases)
    }

    pub fn weigh(&self, case: &Case, topics: usize) -> Odds {
        let cases = self.cases as f64;
        let prior = (PRIOR_FAILURES / (PRIOR_FAILURES + cases)).max(LEAST_PRIOR);
        let odds = case.candidates.iter().map(|candidate| {
            if candidate.weight == 0.0 {
                return 0.0;
            }
            let learned =
                self.alike(case.key, candidate).map(|(share, density)| share * density).sum::<f64>() / cases.max(1.0);
            let expected = prior * candidate.timeliness() / topics as f64 + (1.0 - prior) * learned;
            let harmless = if self.cases > 0 { (1.0 - prior) * self.harmless.rate(&candidate.oddity) } else { 0.0 };
            candidate.weight * expected / (candidate.usual + harmless)
        });
        let odds: Vec<_> = odds.collect();
        let traceless = prior * TRACELESS + (1.0 - prior) * self.traceless.max(TRACELESS);
        let total = odds.iter().sum::<f64>() + traceless;
        Odds { shares: odds.into_iter().map(|odds| odds / total).collect(), traceless: traceless / total }
    }
}
