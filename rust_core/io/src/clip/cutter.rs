//! Cuts a window out of a source.
//!
//! All that the source gives is played, since only its end shows that no message of the window comes late.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;

use backtrail_engine::config::ClipSettings;
use backtrail_engine::contract::{Finding, FindingKind, OUTCOMES_TOPIC, ReportedOutcome, Severity};
use backtrail_engine::message::{Channel, Clock, Message, same_topic};
use backtrail_engine::words::count;
use prost::Message as _;

use super::annotations::{Annotations, is_annotation};
use super::latched::{Earlier, Kept, is_cumulative, is_latched};
use super::writer::Writer;
use crate::error::proceed;
use crate::spool::Spool;
use crate::{ClipOrigin, Error, Options, Piece, Sink, Source, play};

/// The share of the progress that reading gets. Writing gets the rest.
const READING_SHARE: f64 = 0.9;
const PROGRESS_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Window<'a> {
    pub start_ns: i64,
    /// Inclusive.
    pub end_ns: i64,
    pub episode: String,
    /// How many times the episode's clock had jumped back before the window.
    pub clock_jumps: u32,
    /// Says which topics stay.
    pub settings: &'a ClipSettings,
    /// These keep their last earlier message when they have none from `start_ns` to just before `carry_before_ns`.
    pub carry: Vec<String>,
    pub carry_before_ns: i64,
}

#[derive(Clone, Debug)]
pub struct Cut {
    /// The source's messages in the clip, carried ones included. Annotations are not counted.
    pub messages: u64,
    pub findings: Vec<Finding>,
}

/// Writes the clip of `window` to `out`. After an error, `out` is as it was.
pub fn cut(
    source: &mut dyn Source,
    options: &Options,
    window: &Window,
    annotations: &Annotations,
    out: &Path,
    progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
) -> Result<Cut, Error> {
    let mut cutter = Cutter { window, reported: annotations.reported.as_ref(), progress, taken: Taken::default() };
    let played = play(&mut Guarded { source, out }, options, &mut cutter);
    let Cutter { mut taken, progress, .. } = cutter;
    let mut findings = played.map_err(|error| taken.failure.take().unwrap_or(error))?;
    findings.extend(taken.findings());

    let (mut channels, mut indexes) = (Vec::new(), Vec::new());
    for track in &taken.tracks {
        indexes.push(channels.len());
        channels.extend(taken.stays(track).then(|| track.channel.clone()));
    }
    let reported = annotations.reported.clone().filter(|_| !taken.has_reported);
    let annotations = Annotations { reported, ..annotations.clone() };
    let mut writer = Writer::create(out, &channels, &annotations, (window.start_ns, window.end_ns))?;

    let carried = taken.carried();
    let messages = (carried.len() + taken.inside.len()) as u64;
    for (channel, kept) in carried {
        let time_ns = window.start_ns.max(0);
        let (log_time_ns, publish_time_ns) = match options.clock {
            Clock::LogTime => (time_ns, kept.publish_time_ns),
            Clock::PublishTime => (kept.log_time_ns, time_ns),
        };
        let (channel, size, data) = (indexes[channel], kept.data.len(), &kept.data);
        writer.message(&Message { channel, time_ns, log_time_ns, publish_time_ns, size, data })?;
    }
    let mut unreported_bytes = 0;
    for (written, &(message, offset)) in taken.inside.iter().enumerate() {
        let data = taken.spool.get(offset, message.size)?;
        writer.message(&Message { channel: indexes[message.channel], data, ..message })?;
        unreported_bytes += size_of::<Message>() + message.size;
        if unreported_bytes >= PROGRESS_BYTES {
            unreported_bytes = 0;
            proceed(progress(READING_SHARE + (1.0 - READING_SHARE) * written as f64 / messages as f64))?;
        }
    }
    proceed(progress(1.0))?;
    writer.finish()?;
    Ok(Cut { messages, findings })
}

/// Refuses a source that holds the file about to be replaced.
struct Guarded<'a> {
    source: &'a mut dyn Source,
    out: &'a Path,
}

