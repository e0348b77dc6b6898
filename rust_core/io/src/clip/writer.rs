//! Writes a clip: indexed, zstd-compressed, with CRCs, and under its name only once it is whole.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use backtrail_engine::contract::{Clip, Incident};
use backtrail_engine::message::{Channel, Message};
use mcap::records::{MessageHeader, Metadata};
use mcap::{McapError, McapResult};
use prost::Message as _;
use tempfile::TempPath;

use super::annotations::{Annotations, CHANNELS, Note};
use super::contents::{CONFIG, EXCERPT, INCIDENT};
use super::markers::Placer;
use super::panels::MARKERS_TOPIC;
use crate::{ClipOrigin, Error};

const PROTOBUF: &str = "application/x-protobuf";

/// Dropped before [`Writer::finish`], it leaves no file behind.
pub struct Writer {
    mcap: mcap::Writer<BufWriter<File>>,
    temporary: TempPath,
    out: PathBuf,
    /// The file's id for each of the caller's channels.
    ids: Vec<u16>,
    /// Annotations that wait for their time.
    notes: VecDeque<Note>,
    markers: Placer,
    /// Attached at the end, when it is known what the clip lacks.
    incident: Incident,
    start_ns: u64,
}

impl Writer {
    /// Starts the clip of the window from `start_ns` to `end_ns`. Messages refer to `channels` by index.
    pub fn create(
        out: &Path,
        channels: &[Channel],
        annotations: &Annotations,
        (start_ns, end_ns): (i64, i64),
    ) -> Result<Self, Error> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".clip-").suffix(".partial");
        // The umask narrows these, as for any new file.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let (file, temporary) = builder.tempfile_in(folder(out)).map_err(|cause| failed(out, cause))?.into_parts();
        let options = mcap::WriteOptions::new()
            .profile(profile(channels))
            .library(concat!("backtrail ", env!("CARGO_PKG_VERSION")))
            .compression(Some(mcap::Compression::Zstd))
            .compression_threads(0);
        let mcap = options.create(BufWriter::new(file)).map_err(|cause| failed(out, cause))?;
        let start_ns = start_ns.max(0);
        let notes = annotations.notes(start_ns, end_ns).into();
        let mut writer = Self {
            mcap,
            temporary,
            out: out.into(),
            ids: Vec::new(),
            notes,
            markers: Placer::new(&annotations.incident, start_ns, channels),
            incident: annotations.incident.clone(),
            start_ns: start_ns as u64,
        };
        writer.begin(channels, annotations).map_err(|cause| failed(out, cause))?;
        Ok(writer)
    }

    fn begin(&mut self, channels: &[Channel], annotations: &Annotations) -> McapResult<()> {
        let metadata = annotations.origin().to_metadata();
        self.mcap.write_metadata(&Metadata { name: ClipOrigin::RECORD.to_owned(), metadata })?;
        self.attach(CONFIG, "application/toml", annotations.config.as_bytes())?;
        self.attach(EXCERPT, PROTOBUF, &annotations.excerpt.encode_to_vec())?;
        self.ids = channels.iter().map(|channel| self.declare(channel)).collect::<McapResult<_>>()?;
        Ok(())
    }

    fn attach(&mut self, name: &str, media_type: &str, data: &[u8]) -> McapResult<()> {
        let (name, media_type) = (name.to_owned(), media_type.to_owned());
        self.mcap.attach(&mcap::Attachment {
            log_time: self.start_ns,
            create_time: 0,
            name,
            media_type,
            data: data.into(),
        })
    }

    /// Corrects what the incident says about its clip.
    pub fn amend(&mut self, clip: Clip) {
        self.incident.clip = Some(clip);
    }

    /// Messages come in time order. Annotations go after those of their own time.
    pub fn message(&mut self, message: &Message) -> Result<(), Error> {
        let Message { channel, time_ns, log_time_ns, publish_time_ns, data, .. } = *message;
        let Some(&id) = self.ids.get(channel) else {
            return Err(failed(&self.out, io::Error::other(format!("channel {channel} was not declared"))));
        };
        let written = self.annotate_before(time_ns).and_then(|()| self.write(id, log_time_ns, publish_time_ns, data));
        self.markers.see(channel, data);
        written.map_err(|cause| failed(&self.out, cause))
    }

    pub fn finish(mut self) -> Result<(), Error> {
        let out = self.out.clone();
        let incident = self.incident.encode_to_vec();
        self.annotate_before(i64::MAX)
            .and_then(|()| self.attach(INCIDENT, PROTOBUF, &incident))
            .and_then(|()| self.mcap.finish())
            .map_err(|cause| failed(&out, cause))?;
        let file = self.mcap.into_inner().into_inner().map_err(|cause| failed(&out, cause.into_error()))?;
        file.sync_all().map_err(|cause| failed(&out, cause))?;
        drop(file);
        self.temporary.persist(&out).map_err(|cause| failed(&out, cause.error))?;
        // This makes the rename last. Not every file system can, and the clip is whole either way.
        File::open(folder(&out)).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    }

    fn annotate_before(&mut self, time_ns: i64) -> McapResult<()> {
        while let Some(due_ns) = self.markers.due_ns().filter(|&due_ns| due_ns < time_ns) {
            if let Some(data) = self.markers.place_next() {
                let place = self.notes.partition_point(|note| note.time_ns <= due_ns);
                self.notes.insert(place, Note { topic: MARKERS_TOPIC, time_ns: due_ns, data });
            }
        }
        while self.notes.front().is_some_and(|note| note.time_ns < time_ns)
            && let Some(note) = self.notes.pop_front()
            && let Some(channel) = CHANNELS.iter().find(|channel| channel.topic == note.topic)
        {
            let id = self.declare(channel)?;
            self.write(id, note.time_ns, note.time_ns, &note.data)?;
        }
        Ok(())
    }

    /// Declaring a channel again gives the id that it has.
    fn declare(&mut self, channel: &Channel) -> McapResult<u16> {
        let Channel { topic, message_encoding, schema_name, schema_encoding, schema, metadata } = channel;
        let has_schema = !(schema_name.is_empty() && schema_encoding.is_empty() && schema.is_empty());
        let schema_id = if has_schema { self.mcap.add_schema(schema_name, schema_encoding, schema)? } else { 0 };
        self.mcap.add_channel(schema_id, topic, message_encoding, metadata)
    }

    fn write(&mut self, channel_id: u16, log_time_ns: i64, publish_time_ns: i64, data: &[u8]) -> McapResult<()> {
        let (log_time, publish_time) = (log_time_ns as u64, publish_time_ns as u64);
        self.mcap.write_to_known_channel(&MessageHeader { channel_id, sequence: 0, log_time, publish_time }, data)
    }
}

/// Viewers turn on their ROS features by the profile. It describes the robot's channels, not Backtrail's own.
fn profile(channels: &[Channel]) -> &'static str {
    let recorded = channels.iter().filter(|channel| !channel.topic.starts_with("/backtrail/"));
    let mut profiles = recorded.map(|channel| match (&*channel.message_encoding, &*channel.schema_encoding) {
        ("cdr", "ros2msg" | "ros2idl") => "ros2",
        ("ros1", "ros1msg") => "ros1",
        _ => "",
    });
    let first = profiles.next().unwrap_or_default();
    if profiles.all(|profile| profile == first) { first } else { "" }
}

fn folder(out: &Path) -> &Path {
    out.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn failed(out: &Path, cause: impl Into<McapError>) -> Error {
    let cause = match cause.into() {
        McapError::Io(cause) => cause,
        other => io::Error::other(other),
    };
    Error::Write { path: out.into(), cause }
}
