//! Writes clips from the ring, on a thread of its own, while the ring goes on filling.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    path::PathBuf,
    sync::{Arc, Mutex},
};

use backtrail_engine::{
    contract::Clip,
    message::{Channel, Message},
    ring::{Record, Ring},
    words,
};
use crossbeam_channel::Receiver;

use super::{book::Book, lock, session::LATE_REPORT_NS};
use crate::{
    Error,
    clip::{Annotations, Writer},
};

/// The most topics that one sentence names.
const MOST_NAMED: usize = 5;

/// One channel of a clip.
pub struct Part {
    pub lane: usize,
    pub channel: Arc<Channel>,
    /// Its last earlier message is carried in unless it has one before this time on the ring's clock.
    pub carry_until_ns: Option<i64>,
    /// Nothing from before this is carried in.
    pub carry_from_ns: i64,
    /// Earlier messages that were kept outside the ring, with their publish times.
    pub carried: Vec<(i64, Vec<u8>)>,
}

pub struct Job {
    pub id: String,
    pub clip: Clip,
    /// Added to the clip's times, it gives the ring's.
    pub ring_shift_ns: i64,
    pub parts: Vec<Part>,
    /// Its window begins before what the ring keeps, however much room there is.
    pub is_overdue: bool,
}

pub struct ClipWriter {
    pub jobs: Receiver<Job>,
    pub ring: Arc<Mutex<Ring>>,
    pub book: Arc<Book>,
    /// The start of each queued clip on the ring's clock, which the ring tries to keep.
    pub held_ns: Arc<Mutex<VecDeque<i64>>>,
    pub folder: PathBuf,
    pub config_text: String,
}

pub fn some(names: &[&str]) -> String {
    let shown = names[..names.len().min(MOST_NAMED)].join(", ");
    if names.len() > MOST_NAMED {
        format!("{shown} and {}", words::count(names.len() - MOST_NAMED, "other topic"))
    } else {
        shown
    }
}

impl ClipWriter {
    pub fn run(self) {
        // On Linux this lowers only the calling thread, so compression yields to the robot's own software.
        #[cfg(target_os = "linux")]
        rustix::process::nice(10).ok();
        for job in &self.jobs {
            let clip = self.write(&job).unwrap_or_else(|error| {
                let cause = match error {
                    Error::Write { cause, .. } => cause.to_string(),
                    other => other.to_string(),
                };
                let text = format!("could not be written to {}: {cause}.", self.folder.display());
                self.book.complain(format!("A clip {text} Free some space, or check the folder."));
                Clip { missing: vec![format!("The clip {text}")], ..job.clip.clone() }
            });
            lock(&self.held_ns).pop_front();
            self.book.close_clip(&job.id, clip);
        }
    }

