//! Reads back what a clip says about itself, which is all that a store needs.

use std::{
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use mcap::{
    Summary,
    records::{AttachmentIndex, Record, op},
    sans_io::{
        LinearReadEvent, LinearReader, LinearReaderOptions, SummaryReadEvent, SummaryReader, SummaryReaderOptions,
    },
};

use crate::{Error, MAX_RECORD_BYTES};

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
    let indexes = summary(&mut file).map(|summary| summary.attachment_indexes).ok_or_else(|| {
        refuse("is not a whole MCAP file. If it is still being copied, it is picked up when that ends.")
    })?;
    let mut read = |name| attachment(&mut file, indexes.iter().find(|index| index.name == name)?);
    let (Some(incident), Some(excerpt), Some(config)) = (read(INCIDENT), read(EXCERPT), read(CONFIG)) else {
        return Err(refuse("is no clip of Backtrail's. To look for incidents in it, run `backtrail attribute` on it."));
    };
    if check(&mut file).is_none() {
        return Err(refuse("is damaged. Copy it again, or run `backtrail attribute` on what is left of it."));
    }
    Ok(Contents { incident, excerpt, config: String::from_utf8_lossy(&config).into_owned() })
}

pub(super) fn summary(file: &mut File) -> Option<Summary> {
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
    Some(reader.finish().unwrap_or_default())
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

/// Reads every record in one thread and a few megabytes, since a live sidecar does this beside a full ring.
fn check(file: &mut File) -> Option<()> {
    file.rewind().ok()?;
    let options = LinearReaderOptions::default()
        .with_validate_chunk_crcs(true)
        .with_validate_data_section_crc(true)
        .with_validate_summary_section_crc(true)
        .with_record_length_limit(MAX_RECORD_BYTES);
    let (mut reader, mut file) = (LinearReader::new_with_options(options), BufReader::with_capacity(1 << 18, file));
    while let Some(event) = reader.next_event() {
        if let LinearReadEvent::ReadRequest(wanted) = event.ok()? {
            let length = file.read(reader.insert(wanted.min(1 << 20))).ok()?;
            reader.notify_read(length);
        }
    }
    Some(())
}
