//! One line for each new incident, finished clip and new problem. Output that nobody reads stalls nothing.

use std::{
    collections::{HashSet, VecDeque},
    io::{self, Write as _},
    sync::mpsc::{self, Receiver, SyncSender},
    time::Duration,
};

use backtrail_engine::contract::{GetStatusResponse, Incident};

use crate::{running::spawn, status_text};

const MOST_WAITING_LINES: usize = 1_000;
/// Incidents that are remembered, so that an update to one is not printed as a new one.
const MOST_REMEMBERED: usize = 2_000;

pub struct Commentary {
    lines: SyncSender<String>,
    /// Closes once everything is printed.
    printed: Receiver<()>,
    dropped: u64,
    /// Each with whether its clip is pending.
    incidents: VecDeque<(String, bool)>,
    problems: HashSet<String>,
}

impl Commentary {
    pub fn start() -> Result<Self, String> {
        let ((lines, waiting), (printing, printed)) =
            (mpsc::sync_channel::<String>(MOST_WAITING_LINES), mpsc::channel());
        spawn("backtrail-print", move || {
            // Not through `stdout()`, whose lock a blocked write would still hold at exit.
            let out = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().map(std::fs::File::from);
            for (line, mut out) in waiting.iter().zip(out.iter().cycle()) {
                out.write_all(format!("{}\n", status_text::printable(&line)).as_bytes()).ok();
            }
            drop::<mpsc::Sender<()>>(printing);
        })?;
        Ok(Self { lines, printed, dropped: 0, incidents: VecDeque::new(), problems: HashSet::new() })
    }

    pub fn say(&mut self, line: String) {
        let note = |dropped| format!("note: {dropped} lines were not printed, as the output was not being read.");
        if self.dropped > 0 && self.lines.try_send(note(self.dropped)).is_ok() {
            self.dropped = 0;
        }
        self.dropped += u64::from(self.lines.try_send(line).is_err());
    }

    /// What there is to say of these, once they are on disk.
    pub fn lines<'a>(&mut self, incidents: impl Iterator<Item = &'a Incident>) -> Vec<String> {
        let mut lines = Vec::new();
        for incident in incidents {
            let (id, clip) = (&incident.id, incident.clip.clone().unwrap_or_default());
            let known = self.incidents.iter().rposition(|(known, _)| known == id);
            let was_pending = known.and_then(|at| self.incidents.remove(at)).map(|(_, was_pending)| was_pending);
            if was_pending.is_none() {
                let outcome = incident.outcome.clone().unwrap_or_default();
                let status = status_text::word(incident.status().as_str_name());
                let lead = incident.bindings.first().map(|lead| format!("; first lead {}", lead.topic));
                let (kind, topic, lead) = (outcome.kind, outcome.topic, lead.unwrap_or_default());
                lines.push(format!("incident {id}: {kind} on {topic}, {status}{lead}"));
            }
            if was_pending != Some(false) && !clip.pending {
                let place = if clip.path.is_empty() { "not written." } else { &clip.path };
                lines.push(format!("clip {id}: {place} {}", clip.missing.join(" ")).trim_end().into());
            }
            self.incidents.push_back((id.clone(), clip.pending));
            self.incidents.drain(..self.incidents.len().saturating_sub(MOST_REMEMBERED));
        }
        lines
    }

    pub fn tell_problems(&mut self, status: &GetStatusResponse) {
        let before = std::mem::take(&mut self.problems);
        for problem in status_text::problems(status) {
            // A problem whose count has grown is not a new one.
            let key: Vec<_> = problem.split(' ').filter(|word| !word.starts_with(char::is_numeric)).collect();
            if self.problems.insert(key.join(" ")) && !before.contains(&key.join(" ")) {
                self.say(format!("problem: {problem}"));
            }
        }
    }

    pub fn finish(self) {
        drop(self.lines);
        self.printed.recv_timeout(Duration::from_secs(1)).ok();
    }
}
