//! Reads a clip's messages a few at a time, in the order of the file, so that it can be played in little memory.

use std::{
    fs::File,
    io::{BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use backtrail_engine::message::Channel;
use mcap::{
    records::{MessageHeader, Record, op},
    sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions},
};

use super::contents::summary;
use crate::{Error, MAX_RECORD_BYTES};

/// One call reads about this much.
const BATCH_BYTES: usize = 1 << 20;
const OVERHEAD_BYTES: usize = 200;

pub struct Messages {
    /// Each with the id that messages name it by.
    pub channels: Vec<(u16, Channel)>,
    path: PathBuf,
    file: BufReader<File>,
    reader: LinearReader,
    is_over: bool,
}

fn damaged(path: &Path) -> Error {
    let problem = "is damaged. Run `backtrail attribute` on what is left of it.".into();
    Error::Unreadable { path: Some(path.into()), problem }
}

impl Messages {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let unreadable =
            |cause| Error::Unreadable { path: Some(path.into()), problem: format!("cannot be read: {cause}.") };
        let mut file = File::open(path).map_err(unreadable)?;
        let summary = summary(&mut file).ok_or_else(|| damaged(path))?;
        file.rewind().map_err(unreadable)?;
        let channels = summary.channels.iter().map(|(&id, channel)| {
            let schema = channel.schema.as_ref().map(|it| (it.name.clone(), it.encoding.clone(), it.data.to_vec()));
            let (schema_name, schema_encoding, schema) = schema.unwrap_or_default();
            let (topic, message_encoding) = (channel.topic.clone(), channel.message_encoding.clone());
            let metadata = channel.metadata.clone();
            (id, Channel { topic, message_encoding, schema_name, schema_encoding, schema, metadata })
        });
        let mut channels: Vec<_> = channels.collect();
        channels.sort_by_key(|(id, _)| *id);
        let options =
            LinearReaderOptions::default().with_validate_chunk_crcs(true).with_record_length_limit(MAX_RECORD_BYTES);
        let (file, reader) = (BufReader::with_capacity(1 << 18, file), LinearReader::new_with_options(options));
        Ok(Self { channels, path: path.into(), file, reader, is_over: false })
    }

    /// Empty at the end.
    pub fn take(&mut self) -> Result<Vec<(MessageHeader, Vec<u8>)>, Error> {
        self.read().ok_or_else(|| damaged(&self.path))
    }

    fn read(&mut self) -> Option<Vec<(MessageHeader, Vec<u8>)>> {
        let (mut messages, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES && !self.is_over {
            match self.reader.next_event().transpose().ok()? {
                None => self.is_over = true,
                Some(LinearReadEvent::ReadRequest(wanted)) => {
                    let length = self.file.read(self.reader.insert(wanted.min(BATCH_BYTES))).ok()?;
                    self.reader.notify_read(length);
                }
                Some(LinearReadEvent::Record { opcode: op::MESSAGE, data }) => {
                    let Record::Message { header, data } = mcap::parse_record(op::MESSAGE, data).ok()? else {
                        return None;
                    };
                    bytes += data.len() + OVERHEAD_BYTES;
                    messages.push((header, data.into_owned()));
                }
                Some(LinearReadEvent::Record { .. }) => {}
            }
        }
        Some(messages)
    }
}
