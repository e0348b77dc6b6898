//! One fixed block of memory, lent out in pages that chain into byte queues.

pub const PAGE: usize = 4096;
const NONE: u32 = u32::MAX;

/// A place in one queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    page: u32,
    /// Bytes since the queue began, so cursors of one queue compare even after their page is reused.
    pub at: u64,
}

impl Cursor {
    fn offset(&self) -> usize {
        (self.at % PAGE as u64) as usize
    }

    /// How many more pages a write of this length needs. A queue always owns the page of its end.
    pub fn pages_for(&self, length: usize) -> usize {
        (self.offset() + length) / PAGE
    }
}

pub struct Pages {
    /// Zeroed by the system on first touch, so pages that were never needed cost nothing.
    bytes: Vec<u8>,
    next: Vec<u32>,
    /// Pages that were given back, then the first that was never lent.
    returned: u32,
    untouched: u32,
    pub free: usize,
}

impl Pages {
    /// `None` when the system does not have that much memory.
    pub fn new(capacity_bytes: usize) -> Option<Self> {
        let count = (capacity_bytes / (PAGE + size_of::<u32>())).min(NONE as usize);
        // `vec!` would abort where this only fails.
        Vec::<u8>::new().try_reserve_exact(count * PAGE).ok()?;
        Some(Self { bytes: vec![0; count * PAGE], next: vec![0; count], returned: NONE, untouched: 0, free: count })
    }

    pub fn count(&self) -> usize {
        self.next.len()
    }

    /// The caller has checked `free`.
    fn take(&mut self) -> u32 {
        self.free -= 1;
        if self.returned == NONE {
            self.untouched += 1;
            return self.untouched - 1;
        }
        let page = self.returned;
        self.returned = self.next[page as usize];
        page
    }

    pub fn begin(&mut self) -> Cursor {
        Cursor { page: self.take(), at: 0 }
    }

    pub fn write(&mut self, end: &mut Cursor, mut data: &[u8]) {
        while !data.is_empty() {
            let (now, later) = data.split_at(data.len().min(PAGE - end.offset()));
            self.bytes[end.page as usize * PAGE + end.offset()..][..now.len()].copy_from_slice(now);
            end.at += now.len() as u64;
            if end.offset() == 0 {
                let page = self.take();
                self.next[end.page as usize] = page;
                end.page = page;
            }
            data = later;
        }
    }

    /// Moves the cursor on, and shows each part that it passes.
    pub fn read(&self, cursor: &mut Cursor, mut length: usize, mut visit: impl FnMut(&[u8])) {
        while length > 0 {
            let now = length.min(PAGE - cursor.offset());
            visit(&self.bytes[cursor.page as usize * PAGE + cursor.offset()..][..now]);
            cursor.at += now as u64;
            if cursor.offset() == 0 {
                cursor.page = self.next[cursor.page as usize];
            }
            length -= now;
        }
    }

    /// Moves the start of a queue on to `to`, and takes back the pages that it leaves.
    pub fn release(&mut self, start: &mut Cursor, to: Cursor) {
        while start.page != to.page {
            let next = std::mem::replace(&mut self.next[start.page as usize], self.returned);
            (self.returned, start.page) = (start.page, next);
            self.free += 1;
        }
        *start = to;
    }
}
