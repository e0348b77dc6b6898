//! A worker's job: decompress, check and index one chunk.

use std::io::Read;

use backtrail_engine::words::{count, quoted};

use super::records::{self, ChunkHeader, Compression, Declaration};
use crate::MAX_RECORD_BYTES;
use crate::block::{Block, Pool};
use crate::damage::Damage;

/// A claimed size is believed up to this. Past it, the buffer grows with what really decompresses.
const TRUSTED_BYTES: u64 = 8 << 20;
const HASH_AHEAD_BYTES: usize = 16 << 10;
/// A cut chunk that ends in this many zeros ends in space that was allotted and never written.
pub(super) const UNWRITTEN_ZEROS: usize = 64;

pub(super) enum Job {
    /// Whole records from outside any chunk.
    Loose { offset: u64, records: Block },
    Chunk {
        offset: u64,
        header: ChunkHeader,
        packed: Vec<u8>,
        /// The writer never finished it, so its whole messages count although no CRC vouches for them.
        cut: bool,
    },
}

#[derive(Default)]
pub(super) struct Unpacked {
    pub offset: u64,
    pub block: Block,
    pub declarations: Vec<(usize, Declaration)>,
    /// It lies after the block's messages.
    pub damage: Option<Damage>,
}

#[derive(Default)]
pub(crate) struct Decompressor(zstd::bulk::Decompressor<'static>);

impl Decompressor {
    /// Decompresses one zstd payload into `plain`, and returns whether it was whole.
    pub fn payload(&mut self, packed: &[u8], plain: &mut Vec<u8>) -> bool {
        let claimed = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
        if self.at_once(packed, claimed.unwrap_or(0), plain) {
            return true;
        }
        stream(Compression::Zstd, packed, MAX_RECORD_BYTES as u64 + 1, plain) && plain.len() <= MAX_RECORD_BYTES
    }

    /// Faster than streaming, which copies everything out of a window.
    fn at_once(&mut self, packed: &[u8], claimed: u64, plain: &mut Vec<u8>) -> bool {
        plain.clear();
        if claimed > TRUSTED_BYTES.max(plain.capacity() as u64) {
            return false;
        }
        if claimed > plain.capacity() as u64 {
            // Chunks differ a little in size, and the slack lets this buffer take the next one.
            *plain = Vec::with_capacity((claimed + claimed / 16) as usize);
        }
        self.0.decompress_to_buffer(packed, plain).is_ok()
    }

    pub(super) fn unpack(&mut self, job: Job, pool: &Pool) -> Unpacked {
        let (offset, header, mut packed, cut) = match job {
            Job::Loose { offset, records } => return indexed(offset, records, |_, _| {}),
            Job::Chunk { offset, header, packed, cut } => (offset, header, packed, cut),
        };
        let mut block = pool.take();
        let cause = match self.whole(&header, &packed, &mut block.data) {
            Ok(()) if header.crc == 0 => return indexed(offset, block, |_, _| {}),
            Ok(()) => {
                let (unpacked, crc) = indexed_with_crc(offset, block);
                if crc == header.crc {
                    return unpacked;
                }
                block = Block { data: unpacked.block.data, ..Block::default() };
                "a chunk fails its CRC".to_owned()
            }
            Err(cause) => cause,
        };
        match header.compression {
            Ok(compression) if cut => {
                let zeros = trailing_zeros(&packed);
                if zeros >= UNWRITTEN_ZEROS || packed.len() as u64 == header.packed_bytes {
                    packed.truncate(packed.len() - zeros);
                }
                stream(compression, &packed, MAX_RECORD_BYTES as u64, &mut block.data);
                let mut unpacked = indexed(offset, block, |_, _| {});
                let saved = count(unpacked.block.entries.len(), "whole message");
                let cause = format!("the file is cut short in a chunk, which gave {saved}; the rest of it is lost");
                unpacked.damage = Some(Damage::gap(offset, 0, cause));
                unpacked
            }
            _ => {
                let damage = Damage::gap(offset, (header.header_bytes + packed.len()) as u64, cause);
                Unpacked { offset, block, declarations: Vec::new(), damage: Some(damage) }
            }
        }
    }

    fn whole(&mut self, header: &ChunkHeader, packed: &[u8], plain: &mut Vec<u8>) -> Result<(), String> {
        let unknown = |name: &String| format!("a chunk is compressed with {}, not with zstd or lz4", quoted(name));
        let compression = *header.compression.as_ref().map_err(unknown)?;
        if header.plain_bytes > MAX_RECORD_BYTES as u64 {
            return Err(format!("a chunk claims {} bytes, past the limit of 1 GiB", header.plain_bytes));
        }
        let is_short = (packed.len() as u64) < header.packed_bytes;
        if (header.consistent && is_short) || (!header.consistent && header.is_unfinished()) {
            return Err("a chunk lacks its end".to_owned());
        }
        if compression != Compression::Zstd || !self.at_once(packed, header.plain_bytes, plain) {
            // One byte more shows a size that is too small. Where the content's end is not known, others' bytes follow.
            let ended = stream(compression, packed, header.plain_bytes + u64::from(header.consistent), plain);
            if !ended && header.crc == 0 {
                return Err("a chunk does not decompress".to_owned());
            }
        }
        if plain.len() as u64 != header.plain_bytes {
            return Err("a chunk does not decompress to its stated size".to_owned());
        }
        Ok(())
    }
}

/// Leaves in `plain` what decompresses, up to `limit` bytes. Returns false after an error.
fn stream(compression: Compression, mut packed: &[u8], limit: u64, plain: &mut Vec<u8>) -> bool {
    plain.clear();
    match compression {
        Compression::None => packed.take(limit).read_to_end(plain).is_ok(),
        Compression::Zstd => {
            zstd::Decoder::with_buffer(packed).and_then(|decoder| decoder.take(limit).read_to_end(plain)).is_ok()
        }
        Compression::Lz4 => {
            // The decoder stops after each frame.
            while !packed.is_empty() && (plain.len() as u64) < limit {
                let (before, room) = (packed.len(), limit - plain.len() as u64);
                let frame = lz4::Decoder::new(&mut packed).and_then(|decoder| decoder.take(room).read_to_end(plain));
                if frame.is_err() || packed.len() == before {
                    return false;
                }
            }
            true
        }
    }
}

/// Hashing runs just ahead of indexing, which then finds each record's header in the first-level cache.
fn indexed_with_crc(offset: u64, block: Block) -> (Unpacked, u32) {
    let (mut hasher, mut hashed) = (crc32fast::Hasher::new(), 0);
    let unpacked = indexed(offset, block, |data, reached| {
        if reached >= hashed {
            let end = data.len().min(reached + HASH_AHEAD_BYTES);
            hasher.update(&data[hashed..end]);
            hashed = end;
        }
    });
    hasher.update(&unpacked.block.data[hashed..]);
    (unpacked, hasher.finalize())
}

fn indexed(offset: u64, mut block: Block, reach: impl FnMut(&[u8], usize)) -> Unpacked {
    let mut declarations = Vec::new();
    let whole = records::index(&mut block, &mut declarations, reach);
    let lost = (block.data.len() - whole) as u64;
    let damage = (lost > 0).then(|| Damage::gap(offset, lost, "a chunk holds a malformed record"));
    Unpacked { offset, block, declarations, damage }
}

pub(super) fn trailing_zeros(bytes: &[u8]) -> usize {
    bytes.iter().rev().take_while(|&&byte| byte == 0).count()
}
