//! What Backtrail adds to a clip, and tells a live viewer, as messages on the reserved topics.

use std::sync::LazyLock;

use backtrail_engine::contract::{
    self, BINDINGS_TOPIC, Binding, Excerpt, INCIDENTS_TOPIC, Incident, LOG_TOPIC, OUTCOMES_TOPIC, ReportedOutcome,
};
use backtrail_engine::message::Channel;
use prost::Message as _;
use serde_json::Value;

use super::panels::{self, ERROR, PLOT_TOPIC, WARNING};
use crate::ClipOrigin;

/// Carries [`Excerpt`], for panels, which cannot read attachments.
pub const EXCERPTS_TOPIC: &str = "/backtrail/excerpts";

/// The channel of every topic that a [`Note`] can have.
pub static CHANNELS: LazyLock<Vec<Channel>> = LazyLock::new(|| {
    let own = [
        (INCIDENTS_TOPIC, "Incident"),
        (BINDINGS_TOPIC, "Binding"),
        (EXCERPTS_TOPIC, "Excerpt"),
        (OUTCOMES_TOPIC, "ReportedOutcome"),
    ];
    own.into_iter().map(|(topic, name)| contract::channel(topic, name)).chain(panels::channels()).collect()
});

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

pub struct Note {
    pub topic: &'static str,
    pub time_ns: i64,
    pub data: Vec<u8>,
}

fn json_note(topic: &'static str, (time_ns, value): (i64, Value)) -> Note {
    Note { topic, time_ns, data: value.to_string().into_bytes() }
}

/// The incident, its leads, their log lines and their plot, in time order and moved into the window.
pub fn describe(incident: &Incident, summary: &str, (start_ns, end_ns): (i64, i64)) -> Vec<Note> {
    let inside = |time_ns: i64| time_ns.min(end_ns).max(start_ns);
    let log = |time_ns, level, name, text| json_note(LOG_TOPIC, (time_ns, panels::log(time_ns, level, name, text)));
    let mut notes = Vec::new();
    for binding in &incident.bindings {
        let time_ns = inside(binding.time_ns);
        let data = Binding { incident_id: incident.id.clone(), ..binding.clone() }.encode_to_vec();
        notes.push(Note { topic: BINDINGS_TOPIC, time_ns, data });
        notes.extend(binding.reasons.first().map(|reason| log(time_ns, WARNING, &binding.topic, reason)));
    }
    let time_ns = inside(incident.outcome.as_ref().map_or(end_ns, |outcome| outcome.time_ns));
    notes.push(Note { topic: INCIDENTS_TOPIC, time_ns, data: incident.encode_to_vec() });
    notes.push(log(time_ns, ERROR, "backtrail", summary));
    notes.extend(panels::plot(incident, time_ns, (start_ns, end_ns)).into_iter().map(|at| json_note(PLOT_TOPIC, at)));
    notes.sort_by_key(|note| note.time_ns);
    notes
}

impl Annotations {
    pub(super) fn origin(&self) -> ClipOrigin {
        let origin = self.incident.origin.clone().unwrap_or_default();
        ClipOrigin { fingerprint: origin.fingerprint, episode: origin.episode, start_ns: origin.start_ns }
    }

    /// In time order. The reported outcome is an input to attribution, so it alone is not moved into the window.
    pub(super) fn notes(&self, start_ns: i64, end_ns: i64) -> Vec<Note> {
        let mut notes = Vec::new();
        if let Some(reported) = &self.reported {
            notes.push(Note {
                topic: OUTCOMES_TOPIC,
                time_ns: reported.time_ns.max(0),
                data: reported.encode_to_vec(),
            });
        }
        for note in describe(&self.incident, &self.summary, (start_ns, end_ns)) {
            if note.topic == INCIDENTS_TOPIC {
                let excerpt = |time_ns| Note { topic: EXCERPTS_TOPIC, time_ns, data: self.excerpt.encode_to_vec() };
                // A viewer that opens the clip stands at its start, and shows only what has come by then.
                if note.time_ns > start_ns {
                    notes.extend([excerpt(start_ns), Note { time_ns: start_ns, data: note.data.clone(), ..note }]);
                }
                notes.push(excerpt(note.time_ns));
            }
            notes.push(note);
        }
        notes.sort_by_key(|note| note.time_ns);
        notes
    }
}

/// Whether a clip's messages on `topic` describe its incident, and so are stale in a clip cut from it.
pub(super) fn is_annotation(topic: &str) -> bool {
    topic != OUTCOMES_TOPIC && CHANNELS.iter().any(|channel| channel.topic == topic)
}
