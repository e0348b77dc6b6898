//! Plays a source to a sink: one streaming pass, and a second that sorts if the first meets disorder.

use std::collections::HashMap;
use std::path::Path;

use backtrail_engine::contract::Finding;
use backtrail_engine::message::{Channel, Clock};
use backtrail_engine::words::count;

use crate::block::{Block, Entry, Pool, ZSTD_MAGIC};
use crate::damage::Ledger;
use crate::error::{Halt, proceed};
use crate::order::{Order, Outlet, Sorting, Streaming};
use crate::reader::{self, Decompressor, Receiver};
use crate::{Batch, ClipOrigin, Error, Piece, Sink, Source};

/// Messages that were compressed one by one are passed on in blocks of about this size.
const EXPANDED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub clock: Clock,
    /// False where a stamp of zero always means that the message has no stamp.
    pub zero_is_a_time: bool,
}

/// Gives every message of `source` to `sink` in time order. Returns the source's findings, then the damage met.
pub fn play<S: Sink>(source: &mut dyn Source, options: &Options, sink: &mut S) -> Result<Vec<Finding>, Error> {
    let pool = Pool::default();
    let mut result = Pass::new(source, Streaming::new(*options), sink, options, &pool).run();
    if matches!(result, Err(Halt::Disorder)) {
        sink.restart();
        result = Pass::new(source, Sorting::new(*options), sink, options, &pool).run();
    }
    result.map_err(|halt| match halt {
        Halt::Error(error) => error,
        Halt::Disorder => unreachable!("sorting takes messages in any order"),
    })
}

struct Pass<'a, S, O> {
    source: &'a mut dyn Source,
    order: O,
    outlet: Outlet<'a, S>,
    /// Channels as the source gave them, and as it completed them.
    given: HashMap<Channel, u32>,
    announced: HashMap<Channel, u32>,
    is_cdr: Vec<bool>,
    batch_channels: HashMap<u32, u32>,
    ledger: Ledger,
    messages: u64,
    /// Payloads that start like zstd and do not decompress.
    undecompressed: usize,
    file_progress: (f64, f64),
}

impl<'a, S: Sink, O: Order> Pass<'a, S, O> {
    fn new(source: &'a mut dyn Source, order: O, sink: &'a mut S, options: &Options, pool: &'a Pool) -> Self {
        Self {
            source,
            order,
            outlet: Outlet { sink, wanted: Vec::new(), clock: options.clock, pool },
            given: HashMap::new(),
            announced: HashMap::new(),
            is_cdr: Vec::new(),
            batch_channels: HashMap::new(),
            ledger: Ledger::default(),
            messages: 0,
            undecompressed: 0,
            file_progress: (0.0, 1.0),
        }
    }

    fn run(mut self) -> Result<Vec<Finding>, Halt> {
        let mut findings = Vec::new();
        let mut any_whole_file = false;
        self.source.rewind()?;
        while let Some(piece) = self.source.next()? {
            match piece {
                Piece::Channel(id, channel) => {
                    let index = self.channel(channel)?;
                    self.batch_channels.insert(id, index);
                }
                Piece::Batch(batch) => {
                    let share = batch.progress;
                    let block = self.index(batch)?;
                    self.accept(block, share)?;
                }
                Piece::McapFile { path, progress, only } => {
                    let losses = self.ledger.losses();
                    self.file_progress = progress;
                    self.order.next_file();
                    reader::read(&path, only.as_deref(), self.outlet.pool, &mut self)?;
                    self.note_undecompressed(Some(&path));
                    any_whole_file |= self.ledger.losses() == losses;
                }
                Piece::Episode { name, task } => {
                    self.order.flush(&mut self.outlet, false)?;
                    self.outlet.sink.episode(&name, &task);
                }
                Piece::Finding(finding) => findings.push(finding),
            }
        }
        self.note_undecompressed(None);
        if let Some(error) = self.ledger.as_error().filter(|_| self.messages == 0 && !any_whole_file) {
            return Err(error.into());
        }
        self.order.flush(&mut self.outlet, true)?;
        proceed(self.outlet.sink.progress(1.0))?;
        findings.extend(self.ledger.findings());
        Ok(findings)
    }

