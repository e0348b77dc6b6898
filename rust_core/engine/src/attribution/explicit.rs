//! The outcome carries a decision's id.

use std::{
    collections::{HashMap, VecDeque},
    fmt::Write,
    ops::Range,
};

use sha2::{Digest, Sha256};

use super::{Past, Question, Track, before, evidence, refusal};
use crate::{
    contract::{Binding, Method, Refusal, RefusalKind},
    decode::{Value, Values},
    words,
};

/// Ids remembered for each topic.
const MOST_IDS: usize = 200_000;

type Key = [u8; 16];

#[derive(Clone, Copy)]
struct Made {
    times_ns: [i64; 2],
    messages: usize,
    /// Counts the runs of messages with one id, to tell a reused id from its earlier use.
    run: u64,
    /// The number of a logged step's context.
    context: u64,
    /// An earlier decision of the topic had the same id.
    is_reused: bool,
}

/// When each recent id was made.
#[derive(Default)]
pub struct Ids {
    made: HashMap<Key, Made>,
    order: VecDeque<(Key, u64)>,
    /// The latest id.
    pub text: String,
}

/// Spells an id: a number in decimal, a list of bytes in hex.
pub fn spell(values: &Values, indexes: Range<usize>, text: &mut String) {
    for value in indexes.clone().map(|index| values.get(index)) {
        // Writing to a String cannot fail.
        let _ = match value {
            Value::Integer(byte) if indexes.len() > 1 => write!(text, "{byte:02x}"),
            Value::Integer(number) => write!(text, "{number}"),
            Value::Float(number) if number.is_finite() => write!(text, "{number}"),
            Value::Text(id) | Value::Enum(_, id) => text.write_str(id.trim()),
            _ => Ok(()),
        };
    }
}

/// The id that an outcome names. Zero is what an unset field holds, so it names nothing.
pub fn write_id(values: &Values, text: &mut String) {
    spell(values, 0..values.len(), text);
    if text.bytes().all(|byte| matches!(byte, b'0' | b'-')) {
        text.clear();
    }
}

/// A UUID is the same with or without hyphens, in either case.
fn key(id: &str) -> Key {
    let digits = || id.bytes().filter(|&byte| byte != b'-');
    let mut hasher = Sha256::new();
    if digits().count() == 32 && digits().all(|byte| byte.is_ascii_hexdigit()) {
        digits().for_each(|byte| hasher.update([byte.to_ascii_lowercase()]));
    } else {
        hasher.update(id);
    }
    let digest = hasher.finalize();
    std::array::from_fn(|index| digest[index])
}

impl Ids {
    pub fn add(&mut self, time_ns: i64, values: &Values, context: u64) {
        self.text.clear();
        spell(values, 0..values.len(), &mut self.text);
        if self.text.is_empty() {
            return;
        }
        let (key, last) = (key(&self.text), self.order.back().copied());
        if let Some(made) = last.filter(|last| last.0 == key).and_then(|_| self.made.get_mut(&key)) {
            made.times_ns[1] = made.times_ns[1].max(time_ns);
            made.messages += 1;
            return;
        }
        if self.order.len() == MOST_IDS
            && let Some((oldest, run)) = self.order.pop_front()
            && self.made.get(&oldest).is_some_and(|made| made.run == run)
        {
            self.made.remove(&oldest);
        }
        let run = last.map_or(0, |(_, run)| run + 1);
        self.order.push_back((key, run));
        let is_reused = self.made.contains_key(&key);
        self.made.insert(key, Made { times_ns: [time_ns; 2], messages: 1, run, context, is_reused });
    }

    /// The context of the decision with this id, or else of the last one that was made by a time.
    pub fn context(&self, id: &str, time_ns: i64) -> Option<u64> {
        let mut latest = self.order.iter().rev().filter_map(|(key, _)| self.made.get(key));
        self.made.get(&key(id)).or_else(|| latest.find(|made| made.times_ns[0] <= time_ns)).map(|made| made.context)
    }

    pub fn clear(&mut self) {
        self.made.clear();
        self.order.clear();
    }
}

/// The decisions that the outcome names, and why that is not enough to trust, if it is not.
pub fn leads(past: &Past, question: &Question) -> (Vec<Binding>, Option<Refusal>) {
    if question.decision_id.is_empty() {
        return (Vec::new(), None);
    }
    let (id, key) = (words::quoted(question.decision_id), key(question.decision_id));
    let mut named: Vec<_> = (past.decisions())
        .filter_map(|track| Some((track, *track.ids.as_ref()?.1.made.get(&key)?)))
        .filter(|(_, made)| made.times_ns[0] <= question.time_ns)
        .collect();
    if named.iter().any(|(track, _)| question.inputs.contains(&track.topic)) {
        named.retain(|(track, _)| question.inputs.contains(&track.topic));
    }
    named.dedup_by_key(|(track, _)| track.topic);
    let bind = |&(track, made): &(&Track, Made)| {
        let times_ns = made.times_ns.map(|time_ns| time_ns.min(question.time_ns));

        let (history, rows) = (&track.history, track.history.between(times_ns[0]..times_ns[1] + 1));
        let columns = evidence::telling_columns(history, &rows);
        let known = !rows.is_empty() && history.time(rows.start) == times_ns[0];
        let binding = past.binding(
            track,
            Method::Explicit,
            times_ns,
            if known { rows.len().min(made.messages) } else { made.messages },
        );
        let values = evidence::values_at(history, rows.start, if known { &columns } else { &[] });
        Binding {
            score: 1.0 / (named.len() + usize::from(made.is_reused)) as f64,
            reasons: vec![format!(
                "The outcome names its id, {id}. It was made {}{values}.",
                before(question, times_ns[0])
            )],
            fields: evidence::names(history, &columns),
            ..binding
        }
    };
    let refusal = match named.len() {
        0 if past.decisions().all(|track| track.ids.is_none()) => Some(refusal(
            RefusalKind::FutureOrUnknownDecision,
            format!("The outcome names decision {id}, but no step was logged, and no [[decisions]] table has an `id`."),
        )),
        0 => Some(refusal(
            RefusalKind::FutureOrUnknownDecision,
            format!(
                "The outcome names decision {id}, but none had that id by then. An id from the future never binds."
            ),
        )),
        1 if named[0].1.is_reused => Some(refusal(
            RefusalKind::AmbiguousDecision,
            format!(
                "More than one decision had the id {id}, and the lead is only the latest. Give each decision its own id."
            ),
        )),
        1 => None,
        topics => Some(refusal(
            RefusalKind::AmbiguousDecision,
            format!("Decisions on {topics} topics have the id {id}. Name the right one in the outcome's `inputs`."),
        )),
    };
    (named.iter().map(bind).collect(), refusal)
}
