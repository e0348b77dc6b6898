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
    clock::nanos,
    lock,
    session::{BATCHING, LATE_REPORT_NS, Session},
    topic::{LATCHED_MESSAGES, Topic},
};
use crate::clip::is_latched;

/// Past either, an incident is announced and stored without a clip.
const MOST_WAITING: usize = 512;
const MOST_QUEUED: usize = 64;
/// Time for messages of the window that are still on their way.
const STRAGGLERS_NS: i64 = SECOND_NS / 5;
/// With no message for this long, the post-roll runs out by the wall clock.
const QUIET: Duration = Duration::from_secs(1);
/// A stamp this long before the topics began to flow is that of a latched message, replayed.
const REPLAYED_NS: i64 = 5 * SECOND_NS;

struct Waiting {
    id: String,
    clip: Clip,
    /// Where the leads' window starts.
    leads_ns: i64,
    /// The named topics whose earlier values its rule reads.
    remembered: Vec<usize>,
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
        if let Some(heard_ns) = self.listening_since().filter(|heard_ns| heard_ns - clip.start_ns > REPLAYED_NS) {
            let length = words::duration(heard_ns.min(clip.end_ns) - clip.start_ns);
            clip.missing.push(format!("The first {length} holds only latched messages: the sidecar started later."));
        }
        let clip = clip.clone();
        let leads_ns = incident.outcome.as_ref().map_or(0, |outcome| outcome.time_ns) - incident.window_ns;
        let gaps = self.gaps_in(leads_ns, leads_ns + incident.window_ns);
        incident.caveats.extend(
            gaps.map(|length| format!("The bridge was lost for {length} of the window, so decisions may be missing.")),
        );
        let (id, repeats) = (incident.id.clone(), incident.repeats);
        let rules =
            self.config.rules.iter().filter(|rule| incident.outcome.iter().any(|fired| fired.rule == rule.name));
        let remembered = rules.flat_map(|rule| rule.remembered_topics()).collect();
        if !self.book.add(incident, excerpt) {
            return;
        }
        self.counters.incidents += 1;
        self.counters.repeats += u64::from(repeats);
        if self.pending.waiting.len() == MOST_WAITING {
            return self.give_up(&id, clip);
        }
        self.pending.held_ns = self.pending.held_ns.min(clip.start_ns + self.clock.ring_shift_ns);
        self.pending.waiting.push(Waiting { id, clip, leads_ns, remembered });
    }

    /// When the bridge was first heard, which an old latched message hides from the engine. Only a robot on the
    /// wall's clock can be timed so.
    fn listening_since(&self) -> Option<i64> {
        let now_ns = Some(self.clock.at(self.now)).filter(|&now_ns| !self.clock.is_other(now_ns))?;
        let heard_ns = now_ns - nanos(self.now.saturating_duration_since(self.link.as_ref()?.first_heard?));
        let flowing = self.topics.iter().filter(|topic| !topic.seems_latched());
        Some(flowing.filter_map(|topic| Some(topic.seen?.0)).fold(heard_ns, i64::min))
    }

    fn give_up(&self, id: &str, clip: Clip) {
        self.book
            .complain("Rules fire faster than clips can be written, so some have none. Raise their `cooldown`.".into());
        let missing = vec!["No clip was written: rules fired faster than clips could be.".into()];
        self.book.close_clip(id, Clip { missing, ..clip });
    }

    /// For how long the bridge was lost between two times, if it was.
    fn gaps_in(&self, start_ns: i64, end_ns: i64) -> Option<String> {
        let (start_ns, end_ns) = (start_ns + self.clock.ring_shift_ns, end_ns + self.clock.ring_shift_ns);
        let gaps = self.link.iter().flat_map(|link| &link.gaps).filter(|(gap, _)| gap.start_ns > 0);
        let lost = gaps.map(|(_, span_ns)| (span_ns.end.min(end_ns) - span_ns.start.max(start_ns)).max(0));
        Some(lost.sum()).filter(|&lost_ns| lost_ns > 0).map(words::duration)
    }

    /// Hands the writer each clip whose post-roll is over; with a cause, every clip, as it stands.
    pub(super) fn close_clips(&mut self, cause: Option<&str>) {
        let newest_ns = self.clock.newest_ns().unwrap_or(0);
        // A bridge that may be frozen holds clips back until it answers or is given up, so that they can say so.
        let connected = self.link.as_ref().filter(|link| link.connection.is_some() && !link.is_fresh);
        let moment = match self.link {
            Some(_) => connected.and_then(|link| link.caught_up),
            None => self.now.checked_sub(BATCHING).filter(|_| cause.is_none()),
        };
        let moment = moment.unwrap_or(self.now);
        let now_ns = if self.clock.quiet(moment) > QUIET { self.clock.at(moment) } else { newest_ns };
        let is_due = |waiting: &Waiting| cause.is_some() || now_ns > waiting.clip.end_ns + STRAGGLERS_NS;
        while let Some(index) = self.pending.waiting.iter().position(is_due) {
            let mut waiting = self.pending.waiting.remove(index);
            let clip = &mut waiting.clip;
            if let Some(cause) = cause.filter(|_| now_ns < clip.end_ns) {
                let end_ns = now_ns.max(clip.start_ns);
                clip.missing.push(format!("The last {} is missing: {cause}.", words::duration(clip.end_ns - end_ns)));
                clip.end_ns = end_ns;
            }
            // A paused simulation or a slow sender may yet bring messages of that time.
            let quiet_ns = clip.end_ns - newest_ns.max(clip.start_ns);
            if newest_ns > 0 && quiet_ns > STRAGGLERS_NS && self.gaps_in(newest_ns, clip.end_ns).is_none() {
                clip.missing.push(format!("No topic had sent anything for its last {}.", words::duration(quiet_ns)));
            }
            self.queue(waiting, cause.is_some());
        }
        let waiting_ns = self.pending.waiting.iter().map(|waiting| waiting.clip.start_ns + self.clock.ring_shift_ns);
        self.pending.held_ns =
            waiting_ns.chain(lock(&self.pending.queued_ns).iter().copied()).min().unwrap_or(i64::MAX);
    }

    /// Its topic had gone on with another type by then, so its last message was no longer in force.
    fn is_replaced(&self, old: &Topic, time_ns: i64) -> bool {
        let Some((.., last_at)) = old.seen.filter(|_| !old.is_advertised) else { return false };
        let mut same = self.topics.iter().filter(|topic| topic.channel.topic == old.channel.topic);
        same.any(|topic| topic.seen.is_some_and(|(first_ns, _, at)| at > last_at && first_ns <= time_ns))
    }

    fn queue(&self, waiting: Waiting, is_last_chance: bool) {
        let Waiting { id, mut clip, leads_ns, remembered } = waiting;
        if !is_last_chance && lock(&self.pending.queued_ns).len() >= MOST_QUEUED {
            return self.give_up(&id, clip);
        }
        let ring_shift_ns = self.clock.ring_shift_ns;
        let start_ns = clip.start_ns + ring_shift_ns;
        clip.missing.extend(
            self.gaps_in(clip.start_ns, clip.end_ns).map(|length| format!("The bridge was lost for {length} of it.")),
        );
        if self.link.as_ref().is_some_and(|link| link.overflowed_ns >= Some(start_ns)) {
            clip.missing.push("The bridge said that its buffer was full, so it may have dropped messages.".into());
        }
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
                _ if topic.transforms.is_some() || self.is_replaced(topic, clip.start_ns) => None,
                _ if is_latched(&topic.channel) => Some(i64::MIN),
                Some(Role::Decision) => Some(leads_ns + ring_shift_ns),
                _ if topic.named.is_some_and(|named| remembered.contains(&named)) => Some(leads_ns + ring_shift_ns),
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
            // A value from another clock says nothing about this one. Only latched topics outlast a jump.
            let carry_from_ns = if carry_until_ns == Some(i64::MIN) { i64::MIN } else { self.clock.jumped_ns };
            Part { lane, channel: topic.channel.clone(), carry_until_ns, carry_from_ns, carried }
        });
        let age_ns = self.clock.newest_ns().unwrap_or(0) - clip.start_ns;
        let is_overdue = age_ns > self.reach_ns + LATE_REPORT_NS;
        let job = Job { id, parts: parts.collect(), clip, ring_shift_ns, is_overdue };
        lock(&self.pending.queued_ns).push_back(start_ns);
        if let Some(jobs) = &self.pending.jobs
            && let Err(refused) = jobs.send(job)
        {
            lock(&self.pending.queued_ns).pop_back();
            self.give_up(&refused.0.id, refused.0.clip);
        }
    }
}
