//! A departure as a candidate for the cause of one failure.

use super::{
    departure::{Departure, slack_s, substance, surprise},
    oddity::{Detail, Oddity},
    rarity::Tally,
};
use crate::{baseline::Normal, contract::Role};

/// What is left of the odds of a departure that began before the window, and of one that its inputs account for.
const BEFORE_WINDOW: f64 = 0.1;
const EXPLAINED: f64 = 0.05;
/// The best score of a departure that began before the window, and of a decision that follows the signals and builds
/// up smoothly, which may be a true measure of something outside.
const IN_DOUBT: f64 = 0.4;
/// No evidence from a log is ever certain.
const AT_BEST: f64 = 0.995;

#[derive(Clone, Debug)]
pub struct Candidate {
    /// The departure's most surprising.
    pub oddity: Oddity,
    /// How many like it come in a window of normal running, other than as echoes.
    pub usual: f64,
    pub surprise: f64,
    pub parents: Vec<(usize, f64)>,
    /// From 0 to 1: whether the outcome can follow from its topic.
    pub relevance: f64,
    /// From 0 to 1: that it is no echo, lies in the window, and can lead to the outcome.
    pub standing: f64,
    /// From 0 to 1: that it is at fault, if the failure began with it.
    pub blame: f64,
    /// As shares of the window, to the outcome: from its start, from its end, and from the last of its effects.
    pub lag: f64,
    ended: f64,
    pub quiet: f64,
}

impl Candidate {
    pub fn new(normal: &Normal, departure: &Departure, origins: &Tally, relevance: f64, window_s: f64) -> Self {
        let (first, topics) = (departure.first(), &normal.catalog.topics);
        let rated = departure.oddities.iter().map(|oddity| (origins.rate(oddity) * window_s, oddity));
        let rated = rated.map(|(usual, oddity)| (surprise(normal, oddity, usual), usual, oddity));
        let (surprise, usual, oddity) = rated.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 1.0, first));

        let [lag, ended, quiet] = [first.start_s, departure.end_s, departure.reach_s].map(|time_s| -time_s / window_s);
        let in_window = if lag <= 1.0 { 1.0 } else { BEFORE_WINDOW * f64::from(quiet <= 1.0) };
        // A signal that departs with the outcome, such as a jolt, is the failure itself.
        let is_failure = topics[first.topic].role == Role::Signal && -first.start_s <= slack_s(normal, first).min(0.05);
        let standing = f64::from(!is_failure)
            * relevance
            * in_window
            * (1.0 - departure.echo())
            * if first.is_explained { EXPLAINED } else { 1.0 };
        let may_be_measured = topics[first.topic].role == Role::Decision
            && normal.inputs[first.topic].iter().any(|&input| topics[input].role == Role::Signal)
            && departure.oddities.iter().all(|oddity| matches!(oddity.detail, Detail::Value { is_ramp: true, .. }));
        let best = if may_be_measured || lag > 1.0 { IN_DOUBT } else { AT_BEST };
        let (blame, parents) = (best.min(1.1 * substance(normal, oddity)), departure.parents.clone());
        Self { oddity: oddity.clone(), usual, surprise, parents, relevance, standing, blame, lag, ended, quiet }
    }

    /// How much likelier its timing is for a cause than for a harmless departure. A few causes lie hidden, but most
    /// last into the failure, or their effects do.
    pub fn timeliness(&self) -> f64 {
        0.1 + 2.0 * (-self.quiet / 0.1).exp() + (-self.ended / 0.15).exp()
    }
}