impl Source for Guarded<'_> {
    fn rewind(&mut self) -> Result<(), Error> {
        self.source.rewind()
    }

    fn next(&mut self) -> Result<Option<Piece>, Error> {
        let piece = self.source.next()?;
        if let Some(Piece::McapFile { path, .. }) = &piece
            && self.out.canonicalize().is_ok_and(|out| path.canonicalize().is_ok_and(|path| path == out))
        {
            let problem = "the clip would replace the recording that it is cut from. Give it another name.".to_owned();
            return Err(Error::Unreadable { path: Some(path.clone()), problem });
        }
        Ok(piece)
    }

    fn complete(&mut self, channel: Channel) -> Result<Channel, Error> {
        self.source.complete(channel)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keeps {
    Nothing,
    /// A topic in `carry`.
    LastIfQuiet,
    Last,
    Distinct,
}

struct Track {
    channel: Channel,
    is_chosen: bool,
    keeps: Keeps,
    earlier: Earlier,
    /// It has a message in the window before `carry_before_ns`.
    speaks_early: bool,
}

/// What one pass has gathered.
#[derive(Default)]
struct Taken {
    tracks: Vec<Track>,
    /// The window's messages, each with its payload's offset in `spool`.
    inside: Vec<(Message<'static>, u64)>,
    spool: Spool,
    episode: String,
    clock_jumps: u32,
    /// The window has begun, so nothing that follows is earlier.
    reached: bool,
    /// The window's stretch is over.
    passed: bool,
    seen: u64,
    source_is_clip: bool,
    has_reported: bool,
    failure: Option<Error>,
}

impl Taken {
    fn stays(&self, track: &Track) -> bool {
        track.is_chosen && !(self.source_is_clip && is_annotation(&track.channel.topic))
    }

    /// The earlier messages that go at the clip's start, each with its channel.
    fn carried(&self) -> Vec<(usize, &Kept)> {
        // A topic may have several channels, and one message speaks for them all.
        let mut quiet: HashMap<&str, Option<(usize, &Kept)>> = HashMap::new();
        let mut carried = Vec::new();
        for (channel, track) in self.tracks.iter().enumerate().filter(|(_, track)| self.stays(track)) {
            let kept = track.earlier.kept.iter().map(|kept| (channel, kept));
            if track.keeps == Keeps::LastIfQuiet {
                let last = quiet.entry(&track.channel.topic).or_default();
                *last = kept.chain(*last).max_by_key(|(_, kept)| kept.number);
            } else {
                carried.extend(kept);
            }
        }
        for track in self.tracks.iter().filter(|track| track.speaks_early) {
            quiet.remove(&*track.channel.topic);
        }
        carried.extend(quiet.into_values().flatten());
        carried.sort_by_key(|(_, kept)| kept.number);
        carried
    }

    fn findings(&self) -> Vec<Finding> {
        let warning = |topic, text| Finding::new(FindingKind::Gap, Severity::Warning, topic, text);
        let mut findings = Vec::new();
        for Track { channel: Channel { topic, .. }, earlier, .. } in &self.tracks {
            if earlier.dropped > 0 {
                let (kept, dropped) = (count(earlier.kept.len(), "distinct message"), earlier.dropped);
                let text = format!("The clip keeps {kept} of {topic} from before its window, and not {dropped} more.");
                findings.push(warning(topic, text));
            }
        }
        if self.inside.is_empty() {
            let text = "The recording has no message in the clip's window. Check that it is the right one.";
            findings.push(warning("", text.to_owned()));
        }
        findings
    }

    fn keep(&mut self, message: &Message) {
        self.seen += 1;
        let track = &mut self.tracks[message.channel];
        match track.keeps {
            Keeps::Nothing => {}
            Keeps::Last | Keeps::LastIfQuiet => track.earlier.keep_last(self.seen, message),
            Keeps::Distinct => track.earlier.keep_distinct(self.seen, message),
        }
    }
}

struct Cutter<'a> {
    window: &'a Window<'a>,
    reported: Option<&'a ReportedOutcome>,
    progress: &'a mut dyn FnMut(f64) -> ControlFlow<()>,
    taken: Taken,
}

impl Cutter<'_> {
    fn in_stretch(&self) -> bool {
        !self.taken.passed
            && self.taken.clock_jumps == self.window.clock_jumps
            && self.taken.episode == self.window.episode
    }

    fn end_stretch(&mut self) {
        // Before the first episode there is a nameless stretch with nothing in it.
        if self.in_stretch() && (self.taken.reached || self.taken.seen > 0) {
            (self.taken.reached, self.taken.passed) = (true, true);
        }
        if !self.taken.reached {
            // A value from another clock says nothing about this one. Only latched topics outlast it.
            let carried = self.taken.tracks.iter_mut().filter(|track| track.keeps == Keeps::LastIfQuiet);
            carried.for_each(|track| track.earlier.kept.clear());
        }
    }

    fn take(&mut self, message: &Message) -> Result<(), Error> {
        let taken = &mut self.taken;
        if !taken.stays(&taken.tracks[message.channel]) {
            return Ok(());
        }
        let track = &mut taken.tracks[message.channel];
        track.speaks_early |= message.time_ns < self.window.carry_before_ns;
        if let Some(reported) = self.reported.filter(|_| track.channel.topic == OUTCOMES_TOPIC) {
            let is_same = |other: ReportedOutcome| other.time_ns == reported.time_ns && other.kind == reported.kind;
            taken.has_reported |= ReportedOutcome::decode(message.data).is_ok_and(is_same);
        }
        taken.inside.push((Message { data: &[], ..*message }, taken.spool.put(message.data)?));
        Ok(())
    }
}

