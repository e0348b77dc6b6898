//! The fast path: holds back the latest blocks and merges them. Sorted input is only walked.

use std::collections::BTreeMap;

use backtrail_engine::message::Message;

use super::{JITTER_NS, LAG_NS, NEAR_ZERO_NS, Order, Outlet, by_clock, is_time};
use crate::block::{Block, Entry};
use crate::error::{Halt, proceed};
use crate::{Error, Options, Sink};

/// Less than `LAG_NS` is held back where that would take more than this. The latest block always stays.
const HELD_BYTES: usize = 32 << 20;
/// How many messages ahead of the sink payloads are asked into the cache.
const PREFETCH_AHEAD: usize = 12;

pub(crate) struct Streaming {
    options: Options,
    /// Sorted blocks and their next entry, by that entry's rank and then by file order.
    held: BTreeMap<(i64, u64), (Block, usize)>,
    held_bytes: usize,
    blocks: u64,
    newest_ns: i64,
    newest_by_channel_ns: Vec<i64>,
    /// The rank of the last message taken, and the time of the last one given out.
    previous_ns: i64,
    given_ns: i64,
    /// Unknown until a stamp other than zero is seen. Blocks wait for that in `undecided`.
    starts_near_zero: Option<bool>,
    undecided: Vec<Block>,
    refused_a_zero: bool,
}

impl Streaming {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            held: BTreeMap::new(),
            held_bytes: 0,
            blocks: 0,
            newest_ns: 0,
            newest_by_channel_ns: Vec::new(),
            previous_ns: 0,
            given_ns: 0,
            starts_near_zero: (!options.zero_is_a_time).then_some(false),
            undecided: Vec::new(),
            refused_a_zero: false,
        }
    }

    fn decide<S: Sink>(&mut self, starts_near_zero: bool, outlet: &mut Outlet<S>) -> Result<(), Halt> {
        self.starts_near_zero = Some(starts_near_zero);
        self.held_bytes = 0;
        std::mem::take(&mut self.undecided).into_iter().try_for_each(|block| self.hold(block, outlet))
    }

    fn hold<S: Sink>(&mut self, mut block: Block, outlet: &mut Outlet<S>) -> Result<(), Halt> {
        self.newest_by_channel_ns.resize(outlet.wanted.len(), 0);
        if !self.rank(&mut block.entries)? {
            block.entries.sort_by_key(|entry| entry.rank_ns);
        }
        if self.held_bytes > HELD_BYTES / 2 {
            block = without_unwanted(block, outlet);
        }
        if let Some(first) = block.entries.first() {
            self.blocks += 1;
            self.held_bytes += block.bytes();
            self.held.insert((first.rank_ns, self.blocks), (block, 0));
        }
        Ok(())
    }

    /// Gives each entry its rank, and returns whether they ascend.
    fn rank(&mut self, entries: &mut [Entry]) -> Result<bool, Halt> {
        let (mut previous_ns, mut newest_ns, mut earliest_ns) = (self.previous_ns, self.newest_ns, i64::MAX);
        let mut descents = 0;
        for (position, entry) in entries.iter_mut().enumerate() {
            let (time_ns, _) = by_clock(self.options.clock, entry.log_time_ns, entry.publish_time_ns);
            let channel_ns = &mut self.newest_by_channel_ns[entry.channel as usize];
            if is_time(time_ns) {
                if time_ns < *channel_ns - JITTER_NS {
                    return Err(Halt::Disorder);
                }
                *channel_ns = time_ns.max(*channel_ns);
                newest_ns = newest_ns.max(time_ns);
                earliest_ns = earliest_ns.min(time_ns);
            } else if time_ns != 0 || self.starts_near_zero != Some(true) {
                self.refused_a_zero |= time_ns == 0;
                (entry.stamped, entry.rank_ns) = (false, previous_ns);
                continue;
            } else if *channel_ns > 0 || newest_ns > LAG_NS || self.given_ns > 0 {
                // Whether a zero this late is a time takes the whole recording to tell.
                return Err(Halt::Disorder);
            }
            descents += usize::from(time_ns < previous_ns && position > 0);
            (entry.rank_ns, previous_ns) = (time_ns, time_ns);
        }
        if earliest_ns < self.given_ns {
            return Err(Halt::Disorder);
        }
        if self.options.zero_is_a_time && self.starts_near_zero == Some(false) && earliest_ns <= NEAR_ZERO_NS {
            if self.refused_a_zero {
                return Err(Halt::Disorder);
            }
            self.starts_near_zero = Some(true);
        }
        (self.previous_ns, self.newest_ns) = (previous_ns, newest_ns);
        Ok(descents == 0)
    }

    /// Gives out every message up to `horizon_ns`, and later ones while too much is held.
    fn release<S: Sink>(&mut self, horizon_ns: i64, outlet: &mut Outlet<S>) -> Result<(), Error> {
        loop {
            let is_full = self.held_bytes > HELD_BYTES && self.held.len() > 1;
            let horizon_ns = if is_full { i64::MAX } else { horizon_ns };
            let Some(first) = self.held.first_entry().filter(|first| first.key().0 <= horizon_ns) else {
                return Ok(());
            };
            let ((_, number), (block, mut next)) = first.remove_entry();
            // Of equal times, those of the earlier block go first.
            let rival_ns = self.held.keys().next().map(|&(rank_ns, rival)| rank_ns - i64::from(rival < number));
            let until_ns = horizon_ns.min(rival_ns.unwrap_or(i64::MAX));
            for entry in block.entries[next..].iter().take_while(|entry| entry.rank_ns <= until_ns) {
                if let Some(ahead) = block.entries.get(next + PREFETCH_AHEAD)
                    && outlet.wanted[ahead.channel as usize]
                {
                    ahead.prefetch(&block.data);
                }
                let channel = entry.channel as usize;
                let message = Message {
                    channel,
                    time_ns: by_clock(outlet.clock, entry.log_time_ns, entry.publish_time_ns).0,
                    log_time_ns: entry.log_time_ns,
                    publish_time_ns: entry.publish_time_ns,
                    size: entry.size as usize,
                    data: if outlet.wanted[channel] { entry.payload(&block.data) } else { &[] },
                };
                outlet.give(&message, entry.stamped)?;
                next += 1;
            }
            self.given_ns = self.given_ns.max(block.entries[next - 1].rank_ns);
            if let Some(entry) = block.entries.get(next) {
                self.held.insert((entry.rank_ns, number), (block, next));
            } else {
                self.held_bytes -= block.bytes();
                outlet.pool.give(block);
            }
        }
    }
}

