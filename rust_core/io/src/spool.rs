//! Payloads put aside to be read back in any order: in memory, then in a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::Error;

const MEMORY_BYTES: usize = 32 << 20;
/// Payloads are read back through a cache, since sorted order mostly follows a few places in the file.
const PAGE_BYTES: u64 = 16 << 10;
const PAGES: usize = 512;

#[derive(Default)]
pub(crate) struct Spool {
    file: Option<File>,
    file_bytes: u64,
    /// What follows the file's content. No payload straddles the two.
    tail: Vec<u8>,
    /// Each page with its offset.
    pages: Vec<(u64, Vec<u8>)>,
    large: Vec<u8>,
}

impl Spool {
    /// Returns the payload's offset.
    pub fn put(&mut self, payload: &[u8]) -> Result<u64, Error> {
        let offset = self.file_bytes + self.tail.len() as u64;
        if self.tail.len() + payload.len() <= MEMORY_BYTES {
            self.tail.extend_from_slice(payload);
        } else {
            self.spill(payload).map_err(failed)?;
        }
        Ok(offset)
    }

    fn spill(&mut self, payload: &[u8]) -> io::Result<()> {
        let mut file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(&self.tail)?;
        file.write_all(payload)?;
        self.file_bytes += (self.tail.len() + payload.len()) as u64;
        self.tail.clear();
        self.file = Some(file);
        Ok(())
    }

    pub fn get(&mut self, offset: u64, size: usize) -> Result<&[u8], Error> {
        let Some(file) = self.file.as_mut().filter(|_| offset < self.file_bytes) else {
            return Ok(&self.tail[(offset - self.file_bytes) as usize..][..size]);
        };
        if size as u64 > PAGE_BYTES {
            read_at(file, offset, size, &mut self.large).map_err(failed)?;
            return Ok(&self.large);
        }
        self.pages.resize(PAGES, (0, Vec::new()));
        let (held, page) = &mut self.pages[(offset / PAGE_BYTES) as usize % PAGES];
        let (start, end) = (offset - offset % PAGE_BYTES, offset + size as u64);
        if *held != start || start + (page.len() as u64) < end {
            let page_end = end.max(start + PAGE_BYTES).min(self.file_bytes);
            read_at(file, start, (page_end - start) as usize, page).map_err(failed)?;
            *held = start;
        }
        Ok(&page[(offset - start) as usize..][..size])
    }
}

fn read_at(file: &mut File, offset: u64, size: usize, into: &mut Vec<u8>) -> io::Result<()> {
    into.resize(size, 0);
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(into)
}

fn failed(cause: io::Error) -> Error {
    Error::Write { path: std::env::temp_dir(), cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn payloads_come_back_in_any_order_from_memory_and_from_disk() {
        let mut rng = fastrand::Rng::with_seed(1);
        let noise: Vec<u8> = (0..100_000).map(|_| rng.u8(..)).collect();
        let (mut spool, mut kept) = (Spool::default(), Vec::new());
        while spool.file_bytes == 0 || spool.tail.len() < 1 << 20 {
            let most = if rng.bool() { 200 } else { 50_000 };
            let payload = &noise[rng.usize(..50_000)..][..rng.usize(..most)];
            kept.push((spool.put(payload).unwrap(), payload));
        }
        rng.shuffle(&mut kept);
        for (offset, payload) in kept {
            assert!(spool.get(offset, payload.len()).unwrap() == payload);
        }
    }
}
