//! Walks a file's top-level records, cuts them into jobs, and finds its way back after damage.

use std::ops::Range;

use backtrail_engine::contract::Severity;
use mcap::records::op;

use super::anchors::{is_known, is_sane, may_anchor};
use super::input::Input;
use super::records::{CHUNK_PEEK_BYTES, ChunkHeader, Fields, MESSAGE_HEADER_BYTES, PREFIX_BYTES, declaration, fits};
use super::unpack::{Job, UNWRITTEN_ZEROS, trailing_zeros};
use crate::MAX_RECORD_BYTES;
use crate::block::{Block, Pool};
use crate::damage::Damage;

/// Records outside chunks are gathered into jobs of about this size.
const LOOSE_BYTES: usize = 1 << 20;
const MAX_BYTES: u64 = MAX_RECORD_BYTES as u64;
const CUT_SHORT: &str = "the file is cut short";

pub(super) enum Frame {
    Job(Job),
    Damage(Damage),
}

/// Takes each frame with the share of the file read so far, and returns `None` to stop the walk.
pub(super) type Emit<'a> = &'a mut dyn FnMut(Frame, f64) -> Option<()>;

pub(super) struct Framer<'a> {
    input: Input,
    pool: &'a Pool,
    emit: Emit<'a>,
    loose: Option<(u64, Block)>,
    has_chunk_without_crc: bool,
    /// Records from outside chunks were passed on, and only the data section's CRC covers those.
    has_loose: bool,
    /// The data section's CRC, if it does not match. Other damage would explain that.
    bad_crc: Option<Damage>,
}

/// `None` ends the walk: at the end of the file, or when told to.
type Step = Option<()>;

impl<'a> Framer<'a> {
    /// Returns the damage that only the data section's CRC shows.
    pub fn walk(input: Input, only: Option<&[Range<u64>]>, pool: &'a Pool, emit: Emit<'a>) -> Option<Damage> {
        let mut framer =
            Self { input, pool, emit, loose: None, has_chunk_without_crc: false, has_loose: false, bad_crc: None };
        match only {
            Some(ranges) => drop(framer.ranges(ranges)),
            None => while framer.record().is_some() {},
        }
        framer.flush();
        if let Some(failure) = framer.input.failure.take() {
            framer.damage(Damage::at(framer.input.offset, format!("reading failed: {failure}")));
        }
        framer.bad_crc
    }

    fn ranges(&mut self, ranges: &[Range<u64>]) -> Step {
        self.input.narrow(ranges.iter().map(|range| range.end.saturating_sub(range.start)).sum());
        for range in ranges {
            // Damage may have led past its start.
            if range.start > self.input.offset {
                self.input.leap(range.start)?;
            }
            while self.input.offset < range.end {
                self.record()?;
            }
        }
        Some(())
    }

    fn record(&mut self) -> Step {
        let offset = self.input.offset;
        let head = self.input.peek(0, CHUNK_PEEK_BYTES);
        let Some((opcode, length)) = Fields(head).prefix() else {
            let left = self.input.skip(PREFIX_BYTES as u64);
            self.damage(Damage::gap(offset, left, format!("{CUT_SHORT}: it has no footer")));
            return None;
        };
        match ChunkHeader::parse(head) {
            Some(header) if opcode == op::CHUNK => return self.chunk(header, length),
            // A message's payload could be anything, so only its being in a file of chunks gives it away.
            Some(header)
                if header.consistent && header.recognised && (opcode != op::MESSAGE || self.input.has_chunks) =>
            {
                self.damage(Damage::at(offset, "a chunk's opcode is corrupt"))?;
                return self.chunk(header, length);
            }
            _ => {}
        }
        match opcode {
            0 | op::CHUNK => self.resynchronise("a record is corrupt"),
            op::FOOTER if fits(length, 20) => self.footer(length),
            op::ATTACHMENT | op::MESSAGE_INDEX => self.pass_over(opcode, length),
            _ => self.loose_record(opcode, length),
        }
    }

