//! Tells where a record really starts, when lengths cannot be trusted.

use mcap::records::op;

use super::input::Input;
use super::records::{CHUNK_PEEK_BYTES, ChunkHeader, Fields, MAX_PADDING_BYTES, MESSAGE_HEADER_BYTES, PREFIX_BYTES};
use crate::MAX_RECORD_BYTES;

impl Input {
    /// Whether the bytes from `ahead` on could be a record, or are the end of the file.
    pub fn record_follows(&mut self, ahead: usize) -> bool {
        match Fields(self.peek(ahead, PREFIX_BYTES)).prefix() {
            Some((op::CHUNK, 0 | u64::MAX)) => true,
            Some((opcode, length)) if is_known(opcode) => length > 0 && length < 1 << 36,
            // Anything may look like a private record, so the record after it has to bear it out.
            Some((opcode, length)) if opcode != 0 && length < 1 << 24 => {
                let after = Fields(self.peek(ahead + PREFIX_BYTES + length as usize, PREFIX_BYTES)).prefix();
                after.is_some_and(|(opcode, length)| opcode != 0 && length < 1 << 36)
            }
            Some(_) => false,
            None => self.peek(ahead - 1, 1).len() == 1,
        }
    }

    pub fn anchor_within(&mut self, mut ahead: usize, limit: usize) -> Option<usize> {
        while ahead < limit {
            let bytes = self.peek(ahead, 4096.min(limit - ahead));
            match bytes.iter().position(|&byte| may_anchor(byte)) {
                None if bytes.is_empty() => break,
                None => ahead += bytes.len(),
                Some(found) if self.is_anchor(ahead + found) => return Some(ahead + found),
                Some(found) => ahead += found + 1,
            }
        }
        None
    }

    /// Whether a record starts here beyond reasonable doubt.
    pub fn is_anchor(&mut self, ahead: usize) -> bool {
        let head = self.peek(ahead, CHUNK_PEEK_BYTES);
        match Fields(head).prefix() {
            Some((op::CHUNK, _)) => {
                ChunkHeader::parse(head).is_some_and(|header| header.consistent && header.recognised)
            }
            Some((op::DATA_END, length @ 4..=MAX_PADDING_BYTES)) => {
                let next = ahead + PREFIX_BYTES + length as usize;
                self.chain_follows(next, |opcode| is_known(opcode) && !matches!(opcode, op::MESSAGE | op::CHUNK))
            }
            // In a file of chunks, these would be the unchecked inside of one.
            Some((op::MESSAGE | op::CHANNEL | op::SCHEMA, _)) if !self.has_chunks => {
                self.chain_follows(ahead, is_known)
            }
            _ => false,
        }
    }

    /// Whether four records of the expected kinds follow one another from here, or fewer and the footer.
    fn chain_follows(&mut self, mut ahead: usize, expected: fn(u8) -> bool) -> bool {
        for _ in 0..4 {
            let Some((opcode, length)) = Fields(self.peek(ahead, PREFIX_BYTES)).prefix() else { return false };
            let least = if opcode == op::MESSAGE { MESSAGE_HEADER_BYTES as u64 } else { 4 };
            if !expected(opcode) || !(least..1 << 26).contains(&length) {
                return false;
            }
            ahead += PREFIX_BYTES + length as usize;
            if !self.may_hold(ahead as u64) {
                return false;
            }
            if opcode == op::FOOTER {
                return self.peek(ahead, mcap::MAGIC.len()) == mcap::MAGIC;
            }
        }
        true
    }
}

pub(super) fn is_known(opcode: u8) -> bool {
    (op::HEADER..=op::DATA_END).contains(&opcode)
}

pub(super) fn is_sane(length: u64) -> bool {
    (1..=MAX_RECORD_BYTES as u64).contains(&length)
}

pub(super) fn may_anchor(byte: u8) -> bool {
    matches!(byte, op::SCHEMA..=op::CHUNK | op::DATA_END)
}
