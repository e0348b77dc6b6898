//! What only live data needs: a source that is lost and comes back, and firings that wait by the wall clock.

use super::Engine;
use crate::message::Message;

impl Engine {
    /// Attributes the firings up to a time without waiting out their grace.
    pub fn settle(&mut self, until_ns: i64) {
        self.attribute_firings(until_ns.saturating_add(1));
    }

    /// Takes a message that does not show time to have passed.
    pub fn aside(&mut self, message: &Message) {
        self.read(message);
    }

    /// Whether a message at this time would count as a jump of the clock.
    pub fn is_jump_forward(&self, time_ns: i64) -> bool {
        { self.pace }.step(time_ns, self.window_ns).is_some()
    }

    /// The source is lost. Until it resumes no topic counts as silent, and no `for` runs out.
    pub fn pause(&mut self) {
        self.topics.iter_mut().for_each(|topic| topic.seen_ns = None);
        self.watches.iter_mut().for_each(|watch| watch.triggers.pause());
    }

    /// The source is back, with a message at this time. Silences and `for` count from here, or for a topic from
    /// as much later as `allowance_ns` gives it.
    pub fn resume(&mut self, time_ns: i64, allowance_ns: impl Fn(usize) -> i64) {
        for (index, topic) in self.topics.iter_mut().enumerate().filter(|(_, topic)| topic.decoded > 0) {
            topic.seen_ns = Some(time_ns + allowance_ns(index));
        }
        self.watches.iter_mut().for_each(|watch| watch.triggers.retime(time_ns));
        self.reschedule(time_ns);
    }

    /// How many messages did not fit their type.
    pub fn malformed(&self) -> u64 {
        self.readers().map(|reader| reader.malformed).sum::<u64>() + self.unreadable_reports as u64
    }
}
