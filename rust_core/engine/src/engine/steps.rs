//! What logged steps say about the policy that made them.

use std::collections::VecDeque;

use crate::{
    contract::Identity,
    decode::Value,
    rules::{eval::Scope, fields::FieldId},
};

const MOST_CONTEXTS: usize = 10_000;
/// Loops that take turns reuse their contexts from among this many.
const RECENT: usize = 8;

/// The fields of a step that replace those of an [`Identity`], in the order of [`parts`].
pub const IDENTITY_FIELDS: [&str; 5] = ["policy_version", "model_hash", "embodiment", "task_id", "episode_id"];

fn parts(identity: &mut Identity) -> [&mut String; 5] {
    let Identity { policy_version, model_hash, embodiment, task_id, episode_id, .. } = identity;
    [policy_version, model_hash, embodiment, task_id, episode_id]
}

/// Each context has a number, which the ids of its steps keep.
#[derive(Default)]
pub struct Contexts(VecDeque<(u64, [String; 5])>);

impl Contexts {
    /// The number of the latest step's context.
    pub fn note(&mut self, fields: &[FieldId; 5], scope: &Scope) -> u64 {
        let texts = fields.map(|field| if let Value::Text(text) = scope.values(field).get(0) { text } else { "" });
        if let Some((number, ..)) = self.0.iter().rev().take(RECENT).find(|(.., known)| *known == texts) {
            return *number;
        }
        let number = self.0.back().map_or(1, |(number, ..)| number + 1);
        self.0.drain(..self.0.len().saturating_sub(MOST_CONTEXTS));
        self.0.push_back((number, texts.map(str::to_owned)));
        number
    }

    pub fn apply(&self, number: u64, identity: &mut Identity) {
        for (.., texts) in self.0.iter().filter(|(known, ..)| *known == number) {
            parts(identity)
                .into_iter()
                .zip(texts)
                .filter(|(_, text)| !text.is_empty())
                .for_each(|(part, text)| part.clone_from(text));
        }
    }
}
