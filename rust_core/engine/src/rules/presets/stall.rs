//! Commanded but not moving. A parked robot has no command, so it never fires.

use super::{ConfigError, Preset, SECOND_NS, Table, both_fresh, spelled};

pub fn expand<'a>(table: &Table<'a>) -> Result<Preset<'a>, ConfigError> {
    let topic = table.text("topic")?.unwrap_or("/cmd_vel");
    let (command, motion) = (spelled(topic), spelled(table.text("motion")?.unwrap_or("/odom")));
    let speed = table.number("threshold")?.unwrap_or(0.01);
    let moving = table.number("motion_threshold")?.unwrap_or(speed);
    let turn = table.number("turn_threshold")?.unwrap_or(0.05);
    let when = format!(
        "(speed({command}) > {speed} or turn_rate({command}) > {turn}) \
         and speed({motion}) < {moving} and turn_rate({motion}) < {turn} and {}",
        both_fresh(table, &command, &motion)?
    );
    Ok(Preset { topic, kind: "stall", when, for_ns: 5 * SECOND_NS, cooldown_ns: 30 * SECOND_NS })
}
