//! Joins the oddities of each topic into departures.

use super::{
    oddity::{Detail, Oddity},
    rarity::Tally,
};
use crate::{
    baseline::Normal,
    contract::{Evidence, Role},
};

/// More than this in one stretch, and the commonest are left out.
const MOST_DEPARTURES: usize = 300;
/// An oddity that comes this often in a normal window counts by half, since every window has a few such.
const COMMON: f64 = 0.2;
/// So does a stream's oddity of this strength: two messages just past the limit.
const BLIP: f64 = 3.1;
const FROZEN_ROWS: f64 = 12.0;
/// A mode's usual change at an unusual time is weaker evidence than its rarity suggests.
const OUT_OF_TURN: f64 = 0.2;

/// Oddities of one topic that overlap.
#[derive(Clone, Debug)]
pub struct Departure {
    /// The one that dates it comes first.
    pub oddities: Vec<Oddity>,
    pub end_s: f64,
    /// How many as strong come in a window of normal running.
    pub usual: f64,
    /// Of its most surprising oddity.
    pub surprise: f64,
    /// When it most likely began, which orders it among the others.
    pub onset_s: f64,
    /// The earlier departures that it may echo, each with the probability that it does, likeliest first.
    pub parents: Vec<(usize, f64)>,
    /// Until when it, or what followed from it, could be seen.
    pub reach_s: f64,
}

impl Departure {
    pub fn first(&self) -> &Oddity {
        &self.oddities[0]
    }

    /// The probability that it echoes any.
    pub fn echo(&self) -> f64 {
        self.parents.iter().map(|parent| parent.1).sum()
    }

    /// An oddity that starts with it is part of it. So is a later one, unless that is rarer or a jump of its own.
    fn takes(&self, oddity: &Oddity, surprise: f64, slack_s: f64) -> bool {
        let is_jump =
            oddity.is_sudden && !oddity.is_of_mode() && !(oddity.is_halt() && oddity.start_s < self.onset_s + 0.5);
        self.first().is_explained == oddity.is_explained
            && oddity.start_s < self.end_s + if oddity.is_of_mode() { 0.0 } else { slack_s }
            && (oddity.start_s <= self.first().start_s + 2.0 * slack_s || (surprise < self.surprise && !is_jump))
    }

    /// The departure that it most likely echoes.
    pub fn follows(&self) -> Option<usize> {
        self.parents.first().filter(|_| self.echo() > 0.5).map(|parent| parent.0)
    }
}

/// From 0 to 1: that it is more than noise, of which a stream has some in every window.
pub fn substance(normal: &Normal, oddity: &Oddity) -> f64 {
    if let Detail::Frozen { rows } = oddity.detail {
        // A few equal values may be a limit that normal running never reached.
        return (rows as f64 / FROZEN_ROWS).min(1.0);
    }
    let is_streamed =
        matches!(oddity.detail, Detail::Value { .. }) && normal.catalog.topics[oddity.topic].period_s < 0.5;
    if is_streamed { 1.0 / (1.0 + (2.0 * (BLIP - oddity.strength)).exp()) } else { 1.0 }
}

/// How much likelier an oddity is to be a fault than chance, from how many as strong come in a normal window.
pub fn surprise(normal: &Normal, oddity: &Oddity, usual: f64) -> f64 {
    let weight = match oddity.detail {
        Detail::Value { .. } => substance(normal, oddity),
        Detail::OutOfTurn { .. } | Detail::Unprovoked { .. } | Detail::Early { .. } => OUT_OF_TURN,
        _ => 1.0,
    };
    0.3 * weight / (usual * (1.0 + usual / COMMON))
}

/// In order of onset.
pub fn departures(normal: &Normal, mut oddities: Vec<Oddity>, tally: &Tally, window_s: f64) -> Vec<Departure> {
    oddities.sort_by(|a, b| a.is_explained.cmp(&b.is_explained).then(a.start_s.total_cmp(&b.start_s)));
    let mut by_topic = vec![Vec::<Departure>::new(); normal.catalog.topics.len()];
    for oddity in oddities {
        let (slack_s, departures) = (slack_s(normal, &oddity), &mut by_topic[oddity.topic]);
        let covers = |known: &Departure| {
            !known.first().is_explained
                && (known.first().start_s - 2.0 * slack_s..=known.end_s + slack_s).contains(&oddity.start_s)
        };
        if oddity.is_explained && departures.iter().any(covers) {
            continue;
        }
        let (usual, onset_s, end_s) = (tally.rate(&oddity) * window_s, oddity.onset_s(), oddity.end_s);
        let surprise = surprise(normal, &oddity, usual);
        match departures.last_mut().filter(|known| known.takes(&oddity, surprise, slack_s)) {
            Some(known) => {
                (known.end_s, known.usual) = (known.end_s.max(end_s), known.usual.min(usual));
                (known.reach_s, known.surprise) = (known.end_s, known.surprise.max(surprise));
                known.oddities.push(oddity);
            }
            None => {
                let (oddities, parents) = (vec![oddity], Vec::new());
                departures.push(Departure { oddities, end_s, usual, surprise, onset_s, parents, reach_s: end_s });
            }
        }
    }
    let mut departures: Vec<_> = by_topic.into_iter().flatten().collect();
    departures.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
    departures.truncate(MOST_DEPARTURES);
    put_inputs_first(normal, &mut departures);
    let place = |departure: &Departure| {
        (normal.catalog.topics[departure.first().topic].role == Role::Decision, departure.first().topic)
    };
    departures.sort_by(|a, b| a.onset_s.total_cmp(&b.onset_s).then(place(a).cmp(&place(b))));
    departures
}

/// An input that is seen to depart a moment after its follower may still have been first: it is only sampled, or its
/// departure takes time to show.
fn put_inputs_first(normal: &Normal, departures: &mut [Departure]) {
    let follows = |topic: usize, input: usize| normal.catalog.topics[topic].inputs.contains(&input);
    for index in 0..departures.len() {
        let (ours, onset_s) = (departures[index].first(), departures[index].onset_s);
        let is_prompt = ours.is_sudden && ours.evidence() != Evidence::Late;
        let could_follow = |other: &&Departure| {
            let theirs = other.first();
            let periods = match theirs.detail {
                Detail::Silence { .. } => return false,
                // Doubt about the order must not move a cause into the software.
                _ if normal.catalog.topics[theirs.topic].role == Role::Signal => return false,
                Detail::Value { .. } if theirs.is_sudden && !ours.is_sudden => return false,
                _ if is_prompt => 1.0,
                _ => 2.5,
            };
            let topic = &normal.catalog.topics[ours.topic];
            let is_sampled = (topic.is_steady || !is_prompt) && !topic.is_standing;
            let limit_s = if is_sampled { periods * slack_s(normal, ours) } else { 0.0 };
            follows(theirs.topic, ours.topic)
                && !follows(ours.topic, theirs.topic)
                && other.onset_s <= onset_s
                && onset_s - theirs.start_s <= limit_s
        };
        let first_s =
            departures.iter().filter(could_follow).fold(onset_s, |first_s, other| first_s.min(other.onset_s - 1e-6));
        departures[index].onset_s = first_s;
    }
}

/// How closely the start of an oddity is known.
pub fn slack_s(normal: &Normal, oddity: &Oddity) -> f64 {
    let topic = &normal.catalog.topics[oddity.topic];
    if topic.is_steady { topic.period_s.min(1.0) } else { 0.05 }
}
