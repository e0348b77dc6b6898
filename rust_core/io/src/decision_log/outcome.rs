//! An outcome as the robot's own software reports it.

use backtrail_engine::contract::ReportedOutcome;
use backtrail_engine::decision_log::{MAX_NAME_BYTES, stamp, within};

use super::{Error, process};

/// The sidecar takes no longer one.
const MAX_KIND_CHARS: usize = 100;
const MAX_NOTE_BYTES: usize = 4096;

/// Something that happened, for [`DecisionLog::report`](super::DecisionLog::report).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Outcome<'a> {
    kind: &'a str,
    decision_id: &'a str,
    note: &'a str,
    time_ns: Option<i64>,
}

impl<'a> Outcome<'a> {
    /// `kind` is one such as `collision`, `e_stop` or `task_success`, or a failure's name of your own.
    pub fn new(kind: &'a str) -> Self {
        Self { kind, decision_id: "", note: "", time_ns: None }
    }

    /// The id of the step that led to it, which makes the binding explicit.
    pub fn decision_id(self, decision_id: &'a str) -> Self {
        Self { decision_id, ..self }
    }

    /// Words for whoever reads the incident. At most 4,096 bytes.
    pub fn note(self, note: &'a str) -> Self {
        Self { note, ..self }
    }

    /// When it happened on the robot's clock; by default this computer's Unix time as it is reported.
    pub fn time_ns(self, time_ns: i64) -> Self {
        Self { time_ns: Some(time_ns), ..self }
    }

    pub(super) fn checked(self) -> Result<ReportedOutcome, Error> {
        if self.kind.trim().is_empty() {
            return Err(Error::Usage("The outcome has no kind. Give one such as e_stop or collision.".into()));
        }
        within("characters in the kind", self.kind.chars().count(), MAX_KIND_CHARS, "Put the details in the note")?;
        within("bytes in the decision id", self.decision_id.len(), MAX_NAME_BYTES, "Give what log_step returned")?;
        within("bytes in the note", self.note.len(), MAX_NOTE_BYTES, "Shorten it")?;
        Ok(ReportedOutcome {
            time_ns: stamp(self.time_ns, process::now_ns)?,
            kind: self.kind.to_owned(),
            note: self.note.to_owned(),
            decision_id: self.decision_id.to_owned(),
            ..ReportedOutcome::default()
        })
    }
}
