//! Messages, steps and outcomes that other programs send in.

use std::time::Instant;

use backtrail_engine::{
    contract::{self, PushRequest, PushResponse, ReportedOutcome, STEPS_TOPIC, Step, message::Payload},
    message::{Channel, Clock, MAX_TIME_NS, Message, SECOND_NS},
    words,
};
use prost::Message as _;

use super::session::Session;

const MOST_PROBLEMS: usize = 10;
const MOST_TOPIC_BYTES: usize = 512;
/// How far ahead of the robot's clock a sender's may be.
const AHEAD_NS: i64 = 5 * SECOND_NS;

fn check_topic(topic: &str) -> Result<(), String> {
    match topic {
        "" => Err("A message or channel has no topic.".into()),
        _ if topic.len() > MOST_TOPIC_BYTES => Err(format!("A topic's name may be at most {MOST_TOPIC_BYTES} bytes.")),
        _ if topic.trim_start_matches('/').starts_with("backtrail/") => {
            Err(format!("{} is reserved. Send steps and outcomes in their own fields.", words::quoted(topic)))
        }
        _ => Ok(()),
    }
}

fn check_time(time_ns: i64) -> Result<(), String> {
    let problem = || format!("The time {time_ns} is not one. Give nanoseconds, or 0 for now.");
    (0..=MAX_TIME_NS).contains(&time_ns).then_some(()).ok_or_else(problem)
}

enum Item {
    Message(contract::Message),
    Step(Step),
}

impl Session {
    pub fn push(&mut self, request: PushRequest) -> PushResponse {
        self.now = Instant::now();
        let mut response = PushResponse { sequence: request.sequence, ..PushResponse::default() };
        let mut problems: Vec<_> =
            request.channels.into_iter().filter_map(|channel| self.declare(channel).err()).collect();
        let messages = request.messages.into_iter().map(|message| (message.log_time_ns, Item::Message(message)));
        let mut items: Vec<_> =
            request.steps.into_iter().map(|step| (step.time_ns, Item::Step(step))).chain(messages).collect();
        items.sort_by_key(|(time_ns, _)| if *time_ns == 0 { i64::MAX } else { *time_ns });
        for (time_ns, item) in items {
            let taken = check_time(time_ns).and_then(|()| match item {
                _ if !self.is_running() => Err("The sidecar is stopping.".into()),
                Item::Message(message) => self.push_message(message),
                Item::Step(step) => self.push_step(step),
            });
            match taken {
                Ok(()) => response.accepted += 1,
                Err(problem) => {
                    response.dropped += 1;
                    problems.extend(
                        Some(problem).filter(|problem| problems.len() < MOST_PROBLEMS && !problems.contains(problem)),
                    );
                }
            }
        }
        self.counters.dropped += u64::from(response.dropped);
        problems.truncate(MOST_PROBLEMS);
        problems.iter().for_each(|problem| self.book.complain(format!("A sender's input was dropped. {problem}")));
        PushResponse { problems, ..response }
    }

    fn declare(&mut self, channel: contract::Channel) -> Result<usize, String> {
        let contract::Channel { topic, message_encoding, schema_name, schema_encoding, schema } = channel;
        check_topic(&topic)?;
        self.declare_own(Channel {
            topic,
            message_encoding,
            schema_name,
            schema_encoding,
            schema,
            ..Channel::default()
        })
    }

    fn declare_own(&mut self, channel: Channel) -> Result<usize, String> {
        let topic = channel.topic.clone();
        let number = self.channel(channel).ok_or("There are too many channels.")?;
        if self.declared.insert(topic, number) != Some(number) {
            self.taps.offers += 1;
        }
        Ok(number)
    }

    /// With a bridge, its stamps are the clock, and no sender may run ahead of it.
    fn on_robot_clock(&self, time_ns: i64) -> i64 {
        let translated_ns = self.clock.translate(time_ns, self.now);
        if self.link.is_some() { translated_ns.min(self.clock.present(self.now)) } else { translated_ns }
    }

    fn push_message(&mut self, message: contract::Message) -> Result<(), String> {
        let contract::Message { topic, log_time_ns, publish_time_ns, payload } = message;
        check_topic(&topic).and(check_time(publish_time_ns))?;
        let declared = self.declared.get(&topic).copied();
        let (channel, data) = match (payload, declared) {
            (Some(Payload::Json(text)), Some(channel)) if self.topics[channel].channel.message_encoding == "json" => {
                (channel, text.into_bytes())
            }
            (Some(Payload::Json(text)), None) => (
                self.declare_own(Channel { topic, message_encoding: "json".into(), ..Channel::default() })?,
                text.into_bytes(),
            ),
            (Some(Payload::Json(_)), Some(_)) => {
                return Err(format!("{} was declared with another encoding than json.", words::quoted(&topic)));
            }
            (Some(Payload::Data(data)), Some(channel)) => (channel, data),
            (None, Some(channel)) => (channel, Vec::new()),
            (_, None) => {
                return Err(format!(
                    "{} has no channel. Declare it in `channels`, also after a restart, or send `json`.",
                    words::quoted(&topic)
                ));
            }
        };
        // Without a bridge, senders' messages are the clock, so their stamps stand.
        let leads = self.link.is_none() && log_time_ns > 0;
        let log_time_ns = if leads { log_time_ns } else { self.on_robot_clock(log_time_ns) };
        let publish_time_ns = if publish_time_ns == 0 { log_time_ns } else { publish_time_ns };
        let time_ns = if leads && self.config.clock == Clock::PublishTime { publish_time_ns } else { log_time_ns };
        self.take(&Message { channel, time_ns, log_time_ns, publish_time_ns, size: data.len(), data: &data }, leads);
        Ok(())
    }

    fn push_step(&mut self, mut step: Step) -> Result<(), String> {
        let channel = match self.declared.get(STEPS_TOPIC) {
            Some(&channel) => channel,
            None => self.declare_own(contract::channel(STEPS_TOPIC, "Step"))?,
        };
        step.time_ns = self.on_robot_clock(step.time_ns);
        let (time_ns, data) = (step.time_ns, step.encode_to_vec());
        self.take(
            &Message {
                channel,
                time_ns,
                log_time_ns: time_ns,
                publish_time_ns: time_ns,
                size: data.len(),
                data: &data,
            },
            false,
        );
        Ok(())
    }

    pub fn place(&self, mut outcome: ReportedOutcome) -> Result<(String, ReportedOutcome), String> {
        check_time(outcome.time_ns)?;
        let now = Instant::now();
        outcome.time_ns = self.clock.translate(outcome.time_ns, now);
        let ahead_ns = outcome.time_ns - self.clock.present(now);
        if ahead_ns > AHEAD_NS {
            let ahead = words::duration(ahead_ns);
            return Err(format!(
                "The outcome's time is {ahead} ahead of the robot's clock. Give nanoseconds on that clock, or 0 for now."
            ));
        }
        Ok((self.engine.reported_id(&outcome), outcome))
    }

    pub fn report(&mut self, placed: &ReportedOutcome) {
        if self.is_running() {
            let now = Instant::now();
            // Only after an outage is one placed so far ahead. It would else wait as long again for its time to come.
            if !self.clock.is_led && placed.time_ns - self.clock.at(now) > AHEAD_NS {
                self.clock.see(placed.time_ns, now);
            }
            self.engine.report(placed);
            self.gather();
        }
    }
}
