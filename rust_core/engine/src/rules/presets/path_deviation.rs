//! The pose strays from the latest plan.

use super::{ConfigError, Preset, SECOND_NS, Table, spelled};

pub fn expand<'a>(table: &Table<'a>) -> Result<Preset<'a>, ConfigError> {
    let topic = table.text("topic")?.unwrap_or("/amcl_pose");
    let plan = spelled(table.text("plan")?.unwrap_or("/plan"));
    let when = format!("off_path({}, {plan}) > {}", spelled(topic), table.number("threshold")?.unwrap_or(0.5));
    Ok(Preset { topic, kind: "path_deviation", when, for_ns: 2 * SECOND_NS, cooldown_ns: 30 * SECOND_NS })
}
