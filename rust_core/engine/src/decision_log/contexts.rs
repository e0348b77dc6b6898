//! The names that rarely change between steps, kept once so that a step carries only a number.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Error, MAX_NAME_BYTES, within};

const MAX_CONTEXTS: usize = 1 << 20;

/// Each log has a range of its own, so another log's context, or an index in its place, is refused.
static NEXT_RANGE: AtomicU64 = AtomicU64::new(1 << 29);

/// Stands for a policy version, model hash, robot type and task, in the log that registered them.
///
/// It converts to and from a `u64` for bindings to other languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context(u64);

impl From<u64> for Context {
    fn from(number: u64) -> Self {
        Self(number)
    }
}

impl From<Context> for u64 {
    fn from(context: Context) -> Self {
        context.0
    }
}

type Names = Arc<[String; 4]>;

#[derive(Default)]
struct Known {
    in_order: Vec<Names>,
    by_names: HashMap<Names, Context>,
}

pub(super) struct Contexts {
    first: u64,
    end: AtomicU64,
    known: Mutex<Known>,
}

impl Contexts {
    pub fn new() -> Self {
        let first = NEXT_RANGE.fetch_add(MAX_CONTEXTS as u64, Ordering::Relaxed);
        Self { first, end: AtomicU64::new(first), known: Mutex::default() }
    }

    pub fn register(&self, names: [&str; 4]) -> Result<Context, Error> {
        for name in names {
            within("bytes in a name of the context", name.len(), MAX_NAME_BYTES, "Shorten it")?;
        }
        let names = Arc::new(names.map(str::to_owned));
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&context) = known.by_names.get(&names) {
            return Ok(context);
        }
        within("contexts", known.in_order.len() + 1, MAX_CONTEXTS, "Keep what changes each step out of them")?;
        known.in_order.push(names.clone());
        let context = Context(self.end.fetch_add(1, Ordering::Release));
        known.by_names.insert(names, context);
        Ok(context)
    }

    /// Takes no lock.
    #[inline]
    pub fn check(&self, Context(number): Context) -> Result<(), Error> {
        let known = self.first..self.end.load(Ordering::Acquire);
        if known.contains(&number) { Ok(()) } else { Err(Error::UnknownContext(number)) }
    }

    /// `context` has passed [`Self::check`].
    pub fn names(&self, context: Context) -> [String; 4] {
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        (*known.in_order[(context.0 - self.first) as usize]).clone()
    }
}
