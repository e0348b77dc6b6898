//! What belongs to this process and must not pass to a forked child: the sequence of ids.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use super::StepId;

static PREFIX: AtomicU64 = AtomicU64::new(0);
static COUNT: AtomicU64 = AtomicU64::new(0);

/// Comes before the first id.
pub fn prepare() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        draw();
        // Asking for the process id at each step would cost more than the rest of the step.
        // SAFETY: `draw` only makes system calls and stores atomics, which a forked child may do.
        #[cfg(unix)]
        #[allow(unsafe_code)]
        unsafe {
            libc::pthread_atfork(None, None, Some(draw));
        }
    });
}

extern "C" fn draw() {
    PREFIX.store(getrandom::u64().unwrap_or_else(|_| now_ns() as u64), Relaxed);
    COUNT.store(getrandom::u64().unwrap_or_else(|_| u64::from(std::process::id()) << 40), Relaxed);
}

/// Differs between a process and its forked child.
#[inline]
pub fn mark() -> u64 {
    PREFIX.load(Relaxed)
}

#[inline]
pub fn next_id() -> StepId {
    StepId::new(mark(), COUNT.fetch_add(1, Relaxed))
}

#[inline]
pub fn now_ns() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