    fn chunk(&mut self, header: ChunkHeader, length: u64) -> Step {
        let offset = self.input.offset;
        self.input.has_chunks = true;
        self.has_chunk_without_crc |= header.crc == 0;
        if header.consistent && length > MAX_BYTES {
            return self.resynchronise("a chunk is larger than the limit of 1 GiB");
        }
        if !header.consistent && header.compression.is_err() {
            return self.resynchronise("a chunk's header is corrupt");
        }
        // Where the lengths are in doubt, the chunk reaches to the next one.
        let stated = PREFIX_BYTES + length.min(MAX_BYTES) as usize;
        let is_exact = header.consistent && stated as u64 == header.header_bytes as u64 + header.packed_bytes;
        let end = if is_exact && self.input.record_follows(stated) {
            stated
        } else {
            let limit = if header.consistent { stated } else { MAX_RECORD_BYTES };
            self.input.anchor_within(header.header_bytes, limit).unwrap_or(limit)
        };
        let next = self.input.peek(end, PREFIX_BYTES);
        let (is_last, zeros_follow) = (trailing_zeros(next) == next.len(), !next.is_empty());
        let content = self.input.peek(header.header_bytes, end - header.header_bytes);
        let size = if header.consistent { header.packed_bytes.min(content.len() as u64) } else { content.len() as u64 };
        let packed = content[..size as usize].to_vec();
        let unfinished = !header.consistent && header.is_unfinished();
        let is_short = header.consistent && size < header.packed_bytes;
        let is_unwritten = trailing_zeros(&packed) >= if zeros_follow { 1 } else { UNWRITTEN_ZEROS };
        let cut = unfinished || (is_last && (is_short || is_unwritten));
        if !header.consistent && !unfinished {
            self.damage(Damage::at(offset, "a chunk's length is corrupt"))?;
        }
        self.input.skip(end as u64);
        self.flush()?;
        (self.emit)(Frame::Job(Job::Chunk { offset, header, packed, cut }), self.input.share())?;
        // The worker reports a chunk that lacks its end, and that covers the missing footer.
        (!(unfinished || is_short) || !self.input.peek(0, 1).is_empty()).then_some(())
    }

    fn loose_record(&mut self, opcode: u8, length: u64) -> Step {
        let size = PREFIX_BYTES + length.min(MAX_BYTES) as usize;
        if length > MAX_BYTES || !self.input.may_hold(size as u64) || self.input.peek(0, size).len() < size {
            return self.resynchronise("a record's length is corrupt or past the limit of 1 GiB");
        }
        let has_chunks = self.input.has_chunks;
        let body = self.input.peek(PREFIX_BYTES, length as usize);
        let is_index =
            body.get(2..).and_then(|rest| Fields(rest).u32()).map(|size| u64::from(size) + 6) == Some(length);
        let is_formed = match opcode {
            // A message index with one bit of its opcode changed would pass for these.
            op::MESSAGE | op::CHANNEL | op::SCHEMA if is_index && has_chunks && length % 16 == 6 => false,
            op::MESSAGE => body.len() >= MESSAGE_HEADER_BYTES,
            op::DATA_END => fits(length, 4),
            op::FOOTER => false,
            _ => declaration(opcode, body).is_some(),
        };
        if !is_formed || !(self.input.record_follows(size) || self.stands_alone(opcode, size)) {
            return self.resynchronise("a record is corrupt");
        }
        if opcode == op::DATA_END {
            self.check_data_section();
        }
        if matches!(opcode, op::MESSAGE | op::SCHEMA | op::CHANNEL | op::METADATA | op::STATISTICS | op::DATA_END) {
            let (_, block) = self.loose.get_or_insert_with(|| (self.input.offset, self.pool.take()));
            block.data.extend_from_slice(self.input.peek(0, size));
        }
        self.input.skip(size as u64);
        if self.loose.as_ref().is_some_and(|(_, block)| block.data.len() >= LOOSE_BYTES) {
            self.flush()?;
        }
        Some(())
    }

    /// Whether a record is sound although what follows it is not.
    fn stands_alone(&mut self, opcode: u8, size: usize) -> bool {
        let next = self.input.peek(size, PREFIX_BYTES);
        let is_unwritten = next.iter().all(|&byte| byte == 0);
        // One corrupt field leaves the other as it was. A wrong length here would leave neither.
        let half_sound = Fields(next).prefix().is_some_and(|(opcode, length)| is_known(opcode) || is_sane(length));
        let payload = size.saturating_sub(PREFIX_BYTES + MESSAGE_HEADER_BYTES);
        let zeros = trailing_zeros(self.input.peek(0, size));
        let sound = if is_unwritten { zeros < payload.clamp(9, UNWRITTEN_ZEROS) } else { half_sound };
        is_known(opcode) && (sound || opcode != op::MESSAGE) && self.input.anchor_within(1, size).is_none()
    }

