//! The layout of MCAP's records. The `mcap` crate's parser is not used: it allocates what a length field claims.

use std::collections::BTreeMap;

use backtrail_engine::message::Channel;
use mcap::records::op;

use crate::ClipOrigin;
use crate::block::{Block, Entry, ZSTD_MAGIC};

/// An opcode and a length.
pub(super) const PREFIX_BYTES: usize = 9;
pub(super) const MESSAGE_HEADER_BYTES: usize = 22;
/// Enough for a chunk's header and the magic of its content.
pub(super) const CHUNK_PEEK_BYTES: usize = 96;
/// Later versions of the format may append fields to a record. More than this is taken for a corrupt length.
pub(super) const MAX_PADDING_BYTES: u64 = 256;
const LZ4_MAGIC: [u8; 4] = [0x04, 0x22, 0x4d, 0x18];

/// Reads fields off the front of a record.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*head)
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline]
    pub fn prefix(&mut self) -> Option<(u8, u64)> {
        Some((self.array::<1>()?[0], self.u64()?))
    }

    #[inline]
    pub fn take(&mut self, size: u64) -> Option<&'a [u8]> {
        let (head, rest) = self.0.split_at_checked(size.try_into().ok()?)?;
        self.0 = rest;
        Some(head)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let size = self.u32()?;
        self.take(size.into())
    }

    fn text(&mut self) -> Option<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    fn map(&mut self) -> Option<BTreeMap<String, String>> {
        let (mut pairs, mut map) = (Fields(self.bytes()?), BTreeMap::new());
        while !pairs.0.is_empty() {
            map.insert(pairs.text()?, pairs.text()?);
        }
        Some(map)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compression {
    None,
    Zstd,
    Lz4,
}

#[derive(Clone, Debug)]
pub(super) struct ChunkHeader {
    pub plain_bytes: u64,
    pub crc: u32,
    /// The error is the name of one that is not known.
    pub compression: Result<Compression, String>,
    pub packed_bytes: u64,
    /// From the opcode to the content.
    pub header_bytes: usize,
    /// The record's length agrees with the content's.
    pub consistent: bool,
    /// The content starts as its compression requires, which chance does not bring about.
    pub recognised: bool,
}

impl ChunkHeader {
    /// `record` starts at the opcode, which is not looked at.
    pub fn parse(record: &[u8]) -> Option<Self> {
        let mut fields = Fields(record);
        let (_, length) = fields.prefix()?;
        fields.take(16)?;
        let (plain_bytes, crc, name, packed_bytes) = (fields.u64()?, fields.u32()?, fields.bytes()?, fields.u64()?);
        let header_bytes = record.len() - fields.0.len();
        let (compression, recognised) = match name {
            b"" => {
                let first = fields.prefix().filter(|&(_, length)| length > 0 && length < packed_bytes);
                let is_record = matches!(first, Some((op::SCHEMA | op::CHANNEL | op::MESSAGE, _)));
                (Ok(Compression::None), is_record && plain_bytes == packed_bytes)
            }
            b"zstd" => (Ok(Compression::Zstd), fields.0.starts_with(&ZSTD_MAGIC)),
            b"lz4" => (Ok(Compression::Lz4), fields.0.starts_with(&LZ4_MAGIC)),
            _ => (Err(String::from_utf8_lossy(name).into_owned()), false),
        };
        let consistent = fits(length, packed_bytes.saturating_add((header_bytes - PREFIX_BYTES) as u64));
        Some(Self { plain_bytes, crc, compression, packed_bytes, header_bytes, consistent, recognised })
    }

    /// Writers that patch the header afterwards leave one of these in it when they are killed.
    pub fn is_unfinished(&self) -> bool {
        matches!(self.packed_bytes, 0 | u64::MAX) && matches!(self.plain_bytes, 0 | u64::MAX)
    }
}

/// Whether a record's length agrees with the bytes that its fields take.
pub(super) fn fits(length: u64, needed: u64) -> bool {
    length < 1 << 56 && length.checked_sub(needed).is_some_and(|padding| padding <= MAX_PADDING_BYTES)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Schema {
    pub name: String,
    pub encoding: String,
    pub data: Vec<u8>,
}

/// A record, other than a message, that the reader acts on.
#[derive(Debug)]
pub(super) enum Declaration {
    Schema(u16, Schema),
    /// The channel's schema fields are still empty.
    Channel {
        id: u16,
        schema_id: u16,
        channel: Channel,
    },
    Origin(ClipOrigin),
    MessageCount(u64),
    DataEnd,
}

/// `None` for a malformed record, and `Some(None)` for one that is of no use here.
pub(super) fn declaration(opcode: u8, body: &[u8]) -> Option<Option<Declaration>> {
    let mut fields = Fields(body);
    Some(match opcode {
        op::SCHEMA => {
            let (id, name, encoding) = (fields.u16()?, fields.text()?, fields.text()?);
            Some(Declaration::Schema(id, Schema { name, encoding, data: fields.bytes()?.to_vec() }))
        }
        op::CHANNEL => {
            let (id, schema_id, topic, message_encoding) =
                (fields.u16()?, fields.u16()?, fields.text()?, fields.text()?);
            let channel = Channel { topic, message_encoding, metadata: fields.map()?, ..Channel::default() };
            Some(Declaration::Channel { id, schema_id, channel })
        }
        op::METADATA if fields.bytes()? == ClipOrigin::RECORD.as_bytes() => {
            ClipOrigin::from_metadata(&fields.map()?).map(Declaration::Origin)
        }
        op::STATISTICS => Some(Declaration::MessageCount(fields.u64()?)),
        op::DATA_END => Some(Declaration::DataEnd),
        _ => None,
    })
}

/// Lists the records in `block.data`; each declaration comes with the number of messages before it.
/// Returns how many bytes are whole records. `reach` is told each offset before it is read.
pub(super) fn index(
    block: &mut Block,
    declarations: &mut Vec<(usize, Declaration)>,
    mut reach: impl FnMut(&[u8], usize),
) -> usize {
    let mut whole = 0;
    let mut rest = Fields(&block.data);
    let mut next = || {
        reach(&block.data, block.data.len() - rest.0.len());
        let (opcode, length) = rest.prefix()?;
        let body = rest.take(length)?;
        let end = block.data.len() - rest.0.len();
        if opcode == op::MESSAGE {
            let mut fields = Fields(body);
            let (channel, _sequence, log_time, publish_time) =
                (fields.u16()?, fields.u32()?, fields.u64()?, fields.u64()?);
            let size = fields.0.len();
            block.has_zstd |= fields.0.starts_with(&ZSTD_MAGIC);
            block.entries.push(Entry::new(channel.into(), log_time as i64, publish_time as i64, end - size, size));
        } else if opcode == 0 {
            return None;
        } else if let Some(declared) = declaration(opcode, body)? {
            declarations.push((block.entries.len(), declared));
        }
        Some(end)
    };
    while let Some(end) = next() {
        whole = end;
    }
    whole
}
