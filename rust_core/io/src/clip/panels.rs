//! An incident for a viewer's built-in panels: log lines, 3D markers, and numbers to plot.

use backtrail_engine::{
    contract::{Binding, Incident, LOG_TOPIC, Outcome},
    message::{Channel, SECOND_NS},
    words,
};
use serde_json::{Value, json};

/// Carries `foxglove.SceneUpdate`.
pub const MARKERS_TOPIC: &str = "/backtrail/markers";
/// Carries the leads' scores and the failure as numbers over time.
pub const PLOT_TOPIC: &str = "/backtrail/plot";

/// Levels of `foxglove.Log`.
pub(super) const WARNING: u8 = 3;
pub(super) const ERROR: u8 = 4;
/// How many leads are marked and plotted.
const SHOWN: usize = 3;
/// Plots join points with lines, so a step takes two points this far apart.
const EDGE_NS: i64 = SECOND_NS / 200;
/// Markers of a live run would otherwise pile up for ever.
const MARKER_LIFE_NS: i64 = 300 * SECOND_NS;
const RED: [f64; 3] = [0.86, 0.15, 0.15];
const AMBER: [f64; 3] = [0.96, 0.62, 0.04];

fn stamp(time_ns: i64) -> Value {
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
    let mut scene = scene(&[marker(String::new(), 0, "", "", RED, 0)]);
    scene["deletions"] = json!([{"timestamp": stamp(0), "type": 0, "id": ""}]);
    [
        channel(LOG_TOPIC, "foxglove.Log", &log(0, ERROR, "", "")),
        channel(MARKERS_TOPIC, "foxglove.SceneUpdate", &scene),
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

/// A ball on a pole where `frame` was at that time, under a label. `level` keeps labels at one place apart.
fn marker(id: String, time_ns: i64, frame: &str, label: &str, [r, g, b]: [f64; 3], level: usize) -> Value {
    let upright = json!({"x": 0.0, "y": 0.0, "z": 0.0, "w": 1.0});
    let pose = |y: f64, z: f64| json!({"position": {"x": 0.0, "y": y, "z": z}, "orientation": upright});
    let (color, reach) = (json!({"r": r, "g": g, "b": b, "a": 1.0}), 0.6 + 0.35 * level as f64);
    let size = if level == 0 { 0.24 } else { 0.16 };
    let ends = [json!({"x": 0.0, "y": 0.0, "z": 0.0}), json!({"x": 0.0, "y": reach, "z": reach})];
    json!({
        "timestamp": stamp(time_ns),
        "frame_id": frame,
        "id": id,
        "lifetime": stamp(MARKER_LIFE_NS),
        "frame_locked": false,
        "spheres": [{"pose": pose(0.0, 0.0), "size": {"x": size, "y": size, "z": size}, "color": color}],
        "lines": [{
            "type": 0, "pose": pose(0.0, 0.0), "thickness": 1.5, "scale_invariant": true,
            "points": ends, "color": color, "colors": [], "indices": [],
        }],
        "texts": [{
            "pose": pose(reach, reach), "billboard": true, "font_size": 14.0, "scale_invariant": true,
            "color": color, "text": label,
        }],
        "metadata": [], "arrows": [], "cubes": [], "cylinders": [], "triangles": [], "models": [],
    })
}

fn scene(entities: &[Value]) -> Value {
    json!({"deletions": [], "entities": entities})
}

/// Each scene repeats the markers before it, since a viewer that seeks reads only the latest.
pub(super) fn scenes(incident: &Incident, outcome: &Outcome, frame: &str, start_ns: i64) -> Vec<(i64, Value)> {
    let (id, failure) = (&incident.id, outcome.kind.replace('_', " "));
    // Where the robot was before the window is not known.
    let leads = incident.bindings.iter().take(SHOWN).zip(1..).filter(|(lead, _)| lead.time_ns >= start_ns);
    let leads = leads.map(|(lead, rank)| {
        let before = words::duration(outcome.time_ns.saturating_sub(lead.time_ns));
        let label = format!("Lead {rank}: {}, {before} before", lead.topic);
        (lead.time_ns, marker(format!("{id}/lead-{rank}"), lead.time_ns, frame, &label, AMBER, rank))
    });
    let last = marker(format!("{id}/failure"), outcome.time_ns, frame, &format!("Failure: {failure}"), RED, 0);
    let mut marks: Vec<_> = leads.chain([(outcome.time_ns, last)]).collect();
    marks.sort_by_key(|(time_ns, _)| *time_ns);
    let (times, entities): (Vec<_>, Vec<_>) = marks.into_iter().unzip();
    times.into_iter().enumerate().map(|(index, time_ns)| (time_ns, scene(&entities[..=index]))).collect()
}
