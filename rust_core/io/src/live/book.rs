//! The recent incidents, and which of them have changed since they were last taken to be stored.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Condvar, Mutex, PoisonError},
    time::{Duration, Instant},
};

use backtrail_engine::contract::{Clip, Excerpt, Incident, Success};

use super::lock;

/// More than this waiting to be stored, and new ones are given up.
const MOST_WAITING: usize = 5_000;
/// Stored incidents that are remembered, for their repeats.
const MOST_SETTLED: usize = 1_000;
const MOST_PROBLEMS: usize = 20;
const PROBLEM_LIFE: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Updates {
    pub incidents: Vec<(Incident, Excerpt)>,
    pub successes: Vec<Success>,
}

struct Entry {
    incident: Incident,
    excerpt: Excerpt,
    is_changed: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub clips_pending: u32,
    pub clips_written: u64,
    pub clips_failed: u64,
    pub dropped: u64,
}

#[derive(Default)]
struct Pages {
    entries: HashMap<String, Entry>,
    /// Oldest first.
    order: VecDeque<String>,
    changed: Vec<String>,
    successes: Vec<Success>,
    is_urgent: bool,
    tally: Tally,
    problems: VecDeque<(Instant, String)>,
}

impl Pages {
    fn change(&mut self, id: &str, edit: impl FnOnce(&mut Entry)) {
        if let Some(entry) = self.entries.get_mut(id) {
            edit(entry);
            if !std::mem::replace(&mut entry.is_changed, true) {
                self.changed.push(id.to_owned());
            }
        }
    }
}

#[derive(Default)]
pub struct Book {
    pages: Mutex<Pages>,
    urgent: Condvar,
}

impl Book {
    /// Returns whether it is new, and so needs a clip. A known one takes the new leads.
    pub fn add(&self, incident: Incident, excerpt: Excerpt) -> bool {
        let (mut pages, id) = (lock(&self.pages), incident.id.clone());
        let is_new = !pages.entries.contains_key(&id);
        if is_new && pages.changed.len() >= MOST_WAITING {
            pages.tally.dropped += 1;
            return false;
        }
        if is_new {
            pages.tally.clips_pending += 1;
            pages.order.push_back(id.clone());
            pages.entries.insert(id.clone(), Entry { incident, excerpt, is_changed: false });
            pages.change(&id, |_| {});
        } else {
            pages.change(&id, |entry| {
                let (clip, repeats) = (entry.incident.clip.take(), entry.incident.repeats);
                (entry.incident, entry.excerpt) = (Incident { clip, repeats, ..incident }, excerpt);
            });
        }
        drop(pages);
        self.wake();
        is_new
    }

    pub fn get(&self, id: &str) -> Option<(Incident, Excerpt)> {
        lock(&self.pages).entries.get(id).map(|entry| (entry.incident.clone(), entry.excerpt.clone()))
    }

    /// It wakes nobody, so a chattering rule costs the store one write a second.
    pub fn repeat(&self, id: &str) {
        lock(&self.pages).change(id, |entry| entry.incident.repeats = entry.incident.repeats.saturating_add(1));
    }

    pub fn succeed(&self, success: Success) {
        let mut pages = lock(&self.pages);
        if pages.successes.len() < MOST_WAITING {
            pages.successes.push(success);
        } else {
            pages.tally.dropped += 1;
        }
    }

    /// The clip is no longer pending. It was written if it has a path.
    pub fn close_clip(&self, id: &str, clip: Clip) {
        let mut pages = lock(&self.pages);
        pages.tally.clips_pending -= 1;
        *if clip.path.is_empty() { &mut pages.tally.clips_failed } else { &mut pages.tally.clips_written } += 1;
        pages.change(id, |entry| entry.incident.clip = Some(Clip { pending: false, ..clip }));
        drop(pages);
        self.wake();
    }

    pub fn wake(&self) {
        lock(&self.pages).is_urgent = true;
        self.urgent.notify_all();
    }

    pub fn take(&self, timeout: Duration) -> Updates {
        let waited = self.urgent.wait_timeout_while(lock(&self.pages), timeout, |pages| !pages.is_urgent);
        let mut guard = waited.unwrap_or_else(PoisonError::into_inner).0;
        let Pages { entries, order, changed, successes, is_urgent, .. } = &mut *guard;
        *is_urgent = false;
        let incidents = changed.drain(..).filter_map(|id| {
            let entry = entries.get_mut(&id)?;
            entry.is_changed = false;
            Some((entry.incident.clone(), entry.excerpt.clone()))
        });
        let updates = Updates { incidents: incidents.collect(), successes: std::mem::take(successes) };
        let mut excess = order.len().saturating_sub(MOST_SETTLED);
        order.retain(|id| {
            let goes = excess > 0
                && entries.get(id).is_none_or(|entry| entry.incident.clip.as_ref().is_none_or(|clip| !clip.pending));
            if goes {
                entries.remove(id);
                excess -= 1;
            }
            !goes
        });
        updates
    }

    pub fn tally(&self) -> Tally {
        lock(&self.pages).tally
    }

    /// Something that went wrong once. Status shows it for ten minutes.
    pub fn complain(&self, text: String) {
        let problems = &mut lock(&self.pages).problems;
        problems.retain(|(_, known)| *known != text);
        problems.push_back((Instant::now(), text));
        problems.drain(..problems.len().saturating_sub(MOST_PROBLEMS));
    }

    pub fn problems(&self) -> Vec<String> {
        let pages = lock(&self.pages);
        pages.problems.iter().filter(|(at, _)| at.elapsed() < PROBLEM_LIFE).map(|(_, text)| text.clone()).collect()
    }
}
