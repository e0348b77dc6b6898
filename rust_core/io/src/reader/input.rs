//! A file's bytes as a stream that can be looked ahead in, with a zstd wrapper taken off.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::block::ZSTD_MAGIC;

const READ_BYTES: usize = 256 << 10;

/// Why a file is no MCAP at all.
pub(super) struct Refusal {
    pub problem: String,
    pub way_out: &'static str,
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self { problem: format!("the file cannot be opened: {error}"), way_out: "Check its path and permissions" }
    }
}

/// Counts the bytes taken from the disk, which under a wrapper are not the bytes framed.
struct Counted(File, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(into)?;
        self.1.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}

enum Stream {
    Plain(File),
    Wrapped(Box<zstd::Decoder<'static, io::BufReader<Counted>>>, Arc<AtomicU64>),
}

pub(super) struct Input {
    stream: Stream,
    file_bytes: u64,
    /// How many bytes are to be read, and how many have been leapt over.
    planned_bytes: u64,
    leapt_bytes: u64,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    ended: bool,
    /// Of the next byte, counted inside the wrapper.
    pub offset: u64,
    /// The CRC of what lies before `buffer[hashed]`. Hashing lags so that it runs over long slices.
    crc: crc32fast::Hasher,
    hashed: usize,
    /// A chunk has been met, so messages outside chunks are not expected.
    pub has_chunks: bool,
    /// What ended the stream early.
    pub failure: Option<io::Error>,
}

impl Input {
    /// Opens an MCAP file at its first record.
    pub fn open(path: &Path) -> Result<Self, Refusal> {
        let refuse = |problem: &str, way_out| Err(Refusal { problem: problem.to_owned(), way_out });
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return refuse("this is not a regular file", "Give the path of an MCAP file");
        }
        if metadata.len() == 0 {
            return refuse("the file is empty (0 bytes)", "Check that the recorder ran and that the copy finished");
        }
        let (mut file, mut head) = (File::open(path)?, Vec::new());
        file.by_ref().take(4).read_to_end(&mut head)?;
        file.rewind()?;
        let stream = if head == ZSTD_MAGIC {
            let taken = Arc::new(AtomicU64::new(0));
            Stream::Wrapped(Box::new(zstd::Decoder::new(Counted(file, taken.clone()))?), taken)
        } else {
            Stream::Plain(file)
        };
        let mut input = Self {
            stream,
            file_bytes: metadata.len(),
            planned_bytes: metadata.len(),
            leapt_bytes: 0,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            ended: false,
            offset: 0,
            crc: crc32fast::Hasher::new(),
            hashed: 0,
            has_chunks: false,
            failure: None,
        };
        if input.peek(0, mcap::MAGIC.len()) == mcap::MAGIC {
            input.skip(mcap::MAGIC.len() as u64);
            Ok(input)
        } else if input.peek(0, 64).starts_with(b"version https://git-lfs") {
            refuse("this is a Git LFS pointer, not the recording", "Run `git lfs pull` to fetch it")
        } else if let Some(failure) = input.failure {
            refuse(&format!("at byte 0, reading failed: {failure}"), "Copy the file again if a whole one exists")
        } else {
            refuse("at byte 0, the file does not start as an MCAP file does", "Check that it is the right file")
        }
    }

    /// `size` bytes from `ahead` bytes on, or as many as there are. The buffer grows only as bytes arrive.
    #[inline]
    pub fn peek(&mut self, ahead: usize, size: usize) -> &[u8] {
        while self.end - self.start < ahead + size && !self.ended {
            self.fill();
        }
        &self.buffer[(self.start + ahead).min(self.end)..(self.start + ahead + size).min(self.end)]
    }

    fn fill(&mut self) {
        if self.buffer.len() - self.end < READ_BYTES && self.start >= self.end - self.start {
            self.crc();
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end, self.hashed) = (0, self.end - self.start, 0);
        }
        if self.buffer.len() - self.end < READ_BYTES {
            self.buffer.resize(self.end + READ_BYTES, 0);
        }
        let into = &mut self.buffer[self.end..][..READ_BYTES];
        let read = match &mut self.stream {
            Stream::Plain(file) => file.read(into),
            Stream::Wrapped(decoder, _) => decoder.read(into),
        };
        match read {
            Ok(0) => self.ended = true,
            Ok(read) => self.end += read,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => (self.ended, self.failure) = (true, Some(error)),
        }
    }

    /// Returns how many bytes there were to skip.
    pub fn skip(&mut self, size: u64) -> u64 {
        let mut left = size;
        while left > 0 && !self.peek(0, 1).is_empty() {
            let step = left.min((self.end - self.start) as u64);
            self.start += step as usize;
            self.offset += step;
            left -= step;
        }
        size - left
    }

    /// Progress is then a share of this many bytes.
    pub fn narrow(&mut self, bytes: u64) {
        self.planned_bytes = bytes.max(1);
    }

    /// Moves on to `offset` without reading where it can. The CRC means nothing afterwards.
    pub fn leap(&mut self, offset: u64) -> Option<()> {
        let ahead = offset.checked_sub(self.offset)?;
        let Stream::Plain(file) = &mut self.stream else { return (self.skip(ahead) == ahead).then_some(()) };
        file.seek(SeekFrom::Start(offset)).ok()?;
        self.leapt_bytes += ahead;
        (self.start, self.end, self.hashed, self.ended, self.offset) = (0, 0, 0, false, offset);
        Some(())
    }

    /// The length of the whole stream, which under a wrapper takes reading it.
    pub fn into_length(mut self) -> u64 {
        match self.stream {
            Stream::Plain(_) => self.file_bytes,
            Stream::Wrapped(..) => self.offset + self.skip(u64::MAX),
        }
    }

    /// False when it is known without reading that fewer than `size` bytes are left.
    pub fn may_hold(&self, size: u64) -> bool {
        let buffered = (self.end - self.start) as u64;
        match self.stream {
            _ if size <= buffered => true,
            Stream::Plain(_) => size <= self.file_bytes.saturating_sub(self.offset),
            Stream::Wrapped(..) => !self.ended,
        }
    }

    /// Of every byte before `offset`.
    pub fn crc(&mut self) -> u32 {
        self.crc.update(&self.buffer[self.hashed..self.start]);
        self.hashed = self.start;
        self.crc.clone().finalize()
    }

    pub fn share(&self) -> f64 {
        let taken = match &self.stream {
            Stream::Plain(_) => self.offset - self.leapt_bytes,
            Stream::Wrapped(_, taken) => taken.load(Ordering::Relaxed),
        };
        (taken as f64 / self.planned_bytes as f64).min(1.0)
    }
}
