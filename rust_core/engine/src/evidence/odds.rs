//! Weighs the departures before a failure against each other, and against a cause that left no trace.
//!
//! A window is taken to hold harmless departures, spread evenly in time, and at most one cause. What tends to come
//! before each kind of failure, and how long before, is learned from the baseline's failures with no labels.

use std::collections::BTreeMap;

use super::{candidate::Candidate, oddity::Class, rarity::Tally};

/// So many failures count as much as the prior, which never counts for less than `LEAST_PRIOR`.
const PRIOR_FAILURES: f64 = 12.0;
const LEAST_PRIOR: f64 = 0.1;
const ROUNDS: usize = 6;
/// The share of what speaks for an echo that goes to its origin.
const UPSTREAM: f64 = 0.7;
/// Odds are raised to this power, without which the simulated robots' scores were too modest.
const SHARPNESS: f64 = 1.25;

/// The candidates before one failure, in order of onset.
pub struct Case {
    pub key: u64,
    pub candidates: Vec<Candidate>,
}

/// A candidate of one of the baseline's failures.
struct Cause {
    case: u64,
    lag: f64,
    strength: f64,
    probability: f64,
}

/// What the failures of one kind have in common.
#[derive(Default)]
pub struct Precedent {
    cases: usize,
    causes: BTreeMap<Class, Vec<Cause>>,
    /// The other candidates.
    harmless: Tally,
    traceless: f64,
}

pub struct Odds {
    /// By candidate: that it is the cause.
    pub shares: Vec<f64>,
    pub traceless: f64,
}

impl Precedent {
    /// Expectation-maximisation, with each case judged by the others' causes.
    pub fn learn(cases: &[Case], topics: usize) -> Self {
        let mut precedent = Self::default();
        for _ in 0..ROUNDS {
            let mut next = Self { cases: cases.len(), ..Self::default() };
            for case in cases {
                let odds = precedent.weigh(case, topics);
                next.traceless += odds.traceless / cases.len() as f64;
                for (candidate, probability) in
                    case.candidates.iter().zip(odds.shares).filter(|pair| pair.0.standing > 0.02)
                {
                    next.harmless.add(&candidate.oddity, (candidate.standing - probability).max(0.0));
                    if probability > 0.01 {
                        let cause = Cause {
                            case: case.key,
                            lag: candidate.lag,
                            strength: candidate.oddity.strength,
                            probability,
                        };
                        next.causes.entry(candidate.oddity.class()).or_default().push(cause);
                    }
                }
            }
            precedent = next;
        }
        precedent
    }

    /// The like causes of other failures, each with a density over the window: how well its lag agrees, and whether
    /// the candidate is as strong.
    fn alike(&self, key: u64, candidate: &Candidate) -> impl Iterator<Item = (&Cause, f64)> {
        let others =
            self.causes.get(&candidate.oddity.class()).into_iter().flatten().filter(move |cause| cause.case != key);
        let reach = 0.075 + 0.1 * candidate.lag;
        others.filter(move |cause| (cause.lag - candidate.lag).abs() < reach).map(move |cause| {
            let biweight = 15.0 / 16.0 * (1.0 - ((cause.lag - candidate.lag) / reach).powi(2)).powi(2) / reach;
            (cause, biweight * 2.0 / (1.0 + (cause.strength - candidate.oddity.strength).exp()))
        })
    }

    /// In how many other failures the like was the likeliest cause at about this lag, and how many there are in all.
    pub fn count(&self, key: u64, candidate: &Candidate) -> (usize, usize) {
        (self.alike(key, candidate).filter(|(cause, _)| cause.probability > 0.5).count(), self.cases)
    }

    fn prior(&self) -> f64 {
        (PRIOR_FAILURES / (PRIOR_FAILURES + self.cases as f64)).max(LEAST_PRIOR)
    }

    /// The odds that a candidate is the cause, by itself.
    fn odds(&self, key: u64, candidate: &Candidate, topics: usize) -> f64 {
        let by_prior = candidate.surprise * self.prior() * candidate.timeliness() / topics as f64;
        if self.cases == 0 {
            return by_prior;
        }
        let density: f64 = self.alike(key, candidate).map(|(cause, density)| cause.probability * density).sum();
        let by_precedent = candidate.surprise * (1.0 - self.prior()) * density / self.cases as f64;
        // Harmless departures can be commoner before failures than in normal running.
        // The candidate may be among those counted, by up to a half.
        let harmless =
            0.4 * (1.0 - self.prior()) * (self.harmless.weighted(&candidate.oddity) - 0.5).max(0.0) / self.cases as f64;
        (by_prior + by_precedent) * candidate.usual / (candidate.usual + harmless)
    }

    pub fn weigh(&self, case: &Case, topics: usize) -> Odds {
        let mut odds = vec![0.0; case.candidates.len()];
        for (index, candidate) in case.candidates.iter().enumerate().rev() {
            let gathered =
                odds[index] + if candidate.quiet <= 1.0 { self.odds(case.key, candidate, topics) } else { 0.0 };
            candidate.parents.iter().for_each(|&(parent, echo)| odds[parent] += UPSTREAM * echo * gathered);
            odds[index] = (gathered * candidate.standing).powf(SHARPNESS);
        }
        let traceless = 0.05 + 0.3 * (self.prior() + (1.0 - self.prior()) * self.traceless);
        let total = odds.iter().sum::<f64>() + traceless;
        let shares: Vec<_> =
            odds.iter().zip(&case.candidates).map(|(odds, candidate)| candidate.blame * odds / total).collect();
        Odds { traceless: (1.0 - shares.iter().sum::<f64>()).max(0.0), shares }
    }
}
