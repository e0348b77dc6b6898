//! Reads back what a clip says about itself, which is all that a store needs.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    ops::ControlFlow,
    path::Path,
};

use backtrail_engine::{
    contract::Severity,
    message::{Channel, Clock, Message},
};
use mcap::{
    records::{AttachmentIndex, Record, op},
    sans_io::{SummaryReadEvent, SummaryReader, SummaryReaderOptions},
};

use crate::{Error, Options, Piece, Sink, Source, play};

pub(super) const CONFIG: &str = "robot.toml";
pub(super) const INCIDENT: &str = "backtrail.v1.Incident";
pub(super) const EXCERPT: &str = "backtrail.v1.Excerpt";
const MAX_ATTACHMENT_BYTES: u64 = 16 << 20;

pub struct Contents {
    /// Encoded, as is `excerpt`.
    pub incident: Vec<u8>,
    pub excerpt: Vec<u8>,
    pub config: String,
}

/// Refuses a file that is not a clip, or not a whole one: every chunk's CRC is checked.
pub fn contents(path: &Path) -> Result<Contents, Error> {
    let refuse = |problem: &str| Error::Unreadable { path: Some(path.into()), problem: problem.into() };
    let mut file = File::open(path).map_err(|cause| refuse(&format!("cannot be read: {cause}.")))?;
    let indexes = attachments(&mut file).ok_or_else(|| {
        refuse("is not a whole MCAP file. If it is still being copied, it is picked up when that ends.")
    })?;
    let mut read = |name| attachment(&mut file, indexes.iter().find(|index| index.name == name)?);
    let (Some(incident), Some(excerpt), Some(config)) = (read(INCIDENT), read(EXCERPT), read(CONFIG)) else {
        return Err(refuse("is no clip of Backtrail's. To look for incidents in it, run `backtrail attribute` on it."));
    };
    let options = Options { clock: Clock::LogTime, zero_is_a_time: true };
    let findings = play(&mut OneFile { path, is_given: false }, &options, &mut Nowhere)?;
    if findings.iter().any(|finding| finding.severity() != Severity::Warning) {
        return Err(refuse("is damaged. Copy it again, or run `backtrail attribute` on what is left of it."));
    }
    Ok(Contents { incident, excerpt, config: String::from_utf8_lossy(&config).into_owned() })
}

fn attachments(file: &mut File) -> Option<Vec<AttachmentIndex>> {
    let options = SummaryReaderOptions::default().with_file_size(file.metadata().ok()?.len());
    let mut reader = SummaryReader::new_with_options(options.with_record_length_limit(MAX_ATTACHMENT_BYTES as usize));
    while let Some(event) = reader.next_event() {
        match event.ok()? {
            SummaryReadEvent::ReadRequest(wanted) => {
                let length = file.read(reader.insert(wanted)).ok()?;
                reader.notify_read(length);
            }
            SummaryReadEvent::SeekRequest(to) => reader.notify_seeked(file.seek(to).ok()?),
        }
    }
    Some(reader.finish().map(|summary| summary.attachment_indexes).unwrap_or_default())
}

fn attachment(file: &mut File, index: &AttachmentIndex) -> Option<Vec<u8>> {
    let mut record = Vec::new();
    file.seek(SeekFrom::Start(index.offset)).ok()?;
    file.take(index.length.min(MAX_ATTACHMENT_BYTES)).read_to_end(&mut record).ok()?;
    // The opcode and the length come first.
    match mcap::parse_record(op::ATTACHMENT, record.get(9..)?).ok()? {
        Record::Attachment { data, .. } => Some(data.into_owned()),
        _ => None,
    }
}

struct OneFile<'a> {
    path: &'a Path,
    is_given: bool,
}

impl Source for OneFile<'_> {
    fn rewind(&mut self) -> Result<(), Error> {
        self.is_given = false;
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Piece>, Error> {
        let is_first = !std::mem::replace(&mut self.is_given, true);
        Ok(is_first.then(|| Piece::McapFile { path: self.path.into(), progress: (0.0, 1.0) }))
    }
}

struct Nowhere;

impl Sink for Nowhere {
    fn restart(&mut self) {}
    fn episode(&mut self, _name: &str, _task: &str) {}
    fn jump_back(&mut self, _from_ns: i64, _to_ns: i64) {}
    fn unstamped(&mut self, _message: &Message) {}

    fn channel(&mut self, _channel: &Channel) -> bool {
        false
    }

    fn message(&mut self, _message: &Message) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn progress(&mut self, _share: f64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