impl Order for Streaming {
    fn take<S: Sink>(&mut self, block: Block, outlet: &mut Outlet<S>) -> Result<(), Halt> {
        if self.starts_near_zero.is_none() {
            let stamps = block.entries.iter().map(|at| by_clock(outlet.clock, at.log_time_ns, at.publish_time_ns).0);
            let Some(earliest_ns) = stamps.filter(|&stamp_ns| is_time(stamp_ns)).min() else {
                self.held_bytes += block.bytes();
                self.undecided.push(block);
                return if self.held_bytes > HELD_BYTES { Err(Halt::Disorder) } else { Ok(()) };
            };
            self.decide(earliest_ns <= NEAR_ZERO_NS, outlet)?;
        }
        self.hold(block, outlet)?;
        Ok(self.release(self.newest_ns - LAG_NS, outlet)?)
    }

    fn progress<S: Sink>(&mut self, share: f64, outlet: &mut Outlet<S>) -> Result<(), Error> {
        proceed(outlet.sink.progress(share))
    }

    fn flush<S: Sink>(&mut self, outlet: &mut Outlet<S>, _is_last: bool) -> Result<(), Halt> {
        if self.starts_near_zero.is_none() {
            self.decide(true, outlet)?;
        }
        self.release(i64::MAX, outlet)?;
        *self = Self::new(self.options);
        Ok(())
    }
}

/// Drops the payloads that the sink does not want where they are the bulk, so that camera images do not
/// shorten the time held back.
fn without_unwanted<S>(block: Block, outlet: &Outlet<S>) -> Block {
    let is_wanted = |entry: &&mut Entry| outlet.wanted[entry.channel as usize];
    let wanted_sizes = block.entries.iter().filter(|entry| outlet.wanted[entry.channel as usize]);
    let wanted_bytes: usize = wanted_sizes.map(|entry| entry.size as usize).sum();
    if wanted_bytes + size_of_val(&block.entries[..]) > block.bytes() / 2 {
        return block;
    }
    let mut slim = Block { data: Vec::with_capacity(wanted_bytes), entries: block.entries.clone(), has_zstd: false };
    for entry in slim.entries.iter_mut().filter(is_wanted) {
        let offset = slim.data.len() as u32;
        slim.data.extend_from_slice(entry.payload(&block.data));
        entry.offset = offset;
    }
    outlet.pool.give(block);
    slim
}
