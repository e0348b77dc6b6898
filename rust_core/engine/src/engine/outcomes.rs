//! From a firing to a finished incident: its id, cooldown, leads and clip window.

use std::{
    collections::{HashMap, HashSet},
    ops::RangeInclusive,
};

use sha2::{Digest, Sha256};

use super::{Engine, Event};
use crate::{
    attribution::{Answer, Past, Question, earliest_ns, excerpt, refusal},
    contract::{
        Binding, Clip, Identity, Incident, Method, OUTCOMES_TOPIC, Outcome, Position, Refusal, RefusalKind,
        ReportedOutcome, Role, STEPS_TOPIC, Success,
    },
    history::History,
    message::{MAX_TIME_NS, SECOND_NS},
    path::{Path, Step},
    rules::{
        DEFAULT_WINDOW_NS, is_failure,
        keys::{Happening, MOST_KEYS},
    },
    words,
};

/// Earlier times count from a boot or a simulation's start, so they repeat between recordings.
pub const YEAR_2000_NS: i64 = 946_684_800 * SECOND_NS;

/// Incidents whose decision may still arrive late, such as from a log that waited out a restart.
const MOST_UNMATCHED: usize = 64;

/// An outcome on its way to attribution.
#[derive(Clone)]
pub struct Firing {
    pub fired_ns: i64,
    id: String,
    outcome: Outcome,
    /// None for a reported outcome.
    rule: Option<usize>,
    window_ns: i64,
    position: Option<[f64; 3]>,
    reported: Option<ReportedOutcome>,
    repeats: u32,
}

impl Firing {
    pub fn names(&self, decision_id: &str) -> bool {
        self.outcome.decision_id == decision_id
    }
}

/// How many of a rule's outcome times are remembered, to tell when a clock that stepped back repeats one.
const MOST_TIMES: usize = 200_000;

#[derive(Default)]
struct Entry {
    id: String,
    time_ns: i64,
    /// The times that have had an id, on any of the episode's clocks.
    times_ns: HashSet<i64>,
    /// The latest time that there was no room for. Any time up to it may have had an id.
    overflow_ns: Option<i64>,
}

/// Stands between a rule's name and a key.
const KEY_MARK: char = '\0';

/// Each rule's latest outcome, by the rule's name and any key.
#[derive(Default)]
pub struct Ledger {
    entries: HashMap<String, Entry>,
    /// Replaces the recording's own in ids.
    pub fingerprint: Option<String>,
}

impl Ledger {
    /// Keys are new all the time, so the older half of them goes when there are too many.
    fn make_room(&mut self) {
        if self.entries.len() > 2 * MOST_KEYS {
            let mut times_ns: Vec<_> = self.entries.values().map(|entry| entry.time_ns).collect();
            let oldest_ns = *times_ns.select_nth_unstable(MOST_KEYS).1;
            self.entries.retain(|name, entry| entry.time_ns > oldest_ns || !name.contains(KEY_MARK));
        }
    }

    pub fn retime(&mut self, from_ns: i64, to_ns: i64) {
        self.entries.values_mut().for_each(|entry| entry.time_ns = to_ns - (from_ns - entry.time_ns) - 1);
    }
}

impl Engine {
    /// `held_ns` runs from when the condition began to hold to the firing.
    pub(super) fn fire(
        &mut self,
        index: usize,
        happening: Happening,
        held_ns: RangeInclusive<i64>,
        held_from_start: bool,
    ) {
        let Happening { key, seen, decision_id, position, .. } = happening;
        let (config, (time_ns, fired_ns)) = (self.config.clone(), held_ns.into_inner());
        let rule = &config.rules[index];
        if rule.kind == "heartbeat" {
            return self.beat(&rule.name, rule.topic, time_ns, rule.window_ns);
        }
        self.taint(&rule.kind, rule.window_ns, time_ns..=fired_ns);
        let name = if key.is_empty() { rule.name.clone() } else { format!("{}{KEY_MARK}{key}", rule.name) };
        let Some(id) = self.admit(&name, &rule.kind, time_ns, rule.cooldown_ns) else { return };
        let outcome = Outcome {
            kind: rule.kind.clone(),
            topic: self.topics[rule.topic].name.clone(),
            time_ns,
            rule: rule.name.clone(),
            condition: rule.when.clone(),
            detail: match fired_ns - time_ns {
                held_ns if held_ns > 0 && !seen.is_empty() => format!("after {}, {seen}", words::duration(held_ns)),
                _ => seen,
            },
            held_from_start,
            decision_id,
            key,
            ..Outcome::default()
        };
        let window_ns = rule.window_ns;
        self.queue(Firing {
            fired_ns,
            id,
            outcome,
            rule: Some(index),
            window_ns,
            position,
            reported: None,
            repeats: 0,
        });
    }

