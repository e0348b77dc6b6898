//! Turns a condition's truth over time into firings: edges, `for`, and the moments that need no message.

use super::{Rule, eval::Scope, expr::Expr};
use crate::{attribution::explicit::write_id, message::MAX_TIME_NS};

pub const NEVER: i64 = i64::MAX;

/// What a look at the condition changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Fired {
        time_ns: i64,
        held_from_start: bool,
    },
    /// A condition that had fired no longer holds.
    Ended {
        since_ns: i64,
    },
}

/// When a condition is looked at, and why.
#[derive(Clone, Copy)]
pub struct Moment {
    /// The time of a message, or of a deadline that has just passed.
    pub time_ns: i64,
    pub own_message: bool,
    /// It lies within the rule's `ignore_start`.
    pub is_early: bool,
}

#[derive(Debug)]
pub struct Trigger {
    /// When the condition began to hold, while it does.
    since_ns: Option<i64>,
    fired: bool,
    from_start: bool,
    /// It has held since the start, and the rule takes that for no failure.
    is_ignored: bool,
    /// It has been true or false since the episode began.
    pub decided: bool,
    /// The next moment at which the condition must be looked at, message or not.
    pub due_ns: i64,
    /// What the outcome's own message said.
    pub decision_id: String,
    pub position: Option<[f64; 3]>,
}

impl Default for Trigger {
    fn default() -> Self {
        Self::new(false)
    }
}

impl Trigger {
    pub fn new(decided: bool) -> Self {
        let decision_id = String::new();
        Self {
            since_ns: None,
            fired: false,
            from_start: false,
            is_ignored: false,
            decided,
            due_ns: NEVER,
            decision_id,
            position: None,
        }
    }

    pub fn look(&mut self, rule: &Rule, scope: &Scope, truth: Option<bool>, moment: Moment) -> Option<Change> {
        let change = match truth {
            Some(true) => self.hold(rule, scope, moment),
            Some(false) => {
                self.is_ignored = false;
                // A failed result is over at once, though it stays the latest until the next task ends.
                let fired = std::mem::take(&mut self.fired) && !rule.each;
                self.since_ns.take().filter(|_| fired).map(|since_ns| Change::Ended { since_ns })
            }
            None => None,
        };
        self.decided |= truth.is_some();
        self.schedule(rule, scope);
        change
    }

    fn hold(&mut self, rule: &Rule, scope: &Scope, moment: Moment) -> Option<Change> {
        let (Moment { time_ns, own_message, is_early }, every_message) = (moment, fires_on_any_message(rule, scope));
        self.is_ignored =
            if rule.each || every_message { is_early } else { self.is_ignored || (is_early && !self.decided) };
        if self.is_ignored {
            return None;
        }
        let again = self.fired && own_message && (rule.each || every_message);
        if self.since_ns.is_none() {
            // With prev() or silent(), the first moment that can be decided may be the very event.
            let is_event = every_message || rule.each || rule.condition.has_previous();
            self.from_start = !self.decided && !is_event && scope.now_ns == time_ns;
        }
        if self.since_ns.is_none() || again {
            self.decision_id.clear();
            rule.decision_id.iter().for_each(|&field| write_id(scope.values(field), &mut self.decision_id));
            self.position = rule.place.as_ref().and_then(|place| scope.position(place));
        }
        let since_ns = *self.since_ns.get_or_insert(time_ns);
        if again {
            return Some(Change::Fired { time_ns, held_from_start: false });
        }
        if self.fired || (time_ns - since_ns < rule.for_ns && !every_message) {
            return None;
        }
        self.fired = true;
        Some(Change::Fired { time_ns: since_ns, held_from_start: self.from_start })
    }

    pub fn schedule(&mut self, rule: &Rule, scope: &Scope) {
        let held = self.since_ns.filter(|_| !self.fired).map(|since_ns| since_ns + rule.for_ns);
        let silences = rule.silences.iter().filter_map(|&(topic, ns)| Some(scope.topics[topic].seen_ns? + ns));
        self.due_ns = silences.chain(held).filter(|&due_ns| due_ns >= scope.now_ns).min().unwrap_or(NEVER);
    }

    /// Since when a fired condition has held.
    pub fn standing(&self, rule: &Rule, scope: &Scope) -> Option<i64> {
        self.since_ns.filter(|_| self.fired && !rule.each && !fires_on_any_message(rule, scope))
    }

    /// Nothing falls due, and no `for` runs out, until [`Self::retime`].
    pub fn pause(&mut self) {
        self.due_ns = NEVER;
        if !self.fired {
            self.retime(MAX_TIME_NS);
        }
    }

    /// The clock jumped. A condition that holds goes on holding, and its `for` starts again.
    pub fn retime(&mut self, now_ns: i64) {
        self.since_ns = self.since_ns.map(|_| now_ns);
    }
}

/// A rule without `when`, on a message that is not just a boolean.
fn fires_on_any_message(rule: &Rule, scope: &Scope) -> bool {
    matches!(rule.condition, Expr::OnlyBool(id) if scope.topics[id.topic].paths[id.slot].is_none())
}
