//! A topic that had been published falls silent.

use super::{ConfigError, Preset, SECOND_NS, Table, spelled, words};

pub fn expand<'a>(table: &Table<'a>) -> Result<Preset<'a>, ConfigError> {
    let topic = table.required("topic", "/scan")?;
    let silence_s = words::seconds(table.duration("silence")?.unwrap_or(SECOND_NS));
    let when = format!("silent({}) > {silence_s}", spelled(topic));
    Ok(Preset { topic, kind: "dropout", when, for_ns: 0, cooldown_ns: SECOND_NS })
}