    /// An outcome from outside, given when time has reached it.
    pub fn report(&mut self, reported: &ReportedOutcome) {
        let (kind, time_ns) = (&reported.kind, reported.time_ns);
        let name = format!("reported:{kind}");
        let of_rule = self.config.rules.iter().find(|rule| rule.kind == *kind).map(|rule| rule.window_ns);
        let of_kind = self.config.robot_type.window_ns(kind).or(of_rule);
        let window_ns =
            Some(reported.window_ns.min(MAX_TIME_NS / 4)).filter(|&ns| ns > 0).or(of_kind).unwrap_or(DEFAULT_WINDOW_NS);
        if self.bar(reported).is_some() && !is_failure(kind) {
            return;
        }
        if kind == "heartbeat" {
            return self.beat(&name, usize::MAX, time_ns, window_ns);
        }
        if !(reported.suggested && reported.weak) {
            self.taint(kind, window_ns, time_ns..=time_ns);
        }
        let Some(id) = self.admit(&name, kind, time_ns, 0) else { return };
        let outcome = Outcome {
            kind: kind.clone(),
            topic: OUTCOMES_TOPIC.into(),
            time_ns,
            rule: name,
            detail: reported.note.clone(),
            suggested: reported.suggested,
            decision_id: reported.decision_id.trim().to_owned(),
            ..Outcome::default()
        };
        let axis = |index: usize| reported.position.get(index).copied().filter(|axis| axis.is_finite());
        let position = axis(0).zip(axis(1)).map(|(x, y)| [x, y, axis(2).unwrap_or(0.0)]);
        let reported = Some(reported.clone());
        self.queue(Firing { fired_ns: time_ns, id, outcome, rule: None, window_ns, position, reported, repeats: 0 });
    }

    /// Why a reported outcome may bind to nothing here.
    fn bar(&self, reported: &ReportedOutcome) -> Option<Refusal> {
        let ours = &self.config.identity;
        let differ = |theirs: &str, ours: &str| {
            (!theirs.is_empty() && !ours.is_empty() && theirs != ours)
                .then(|| (words::quoted(theirs), words::quoted(ours)))
        };
        if let Some((theirs, ours)) = differ(&reported.tenant_id, &ours.tenant_id) {
            let reason = format!(
                "The outcome belongs to tenant {theirs}, and the decisions to {ours} (tenant_id in the config)."
            );
            return Some(refusal(RefusalKind::OtherTenant, reason));
        }
        // A time that counts from a boot means nothing in another, whatever the kind.
        let needs_same_boot = self.config.robot_type.needs_same_boot(&reported.kind) || reported.time_ns < YEAR_2000_NS;
        differ(&reported.boot_id, &ours.boot_id).filter(|_| needs_same_boot).map(|(theirs, ours)| {
            let reason = format!(
                "The outcome was timed in boot {theirs} and the decisions in {ours}; their clocks cannot be compared."
            );
            refusal(RefusalKind::DifferentClocks, reason)
        })
    }

    fn queue(&mut self, firing: Firing) {
        self.due_ns = self.due_ns.min(firing.fired_ns + self.context.grace_ns);
        self.firings.push(firing);
    }

    /// The id of a new outcome; or none for a repeat, which is counted.
    fn admit(&mut self, rule: &str, kind: &str, time_ns: i64, cooldown_ns: i64) -> Option<String> {
        let last = self.ledger.entries.get(rule);
        if let Some(last) = last.filter(|last| (0..cooldown_ns.max(1)).contains(&(time_ns - last.time_ns))) {
            match self.firings.iter_mut().find(|firing| firing.id == last.id) {
                Some(firing) => firing.repeats += 1,
                None if is_failure(kind) => self.events.push(Event::Repeat(last.id.clone())),
                None => {}
            }
            return None;
        }
        let id = self.next_id(rule, time_ns);
        self.ledger.make_room();
        let entry = self.ledger.entries.entry(rule.to_owned()).or_default();
        (entry.id, entry.time_ns) = (id.clone(), time_ns);
        if entry.times_ns.len() < MOST_TIMES {
            entry.times_ns.insert(time_ns);
        } else {
            entry.overflow_ns = entry.overflow_ns.max(Some(time_ns));
        }
        Some(id)
    }

