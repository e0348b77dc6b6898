//! What only live data needs: a source that is lost and comes back, and firings that wait by the wall clock.

use super::Engine;
use crate::rules::trigger::NEVER;

impl Engine {
    /// Attributes the firings up to a time without waiting out their grace.
    pub fn settle(&mut self, until_ns: i64) {
        self.attribute_firings(until_ns.saturating_add(1));
    }

    /// The source is lost. Until it resumes no topic counts as silent, and no `for` runs out.
    pub fn pause(&mut self) {
        self.topics.iter_mut().for_each(|topic| topic.seen_ns = None);
        self.watches.iter_mut().for_each(|watch| watch.trigger.due_ns = NEVER);
    }

    /// The source is back, with a message at this time. Silences and `for` count from here.
    pub fn resume(&mut self, time_ns: i64) {
        for topic in self.topics.iter_mut().filter(|topic| topic.decoded > 0) {
            topic.seen_ns = Some(time_ns);
        }
        self.watches.iter_mut().for_each(|watch| watch.trigger.retime(time_ns));
        self.reschedule(time_ns);
    }

    /// How many messages did not fit their type.
    pub fn malformed(&self) -> u64 {
        self.readers().map(|reader| reader.malformed).sum::<u64>() + self.unreadable_reports as u64
    }
}
