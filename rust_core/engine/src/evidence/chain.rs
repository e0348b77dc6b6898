//! Joins oddities into departures, and follows each upstream to the one that it echoes.

use super::{oddity::Oddity, rarity::Tally};
use crate::{baseline::Normal, contract::Role};

/// More than this in one stretch, and the commonest are left out.
const MOST_DEPARTURES: usize = 300;
/// An oddity that comes this often in a window explains half as much as one that was never seen.
const COMMON: f64 = 0.25;

/// Oddities of one topic that overlap.
#[derive(Clone, Debug)]
pub struct Departure {
    /// The one that dates it comes first.
    pub oddities: Vec<Oddity>,
    pub end_s: f64,
    /// How many as strong come in a window of normal running.
    pub usual: f64,
    /// The earlier departure that best explains it.
    pub parent: Option<usize>,
    /// From 0 to 1: how well those before it do.
    pub echo: f64,
    /// Until when it, or what followed from it, could be seen.
    pub reach_s: f64,
}

impl Departure {
    pub fn first(&self) -> &Oddity {
        &self.oddities[0]
    }

    /// From 0 to 1: that nothing upstream explains it.
    pub fn originality(&self) -> f64 {
        (1.0 - self.echo) * if self.first().is_explained { 0.1 } else { 1.0 }
    }

    pub fn follows(&self) -> Option<usize> {
        self.parent.filter(|_| self.echo > 0.5)
    }
}

/// Which topics can reach which through their inputs.
pub struct Graph {
    /// `reaches[target][source]`
    reaches: Vec<Vec<bool>>,
}

impl Graph {
    pub fn new(inputs: &[Vec<usize>]) -> Self {
        let sources = |target: usize| {
            let (mut reaches, mut open) = (vec![false; inputs.len()], vec![target]);
            while let Some(topic) = open.pop() {
                if !std::mem::replace(&mut reaches[topic], true) {
                    open.extend(&inputs[topic]);
                }
            }
            reaches
        };
        Self { reaches: (0..inputs.len()).map(sources).collect() }
    }

    pub fn reaches(&self, source: usize, target: usize) -> bool {
        self.reaches[target][source]
    }
}

/// In time order.
pub fn departures(normal: &Normal, mut oddities: Vec<Oddity>, tally: &Tally, window_s: f64) -> Vec<Departure> {
    oddities.sort_by(|a, b| a.is_explained.cmp(&b.is_explained).then(a.start_s.total_cmp(&b.start_s)));
    let mut by_topic = vec![Vec::<Departure>::new(); normal.catalog.topics.len()];
    for oddity in oddities {
        let (usual, slack_s, departures) =
            (tally.rate(&oddity) * window_s, slack_s(normal, &oddity), &mut by_topic[oddity.topic]);
        let covers = |known: &Departure| {
            !known.first().is_explained
                && (known.first().start_s - 2.0 * slack_s..=known.end_s + slack_s).contains(&oddity.start_s)
        };
        if oddity.is_explained && departures.iter().any(covers) {
            continue;
        }
        // A common oddity that runs on into a far rarer one is no part of it.
        let is_same = |known: &&mut Departure| {
            known.first().is_explained == oddity.is_explained
                && oddity.start_s <= known.end_s + slack_s
                && (oddity.start_s <= known.first().start_s + 2.0 * slack_s || known.usual < 4.0 * usual)
        };
        match departures.last_mut().filter(is_same) {
            Some(known) => {
                (known.end_s, known.usual) = (known.end_s.max(oddity.end_s), known.usual.min(usual));
                known.reach_s = known.end_s;
                known.oddities.push(oddity);
            }
            None => {
                let end_s = oddity.end_s;
                departures.push(Departure {
                    oddities: vec![oddity],
                    end_s,
                    usual,
                    parent: None,
                    echo: 0.0,
                    reach_s: end_s,
                });
            }
        }
    }
    let mut departures: Vec<_> = by_topic.into_iter().flatten().collect();
    departures.sort_by(|a, b| a.usual.total_cmp(&b.usual));
    departures.truncate(MOST_DEPARTURES);
    let place = |departure: &Departure| {
        (normal.catalog.topics[departure.first().topic].role == Role::Decision, departure.first().topic)
    };
    departures.sort_by(|a, b| a.first().start_s.total_cmp(&b.first().start_s).then(place(a).cmp(&place(b))));
    departures
}

/// How closely the start of an oddity is known.
fn slack_s(normal: &Normal, oddity: &Oddity) -> f64 {
    let topic = &normal.catalog.topics[oddity.topic];
    if topic.is_steady { topic.period_s.min(1.0) } else { 0.05 }
}

pub fn link(normal: &Normal, graph: &Graph, departures: &mut [Departure], window_s: f64) {
    for child in 0..departures.len() {
        let (mut unexplained, mut best) = (1.0, (0.0, None));
        for parent in 0..child {
            let echo = echo(normal, graph, &departures[parent], &departures[child], window_s);
            unexplained *= 1.0 - 0.5 * echo;
            if echo > best.0 {
                best = (echo, Some(parent));
            }
        }
        (departures[child].echo, departures[child].parent) = (best.0.max(0.95 * (1.0 - unexplained)), best.1);
    }
    for child in (0..departures.len()).rev() {
        if let Some(parent) = departures[child].follows().filter(|_| departures[child].usual < 1.0) {
            departures[parent].reach_s = departures[parent].reach_s.max(departures[child].reach_s);
        }
    }
}

/// From 0 to 1: how well one departure accounts for a later one.
fn echo(normal: &Normal, graph: &Graph, parent: &Departure, child: &Departure, window_s: f64) -> f64 {
    let (cause, effect) = (parent.first(), child.first());
    let (delay_s, after_end_s) = (effect.start_s - cause.start_s, effect.start_s - parent.end_s);
    let response_s = 0.05 + 2.0 * slack_s(normal, effect) + slack_s(normal, cause);
    let memory_s = if effect.is_of_mode() || cause.is_of_mode() { window_s / 8.0 } else { 0.5 + response_s };
    let is_signal = normal.catalog.topics[effect.topic].role == Role::Signal;
    let timing = if delay_s <= response_s {
        0.97
    } else {
        // A jump well after the other began has its own reason, while a slow effect takes its time.
        let is_own = effect.is_sudden
            && !effect.is_of_mode()
            && !effect.is_explained
            && !is_signal
            && cause.topic != effect.topic;
        (if is_own { 0.35 } else { 0.9 }) * (-after_end_s.max(0.0) / memory_s).exp()
    };
    let is_declared = !normal.catalog.topics[effect.topic].inputs.is_empty();
    let route = match graph.reaches(cause.topic, effect.topic) {
        true => 1.0,
        false if is_declared => 0.3,
        false => 0.8,
    };
    let standing = 1.0 / (1.0 + (parent.usual / COMMON.max(child.usual * 4.0)).powi(2));
    timing * route * standing
}
