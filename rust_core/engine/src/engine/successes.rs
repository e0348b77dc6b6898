//! Holds successes back until no later failure can reach them.

use super::{Engine, Event};
use crate::{
    attribution::coverage::{self, Pulse, Stretch},
    contract::{OUTCOMES_TOPIC, Outcome, Success},
    rules::{is_failure, trigger::NEVER},
};

struct Heart {
    rule: String,
    topic: String,
    window_ns: i64,
    pulse: Pulse,
    closed: Vec<Stretch>,
}

pub struct Successes {
    /// How far back a failure's window can reach from its firing.
    look_back_ns: i64,
    hearts: Vec<Heart>,
    held: Vec<Success>,
    tainted: Vec<Stretch>,
}

fn end_ns(success: &Success) -> i64 {
    success.outcome.as_ref().map_or(0, |outcome| outcome.time_ns)
}

impl Successes {
    pub fn new(look_back_ns: i64) -> Self {
        Self { look_back_ns, hearts: Vec::new(), held: Vec::new(), tainted: Vec::new() }
    }

    /// Marks the stretch that an outcome looks back on, if it is a failure.
    pub fn taint(&mut self, kind: &str, stretch: Stretch) {
        if !is_failure(kind) {
            return;
        }
        let oldest_ns = stretch.end() - 3 * self.look_back_ns - coverage::LONGEST_NS;
        self.tainted.retain(|taint| *taint.end() >= oldest_ns);
        match self.tainted.last_mut() {
            Some(last) if last.end() >= stretch.start() && last.start() <= stretch.end() => {
                *last = *last.start().min(stretch.start())..=*last.end().max(stretch.end());
            }
            _ => self.tainted.push(stretch),
        }
    }

    pub fn hold(&mut self, success: Success) {
        self.held.push(success);
    }

    pub fn due_ns(&self) -> i64 {
        let closed = self.hearts.iter().filter_map(|heart| Some(*heart.closed.first()?.end()));
        let ripe = closed.chain(self.held.first().map(end_ns)).map(|end_ns| end_ns + self.look_back_ns);
        ripe.chain(self.hearts.iter().filter_map(|heart| heart.pulse.due_ns(heart.window_ns))).min().unwrap_or(NEVER)
    }
}

impl Engine {
    /// `topic` is past the end for a reported heartbeat.
    pub(super) fn beat(&mut self, rule: &str, topic: usize, time_ns: i64, window_ns: i64) {
        let hearts = &mut self.successes.hearts;
        let index = hearts.iter().position(|heart| heart.rule == rule).unwrap_or_else(|| {
            let topic = self.topics.get(topic).map_or(OUTCOMES_TOPIC, |topic| &topic.name).to_owned();
            hearts.push(Heart { rule: rule.to_owned(), topic, window_ns, pulse: Pulse::default(), closed: Vec::new() });
            hearts.len() - 1
        });
        let heart = &mut hearts[index];
        heart.closed.extend(heart.pulse.beat(time_ns, heart.window_ns));
        self.due_ns = self.due_ns.min(self.successes.due_ns());
    }

    /// Each failure whose condition still holds, from the start of its window on.
    pub(super) fn standing(&self, now_ns: i64) -> impl Iterator<Item = Stretch> {
        let scope = self.memory.scope(&self.topics, now_ns);
        let failures = self.config.rules.iter().zip(&self.watches).filter(|(rule, _)| is_failure(&rule.kind));
        failures.filter_map(move |(rule, watch)| {
            Some(watch.triggers.whole.standing(rule, &scope)? - rule.window_ns..=NEVER - 1)
        })
    }

    pub(super) fn release_successes(&mut self, now_ns: i64) {
        if self.successes.due_ns() >= now_ns && now_ns != NEVER {
            return;
        }
        let ripe_ns = now_ns - self.successes.look_back_ns;
        let standing = self.standing(now_ns);
        let tainted: Vec<_> = self.successes.tainted.iter().cloned().chain(standing).collect();

        for mut success in self.successes.held.extract_if(.., |success| end_ns(success) < ripe_ns) {
            success.overlaps_failure =
                tainted.iter().any(|taint| *taint.start() <= end_ns(&success) && *taint.end() >= success.start_ns);
            self.events.push(Event::Success(Box::new(success)));
        }
        let mut hearts = std::mem::take(&mut self.successes.hearts);
        for heart in &mut hearts {
            if heart.pulse.due_ns(heart.window_ns).is_some_and(|due_ns| due_ns < now_ns) {
                heart.closed.extend(heart.pulse.close());
            }
            let ripe = heart.closed.extract_if(.., |stretch| *stretch.end() < ripe_ns);
            for part in ripe.flat_map(|stretch| coverage::untainted(&stretch, &tainted)) {
                let (topic, rule, time_ns) = (heart.topic.clone(), heart.rule.clone(), *part.end());
                let id = self.id(&rule, time_ns, self.context.origin.clock_jumps > 0);
                let outcome = Outcome { kind: "heartbeat".into(), topic, time_ns, rule, ..Outcome::default() };
                let bindings = coverage::bindings(&self.past(), &part);
                self.events.push(Event::Success(Box::new(self.success(id, outcome, *part.start(), bindings))));
            }
        }
        self.successes.hearts = hearts;
        if now_ns == NEVER {
            self.successes.tainted.clear();
        }
    }
}
