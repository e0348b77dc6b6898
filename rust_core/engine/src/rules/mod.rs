//! The rule language: what `when` means, and when a rule fires.

mod describe;
pub mod eval;
pub mod expr;
pub mod features;
pub mod fields;
pub mod keys;
pub mod memory;
pub mod parse;
pub mod presets;
pub mod selection;
mod syntax;
pub mod trigger;

use expr::Expr;
use fields::{FieldId, Place};
use keys::Key;

use crate::message::SECOND_NS;

pub const DEFAULT_WINDOW_NS: i64 = 5 * SECOND_NS;

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub kind: String,
    pub topic: usize,
    pub when: String,
    pub condition: Expr,
    /// Each topic and threshold at which a `silent` in the condition flips.
    pub silences: Vec<(usize, i64)>,
    pub key: Option<Key>,
    pub for_ns: i64,
    /// What already holds when it is first checked, this soon after the start, does not fire.
    pub ignore_start_ns: i64,
    pub each: bool,
    pub cooldown_ns: i64,
    pub window_ns: i64,
    pub inputs: Vec<usize>,
    pub decision_id: Option<FieldId>,
    pub place: Option<Place>,
}

impl Rule {
    /// Every topic that the rule cannot be decided without.
    pub fn topics(&self) -> Vec<usize> {
        let read = self.condition.needed_fields().into_iter().map(|field| field.topic);
        let mut topics: Vec<_> =
            read.chain(self.silences.iter().map(|silence| silence.0)).chain([self.topic]).collect();
        topics.sort_unstable();
        topics.dedup();
        topics
    }

    /// The topics whose last message counts however old it is: those that it looks up, and those under `prev`.
    pub fn remembered_topics(&self) -> Vec<usize> {
        let read = self.condition.fields().into_iter().map(|field| field.topic);
        let mut topics: Vec<_> = read.filter(|&topic| topic != self.topic).collect();
        self.condition.walk(&mut |expr| {
            if let Expr::Field { id, previous: true, .. } = expr {
                topics.push(id.topic);
            }
        });
        topics
    }
}

pub fn is_failure(kind: &str) -> bool {
    !matches!(kind, "task_success" | "heartbeat")
}
