//! A field on one topic disagrees with a field on another.

use super::{ConfigError, Preset, SECOND_NS, Table, both_fresh, spelled};
use crate::rules::parse::field_name;

pub fn expand<'a>(table: &Table<'a>) -> Result<Preset<'a>, ConfigError> {
    let topic = table.required("topic", "/cmd_vel")?;
    let field = field_name(table.required("field", "linear.x")?);
    let other_topic = spelled(table.required("other_topic", "/odom")?);
    let other_field = field_name(table.required("other_field", "twist.twist.linear.x")?).to_string();
    let other = format!("{other_topic}.{}", other_field.trim_start_matches('.'));
    let threshold =
        table.number("threshold")?.ok_or_else(|| table.error("preset", "compare needs a `threshold`, such as 0.2"))?;
    let disagree = match table.choice("test", &[("differs", false), ("idle", true)])? {
        Some(true) => format!("abs({field}) >= {threshold} and abs({other}) < {threshold}"),
        _ => format!("abs({field} - {other}) > {threshold}"),
    };
    let when = format!("{disagree} and {}", both_fresh(table, &spelled(topic), &other_topic)?);
    Ok(Preset { topic, kind: "mismatch", when, for_ns: SECOND_NS, cooldown_ns: 30 * SECOND_NS })
}