    fn write(&self, job: &Job) -> Result<Clip, Error> {
        let (mut incident, excerpt) = self.book.get(&job.id).ok_or(Error::Stopped)?;
        let out = self.folder.join(format!("{}.mcap", job.id));
        let (start_ns, end_ns) = (job.clip.start_ns + job.ring_shift_ns, job.clip.end_ns + job.ring_shift_ns);
        let mut firsts: Vec<_> = job.parts.iter().map(|part| self.seek(part, start_ns)).collect();
        let mut cuts: Vec<_> =
            firsts.iter().map(|first| first.gone_ns.filter(|&gone_ns| gone_ns >= start_ns)).collect();
        let clip = |cuts: &[Option<i64>]| Clip {
            path: out.to_string_lossy().into_owned(),
            missing: job.clip.missing.iter().cloned().chain(cut_short(job, cuts)).collect(),
            pending: false,
            ..job.clip.clone()
        };
        incident.clip = Some(clip(&cuts));
        let (summary, reported) = (summary(&incident), incident.reported.clone());
        let annotations = Annotations { incident, config: self.config_text.clone(), reported, summary, excerpt };
        let channels: Vec<_> = job.parts.iter().map(|part| (*part.channel).clone()).collect();
        std::fs::create_dir_all(&self.folder).map_err(|cause| Error::Write { path: out.clone(), cause })?;
        let mut writer = Writer::create(&out, &channels, &annotations, (job.clip.start_ns, job.clip.end_ns))?;

        let mut put = |channel: usize, log_time_ns: i64, publish_time_ns: i64, data: &[u8]| {
            writer.message(&Message {
                channel,
                time_ns: log_time_ns,
                log_time_ns,
                publish_time_ns,
                size: data.len(),
                data,
            })
        };
        let mut data = Vec::new();
        for (channel, (part, first)) in job.parts.iter().zip(&firsts).enumerate() {
            part.carried
                .iter()
                .try_for_each(|(publish_ns, data)| put(channel, job.clip.start_ns, *publish_ns, data))?;
            let is_wanted = part
                .carry_until_ns
                .is_some_and(|until_ns| first.record.is_none_or(|next| next.stamps.ring_ns >= until_ns));
            let earlier = first.earlier.filter(|earlier| earlier.stamps.ring_ns >= part.carry_from_ns);
            if let Some(earlier) =
                earlier.filter(|earlier| is_wanted && lock(&self.ring).copy(part.lane, earlier, &mut data))
            {
                put(channel, job.clip.start_ns, earlier.stamps.publish_ns, &data)?;
            }
        }
        // A lane is in the order of arrival, so a message of the window can follow one from after it.
        let turn = |channel: usize, record: Option<Record>| {
            record
                .filter(|record| record.stamps.ring_ns <= end_ns + LATE_REPORT_NS)
                .map(|record| Reverse((record.stamps.ring_ns, record.number, channel)))
        };
        let mut turns: BinaryHeap<_> =
            firsts.iter().enumerate().filter_map(|(channel, first)| turn(channel, first.record)).collect();
        while let Some(Reverse((ring_ns, _, channel))) = turns.pop() {
            let (lane, slot) = (job.parts[channel].lane, &mut firsts[channel].record);
            let Some(record) = *slot else { continue };
            let ring = lock(&self.ring);
            let is_wanted = (start_ns..=end_ns).contains(&ring_ns);
            let is_held = ring_ns <= end_ns && ring.copy(lane, &record, &mut data);
            *slot = ring.after(lane, &record);
            if !is_held && ring_ns <= end_ns {
                cuts[channel] = cuts[channel].max(ring.lane(lane).gone_ns);
            }
            drop(ring);
            if is_held && is_wanted {
                put(channel, record.stamps.log_ns, record.stamps.publish_ns, &data)?;
            }
            turns.extend(turn(channel, *slot));
        }
        let clip = clip(&cuts);
        writer.amend(clip.clone());
        writer.finish().map(|()| clip)
    }

    fn seek(&self, part: &Part, start_ns: i64) -> First {
        let mut first = First { earlier: None, record: lock(&self.ring).first(part.lane), gone_ns: None };
        while let Some(record) = first.record.filter(|record| record.stamps.ring_ns < start_ns) {
            (first.earlier, first.record) = (Some(record), lock(&self.ring).after(part.lane, &record));
        }
        first.gone_ns = lock(&self.ring).lane(part.lane).gone_ns;
        first
    }
}

/// Where a lane enters the window.
struct First {
    earlier: Option<Record>,
    record: Option<Record>,
    gone_ns: Option<i64>,
}

/// `cuts` has, for each part, its latest message that the ring no longer held.
fn cut_short(job: &Job, cuts: &[Option<i64>]) -> Option<String> {
    let names: Vec<_> = job
        .parts
        .iter()
        .zip(cuts)
        .filter(|(_, cut)| cut.is_some())
        .map(|(part, _)| part.channel.topic.as_str())
        .collect();
    let until_ns = (*cuts.iter().flatten().max()? - job.ring_shift_ns).min(job.clip.end_ns);
    let (names, length) = (some(&names), words::duration(until_ns - job.clip.start_ns));
    let lost = format!("messages of {names} are missing from the first {length}");
    Some(if job.is_overdue {
        format!("The outcome came too late for its whole window: {lost}. Report outcomes within a minute.")
    } else {
        format!(
            "The ring's memory cut the window short: {lost}. \
             Raise `max_memory` under [clip], or limit the bulky topics."
        )
    })
}

fn summary(incident: &backtrail_engine::contract::Incident) -> String {
    let outcome = incident.outcome.clone().unwrap_or_default();
    let lead = incident.bindings.first().map_or("no lead".to_owned(), |lead| format!("first lead {}", lead.topic));
    let detail = if outcome.detail.is_empty() { String::new() } else { format!(" ({})", outcome.detail) };
    format!("{} on {}{detail}: {lead}", outcome.kind, outcome.topic)
}
