//! Keeps a trigger for each key of a rule, so that each goal or component has an edge of its own.

use std::collections::BTreeMap;

use super::{
    Rule,
    eval::{Element, Scope},
    fields::FieldId,
    trigger::{Change, Moment, NEVER, Trigger},
};
use crate::{attribution::explicit::spell, decode::Value};

/// Past this many, the half that was seen longest ago is forgotten.
pub const MOST_KEYS: usize = 4096;

#[derive(Debug)]
pub struct Key {
    pub field: FieldId,
    /// The list that `field` ranges over, if it does.
    pub list: Option<FieldId>,
}

impl Key {
    /// The key of each element of the latest or the previous message. A UUID takes several values.
    fn spell_all(&self, scope: &Scope, previous: bool, keys: &mut Spelled) {
        let read = |field| scope.read(field, previous);
        keys.count = match self.list.map(|list| read(list).map(|length| length.get(0))) {
            Some(Some(Value::List(length))) => length,
            Some(_) => 0,
            None => 1,
        };
        keys.texts.resize(keys.count.max(keys.texts.len()), String::new());
        for (element, text) in keys.texts[..keys.count].iter_mut().enumerate() {
            text.clear();
            if let Some(values) = read(self.field) {
                let width = values.len() / keys.count;
                spell(values, element * width..(element + 1) * width, text);
            }
        }
    }
}

/// Its buffers are kept between messages.
#[derive(Default)]
struct Spelled {
    texts: Vec<String>,
    count: usize,
}

impl Spelled {
    fn positions(&self, key: &str) -> impl Iterator<Item = usize> {
        (0..self.count).filter(move |&element| self.texts[element] == key)
    }
}

/// A change of one trigger, with all that its outcome needs.
pub struct Happening {
    pub change: Change,
    pub key: String,
    pub seen: String,
    pub decision_id: String,
    pub position: Option<[f64; 3]>,
}

impl Happening {
    fn of(change: Change, key: &str, trigger: &Trigger, rule: &Rule, scope: &Scope) -> Self {
        let is_failure = matches!(change, Change::Fired { .. }) && rule.kind != "heartbeat";
        let seen = if is_failure { scope.describe(&rule.condition, rule.topic) } else { String::new() };
        Self { change, key: key.to_owned(), seen, decision_id: trigger.decision_id.clone(), position: trigger.position }
    }
}

#[derive(Default)]
pub struct Triggers {
    /// For a rule with no key.
    pub whole: Trigger,
    /// Each with the time at which a message last held it.
    keyed: BTreeMap<String, (Trigger, i64)>,
    keyed_due_ns: Option<i64>,
    keys: Spelled,
    earlier_keys: Spelled,
}

impl Triggers {
    pub fn due_ns(&self) -> i64 {
        self.whole.due_ns.min(self.keyed_due_ns.unwrap_or(NEVER))
    }

    #[inline]
    pub fn look(&mut self, rule: &Rule, scope: &Scope, moment: Moment, happenings: &mut Vec<Happening>) {
        match rule.key.as_ref().filter(|key| scope.topics[rule.topic].paths[key.field.slot].is_some()) {
            Some(key) => self.look_by(key, rule, scope, moment, happenings),
            None => {
                if let Some(change) = self.whole.look(rule, scope, scope.truth(&rule.condition), moment) {
                    happenings.push(Happening::of(change, "", &self.whole, rule, scope));
                }
            }
        }
    }

    /// A key that the latest message lacks keeps its state: it may be another publisher's.
    fn look_by(&mut self, key: &Key, rule: &Rule, scope: &Scope, moment: Moment, happenings: &mut Vec<Happening>) {
        key.spell_all(scope, false, &mut self.keys);
        if rule.condition.has_previous() {
            key.spell_all(scope, true, &mut self.earlier_keys);
        }
        // A key that is new to a running robot did not hold from the start.
        let is_running = self.whole.decided && !moment.is_early;
        for (first, name) in self.keys.texts[..self.keys.count].iter().enumerate() {
            if self.keys.positions(name).next() != Some(first) {
                continue;
            }
            let (topic, previous) = (rule.topic, self.earlier_keys.positions(name).next());
            let of = |latest| Element { topic, latest: key.list.map(|_| latest), previous };
            let scopes = self.keys.positions(name).map(|latest| Scope { element: Some(of(latest)), ..*scope });
            let truths = scopes.map(|scope| (scope.truth(&rule.condition), scope));
            let Some((truth, scope)) = truths.max_by_key(|(truth, _)| *truth) else { continue };
            if !self.keyed.contains_key(name) {
                self.keyed.insert(name.clone(), (Trigger::new(is_running), 0));
            }
            let Some((trigger, seen_ns)) = self.keyed.get_mut(name) else { continue };
            *seen_ns = moment.time_ns;
            self.whole.decided |= truth.is_some();
            // A finished goal stays listed for minutes, while the robot runs normally.
            if let Some(change @ Change::Fired { .. }) = trigger.look(rule, &scope, truth, moment) {
                happenings.push(Happening::of(change, name, trigger, rule, &scope));
            }
        }
        self.whole.decided |= self.keys.count == 0;
        if self.keyed.len() > MOST_KEYS {
            let mut times_ns: Vec<_> = self.keyed.values().map(|(_, seen_ns)| *seen_ns).collect();
            let oldest_ns = *times_ns.select_nth_unstable(MOST_KEYS / 2).1;
            self.keyed.retain(|_, (_, seen_ns)| *seen_ns >= oldest_ns);
        }
        self.schedule(rule, scope);
    }

    pub fn schedule(&mut self, rule: &Rule, scope: &Scope) {
        self.whole.schedule(rule, scope);
        let waiting = self.keyed.values_mut().map(|(trigger, _)| {
            trigger.schedule(rule, scope);
            trigger.due_ns
        });
        self.keyed_due_ns = if rule.for_ns > 0 { waiting.min() } else { None };
    }

    pub fn pause(&mut self) {
        self.keyed_due_ns = None;
        self.all().for_each(Trigger::pause);
    }

    pub fn retime(&mut self, now_ns: i64) {
        self.all().for_each(|trigger| trigger.retime(now_ns));
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Trigger> {
        self.keyed.values_mut().map(|(trigger, _)| trigger).chain([&mut self.whole])
    }
}
