//! Clips that wait for their post-roll. Each has its own window, however closely triggers follow.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use backtrail_engine::{
    contract::{Clip, Excerpt, Incident, Role},
    message::SECOND_NS,
    words,
};
use crossbeam_channel::{Receiver, Sender, unbounded};

use super::{
    clips::{Job, Part, some},
    lock,
    session::Session,
};
use crate::clip::is_latched;

/// Past either, an incident is announced and stored without a clip.
const MOST_WAITING: usize = 512;
const MOST_QUEUED: usize = 64;
/// Time for messages of the window that are still on their way.
const STRAGGLERS_NS: i64 = SECOND_NS / 5;
/// With no message for this long, the post-roll runs out by the wall clock.
const QUIET: Duration = Duration::from_secs(1);
/// A bridge does not say which topics are latched. One that has had so few messages is taken to be.
const LATCHED_MESSAGES: u64 = 10;

struct Waiting {
    id: String,
    clip: Clip,
    /// Where the leads' window starts.
    leads_ns: i64,
}

pub struct Pending {
    waiting: Vec<Waiting>,
    jobs: Option<Sender<Job>>,
    queued_ns: Arc<Mutex<VecDeque<i64>>>,
    /// The earliest time on the ring's clock that a pending clip needs.
    pub held_ns: i64,
}

impl Pending {
    pub fn new() -> (Self, Receiver<Job>, Arc<Mutex<VecDeque<i64>>>) {
        let ((sender, receiver), queued_ns) = (unbounded(), Arc::<Mutex<_>>::default());
        (
            Self { waiting: Vec::new(), jobs: Some(sender), queued_ns: queued_ns.clone(), held_ns: i64::MAX },
            receiver,
            queued_ns,
        )
    }

    pub fn is_open(&self) -> bool {
        self.jobs.is_some()
    }

    pub fn close(&mut self) {
        self.jobs = None;
    }
}

impl Session {
    pub(super) fn open_clip(&mut self, mut incident: Incident, excerpt: Excerpt) {
        let clip = incident.clip.get_or_insert_default();
        clip.pending = true;
        let clip = clip.clone();
        let leads_ns = incident.outcome.as_ref().map_or(0, |outcome| outcome.time_ns) - incident.window_ns;
        let gaps = self.gaps_in(leads_ns, leads_ns + incident.window_ns);
        incident.caveats.extend(
            gaps.map(|length| format!("The bridge was lost for {length} of the window, so decisions may be missing.")),
        );
        let id = incident.id.clone();
        if !self.book.add(incident, excerpt) {
            return;
        }
        self.counters.incidents += 1;
        if self.pending.waiting.len() == MOST_WAITING {
            return self.give_up(&id, clip);
        }
        self.pending.held_ns = self.pending.held_ns.min(clip.start_ns + self.clock.ring_shift_ns);
        self.pending.waiting.push(Waiting { id, clip, leads_ns });
    }

    fn give_up(&self, id: &str, clip: Clip) {
        self.book
            .complain("Rules fire faster than clips can be written, so some have none. Raise their `cooldown`.".into());
        let missing = vec!["No clip was written: rules fired faster than clips could be.".into()];
        self.book.close_clip(id, Clip { missing, ..clip });
    }

    /// For how long the bridge was lost between two times, if it was.
    fn gaps_in(&self, start_ns: i64, end_ns: i64) -> Option<String> {
        let gaps = self.link.iter().flat_map(|link| &link.gaps).filter(|gap| gap.start_ns > 0);
        let lost = gaps.map(|gap| {
            (if gap.end_ns == 0 { end_ns } else { gap.end_ns.min(end_ns) } - gap.start_ns.max(start_ns)).max(0)
        });
        Some(lost.sum()).filter(|&lost_ns| lost_ns > 0).map(words::duration)
    }

    /// Hands the writer each clip whose post-roll is over; with a cause, every clip, as it stands.
    pub(super) fn close_clips(&mut self, cause: Option<&str>) {
        let newest_ns = self.clock.newest_ns().unwrap_or(0);
        let now_ns = if self.clock.quiet(self.now) > QUIET { self.clock.at(self.now) } else { newest_ns };
        let is_due = |waiting: &Waiting| cause.is_some() || now_ns > waiting.clip.end_ns + STRAGGLERS_NS;
        while let Some(index) = self.pending.waiting.iter().position(is_due) {
            let Waiting { id, mut clip, leads_ns } = self.pending.waiting.remove(index);
            if let Some(cause) = cause.filter(|_| now_ns < clip.end_ns) {
                let end_ns = now_ns.max(clip.start_ns);
                clip.missing.push(format!("The last {} is missing: {cause}.", words::duration(clip.end_ns - end_ns)));
                clip.end_ns = end_ns;
            }
            self.queue(id, clip, leads_ns, cause.is_some());
        }
        let waiting_ns = self.pending.waiting.iter().map(|waiting| waiting.clip.start_ns + self.clock.ring_shift_ns);
        self.pending.held_ns =
            waiting_ns.chain(lock(&self.pending.queued_ns).iter().copied()).min().unwrap_or(i64::MAX);
    }

    fn queue(&self, id: String, mut clip: Clip, leads_ns: i64, is_last_chance: bool) {
        if !is_last_chance && lock(&self.pending.queued_ns).len() >= MOST_QUEUED {
            return self.give_up(&id, clip);
        }
        let ring_shift_ns = self.clock.ring_shift_ns;
        let start_ns = clip.start_ns + ring_shift_ns;
        clip.missing.extend(
            self.gaps_in(clip.start_ns, clip.end_ns).map(|length| format!("The bridge was lost for {length} of it.")),
        );
        let limited = self.topics.iter().filter(|topic| topic.limited_ns >= Some(start_ns));
        let limited: Vec<_> = limited.map(|topic| topic.channel.topic.as_str()).collect();
        if !limited.is_empty() {
            clip.missing.push(format!("The config's limits left out messages of {}.", some(&limited)));
        }
        let kept = self
            .topics
            .iter()
            .enumerate()
            .filter(|(_, topic)| topic.is_kept && (topic.is_advertised || topic.messages > 0));
        let parts = kept.map(|(lane, topic)| {
            let carry_until_ns = match topic.named.map(|named| self.config.role(named)) {
                _ if topic.transforms.is_some() => None,
                _ if is_latched(&topic.channel) => Some(i64::MIN),
                Some(Role::Decision) => Some(leads_ns + ring_shift_ns),
                // An old trigger, timed at the clip's start, would fire its rule again.
                Some(Role::Outcome) => None,
                _ => (topic.messages <= LATCHED_MESSAGES || topic.channel.schema_name.ends_with("OccupancyGrid"))
                    .then_some(i64::MIN),
            };
            let earlier = topic
                .transforms
                .iter()
                .flat_map(|transforms| &transforms.kept)
                .filter(|kept| (kept.number as i64) < start_ns);
            let carried = earlier.map(|kept| (kept.publish_time_ns, kept.data.clone())).collect();
            Part { lane, channel: topic.channel.clone(), carry_until_ns, carried }
        });
        let job = Job { id, clip, ring_shift_ns, parts: parts.collect() };
        lock(&self.pending.queued_ns).push_back(start_ns);
        if let Some(jobs) = &self.pending.jobs
            && let Err(refused) = jobs.send(job)
        {
            lock(&self.pending.queued_ns).pop_back();
            self.give_up(&refused.0.id, refused.0.clip);
        }
    }
}