    fn next_id(&self, rule: &str, time_ns: i64) -> String {
        let last = self.ledger.entries.get(rule).filter(|_| self.context.origin.clock_jumps > 0);
        self.id(
            rule,
            time_ns,
            last.is_some_and(|last| last.times_ns.contains(&time_ns) || Some(time_ns) <= last.overflow_ns),
        )
    }

    /// The id that [`Self::report`] would give an outcome.
    pub fn reported_id(&self, reported: &ReportedOutcome) -> String {
        let rule = format!("reported:{}", reported.kind);
        let same = self.ledger.entries.get(&rule).filter(|last| last.time_ns == reported.time_ns);
        same.map_or_else(|| self.next_id(&rule, reported.time_ns), |last| last.id.clone())
    }

    /// `relived` is for a time that the clock may have passed before.
    pub(super) fn id(&self, rule: &str, time_ns: i64, relived: bool) -> String {
        let (identity, origin) = (&self.config.identity, &self.context.origin);
        let (time, jumps) = (time_ns.to_string(), origin.clock_jumps.to_string());
        let mut parts = vec![identity.tenant_id.as_str(), &identity.robot_id, rule, &time];
        if time_ns < YEAR_2000_NS {
            parts.extend([self.ledger.fingerprint.as_deref().unwrap_or(&origin.fingerprint), &origin.episode]);
        }
        parts.extend(relived.then_some(jumps.as_str()));
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        hasher.finalize()[..10].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub(super) fn past(&self) -> Past<'_> {
        let names = self.topics.iter().map(|topic| topic.name.as_str()).collect();
        Past {
            config: &self.config,
            tracks: &self.tracks,
            names,
            continuous_ns: self.pace.start_ns,
            jumped: self.jumped,
        }
    }

    fn identity(&self, decision_id: &str, bindings: &[Binding]) -> Identity {
        let mut identity = self.config.identity.clone();
        let stated = [
            (&mut identity.embodiment, &self.context.embodiment),
            (&mut identity.task_id, &self.task),
            (&mut identity.episode_id, &self.context.origin.episode),
        ];
        stated.into_iter().filter(|(field, _)| field.is_empty()).for_each(|(field, value)| field.clone_from(value));
        let lead = bindings.iter().find(|binding| binding.topic == STEPS_TOPIC);
        let ids =
            self.tracks.iter().filter(|track| self.config.is_steps(track.topic)).find_map(|track| track.ids.as_ref());
        if let Some((lead, (_, ids))) = lead.zip(ids) {
            let id = if lead.method() == Method::Explicit { decision_id } else { "" };
            self.contexts.apply(ids.context(id, lead.time_ns).unwrap_or(0), &mut identity);
        }
        identity
    }

    pub(super) fn success(&self, id: String, outcome: Outcome, start_ns: i64, bindings: Vec<Binding>) -> Success {
        let identity = Some(self.identity(&outcome.decision_id, &bindings));
        let (recording, origin) = (self.context.recording.clone(), Some(self.context.origin.clone()));
        Success { id, recording, outcome: Some(outcome), start_ns, bindings, identity, origin, ..Success::default() }
    }

    pub(super) fn attribute_firings(&mut self, now_ns: i64) {
        while let Some(index) = self.firings.iter().position(|firing| firing.fired_ns < now_ns) {
            let firing = self.firings.remove(index);
            self.attribute(firing);
        }
    }

