//! The cascade: from an outcome and the recent past to ranked leads, or a refusal.
//!
//! An explicit id settles it. Otherwise temporal, spatial and upstream leads compete on score.

pub mod coverage;
pub mod evidence;
pub mod excerpt;
pub mod explicit;
mod limits;
pub mod spans;
pub mod spatial;
pub mod standing;
mod temporal;
mod track;
pub mod upstream;

pub use track::Track;

use crate::{
    config::{Config, Stream},
    contract::{Binding, Departure, Method, Refusal, RefusalKind, Role, Status},
    words,
};

pub const MOST_LEADS: usize = 10;
pub const ONLY_STRONGEST: &str = "Only the strongest leads are kept";

/// What the cascade is asked.
pub struct Question<'a> {
    pub kind: &'a str,
    pub time_ns: i64,
    pub window_ns: i64,
    pub decision_id: &'a str,
    pub position: Option<[f64; 3]>,
    pub inputs: &'a [usize],
}

/// What the cascade may look at.
pub struct Past<'a> {
    pub config: &'a Config,
    pub tracks: &'a [Track],
    /// By topic, as the recording spells them.
    pub names: Vec<&'a str>,
    /// Since when the clock has run without a jump.
    pub continuous_ns: i64,
    /// Whether that is a jump, or the start of the recording.
    pub jumped: bool,
}

pub struct Answer {
    pub bindings: Vec<Binding>,
    pub status: Status,
    pub refusal: Option<Refusal>,
    pub caveats: Vec<String>,
    pub chain: Vec<Departure>,
}

impl Answer {
    pub fn refused(refusal: Refusal) -> Self {
        Self {
            bindings: Vec::new(),
            status: Status::Unattributed,
            refusal: Some(refusal),
            caveats: Vec::new(),
            chain: Vec::new(),
        }
    }
}

pub fn refusal(kind: RefusalKind, reason: String) -> Refusal {
    Refusal { kind: kind.into(), reason }
}

/// `1.2 s before the outcome`
fn before(question: &Question, time_ns: i64) -> String {
    format!("{} before the outcome", words::duration(question.time_ns - time_ns))
}

impl<'a> Past<'a> {
    /// Logged steps count only where there are any.
    pub fn decisions(&self) -> impl Iterator<Item = &'a Track> + use<'a> {
        let config = self.config;
        self.tracks.iter().filter(move |track| {
            track.role == Role::Decision && (track.writer.is_some() || !config.is_steps(track.topic))
        })
    }

