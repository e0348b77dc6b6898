//! What Backtrail adds to a clip, as messages on the reserved topics.

use backtrail_engine::contract::{
    self, BINDINGS_TOPIC, Binding, Excerpt, INCIDENTS_TOPIC, Incident, LOG_TOPIC, OUTCOMES_TOPIC, ReportedOutcome,
};
use backtrail_engine::message::{Channel, SECOND_NS};
use prost::Message as _;
use serde_json::json;

use crate::ClipOrigin;

/// Levels of `foxglove.Log`.
const WARNING: u8 = 3;
const ERROR: u8 = 4;

#[derive(Clone, Debug, Default)]
pub struct Annotations {
    pub incident: Incident,
    pub excerpt: Excerpt,
    /// Attached as robot.toml.
    pub config: String,
    /// The outcome from outside the recording that raised the incident.
    pub reported: Option<ReportedOutcome>,
    /// The incident in a sentence, for a viewer's log panel.
    pub summary: String,
}

pub(super) struct Note {
    pub time_ns: i64,
    pub channel: Channel,
    pub data: Vec<u8>,
}

impl Annotations {
    pub(super) fn origin(&self) -> ClipOrigin {
        let origin = self.incident.origin.clone().unwrap_or_default();
        ClipOrigin { fingerprint: origin.fingerprint, episode: origin.episode, start_ns: origin.start_ns }
    }

    /// In time order. All but the reported outcome, which is an input to attribution, are moved into the window.
    pub(super) fn notes(&self, start_ns: i64, end_ns: i64) -> Vec<Note> {
        let inside = |time_ns: i64| time_ns.min(end_ns).max(start_ns);
        let incident = &self.incident;
        let mut notes = Vec::new();
        for binding in &incident.bindings {
            let time_ns = inside(binding.time_ns);
            let data = Binding { incident_id: incident.id.clone(), ..binding.clone() }.encode_to_vec();
            notes.push(Note { time_ns, channel: contract::channel(BINDINGS_TOPIC, "Binding"), data });
            notes.extend(binding.reasons.first().map(|reason| log(time_ns, WARNING, &binding.topic, reason)));
        }
        if let Some(reported) = &self.reported {
            let channel = contract::channel(OUTCOMES_TOPIC, "ReportedOutcome");
            notes.push(Note { time_ns: reported.time_ns.max(0), channel, data: reported.encode_to_vec() });
        }
        let time_ns = inside(incident.outcome.as_ref().map_or(end_ns, |outcome| outcome.time_ns));
        let channel = contract::channel(INCIDENTS_TOPIC, "Incident");
        notes.push(Note { time_ns, channel, data: incident.encode_to_vec() });
        notes.push(log(time_ns, ERROR, "backtrail", &self.summary));
        notes.sort_by_key(|note| note.time_ns);
        notes
    }
}

/// Whether a clip's messages on `topic` describe its incident, and so are stale in a clip cut from it.
pub(super) fn is_annotation(topic: &str) -> bool {
    [INCIDENTS_TOPIC, BINDINGS_TOPIC, LOG_TOPIC].contains(&topic)
}

fn log(time_ns: i64, level: u8, name: &str, text: &str) -> Note {
    let (string, integer) = (json!({"type": "string"}), json!({"type": "integer"}));
    let schema = json!({
        "title": "foxglove.Log",
        "type": "object",
        "properties": {
            "timestamp": {"type": "object", "title": "time", "properties": {"sec": integer, "nsec": integer}},
            "level": integer,
            "message": string,
            "name": string,
            "file": string,
            "line": integer,
        },
    });
    let channel = Channel {
        topic: LOG_TOPIC.to_owned(),
        message_encoding: "json".to_owned(),
        schema_name: "foxglove.Log".to_owned(),
        schema_encoding: "jsonschema".to_owned(),
        schema: schema.to_string().into_bytes(),
        ..Channel::default()
    };
    let timestamp = json!({"sec": time_ns / SECOND_NS, "nsec": time_ns % SECOND_NS});
    let entry = json!({"timestamp": timestamp, "level": level, "message": text, "name": name, "file": "", "line": 0});
    Note { time_ns, channel, data: entry.to_string().into_bytes() }
}