impl Sink for Cutter<'_> {
    fn restart(&mut self) {
        self.taken = Taken::default();
    }

    fn channel(&mut self, channel: &Channel) -> bool {
        let (topic, is_latched) = (&channel.topic, is_latched(channel));
        let is_chosen = self.window.settings.keeps(topic, is_latched);
        // The leading slash is optional, as everywhere in a config.
        let is_named = |name: &String| same_topic(name, topic);
        let keeps = match is_latched {
            _ if !is_chosen => Keeps::Nothing,
            true if is_cumulative(topic) => Keeps::Distinct,
            true => Keeps::Last,
            false if self.window.carry.iter().any(is_named) => Keeps::LastIfQuiet,
            false => Keeps::Nothing,
        };
        let earlier = Earlier::default();
        self.taken.tracks.push(Track { channel: channel.clone(), is_chosen, keeps, earlier, speaks_early: false });
        is_chosen
    }

    fn episode(&mut self, name: &str, _task: &str) {
        self.end_stretch();
        (self.taken.episode, self.taken.clock_jumps) = (name.to_owned(), 0);
    }

    fn origin(&mut self, _origin: &ClipOrigin) {
        self.taken.source_is_clip = true;
    }

    fn jump_back(&mut self, _from_ns: i64, _to_ns: i64) {
        self.end_stretch();
        self.taken.clock_jumps += 1;
    }

    fn message(&mut self, message: &Message) -> ControlFlow<()> {
        if message.time_ns >= self.window.start_ns && self.in_stretch() {
            self.taken.reached = true;
            if message.time_ns <= self.window.end_ns
                && let Err(error) = self.take(message)
            {
                self.taken.failure = Some(error);
                return ControlFlow::Break(());
            }
        } else if !self.taken.reached {
            self.taken.keep(message);
        }
        ControlFlow::Continue(())
    }

    fn unstamped(&mut self, message: &Message) {
        let track = &self.taken.tracks[message.channel];
        // It has no time to be in the window by, so a latched one is carried from wherever it is needed.
        let is_needed = match track.keeps {
            Keeps::Nothing | Keeps::LastIfQuiet => false,
            Keeps::Last => !self.taken.reached || (self.in_stretch() && track.earlier.kept.is_empty()),
            Keeps::Distinct => !self.taken.reached || self.in_stretch(),
        };
        if is_needed {
            self.taken.keep(message);
        }
    }

    fn progress(&mut self, share: f64) -> ControlFlow<()> {
        (self.progress)(share * READING_SHARE)
    }
}