    pub fn stream(&self, track: &Track) -> Option<&'a Stream> {
        track.stream.map(|index| &self.config.streams[index])
    }

    pub fn is_standing(&self, track: &Track) -> bool {
        self.stream(track).is_some_and(|stream| stream.is_standing)
    }

    /// A binding for a span, with nothing said about it yet.
    fn binding(&self, track: &Track, method: Method, [time_ns, end_ns]: [i64; 2], messages: usize) -> Binding {
        let (topic, messages) = (self.names[track.topic].to_owned(), messages as u32);
        Binding { topic, time_ns, end_ns, method: method.into(), messages, ..Binding::default() }
    }

    pub fn attribute(&self, question: &Question) -> Answer {
        let (mut bindings, id_refusal) = explicit::leads(self, question);
        let trusted = !bindings.is_empty() && id_refusal.is_none();
        let (mut caveats, mut chain) = (Vec::new(), Vec::new());
        if bindings.is_empty() {
            let mut found = 0;
            for track in self.decisions() {
                let (temporal, spans) = temporal::leads(self, track, question);
                let in_force =
                    || upstream::lead(self, track, question).or_else(|| standing::lead(self, track, question));
                let earlier = spatial::lead(self, track, question).or_else(|| temporal.is_empty().then(in_force)?);
                found += spans + usize::from(earlier.is_some());
                bindings.extend(temporal.into_iter().chain(earlier));
            }
            if let Some((lead, links)) = limits::lead(self, question) {
                bindings.retain(|near: &Binding| (&near.topic, near.time_ns) != (&lead.topic, lead.time_ns));
                (found, chain) = (found.max(bindings.len() + 1), links);
                bindings.push(lead);
            }
            bindings.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.time_ns.cmp(&a.time_ns)));
            standing::truncate(&mut bindings, MOST_LEADS, |topic| {
                self.decisions().any(|track| self.names[track.topic] == topic && self.is_standing(track))
            });
            caveats = self.caveats(question, found - bindings.len());
        }
        share_credit(&mut bindings);
        let (status, refusal) = if trusted {
            (Status::Trusted, None)
        } else if bindings.is_empty() {
            (Status::Unattributed, id_refusal.or_else(|| Some(self.why_no_candidate(question))))
        } else {
            let reason = match chain.is_empty() {
                true => "The leads are only near the outcome in time or place; nothing shows that they caused it.",
                false => {
                    "The first lead would be suspect on most robots, but no baseline shows that it is rare on this one."
                }
            };
            (Status::NeedsReview, id_refusal.or_else(|| Some(refusal(RefusalKind::NearnessOnly, reason.into()))))
        };
        Answer { bindings, status, refusal, caveats, chain }
    }

    fn caveats(&self, question: &Question, unlisted: usize) -> Vec<String> {
        let start_ns = question.time_ns - question.window_ns;
        let mut caveats = Vec::new();
        if self.continuous_ns > start_ns {
            let event = if self.jumped { "The clock jumped" } else { "The recording starts" };
            let (when, window) =
                (before(question, self.continuous_ns.min(question.time_ns)), words::duration(question.window_ns));
            caveats.push(format!("{event} {when}, so the {window} window is cut short."));
        }
        for track in self.decisions() {
            if let Some(dropped_ns) = track.history.dropped_ns.filter(|&dropped_ns| dropped_ns >= start_ns) {
                let (name, when) = (self.names[track.topic], before(question, dropped_ns.min(question.time_ns)));
                caveats.push(format!("The history of {name} reaches back only to {when}."));
            }
        }
        if unlisted > 0 {
            caveats.push(format!("{ONLY_STRONGEST}, which leaves out {}.", words::count(unlisted, "weaker one")));
        }
        caveats
    }

    fn why_no_candidate(&self, question: &Question) -> Refusal {
        let window = words::duration(question.window_ns);
        if self.decisions().next().is_none() {
            let reason = "The config names no decision topic. Add a [[decisions]] table.";
            return refusal(RefusalKind::NoDecisionTopics, reason.into());
        }
        if self.jumped && self.continuous_ns > question.time_ns - question.window_ns {
            let reason =
                "No decision came between the clock's jump and the outcome, and earlier times cannot be compared.";
            return refusal(RefusalKind::DifferentClocks, reason.into());
        }
        if self.decisions().any(|track| track.history.dropped_ns >= Some(question.time_ns)) {
            let reason = "The decisions before the outcome are no longer in memory. Attribute a recording of that time, with --at.";
            return refusal(RefusalKind::NoCandidateInWindow, reason.into());
        }
        let last = self.decisions().filter_map(|track| {
            let row = track.history.first_at(question.time_ns).checked_sub(1)?;
            Some((track.history.time(row), self.names[track.topic]))
        });
        let last =
            last.max().map(|(time_ns, name)| format!(" The last one was on {name}, {}.", before(question, time_ns)));
        let reason = format!("No decision came in the {window} before the outcome.{}", last.unwrap_or_default());
        refusal(RefusalKind::NoCandidateInWindow, reason)
    }
}

/// Where the leads start, but for what had long been in force.
pub fn earliest_ns(bindings: &[Binding], outcome_ns: i64) -> i64 {
    let near = bindings.iter().filter(|lead| !standing::is_remote(lead, outcome_ns));
    near.map(|lead| lead.time_ns).fold(outcome_ns, i64::min)
}

/// Credit goes by score. Confidence is the score until something calibrates it.
pub fn share_credit(bindings: &mut [Binding]) {
    let total: f64 = bindings.iter().map(|binding| binding.score).sum();
    let even = 1.0 / bindings.len() as f64;
    for binding in bindings {
        binding.confidence = binding.score;
        binding.credit = if total > 0.0 { binding.score / total } else { even };
    }
}