    fn check_data_section(&mut self) {
        let stated = Fields(self.input.peek(PREFIX_BYTES, 4)).u32().unwrap_or(0);
        if stated == 0 || stated == self.input.crc() {
            return;
        }
        let (severity, cause) = if self.has_chunk_without_crc {
            // The `mcap` crate writes a wrong one when chunk CRCs are turned off.
            (Severity::Warning, "the data section fails its CRC, as it also does in sound files of some writers")
        } else if self.has_loose || self.loose.is_some() {
            (Severity::Loss, "the data section fails its CRC, so some message may be wrong")
        } else {
            (Severity::Warning, "the data section fails its CRC, although every chunk passes its own")
        };
        self.bad_crc = Some(Damage { severity, ..Damage::at(self.input.offset, cause) });
    }

    /// Skips a record of any size without holding it, if its own fields bear out its length.
    fn pass_over(&mut self, opcode: u8, length: u64) -> Step {
        let head = self.input.peek(PREFIX_BYTES, 1 << 16);
        let mut fields = Fields(head);
        let content = if opcode == op::MESSAGE_INDEX {
            fields.u16().and_then(|_| fields.u32()).map(u64::from)
        } else {
            let named = fields.take(16).and_then(|_| fields.bytes()).and_then(|_| fields.bytes());
            named.and_then(|_| fields.u64()?.checked_add(4))
        };
        let needed = content.and_then(|content| content.checked_add((head.len() - fields.0.len()) as u64));
        let Some(needed) = needed.filter(|&needed| fits(length, needed)) else {
            return self.resynchronise("a record is corrupt");
        };
        let (offset, size) = (self.input.offset, PREFIX_BYTES as u64 + needed);
        let mut skipped = self.input.skip(size);
        if let Some(ahead) = self.input.anchor_within(0, (length - needed) as usize) {
            self.input.skip(ahead as u64);
            return self.damage(Damage::at(offset, "a record's length is corrupt"));
        }
        skipped += self.input.skip(length - needed);
        if skipped < PREFIX_BYTES as u64 + length {
            return self.damage(Damage::gap(offset, skipped, CUT_SHORT)).and(None);
        }
        Some(())
    }

    fn footer(&mut self, length: u64) -> Step {
        let (offset, size) = (self.input.offset, PREFIX_BYTES + length as usize);
        if self.input.peek(size, mcap::MAGIC.len()) != mcap::MAGIC {
            return self.resynchronise("the footer is corrupt");
        }
        let end = offset + self.input.skip((size + mcap::MAGIC.len()) as u64);
        match self.input.skip(u64::MAX) {
            0 => None,
            left => self.damage(Damage::gap(end, left, "the file goes on after its footer")).and(None),
        }
    }

    /// Skips to the next place where records can be trusted again.
    fn resynchronise(&mut self, cause: &str) -> Step {
        let offset = self.input.offset;
        let first = Fields(self.input.peek(0, PREFIX_BYTES)).prefix();
        let mut only_zeros = true;
        loop {
            let ahead = self.input.peek(0, 4096);
            if ahead.is_empty() {
                break;
            }
            let step = 1 + ahead[1..].iter().take_while(|&&byte| !may_anchor(byte)).count();
            only_zeros &= ahead[..step].iter().all(|&byte| byte == 0);
            self.input.skip(step as u64);
            if self.input.is_anchor(0) {
                return self.damage(Damage::gap(offset, self.input.offset - offset, cause));
            }
        }
        let lost = self.input.offset - offset;
        let cause = match first {
            _ if only_zeros => format!("{CUT_SHORT}: it ends in zeros and has no footer"),
            Some((op::FOOTER, _)) if lost < 37 => format!("{CUT_SHORT} in its footer"),
            Some((opcode, length)) if is_known(opcode) && is_sane(length) && lost < length + PREFIX_BYTES as u64 => {
                CUT_SHORT.to_owned()
            }
            _ => format!("{cause}, and nothing after it can be read"),
        };
        self.damage(Damage::gap(offset, lost, cause)).and(None)
    }

    fn flush(&mut self) -> Step {
        let Some((offset, records)) = self.loose.take() else { return Some(()) };
        self.has_loose = true;
        (self.emit)(Frame::Job(Job::Loose { offset, records }), self.input.share())
    }

    fn damage(&mut self, damage: Damage) -> Step {
        self.flush()?;
        (self.emit)(Frame::Damage(damage), self.input.share())
    }
}
