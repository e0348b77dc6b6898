//! The live core as the agent's doors see it: batches, saves and the status.

use std::{
    collections::VecDeque,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use backtrail_engine::{
    config::normal_kind,
    contract::{GetStatusResponse, Incident, PushRequest, PushResponse, ReportedOutcome},
    rules::is_failure,
};
use backtrail_io::live::Live;
use prost::Message as _;

use crate::records::Records;

const MOST_KIND_CHARS: usize = 100;
pub const MOST_OUTCOME_BYTES: usize = 10_000;
const MOST_OUTCOMES: usize = 1_000;
const MOST_PROBLEMS: usize = 10;
const MOST_SENDERS: usize = 1_000;
const RECORD_WAIT: Duration = Duration::from_secs(10);
const STOPPING: &str = "The agent is stopping. Try again once it is back.";

pub enum Refusal {
    /// Sending it again would not help.
    Invalid(String),
    Stopping(String),
}

struct Sender {
    id: String,
    sequence: u64,
    dropped: u64,
}

#[derive(Default)]
struct Intake {
    /// The latest last.
    senders: VecDeque<Sender>,
    duplicates: u64,
    sender_dropped: u64,
    dropped: u64,
    is_stopping: bool,
}

/// What the recorder has to add to the status.
#[derive(Default)]
pub struct Health {
    pub problems: Vec<String>,
    pub failures: u64,
    pub dropped: u64,
}

pub struct Dashcam {
    pub live: Live,
    pub records: Records,
    intake: Mutex<Intake>,
    health: Mutex<Health>,
    recorded: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Intake {
    /// A decision log sends a batch again when it has had no answer.
    fn is_new(&mut self, request: &PushRequest) -> bool {
        if request.sender_id.is_empty() || request.sequence == 0 {
            return true;
        }
        let id = crate::robot::hash(request.sender_id.as_bytes(), 16);
        let known = self.senders.iter().rposition(|sender| sender.id == id).and_then(|at| self.senders.remove(at));
        let (sequence, dropped) = known.map_or((0, 0), |sender| (sender.sequence, sender.dropped));
        self.sender_dropped = self.sender_dropped.saturating_add(request.sender_dropped.saturating_sub(dropped));
        self.duplicates += u64::from(request.sequence <= sequence);
        let (latest, dropped) = (sequence.max(request.sequence), dropped.max(request.sender_dropped));
        self.senders.push_back(Sender { id, sequence: latest, dropped });
        self.senders.drain(..self.senders.len().saturating_sub(MOST_SENDERS));
        request.sequence > sequence
    }
}

impl Dashcam {
    pub fn new(live: Live, records: Records) -> Self {
        Self { live, records, intake: Mutex::default(), health: Mutex::default(), recorded: Condvar::new() }
    }

    pub fn push(&self, mut request: PushRequest) -> Result<PushResponse, Refusal> {
        if request.outcomes.len() > MOST_OUTCOMES {
            return Err(Refusal::Invalid(format!("A batch may hold at most {MOST_OUTCOMES} outcomes. Split it.")));
        }
        let mut intake = lock(&self.intake);
        if intake.is_stopping {
            return Err(Refusal::Stopping(STOPPING.into()));
        }
        if !intake.is_new(&request) {
            return Ok(PushResponse { sequence: request.sequence, duplicate: true, ..PushResponse::default() });
        }
        let outcomes = std::mem::take(&mut request.outcomes);
        let mut response = self.live.push(request);
        for outcome in outcomes {
            if let Err(problem) = self.report(outcome) {
                (response.dropped, intake.dropped) = (response.dropped + 1, intake.dropped + 1);
                response.problems.push(problem);
            } else {
                response.accepted += 1;
            }
        }
        response.problems.truncate(MOST_PROBLEMS);
        Ok(response)
    }

    /// Returns the id of its incident, were it a failure.
    fn report(&self, mut outcome: ReportedOutcome) -> Result<String, String> {
        outcome.kind = normal_kind(outcome.kind.trim());
        if !(1..=MOST_KIND_CHARS).contains(&outcome.kind.chars().count()) || outcome.kind.contains(char::is_control) {
            return Err(format!(
                "An outcome needs a kind, such as collision, of at most {MOST_KIND_CHARS} printable characters."
            ));
        }
        if outcome.encoded_len() > MOST_OUTCOME_BYTES {
            return Err(format!("An outcome or a label may be at most {MOST_OUTCOME_BYTES} bytes. Shorten its text."));
        }
        let (id, placed) = self.live.place(outcome)?;
        // One from before a restart has its window; the ring no longer does.
        if !(is_failure(&placed.kind) && self.records.path(&id).exists()) {
            self.live.report(&placed);
        }
        Ok(id)
    }

    /// Returns once the incident is on disk.
    pub fn save(&self, label: String) -> Result<Incident, String> {
        let intake = lock(&self.intake);
        if intake.is_stopping {
            return Err(STOPPING.into());
        }
        let id = self.report(ReportedOutcome { kind: "manual".into(), note: label, ..Default::default() })?;
        drop(intake);
        let (began, mut health) = (Instant::now(), lock(&self.health));
        let failures = health.failures;
        loop {
            if let Some(incident) = self.records.read(&id).and_then(|record| record.incident) {
                return Ok(incident);
            }
            if health.failures > failures || began.elapsed() > RECORD_WAIT {
                let cause = health.problems.first().map_or("The agent is overloaded.", String::as_str);
                return Err(format!("The incident {id} is not on disk yet, and will be once it can. {cause}"));
            }
            health = self.recorded.wait_timeout(health, RECORD_WAIT).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    pub fn set_health(&self, health: Health) {
        *lock(&self.health) = health;
        self.recorded.notify_all();
    }

    pub fn status(&self) -> GetStatusResponse {
        let mut status = self.live.status();
        let (intake, health, counters) =
            (lock(&self.intake), lock(&self.health), status.counters.get_or_insert_default());
        counters.dropped += intake.dropped;
        (counters.duplicate_batches, counters.sender_dropped) = (intake.duplicates, intake.sender_dropped);
        counters.store_failures = health.failures;
        counters.incidents_dropped += health.dropped;
        status.problems.extend(health.problems.iter().cloned());
        status
    }

    /// Writes every pending clip with what it has.
    pub fn stop(&self) {
        lock(&self.intake).is_stopping = true;
        self.live.stop();
    }
}