    fn index(&self, batch: Batch) -> Result<Block, Error> {
        let refuse = |cause: &str| Error::Unreadable {
            path: None,
            problem: format!("after message {}, a batch {cause}. Report this as a fault of Backtrail.", self.messages),
        };
        let bytes: u64 = batch.sizes.iter().map(|&size| u64::from(size)).sum();
        let rows = batch.channels.len();
        if batch.times_ns.len() != rows || batch.sizes.len() != rows || bytes != batch.data.len() as u64 {
            return Err(refuse("has columns of different lengths"));
        }
        if bytes > u32::MAX.into() {
            return Err(refuse("is larger than 4 GiB"));
        }
        let mut block = Block { data: batch.data, ..self.outlet.pool.take() };
        let mut offset = 0;
        for ((id, time_ns), size) in batch.channels.iter().zip(batch.times_ns).zip(batch.sizes) {
            let channel = *self.batch_channels.get(id).ok_or_else(|| refuse("uses a channel that was not declared"))?;
            let entry = Entry::new(channel, time_ns, time_ns, offset, size as usize);
            block.has_zstd |= entry.payload(&block.data).starts_with(&ZSTD_MAGIC);
            block.entries.push(entry);
            offset += size as usize;
        }
        Ok(block)
    }

    fn accept(&mut self, block: Block, share: f64) -> Result<(), Halt> {
        self.messages += block.entries.len() as u64;
        if block.entries.is_empty() {
            self.outlet.pool.give(block);
        } else if block.has_zstd {
            self.expand(block)?;
        } else {
            self.order.take(block, &mut self.outlet)?;
        }
        Ok(self.order.progress(share.clamp(0.0, 1.0), &mut self.outlet)?)
    }

    /// Undoes rosbag2's compression by message. No CDR payload starts with zstd's magic.
    fn expand(&mut self, block: Block) -> Result<(), Halt> {
        let pool = self.outlet.pool;
        let (mut decompressor, mut plain) = (Decompressor::default(), Vec::new());
        let mut expanded = pool.take();
        for entry in &block.entries {
            let mut payload = entry.payload(&block.data);
            if self.is_cdr[entry.channel as usize] && payload.starts_with(&ZSTD_MAGIC) {
                if decompressor.payload(payload, &mut plain) {
                    payload = &plain;
                } else {
                    self.undecompressed += 1;
                }
            }
            if expanded.data.len() + payload.len() > EXPANDED_BYTES && !expanded.entries.is_empty() {
                self.order.take(std::mem::replace(&mut expanded, pool.take()), &mut self.outlet)?;
            }
            expanded.entries.push(Entry { offset: expanded.data.len() as u32, size: payload.len() as u32, ..*entry });
            expanded.data.extend_from_slice(payload);
        }
        pool.give(block);
        self.order.take(expanded, &mut self.outlet)
    }

    fn note_undecompressed(&mut self, path: Option<&Path>) {
        if self.undecompressed > 0 {
            let messages = count(std::mem::take(&mut self.undecompressed), "zstd-compressed message");
            let problem = format!("{messages} cannot be decoded, being corrupt or larger than 1 GiB");
            self.ledger.note_loss(path, problem, "Copy the recording again if a whole one exists");
        }
    }
}

impl<S: Sink, O: Order> Receiver for Pass<'_, S, O> {
    fn channel(&mut self, channel: Channel) -> Result<u32, Error> {
        if let Some(&index) = self.given.get(&channel) {
            return Ok(index);
        }
        let completed = self.source.complete(channel.clone())?;
        let index = *self.announced.entry(completed).or_insert_with_key(|completed| {
            self.outlet.wanted.push(self.outlet.sink.channel(completed));
            self.is_cdr.push(completed.message_encoding == "cdr");
            self.is_cdr.len() as u32 - 1
        });
        self.given.insert(channel, index);
        Ok(index)
    }

    fn origin(&mut self, origin: &ClipOrigin) {
        if self.messages == 0 {
            self.outlet.sink.origin(origin);
        }
    }

    fn block(&mut self, block: Block, share: f64) -> Result<(), Halt> {
        let (before, after) = self.file_progress;
        self.accept(block, before + (after - before) * share)
    }

    fn ledger(&mut self) -> &mut Ledger {
        &mut self.ledger
    }
}
