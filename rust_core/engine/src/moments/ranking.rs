//! From cues to moments: those within about a second agree, and add up.

use std::collections::BTreeMap;

use super::{Cue, Kind};
use crate::message::SECOND_NS;

const TOGETHER_NS: i64 = SECOND_NS + SECOND_NS / 10;
/// A much weaker moment this near a stronger one is its run-up or its aftermath.
const SHADOW_NS: i64 = 3 * SECOND_NS;
const SHADOW_SHARE: f64 = 0.7;
/// A second cue of one kind is mostly the same thing on another topic. A stop or a switch adds this share, others none.
const ECHO_SHARE: f64 = 0.3;
const FAINTEST: f64 = 0.4;
const MOST_MOMENTS: usize = 64;
const MOST_CUES: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    pub time_ns: i64,
    /// It orders moments, and is no probability.
    pub score: f64,
    /// Weightiest first.
    pub cues: Vec<String>,
}

pub(super) fn rank(mut cues: Vec<Cue>) -> Vec<Moment> {
    cues.retain(|cue| cue.points >= FAINTEST);
    cues.sort_by(|a, b| (a.time_ns, a.kind, &a.text).cmp(&(b.time_ns, b.kind, &b.text)));
    let mut strongest: Vec<_> = (0..cues.len()).collect();
    strongest.sort_by(|&a, &b| cues[b].points.total_cmp(&cues[a].points));
    let mut free: BTreeMap<_, _> = cues.iter().enumerate().map(|(index, cue)| ((cue.time_ns, index), cue)).collect();

    let mut moments = Vec::new();
    for index in strongest {
        let time_ns = cues[index].time_ns;
        if free.contains_key(&(time_ns, index)) {
            let near = free.range((time_ns - TOGETHER_NS, 0)..=(time_ns + TOGETHER_NS, usize::MAX));
            let keys: Vec<_> = near.map(|(&key, _)| key).collect();
            moments.push(moment(keys.iter().filter_map(|key| free.remove(key)).collect()));
        }
    }
    moments.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.time_ns.cmp(&b.time_ns)));
    let mut kept: Vec<Moment> = Vec::new();
    for moment in moments {
        let hides = |other: &Moment| match (other.time_ns - moment.time_ns).abs() {
            ..=TOGETHER_NS => true,
            apart_ns => apart_ns <= SHADOW_NS && moment.score < SHADOW_SHARE * other.score,
        };
        if kept.len() < MOST_MOMENTS && !kept.iter().any(hides) {
            kept.push(moment);
        }
    }
    kept
}

/// `cues` is not empty.
fn moment(mut cues: Vec<&Cue>) -> Moment {
    cues.sort_by(|a, b| b.points.total_cmp(&a.points));
    let mut counted: Vec<(f64, &Cue)> = Vec::new();
    for cue in cues {
        match counted.iter().filter(|(_, other)| other.kind == cue.kind).count() {
            0 => counted.push((cue.points, cue)),
            1 if matches!(cue.kind, Kind::Stop | Kind::Switch) => counted.push((cue.points * ECHO_SHARE, cue)),
            _ => {}
        }
    }
    counted.sort_by(|a, b| b.0.total_cmp(&a.0));
    // The failure is where it began: what follows is the robot's answer, and must not be taken for a cause.
    // A switch or a jolt marks that more sharply than a range or a speed does.
    let weighty = counted.iter().map(|(_, cue)| cue).filter(|cue| cue.points >= 0.4 * counted[0].0);
    let first = weighty.min_by_key(|cue| (!matches!(cue.kind, Kind::Switch | Kind::Jolt), cue.time_ns));
    Moment {
        time_ns: first.map_or(0, |cue| cue.time_ns),
        score: counted.iter().map(|(points, _)| points).sum(),
        cues: counted.iter().take(MOST_CUES).map(|(_, cue)| cue.text.clone()).collect(),
    }
}
