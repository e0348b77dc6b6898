//! The unit in which messages move between threads and stages.

use std::sync::{Mutex, PoisonError};

pub(crate) const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub log_time_ns: i64,
    pub publish_time_ns: i64,
    /// Where the message sorts: its time, or that of the message before it when it is unstamped.
    pub rank_ns: i64,
    pub offset: u32,
    pub size: u32,
    pub channel: u32,
    pub stamped: bool,
}

impl Entry {
    #[inline]
    pub fn new(channel: u32, log_time_ns: i64, publish_time_ns: i64, offset: usize, size: usize) -> Self {
        let (offset, size) = (offset as u32, size as u32);
        Self { log_time_ns, publish_time_ns, rank_ns: 0, offset, size, channel, stamped: true }
    }

    #[inline]
    pub fn payload<'a>(&self, data: &'a [u8]) -> &'a [u8] {
        &data[self.offset as usize..][..self.size as usize]
    }

    /// Another core unpacked the payload, and waiting for it to reach this one costs more than decoding it.
    #[inline]
    #[allow(unsafe_code, unused_variables)]
    pub fn prefetch(&self, data: &[u8]) {
        #[cfg(target_arch = "x86_64")]
        for line in self.payload(data).chunks(64).take(8) {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch is only a hint, and every x86-64 processor has SSE.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast()) };
        }
    }
}

/// Messages in file order. `data` stays under 4 GiB.
#[derive(Debug, Default)]
pub(crate) struct Block {
    pub data: Vec<u8>,
    pub entries: Vec<Entry>,
    /// Some payload starts like a zstd frame.
    pub has_zstd: bool,
}

impl Block {
    pub fn bytes(&self) -> usize {
        self.data.capacity() + self.entries.capacity() * size_of::<Entry>()
    }
}

/// Spent blocks, kept because fresh pages cost about as much as decompressing into them.
#[derive(Default)]
pub(crate) struct Pool(Mutex<Vec<Block>>);

impl Pool {
    const MAX_BYTES: usize = 32 << 20;
    const MAX_BLOCKS: usize = 32;

    pub fn take(&self) -> Block {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    pub fn give(&self, mut block: Block) {
        let mut spent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = spent.iter().map(Block::bytes).sum::<usize>() + block.bytes();
        if spent.len() < Self::MAX_BLOCKS && bytes <= Self::MAX_BYTES {
            block.data.clear();
            block.entries.clear();
            block.has_zstd = false;
            spent.push(block);
        }
    }
}
