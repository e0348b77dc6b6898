//! Topics that are published once and stay in force, and the earlier messages that a clip keeps of them.

use backtrail_engine::message::{Channel, Message};

/// The distinct messages kept of one `tf_static` channel.
const MAX_MESSAGES: usize = 1024;
const MAX_BYTES: usize = 16 << 20;

pub fn is_latched(channel: &Channel) -> bool {
    let metadata = |key: &str| channel.metadata.get(key).map_or("", String::as_str);
    // rosbag2 writes YAML, with the policy as a number or, since Jazzy, as a name.
    let mut durabilities = metadata("offered_qos_profiles").split("durability:").skip(1).map(|rest| {
        rest.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty()).unwrap_or_default()
    });
    channel.topic.ends_with("tf_static")
        || channel.topic.ends_with("robot_description")
        // A converted recording has lost its QoS, and a map is still sent only once.
|| (channel.topic.ends_with("map") && channel.schema_name.ends_with("OccupancyGrid") && !channel.topic.ends_with("costmap"))
|| metadata("latching") == "1"
        || durabilities.any(|policy| policy == "1" || policy.eq_ignore_ascii_case("transient_local"))
}

/// Whether its messages add up, so that the last does not stand for those before it.
pub(crate) fn is_cumulative(topic: &str) -> bool {
    topic.ends_with("tf_static") || topic.ends_with("parameter_events")
}

pub(crate) struct Kept {
    /// Counts through the source, so that kept messages of several channels stay in order.
    pub number: u64,
    pub log_time_ns: i64,
    pub publish_time_ns: i64,
    pub data: Vec<u8>,
    crc: u32,
}

/// What one channel sent before the window.
#[derive(Default)]
pub(crate) struct Earlier {
    pub kept: Vec<Kept>,
    /// Distinct messages that were past the limits.
    pub dropped: usize,
}

impl Earlier {
    pub fn keep_last(&mut self, number: u64, message: &Message) {
        let mut data = self.kept.pop().map(|kept| kept.data).unwrap_or_default();
        message.data.clone_into(&mut data);
        let Message { log_time_ns, publish_time_ns, .. } = *message;
        self.kept.push(Kept { number, log_time_ns, publish_time_ns, data, crc: 0 });
    }

    /// Each publisher of static transforms sends its own, so no one message replaces the others.
    pub fn keep_distinct(&mut self, number: u64, message: &Message) {
        let Message { log_time_ns, publish_time_ns, data, .. } = *message;
        let crc = crc32fast::hash(data);
        self.kept.retain(|kept| kept.crc != crc || kept.data != data);
        self.kept.push(Kept { number, log_time_ns, publish_time_ns, data: data.to_vec(), crc });
        let mut bytes: usize = self.kept.iter().map(|kept| kept.data.len()).sum();
        // Those who publish once do so at the start, and the latest say what holds now. So the middle goes.
        while self.kept.len() > MAX_MESSAGES || (bytes > MAX_BYTES && self.kept.len() > 1) {
            bytes -= self.kept.remove((self.kept.len() - 1) / 2).data.len();
            self.dropped += 1;
        }
    }
}
