//! The charge stays under a threshold.

use super::{ConfigError, Preset, SECOND_NS, Table};
use crate::rules::parse::field_name;

pub fn expand<'a>(table: &Table<'a>) -> Result<Preset<'a>, ConfigError> {
    let topic = table.text("topic")?.unwrap_or("/battery_state");
    let field = field_name(table.text("field")?.unwrap_or("percentage"));
    // Drivers leave an unmeasured charge at zero or below.
    let when = format!("{field} > 0 and {field} < {}", table.number("threshold")?.unwrap_or(0.2));
    Ok(Preset { topic, kind: "low_battery", when, for_ns: 5 * SECOND_NS, cooldown_ns: 600 * SECOND_NS })
}
