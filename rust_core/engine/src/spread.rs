//! Shares independent work between threads. The result never depends on how many there are.

use std::{
    panic,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub threads: usize,
}

impl Spread {
    pub fn map<'a, T: Sync, R: Send>(self, items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let take = || {
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            turns.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
        };
        let mut done = thread::scope(|scope| {
            let others = (1..self.threads.min(items.len()))
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, take).ok());
            let others: Vec<_> = others.collect();
            let mut done = take();
            done.extend(
                others.into_iter().flat_map(|other| other.join().unwrap_or_else(|cause| panic::resume_unwind(cause))),
            );
            done
        });
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
