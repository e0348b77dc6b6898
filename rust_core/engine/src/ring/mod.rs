//! The last minute of every topic, in fixed memory that is overwritten in place.
//!
//! Each channel has a lane of its own. When memory is short, messages that no clip can want go first, then the
//! oldest of the bulkiest lane, so a camera shortens its own window and not that of the control topics.
//!
//! ```
//! use backtrail_engine::ring::{Horizons, Ring, Stamps};
//!
//! let mut ring = Ring::new(1 << 20).unwrap();
//! let lane = ring.add_lane(true);
//! assert!(ring.push(lane, Stamps { ring_ns: 5, log_ns: 5, publish_ns: 5 }, b"stop", Horizons::default()));
//! let (mut data, record) = (Vec::new(), ring.first(lane).unwrap());
//! assert!(ring.copy(lane, &record, &mut data));
//! assert_eq!(data, b"stop");
//! ```

mod pages;

use pages::{Cursor, PAGE, Pages};

const HEADER: usize = 40;
/// A lane whose messages are larger than this on average carries images, clouds or maps.
const BULKY_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamps {
    /// The message's time on a clock that never jumps back.
    pub ring_ns: i64,
    pub log_ns: i64,
    pub publish_ns: i64,
}

/// Both are on the ring's clock. A lane keeps its last message from before either, as the value then in force.
#[derive(Clone, Copy, Debug, Default)]
pub struct Horizons {
    /// A clip may want anything from here on.
    pub wanted_ns: i64,
    /// Earlier messages go even when there is room, so that a quiet robot touches little memory.
    pub kept_ns: i64,
}

/// One message in a lane. It may have been overwritten since.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub stamps: Stamps,
    /// Counts through all lanes, in the order of arrival.
    pub number: u64,
    size: usize,
    start: u64,
    payload: Cursor,
    end: Cursor,
}

#[derive(Debug, Default)]
pub struct Lane {
    /// Its first record and its end, once it has a page.
    span: Option<(Cursor, Cursor)>,
    records: u64,
    /// The config names its topic.
    is_named: bool,
    /// The latest message that is gone, and the latest that went while a clip could still want it.
    pub gone_ns: Option<i64>,
    pub overwritten_ns: Option<i64>,
    pub overwritten: u64,
}

impl Lane {
    /// How readily it gives up memory. A lone message is a latched one, and goes last.
    fn burden(&self) -> u64 {
        let bytes = self.span.map_or(0, |(start, end)| end.at - start.at);
        match self.records {
            0 | 1 => self.records,
            records if bytes / records > BULKY_BYTES => bytes * 64,
            _ if self.is_named => bytes,
            _ => bytes * 4,
        }
    }

    fn lose(&mut self, ring_ns: i64, horizons: Horizons) {
        self.gone_ns = self.gone_ns.max(Some(ring_ns));
        if ring_ns >= horizons.wanted_ns {
            self.overwritten += 1;
            self.overwritten_ns = self.overwritten_ns.max(Some(ring_ns));
        }
    }
}

pub struct Ring {
    pages: Pages,
    lanes: Vec<Lane>,
    pushed: u64,
}

impl Ring {
    /// `None` when the system does not have that much memory.
    pub fn new(capacity_bytes: usize) -> Option<Self> {
        Some(Self { pages: Pages::new(capacity_bytes)?, lanes: Vec::new(), pushed: 0 })
    }

    pub fn add_lane(&mut self, is_named: bool) -> usize {
        self.lanes.push(Lane { is_named, ..Lane::default() });
        self.lanes.len() - 1
    }

    pub fn lane(&self, lane: usize) -> &Lane {
        &self.lanes[lane]
    }

    pub fn used_bytes(&self) -> usize {
        (self.pages.count() - self.pages.free) * PAGE
    }

