//! The slow path: spools an episode, splits it at its clock jumps, and sorts each stretch.

use backtrail_engine::message::Message;

use super::{Order, Outlet, Slot, by_clock, is_time, jumps, zeros};
use crate::block::Block;
use crate::error::{Halt, proceed};
use crate::spool::Spool;
use crate::{Error, MAX_SORTED_MESSAGES, Options, Sink};

/// The share of the progress that reading gets. Giving out the last episode gets the rest.
const READING_SHARE: f64 = 0.7;
const PROGRESS_MESSAGES: usize = 8192;

/// A message's place in the output. The fields are in the order in which they sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
pub(super) struct Place {
    pub stretch: u32,
    /// The time; for an unstamped message, that of the message before it.
    pub rank_ns: i64,
    pub position: u32,
}

pub(crate) struct Sorting {
    options: Options,
    slots: Vec<Slot>,
    spool: Spool,
    /// The positions at which a file starts.
    seams: Vec<u32>,
    share: f64,
}

impl Sorting {
    pub fn new(options: Options) -> Self {
        Self { options, slots: Vec::new(), spool: Spool::default(), seams: Vec::new(), share: 0.0 }
    }
}

impl Order for Sorting {
    fn take<S: Sink>(&mut self, block: Block, outlet: &mut Outlet<S>) -> Result<(), Halt> {
        if self.slots.len() + block.entries.len() > MAX_SORTED_MESSAGES {
            let problem = format!(
                "the recording is out of time order and has more than {MAX_SORTED_MESSAGES} messages, which is the \
                 limit for sorting. Split it, or give its files one at a time."
            );
            return Err(Error::Unreadable { path: None, problem }.into());
        }
        for entry in &block.entries {
            let (time_ns, other_ns) = by_clock(outlet.clock, entry.log_time_ns, entry.publish_time_ns);
            let is_wanted = outlet.wanted[entry.channel as usize];
            let offset = if is_wanted { self.spool.put(entry.payload(&block.data))? } else { 0 };
            self.slots.push(Slot { time_ns, other_ns, offset, size: entry.size, channel: entry.channel });
        }
        outlet.pool.give(block);
        Ok(())
    }

    fn next_file(&mut self) {
        self.seams.push(self.slots.len() as u32);
    }

    fn progress<S: Sink>(&mut self, share: f64, outlet: &mut Outlet<S>) -> Result<(), Error> {
        self.share = share * READING_SHARE;
        proceed(outlet.sink.progress(self.share))
    }

    fn flush<S: Sink>(&mut self, outlet: &mut Outlet<S>, is_last: bool) -> Result<(), Halt> {
        let (slots, mut spool) = (std::mem::take(&mut self.slots), std::mem::take(&mut self.spool));
        let mut places = jumps::stretches(&slots, &std::mem::take(&mut self.seams));
        places.sort_unstable();
        let share_left = if is_last { 1.0 - self.share } else { 0.0 };
        let (mut given, mut last_ns) = (0, None);
        for stretch in places.chunk_by_mut(|a, b| a.stretch == b.stretch) {
            let real_zeros =
                if self.options.zero_is_a_time { zeros::real(&slots, stretch, given == 0) } else { Vec::new() };
            let is_stamped = |position: u32| {
                is_time(slots[position as usize].time_ns) || real_zeros.binary_search(&position).is_ok()
            };
            let mut previous_ns = 0;
            for place in stretch.iter_mut() {
                if is_stamped(place.position) {
                    previous_ns = slots[place.position as usize].time_ns;
                }
                place.rank_ns = previous_ns;
            }
            stretch.sort_unstable();
            let first_ns = stretch.iter().find(|place| is_stamped(place.position)).map(|place| place.rank_ns);
            if let (Some(from_ns), Some(to_ns)) = (last_ns, first_ns) {
                outlet.sink.jump_back(from_ns, to_ns);
            }
            for place in stretch.iter() {
                let Slot { time_ns, other_ns, offset, size, channel } = slots[place.position as usize];
                let (log_time_ns, publish_time_ns) = by_clock(outlet.clock, time_ns, other_ns);
                let (channel, size, stamped) = (channel as usize, size as usize, is_stamped(place.position));
                let data = if outlet.wanted[channel] { spool.get(offset, size)? } else { &[] };
                outlet.give(&Message { channel, time_ns, log_time_ns, publish_time_ns, size, data }, stamped)?;
                last_ns = if stamped { Some(time_ns) } else { last_ns };
                given += 1;
                if given % PROGRESS_MESSAGES == 0 {
                    proceed(outlet.sink.progress(self.share + share_left * given as f64 / slots.len() as f64))?;
                }
            }
        }
        Ok(())
    }
}
