//! An incident for a viewer's built-in panels: their channels, log lines, and numbers to plot.

use backtrail_engine::{
    contract::{Binding, Incident, LOG_TOPIC},
    message::{Channel, SECOND_NS},
};
use serde_json::{Value, json};

use super::markers;

/// Carries `foxglove.SceneUpdate`.
pub const MARKERS_TOPIC: &str = "/backtrail/markers";
/// Carries the leads' scores and the failure as numbers over time.
pub const PLOT_TOPIC: &str = "/backtrail/plot";

/// Levels of `foxglove.Log`.
pub(super) const WARNING: u8 = 3;
pub(super) const ERROR: u8 = 4;
/// How many leads are marked and plotted.
pub(super) const SHOWN: usize = 3;
/// Plots join points with lines, so a step takes two points this far apart.
const EDGE_NS: i64 = SECOND_NS / 200;

pub(super) fn stamp(time_ns: i64) -> Value {
    json!({"sec": time_ns.max(0) / SECOND_NS, "nsec": time_ns.max(0) % SECOND_NS})
}

/// The JSON schema that an example message fits. Times are marked as Foxglove's own schemas mark them.
fn schema_of(name: &str, example: &Value) -> Value {
    match example {
        Value::Object(fields) => {
            let properties: serde_json::Map<_, _> =
                fields.iter().map(|(name, field)| (name.clone(), schema_of(name, field))).collect();
            let title = match name {
                "timestamp" | "stamp" => "time",
                "lifetime" => "duration",
                other => other,
            };
            json!({"title": title, "type": "object", "properties": properties})
        }
        Value::Array(items) => json!({"type": "array", "items": schema_of(name, items.first().unwrap_or(&json!({})))}),
        Value::Number(number) => json!({"type": if number.is_f64() { "number" } else { "integer" }}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::String(_) | Value::Null => json!({"type": "string"}),
    }
}

fn channel(topic: &str, schema_name: &str, example: &Value) -> Channel {
    Channel {
        topic: topic.to_owned(),
        message_encoding: "json".to_owned(),
        schema_name: schema_name.to_owned(),
        schema_encoding: "jsonschema".to_owned(),
        schema: schema_of(schema_name, example).to_string().into_bytes(),
        ..Channel::default()
    }
}

pub(super) fn channels() -> [Channel; 3] {
    [
        channel(LOG_TOPIC, "foxglove.Log", &log(0, ERROR, "", "")),
        channel(MARKERS_TOPIC, "foxglove.SceneUpdate", &markers::example()),
        channel(PLOT_TOPIC, "backtrail.Plot", &point(&[], 0, 0)),
    ]
}

pub(super) fn log(time_ns: i64, level: u8, name: &str, text: &str) -> Value {
    json!({"timestamp": stamp(time_ns), "level": level, "message": text, "name": name, "file": "", "line": 0})
}

/// A lead's span as it is drawn. One of a single message would be too thin to see.
fn span(lead: &Binding) -> (i64, i64) {
    (lead.time_ns, lead.end_ns.max(lead.time_ns.saturating_add(4 * EDGE_NS)))
}

fn point(leads: &[Binding], outcome_ns: i64, time_ns: i64) -> Value {
    let active = |rank: usize| leads.get(rank).filter(|lead| (span(lead).0..=span(lead).1).contains(&time_ns));
    let mut point = json!({
        // Live, the points come after the fact, and plots take a message's own time only from here.
        "header": {"stamp": stamp(time_ns)},
        "failure": u8::from(time_ns == outcome_ns),
        "lead": (0..SHOWN).find_map(active).map_or("", |lead| &lead.topic),
    });
    for rank in 0..SHOWN {
        let score = active(rank).map(|lead| lead.score).filter(|score| score.is_finite());
        point[format!("lead_{}_score", rank + 1)] = json!(score.unwrap_or(0.0));
    }
    point
}

/// A point at each corner of the steps, in time order.
pub(super) fn plot(incident: &Incident, outcome_ns: i64, (start_ns, end_ns): (i64, i64)) -> Vec<(i64, Value)> {
    let spans = incident.bindings.iter().take(SHOWN).map(span).chain([(outcome_ns, outcome_ns)]);
    let corners = spans.flat_map(|(from, to)| [from.saturating_sub(EDGE_NS), from, to, to.saturating_add(EDGE_NS)]);
    let mut times: Vec<_> = corners.chain([start_ns, end_ns]).filter(|at| (start_ns..=end_ns).contains(at)).collect();
    times.sort_unstable();
    times.dedup();
    times.into_iter().map(|time_ns| (time_ns, point(&incident.bindings, outcome_ns, time_ns))).collect()
}
