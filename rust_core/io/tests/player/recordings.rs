//! Made-up recordings, and a sink that keeps what it hears.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::ops::{ControlFlow, Range};

use backtrail_engine::contract::Finding;
use backtrail_engine::message::{Channel, Clock, Message, SECOND_NS};
use backtrail_io::{Batch, ClipOrigin, Error, Options, Piece, Sink, Source, play};
use fastrand::Rng;
use mcap::records::MessageHeader;
use mcap::{Compression, WriteOptions};
use tempfile::TempDir;

pub const S: i64 = SECOND_NS;
pub const MS: i64 = S / 1000;
pub const UNIX_NS: i64 = 1_700_000_000 * S;
pub const OPTIONS: Options = Options { clock: Clock::LogTime, zero_is_a_time: true };
pub const COMPRESSIONS: [Option<Compression>; 3] = [None, Some(Compression::Zstd), Some(Compression::Lz4)];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub topic: String,
    pub time_ns: i64,
    pub data: Vec<u8>,
}

pub fn row(topic: &str, time_ns: i64, data: impl AsRef<[u8]>) -> Row {
    Row { topic: topic.to_owned(), time_ns, data: data.as_ref().to_vec() }
}

pub fn sorted(rows: &[Row]) -> Vec<Row> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| row.time_ns);
    rows
}

/// One topic at 100 Hz, each payload different.
pub fn steady(messages: usize) -> Vec<Row> {
    (0..messages).map(|n| row("/a", UNIX_NS + n as i64 * 10 * MS, format!("message number {n}."))).collect()
}

/// A robot's topics in time order: periodic with jitter, at random, in bursts, slow, and sent once.
pub fn robot(rng: &mut Rng, duration_ns: i64) -> Vec<Row> {
    let mut rows = vec![row("/once", 0, "")];
    let mut add = |topic: &str, next: &mut dyn FnMut(usize) -> i64| {
        let (mut time_ns, mut n) = (next(1), 0);
        while time_ns < duration_ns {
            rows.push(row(topic, time_ns, format!("{n}")));
            n += 1;
            time_ns += next(n);
        }
    };
    let period_ns = [10 * MS, 20 * MS, 50 * MS, 100 * MS][rng.usize(..4)];
    let jitter_ns = [0, period_ns / 100, period_ns / 10][rng.usize(..3)];
    add("/periodic", &mut |_| period_ns + rng.i64(-jitter_ns..=jitter_ns));
    if rng.bool() {
        add("/random", &mut |_| (-(1.0 - rng.f64()).ln() * 30e6) as i64);
    }
    if rng.bool() {
        let burst = rng.usize(2..12);
        add("/bursts", &mut |n| if n % burst == 0 { 100 * MS } else { 20_000 });
    }
    for slow in 0..rng.usize(..4) {
        let period_ns = rng.i64(300 * MS..3 * S);
        add(&format!("/slow{slow}"), &mut |_| period_ns);
    }
    rows.iter_mut().for_each(|row| row.time_ns += UNIX_NS);
    sorted(&rows)
}

pub fn channel(topic: &str) -> Channel {
    Channel {
        topic: topic.to_owned(),
        message_encoding: "cdr".to_owned(),
        schema_name: "test/msg/Text".to_owned(),
        schema_encoding: "ros2msg".to_owned(),
        schema: b"string data".to_vec(),
        metadata: BTreeMap::from([("key".to_owned(), "value".to_owned())]),
    }
}

pub fn chunked(compression: Option<Compression>, chunk_bytes: u64) -> WriteOptions {
    WriteOptions::new().compression(compression).compression_threads(0).chunk_size(Some(chunk_bytes))
}

/// Publish times are 7 ns before log times.
pub fn mcap_bytes(rows: &[Row], options: WriteOptions) -> Vec<u8> {
    let mut writer = options.create(Cursor::new(Vec::new())).unwrap();
    let mut ids = BTreeMap::new();
    for row in rows {
        let channel_id = *ids.entry(&row.topic).or_insert_with(|| {
            let channel = channel(&row.topic);
            let schema = writer.add_schema(&channel.schema_name, &channel.schema_encoding, &channel.schema).unwrap();
            writer.add_channel(schema, &channel.topic, &channel.message_encoding, &channel.metadata).unwrap()
        });
        let (log_time, publish_time) = (row.time_ns as u64, (row.time_ns - 7) as u64);
        let header = MessageHeader { channel_id, sequence: 0, log_time, publish_time };
        writer.write_to_known_channel(&header, &row.data).unwrap();
    }
    writer.finish().unwrap();
    writer.into_inner().into_inner()
}

/// Each chunk's bytes and rows, by the file's own index. The rows must be in time order, without equal times.
pub fn chunks(bytes: &[u8], rows: &[Row]) -> Vec<(Range<usize>, Range<usize>)> {
    let until = |time: u64| rows.partition_point(|row| (row.time_ns as u64) < time);
    let indexes = mcap::Summary::read(bytes).unwrap().unwrap().chunk_indexes;
    let chunk = |index: &mcap::records::ChunkIndex| {
        let start = index.chunk_start_offset as usize;
        (start..start + index.chunk_length as usize, until(index.message_start_time)..until(index.message_end_time + 1))
    };
    indexes.iter().map(chunk).collect()
}

