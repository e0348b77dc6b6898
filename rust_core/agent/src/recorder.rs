//! Carries the live core's incidents, successes and hours into records, and keeps trying while the disk is full.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use backtrail_engine::contract::{AgentRecord, Config, Recording, Success};
use backtrail_io::live::Updates;

use crate::{
    dashcam::{Dashcam, Health},
    retention,
};

/// Records that wait in memory for a disk that cannot be written.
const MOST_HELD: usize = 1_000;
/// A record of successes is rewritten until it has this many.
const SUCCESSES_A_RECORD: usize = 200;
const HOURS_EVERY: Duration = Duration::from_secs(60);
const SWEEP_EVERY: Duration = Duration::from_secs(5);
/// With very many files, sweeps are spaced out to take one part in this many of the time.
const SWEEP_SHARE: u32 = 500;

pub struct Recorder<'a> {
    dashcam: &'a Dashcam,
    tenant_id: String,
    config: Config,
    /// Names this run.
    run: Recording,
    held: BTreeMap<String, AgentRecord>,
    /// The record of successes that is being filled, and its number.
    successes: (Vec<Success>, usize),
    hours_due: Instant,
    sweep_due: Instant,
    cap_bytes: u64,
    /// Those that last as long as the run, and those of the last sweep.
    problems: (Vec<String>, Vec<String>),
    failures: u64,
    dropped: u64,
}

impl<'a> Recorder<'a> {
    pub fn new(
        dashcam: &'a Dashcam,
        (tenant_id, config): (String, Config),
        run: Recording,
        cap_bytes: u64,
        problems: Vec<String>,
    ) -> Self {
        Self {
            dashcam,
            tenant_id,
            config,
            run,
            held: BTreeMap::new(),
            successes: Default::default(),
            hours_due: Instant::now() + HOURS_EVERY,
            sweep_due: Instant::now(),
            cap_bytes,
            problems: (problems, Vec::new()),
            failures: 0,
            dropped: 0,
        }
    }

    fn record(&self) -> AgentRecord {
        AgentRecord { tenant_id: self.tenant_id.clone(), ..AgentRecord::default() }
    }

    fn hold(&mut self, name: String, record: AgentRecord) {
        if self.held.len() < MOST_HELD || self.held.contains_key(&name) {
            self.held.insert(name, record);
        } else {
            self.dropped += u64::from(record.recording.is_none());
        }
    }

    /// Writes what has changed. Returns why some of it could not be.
    pub fn take(&mut self, Updates { incidents, successes }: Updates, is_last: bool) -> Option<String> {
        let records = &self.dashcam.records;
        let mut has_news = is_last || Instant::now() >= self.hours_due;
        for (mut incident, excerpt) in incidents {
            let known = self.held.get(&incident.id).cloned().or_else(|| records.read(&incident.id));
            has_news |= known.is_none();
            // A rule may go on repeating after its clip has gone.
            let gone = known.and_then(|known| known.incident?.clip).filter(|clip| clip.removed);
            let is_back = incident.clip.as_ref().is_some_and(|clip| clip.pending);
            incident.clip = gone.filter(|_| !is_back).or(incident.clip);
            let (name, config) = (incident.id.clone(), Some(self.config.clone()));
            self.hold(name, AgentRecord { config, incident: Some(incident), excerpt: Some(excerpt), ..self.record() });
            // Only a disk that is failing leaves any to wait.
            if self.held.len() == MOST_HELD / 2 {
                self.write();
            }
        }
        for part in successes.chunks(SUCCESSES_A_RECORD) {
            if self.successes.0.len() >= SUCCESSES_A_RECORD {
                self.successes = (Vec::new(), self.successes.1 + 1);
            }
            self.successes.0.extend_from_slice(part);
            let record = AgentRecord { successes: self.successes.0.clone(), ..self.record() };
            self.hold(format!("{}-{}", self.run.fingerprint, self.successes.1), record);
        }
        if has_news {
            self.hold_hours();
        }
        if Instant::now() >= self.sweep_due {
            self.sweep();
        }
        let failure = self.write();
        let problems = failure.iter().chain(&self.problems.0).chain(&self.problems.1).cloned().collect();
        self.dashcam.set_health(Health { problems, failures: self.failures, dropped: self.dropped });
        failure
    }

    fn hold_hours(&mut self) {
        self.hours_due = Instant::now() + HOURS_EVERY;
        let Recording { path, format, fingerprint, .. } = self.run.clone();
        let recording = Recording { path, format, fingerprint, ..self.dashcam.live.recording() };
        if recording.messages > 0 || !self.held.is_empty() {
            let record = AgentRecord { recording: Some(recording), config: Some(self.config.clone()), ..self.record() };
            self.hold(self.run.fingerprint.clone(), record);
        }
    }

    fn write(&mut self) -> Option<String> {
        let records = &self.dashcam.records;
        // The run comes first, so that no reader finds an incident without its hours.
        let run = [self.run.fingerprint.clone()];
        for name in run.into_iter().chain(self.held.keys().cloned().collect::<Vec<_>>()) {
            if let Some(Err(cause)) = self.held.get(&name).map(|record| records.write(&name, record)) {
                self.failures += 1;
                return Some(format!(
                    "Incidents wait in memory until {} can be written: {cause}. Free some space, or check the folder.",
                    records.folder().display()
                ));
            }
            self.held.remove(&name);
        }
        None
    }

    fn sweep(&mut self) {
        let (began, records) = (Instant::now(), &self.dashcam.records);
        let unread = retention::cap(&records.workspace).map(|cap_bytes| self.cap_bytes = cap_bytes).err();
        let (removed, obstacle) = retention::sweep_clips(records, self.cap_bytes);
        for id in removed {
            let Some(mut record) = self.held.remove(&id).or_else(|| records.read(&id)) else { continue };
            record.incident.iter_mut().flat_map(|incident| &mut incident.clip).for_each(retention::mark_removed);
            self.hold(id, record);
        }
        retention::sweep_records(records);
        let unread = unread.map(|problem| format!("{problem} Until then, the earlier cap holds."));
        self.problems.1 = unread.into_iter().chain(obstacle).collect();
        self.sweep_due = began + (began.elapsed() * SWEEP_SHARE).clamp(SWEEP_EVERY, 12 * SWEEP_EVERY);
    }
}