    /// Returns false for a message that cannot fit, which counts as overwritten.
    pub fn push(&mut self, lane: usize, stamps: Stamps, data: &[u8], horizons: Horizons) -> bool {
        while self.spare_since(lane).is_some_and(|since_ns| since_ns < horizons.kept_ns) {
            self.pop(lane, horizons);
        }
        let (span, length) = (self.lanes[lane].span, HEADER + data.len());
        let needed = span.map_or(1 + length / PAGE, |(_, end)| end.pages_for(length));
        while self.pages.free < needed {
            // One message may not empty the ring for all the others.
            match self.victim(horizons).filter(|_| needed <= self.pages.count() / 2) {
                Some(victim) => {
                    let free = self.pages.free;
                    while self.pop(victim, horizons) && self.pages.free == free && self.may_lose_more(victim, horizons)
                    {
                    }
                }
                None => {
                    self.lanes[lane].lose(stamps.ring_ns, horizons);
                    return false;
                }
            }
        }
        let words = [stamps.ring_ns, stamps.log_ns, stamps.publish_ns, self.pushed as i64, data.len() as i64];
        let lane = &mut self.lanes[lane];
        let (_, end) = lane.span.get_or_insert_with(|| {
            let start = self.pages.begin();
            (start, start)
        });
        self.pages.write(end, words.map(i64::to_ne_bytes).as_flattened());
        self.pages.write(end, data);
        lane.records += 1;
        self.pushed += 1;
        true
    }

    /// The time of a lane's second message: from then on, the first is no longer in force.
    fn spare_since(&self, lane: usize) -> Option<i64> {
        Some(self.after(lane, &self.first(lane)?)?.stamps.ring_ns)
    }

    /// Small messages go a page at a time, which spares a search for each, but only while they are spare.
    fn may_lose_more(&self, lane: usize, horizons: Horizons) -> bool {
        self.spare_since(lane).is_some_and(|since_ns| since_ns < horizons.wanted_ns)
    }

    fn victim(&self, horizons: Horizons) -> Option<usize> {
        let lanes = 0..self.lanes.len();
        let spare = lanes.clone().filter_map(|lane| Some((self.spare_since(lane)?, lane))).min();
        let spare = spare.filter(|(since_ns, _)| *since_ns < horizons.wanted_ns).map(|(_, lane)| lane);
        spare.or_else(|| {
            lanes.filter(|&lane| self.lanes[lane].records > 0).max_by_key(|&lane| self.lanes[lane].burden())
        })
    }

    fn pop(&mut self, index: usize, horizons: Horizons) -> bool {
        let (Some(record), lane) = (self.first(index), &mut self.lanes[index]) else { return false };
        lane.span.iter_mut().for_each(|(start, _)| self.pages.release(start, record.end));
        lane.records -= 1;
        lane.lose(record.stamps.ring_ns, horizons);
        true
    }

    fn record(&self, lane: usize, mut cursor: Cursor) -> Option<Record> {
        let start = cursor.at;
        self.lanes[lane].span.filter(|(_, end)| start < end.at)?;
        let (mut words, mut filled) = ([[0; 8]; HEADER / 8], 0);
        self.pages.read(&mut cursor, HEADER, |part| {
            words.as_flattened_mut()[filled..][..part.len()].copy_from_slice(part);
            filled += part.len();
        });
        let [ring_ns, log_ns, publish_ns, number, size] = words.map(i64::from_ne_bytes);
        let (payload, size) = (cursor, size as usize);
        self.pages.read(&mut cursor, size, |_| {});
        Some(Record {
            stamps: Stamps { ring_ns, log_ns, publish_ns },
            number: number as u64,
            size,
            start,
            payload,
            end: cursor,
        })
    }

    fn holds(&self, lane: usize, record: &Record) -> bool {
        self.lanes[lane].span.is_some_and(|(start, _)| start.at <= record.start)
    }

    pub fn first(&self, lane: usize) -> Option<Record> {
        self.record(lane, self.lanes[lane].span?.0)
    }

    /// The next message that is still there.
    pub fn after(&self, lane: usize, record: &Record) -> Option<Record> {
        if self.holds(lane, record) { self.record(lane, record.end) } else { self.first(lane) }
    }

    /// Returns false if the message has been overwritten.
    pub fn copy(&self, lane: usize, record: &Record, data: &mut Vec<u8>) -> bool {
        data.clear();
        let held = self.holds(lane, record);
        self.pages
            .read(&mut record.payload.clone(), if held { record.size } else { 0 }, |part| data.extend_from_slice(part));
        held
    }
}
