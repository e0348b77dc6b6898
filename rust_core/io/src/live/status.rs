//! How the session is doing, topic by topic.

use std::{collections::BTreeMap, time::Instant};

use backtrail_engine::{
    contract::{self, BridgeStatus, Counters, GetStatusResponse, Recording, RingStatus, Role, TopicStatus},
    words,
};

use super::{lock, session::Session};

impl Session {
    pub fn status(&self) -> GetStatusResponse {
        let (now, tally) = (Instant::now(), self.book.tally());
        let mut problems = Vec::new();
        let mut topics = self.topic_statuses(now);
        for finding in self.engine.problems() {
            topics
                .get_mut(finding.topic.as_str())
                .map_or(&mut problems, |topic| &mut topic.problems)
                .push(finding.text);
        }
        let bridge = self.link.as_ref().map(|link| {
            if link.connection.is_none() {
                problems.push(format!(
                    "No connection to the bridge at {}: {}. Backtrail keeps trying.",
                    link.url, link.cause
                ));
            }
            let (connected, subprotocol) = (link.connection.is_some(), link.connection.clone().unwrap_or_default());
            BridgeStatus {
                url: link.url.clone(),
                connected,
                subprotocol,
                gaps: link.gaps.iter().map(|(gap, _)| gap.clone()).collect(),
            }
        });
        if bridge.as_ref().is_some_and(|bridge| bridge.connected) {
            let known: Vec<_> = self.topics.iter().map(|topic| topic.channel.topic.as_str()).collect();
            problems.extend(self.config.clip.unknown_topics(&known));
        }
        problems.extend(self.book.problems());
        let counters = Counters {
            malformed: self.counters.malformed + self.engine.malformed(),
            clips_written: tally.clips_written,
            clips_failed: tally.clips_failed,
            incidents_dropped: tally.dropped,
            ..self.counters
        };
        GetStatusResponse {
            version: env!("CARGO_PKG_VERSION").into(),
            robot_id: self.config.identity.robot_id.clone(),
            uptime_s: (now - self.started).as_secs_f64(),
            bridge,
            ring: Some(self.ring_status()),
            topics: topics.into_values().collect(),
            counters: Some(counters),
            problems,
            clips_pending: tally.clips_pending,
            ..GetStatusResponse::default()
        }
    }

    fn ring_status(&self) -> RingStatus {
        let (ring, newest_ns) = (lock(&self.ring), self.clock.newest_ns().unwrap_or(0) + self.clock.ring_shift_ns);
        let gone_ns = (0..self.topics.len()).filter_map(|lane| ring.lane(lane).gone_ns).max();
        let whole_ns = gone_ns.map_or(self.recorded_ns, |gone_ns| (newest_ns - gone_ns).clamp(0, self.recorded_ns));
        let (capacity_bytes, used_bytes) = (self.config.clip.max_memory_bytes, ring.used_bytes() as u64);
        RingStatus { capacity_bytes, used_bytes, whole_s: words::seconds(whole_ns) }
    }

    fn topic_statuses(&self, now: Instant) -> BTreeMap<&str, TopicStatus> {
        let (ring, config) = (lock(&self.ring), &self.config);
        let window_ns = self.clock.newest_ns().unwrap_or(0) + self.clock.ring_shift_ns - config.clip.before_ns;
        let mut statuses: BTreeMap<_, TopicStatus> = BTreeMap::new();
        for (number, topic) in
            self.topics.iter().enumerate().filter(|(_, topic)| topic.is_advertised || topic.messages > 0)
        {
            let (name, lane, (rate_hz, bytes_per_s)) = (&topic.channel.topic, ring.lane(number), topic.rates(now));
            let status = statuses.entry(name.as_str()).or_default();
            if topic.is_advertised || status.topic.is_empty() {
                (status.topic, status.schema) = (name.clone(), topic.channel.schema_name.clone());
            }
            status.role = topic.named.map_or(Role::Unspecified, |named| config.role(named)).into();
            status.subscribed = topic.is_subscribed();
            status.messages += topic.messages;
            status.rate_hz += rate_hz;
            status.bytes_per_s += bytes_per_s;
            status.age_s =
                topic.seen.map(|(.., at)| (now - at).as_secs_f64()).into_iter().chain(status.age_s).reduce(f64::min);
            status.limited += topic.limited;
            status.overwritten += lane.overwritten;
            let undecoded = topic.undecoded.as_ref().filter(|_| topic.messages > 0);
            status.problems.extend(
                undecoded.map(|undecoded| {
                    format!("Rules and plots cannot use {undecoded} It is still counted and clipped.")
                }),
            );
            if topic.unstamped > 0 {
                status.problems.push(format!("{name} has messages with a time of zero, which no rule sees."));
            }
            if lane.overwritten_ns > Some(window_ns) {
                status.problems.push(format!(
                    "The ring cannot hold the whole window of {name}. Raise `max_memory`, or limit bulky topics."
                ));
            }
        }
        // Before the bridge has said what it has, nothing is known to be missing.
        let is_told = self.link.as_ref().is_some_and(|link| link.connection.is_some()) && !self.topics.is_empty();
        for (index, wanted) in config.wanted.topics.iter().enumerate().filter(|(_, wanted)| !wanted.optional) {
            let mut channels = self.topics.iter().filter(|topic| topic.named == Some(index));
            let name = channels.clone().next().map_or(&wanted.name, |topic| &topic.channel.topic);
            let status = statuses.entry(name).or_insert_with(|| TopicStatus {
                topic: name.clone(),
                role: config.role(index).into(),
                ..Default::default()
            });
            if is_told && !channels.any(|topic| topic.is_advertised) {
                let offered =
                    self.topics.iter().filter(|topic| topic.is_advertised).map(|topic| topic.channel.topic.as_str());
                let nearest = words::nearest(name, offered).map(|nearest| format!(" The nearest is {nearest}."));
                status.problems.push(format!(
                    "{} line {}: the bridge does not offer {name}.{}",
                    config.name,
                    wanted.line,
                    nearest.unwrap_or_default()
                ));
            }
        }
        statuses
    }

    pub fn recording(&self) -> Recording {
        let topics = self.topics.iter().filter_map(|topic| {
            let (start_ns, end_ns, _) = topic.seen?;
            Some(contract::Topic {
                topic: topic.channel.topic.clone(),
                count: u32::try_from(topic.messages).unwrap_or(u32::MAX),
                schema: topic.channel.schema_name.clone(),
                encoding: topic.channel.message_encoding.clone(),
                decoded: topic.undecoded.is_none(),
                role: topic.named.map_or(Role::Unspecified, |named| self.config.role(named)).into(),
                size_bytes: topic.bytes,
                start_ns,
                end_ns,
                fields: Vec::new(),
            })
        });
        let topics: Vec<_> = topics.collect();
        Recording {
            messages: u32::try_from(self.counters.messages).unwrap_or(u32::MAX),
            start_ns: topics.iter().map(|topic| topic.start_ns).min().unwrap_or(0),
            end_ns: topics.iter().map(|topic| topic.end_ns).max().unwrap_or(0),
            duration_ns: self.recorded_ns,
            robot_id: self.config.identity.robot_id.clone(),
            topics,
            parameters: self.engine.parameters(),
            ..Recording::default()
        }
    }
}
