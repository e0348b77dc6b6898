//! The status as lines for a terminal.

use backtrail_engine::{
    contract::{GetStatusResponse, Role, TopicStatus},
    words,
};

/// A robot's or a user's text cannot steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// `STATUS_NEEDS_REVIEW` is `needs review`.
pub fn word(name: &str) -> String {
    name.split_once('_').map_or(name, |(_, rest)| rest).to_lowercase().replace('_', " ")
}

/// The agent's own, then each topic's under its name.
pub fn problems(status: &GetStatusResponse) -> Vec<String> {
    let of_topics = status.topics.iter().flat_map(|TopicStatus { topic, problems, .. }| {
        problems.iter().map(move |each| if each.contains(topic) { each.clone() } else { format!("{topic}: {each}") })
    });
    status.problems.iter().cloned().chain(of_topics).collect()
}

fn size(bytes: f64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let (step, unit) = units.into_iter().find(|(step, _)| bytes >= *step).unwrap_or((1.0, "B"));
    words::rough(bytes / step, unit)
}

fn seconds(seconds: f64) -> String {
    words::duration((seconds * 1e9) as i64)
}

fn columns<const N: usize>(rows: &[[String; N]]) -> String {
    let widths = (0..N).map(|column| width(rows, column)).collect::<Vec<_>>();
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        printable(cells.join("  ").trim_end()) + "\n"
    };
    rows.iter().map(line).collect()
}

fn width<const N: usize>(rows: &[[String; N]], column: usize) -> usize {
    rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(200)
}

fn row(topic: &TopicStatus) -> [String; 7] {
    let role = if topic.role() == Role::Unspecified { "-".into() } else { word(topic.role().as_str_name()) };
    let is_left_out = !topic.subscribed && topic.messages == 0 && topic.role() == Role::Unspecified;
    let count = if is_left_out { "left out".into() } else { topic.messages.to_string() };
    let (rate, data) = (words::quantity(topic.rate_hz, "Hz"), size(topic.bytes_per_s) + "/s");
    [topic.topic.clone(), count, rate, data, topic.age_s.map_or("-".into(), seconds), role, topic.schema.clone()]
}

pub fn page(status: &GetStatusResponse) -> String {
    let (ring, counters) = (status.ring.unwrap_or_default(), status.counters.unwrap_or_default());
    let always =
        [("messages", counters.messages), ("incidents", counters.incidents), ("clips written", counters.clips_written)];
    let unusual = [
        ("clips pending", status.clips_pending.into()),
        ("clips failed", counters.clips_failed),
        ("repeats", counters.repeats),
        ("dropped", counters.dropped),
        ("malformed", counters.malformed),
        ("late", counters.late),
        ("bridge losses", counters.bridge_losses),
        ("clock jumps", counters.clock_jumps),
        ("sender dropped", counters.sender_dropped),
        ("store failures", counters.store_failures),
        ("incidents dropped", counters.incidents_dropped),
    ];
    let counts = always.into_iter().chain(unusual.into_iter().filter(|(_, count)| *count > 0));
    let bridge = status.bridge.as_ref().map_or("none".into(), |bridge| {
        format!("{}, {}", bridge.url, if bridge.connected { "connected" } else { "not connected" })
    });
    let (used, capacity) = (size(ring.used_bytes as f64), size(ring.capacity_bytes as f64));
    let head = [
        ("agent", format!("{}, up {}", status.version, seconds(status.uptime_s))),
        ("robot", status.robot_id.clone()),
        ("bridge", bridge),
        ("ring", format!("{used} of {capacity}, whole for {}", seconds(ring.whole_s))),
        ("counts", counts.map(|(name, count)| format!("{name} {count}")).collect::<Vec<_>>().join(", ")),
    ];
    let head: Vec<_> =
        head.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| [name.into(), text]).collect();
    let titles = ["TOPIC", "MESSAGES", "RATE", "DATA", "AGE", "ROLE", "TYPE"].map(String::from);
    let topics = match &status.topics[..] {
        [] => "No topic has been heard yet.\n".into(),
        topics => columns(&[titles].into_iter().chain(topics.iter().map(row)).collect::<Vec<_>>()),
    };
    let problems: String = problems(status).iter().map(|each| format!("problem: {}\n", printable(each))).collect();
    format!("{}\n{topics}\n{}", columns(&head), if problems.is_empty() { "No problem found.\n" } else { &problems })
}