#[derive(Default)]
pub struct Pieces {
    pub pieces: Vec<Piece>,
    pub completed: Vec<String>,
    next: usize,
    folder: Option<TempDir>,
}

impl Pieces {
    pub fn new(pieces: Vec<Piece>) -> Self {
        Self { pieces, ..Self::default() }
    }

    pub fn files(contents: &[&[u8]]) -> Self {
        let folder = TempDir::new().unwrap();
        let file = |(n, content)| {
            let path = folder.path().join(format!("part_{n}.mcap"));
            std::fs::write(&path, content).unwrap();
            let share = |n: usize| n as f64 / contents.len() as f64;
            Piece::McapFile { path, progress: (share(n), share(n + 1)), only: None }
        };
        Self { pieces: contents.iter().enumerate().map(file).collect(), folder: Some(folder), ..Self::default() }
    }

    pub fn path(&self, n: usize) -> std::path::PathBuf {
        self.folder.as_ref().unwrap().path().join(format!("part_{n}.mcap"))
    }
}

pub fn batches(rows: &[Row], size: usize) -> Vec<Piece> {
    let (mut pieces, mut ids) = (Vec::new(), BTreeMap::new());
    for rows in rows.chunks(size) {
        let mut batch = Batch::default();
        for row in rows {
            let next = ids.len() as u32;
            batch.channels.push(*ids.entry(&row.topic).or_insert_with(|| {
                pieces.push(Piece::Channel(next, channel(&row.topic)));
                next
            }));
            batch.times_ns.push(row.time_ns);
            batch.sizes.push(row.data.len() as u32);
            batch.data.extend(&row.data);
        }
        pieces.push(Piece::Batch(batch));
    }
    pieces
}

impl Source for Pieces {
    fn rewind(&mut self) -> Result<(), Error> {
        self.next = 0;
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Piece>, Error> {
        self.next += 1;
        Ok(self.pieces.get(self.next - 1).cloned())
    }

    fn complete(&mut self, channel: Channel) -> Result<Channel, Error> {
        self.completed.push(channel.topic.clone());
        Ok(channel)
    }
}

/// Wants every payload but those of `/camera`.
#[derive(Debug, Default)]
pub struct Heard {
    pub channels: Vec<Channel>,
    pub rows: Vec<Row>,
    pub unstamped: Vec<Row>,
    /// Each with the number of rows before it.
    pub jumps: Vec<(usize, i64, i64)>,
    pub episodes: Vec<(usize, String)>,
    pub origin: Option<ClipOrigin>,
    pub bytes: usize,
    pub shares: Vec<f64>,
    pub restarted: bool,
    pub stop_after: Option<usize>,
    pub findings: Vec<Finding>,
}

impl Heard {
    pub fn text(&self) -> String {
        self.findings.iter().map(|finding| finding.text.clone() + "\n").collect()
    }
}

impl Sink for Heard {
    fn restart(&mut self) {
        *self = Self { restarted: true, stop_after: self.stop_after, ..Self::default() };
    }

    fn channel(&mut self, channel: &Channel) -> bool {
        self.channels.push(channel.clone());
        channel.topic != "/camera"
    }

    fn episode(&mut self, name: &str, _task: &str) {
        self.episodes.push((self.rows.len(), name.to_owned()));
    }

    fn origin(&mut self, origin: &ClipOrigin) {
        assert!(self.rows.is_empty());
        self.origin = Some(origin.clone());
    }

    fn jump_back(&mut self, from_ns: i64, to_ns: i64) {
        self.jumps.push((self.rows.len(), from_ns, to_ns));
    }

    fn message(&mut self, message: &Message) -> ControlFlow<()> {
        let at = Some(self.rows.len());
        let is_fresh = self.jumps.last().map(|jump| jump.0) == at || self.episodes.last().map(|start| start.0) == at;
        assert!(is_fresh || self.rows.last().is_none_or(|last| last.time_ns <= message.time_ns));
        self.rows.push(row(&self.channels[message.channel].topic, message.time_ns, message.data));
        self.bytes += message.size;
        if self.stop_after == Some(self.rows.len()) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn unstamped(&mut self, message: &Message) {
        self.unstamped.push(row(&self.channels[message.channel].topic, message.time_ns, message.data));
    }

    fn progress(&mut self, share: f64) -> ControlFlow<()> {
        self.shares.push(share);
        ControlFlow::Continue(())
    }
}

pub fn hear(source: &mut Pieces, options: &Options) -> Result<Heard, Error> {
    let mut heard = Heard::default();
    heard.findings = play(source, options, &mut heard)?;
    Ok(heard)
}

pub fn hear_file(bytes: &[u8]) -> Result<Heard, Error> {
    hear(&mut Pieces::files(&[bytes]), &OPTIONS)
}

pub fn hear_rows(rows: &[Row]) -> Heard {
    hear(&mut Pieces::new(batches(rows, 97)), &OPTIONS).unwrap()
}

/// `BACKTRAIL_SEEDS` makes the property tests longer.
pub fn seeds(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let count = std::env::var("BACKTRAIL_SEEDS").map_or(usual, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}