    fn attribute(&mut self, firing: Firing) {
        let again = (self.context.grace_ns > 0 && !firing.names("")).then(|| firing.clone());
        let Firing { fired_ns, id, outcome, rule, window_ns, position, reported, repeats } = firing;
        let barred = reported.as_ref().and_then(|reported| self.bar(reported));
        let inputs = rule.map_or(&[][..], |rule| &self.config.rules[rule].inputs);
        let question = Question {
            kind: &outcome.kind,
            time_ns: outcome.time_ns,
            window_ns,
            decision_id: &outcome.decision_id,
            position,
            inputs,
        };
        let (past, is_barred) = (self.past(), barred.is_some());
        let Answer { mut bindings, status, refusal, caveats, chain } =
            barred.map_or_else(|| past.attribute(&question), Answer::refused);
        if !is_failure(&outcome.kind) {
            let start_ns = earliest_ns(&bindings, outcome.time_ns).min(outcome.time_ns - window_ns);
            let mut success = self.judged(self.success(id, outcome, start_ns, bindings));
            success.set_engine_status(status);
            self.successes.hold(success);
            self.due_ns = self.due_ns.min(self.successes.due_ns());
            return;
        }
        bindings.iter_mut().for_each(|binding| binding.incident_id.clone_from(&id));
        let watched = rule.map(|rule| self.watched(rule)).unwrap_or_default();
        let mut excerpt = excerpt::take(&past, &question, fired_ns, &watched, &bindings);
        let mut incident = Incident {
            id,
            recording: self.context.recording.clone(),
            clip: Some(self.clip(outcome.time_ns, fired_ns, earliest_ns(&bindings, outcome.time_ns))),
            position: (self.whereabouts(outcome.time_ns)).or(position.map(|[x, y, z]| Position {
                x,
                y,
                z,
                frame: String::new(),
            })),
            identity: Some(self.identity(&outcome.decision_id, &bindings)),
            outcome: Some(outcome),
            bindings,
            status: status.into(),
            engine_status: status.into(),
            refusal,
            origin: Some(self.context.origin.clone()),
            repeats,
            window_ns,
            caveats,
            chain,
            reported,
            ..Incident::default()
        };
        if incident.refusal.as_ref().is_some_and(|refusal| refusal.kind() == RefusalKind::FutureOrUnknownDecision) {
            self.unmatched.drain(..self.unmatched.len().saturating_sub(MOST_UNMATCHED));
            self.unmatched.extend(again);
        }
        self.weigh(&mut incident, &mut excerpt, is_barred);
        self.events.push(Event::Incident(Box::new(incident), excerpt));
    }

    /// The histories and columns that a rule reads.
    fn watched(&self, index: usize) -> Vec<(usize, &History, Vec<usize>)> {
        let (rule, features) = (&self.config.rules[index], &self.watches[index].features);
        let of_fields = rule.condition.plain_fields().into_iter().filter_map(|field| {
            let history =
                &self.tracks.iter().find(|track| track.role == Role::Outcome && track.topic == field.topic)?.history;
            let (path, _) = self.topics[field.topic].paths[field.slot].as_ref()?;
            // `a[:].b` is read from the columns `a[0].b`, `a[1].b` and so on.
            let mut ends = path.0.split(|step| *step == Step::Each).map(|steps| Path(steps.to_vec()).to_string());
            let (head, tail) = (ends.next()?, ends.next_back());
            let reads = |name: &String| match &tail {
                Some(tail) => name.starts_with(&format!("{head}[")) && name.ends_with(tail.as_str()),
                None => *name == head || *name == format!("{head}.length"),
            };
            Some((
                field.topic,
                history,
                (0..history.names.len()).filter(|&column| reads(&history.names[column])).collect(),
            ))
        });
        [(rule.topic, features, (0..features.names.len()).collect())].into_iter().chain(of_fields).collect()
    }

    fn clip(&self, time_ns: i64, fired_ns: i64, earliest_lead_ns: i64) -> Clip {
        let settings = &self.config.clip;
        // A rule with `for` must be able to fire again from the clip alone.
        let end_ns = (time_ns + settings.after_ns).max(if fired_ns > time_ns { fired_ns + SECOND_NS } else { 0 });
        let mut clip = Clip { start_ns: time_ns - settings.before_ns, end_ns, ..Clip::default() };
        // The clip of a partial reading is cut from the whole recording.
        let first_ns =
            if self.context.is_partial && !self.jumped { self.context.origin.start_ns } else { self.pace.start_ns };
        let available_ns = first_ns.min(time_ns);
        if available_ns > clip.start_ns {
            let cause = if self.jumped { "the clock jumped" } else { "the recording starts later" };
            clip.missing
                .push(format!("The first {} is missing: {cause}.", words::duration(available_ns - clip.start_ns)));
            clip.start_ns = available_ns;
        }
        if earliest_lead_ns < clip.start_ns {
            clip.missing.push("A lead starts before the clip does; raise `before` under [clip].".into());
        }
        clip
    }
}
