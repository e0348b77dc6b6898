//! Answers a listener's clients, each on a thread of its own.

use std::{io, sync::Arc, thread, time::Duration};

use crate::running::spawn;

/// At one listener. Further ones wait their turn.
const MOST_CLIENTS: usize = 32;
const PAUSE: Duration = Duration::from_millis(50);

pub fn serve<S: Send + 'static>(
    accept: impl Fn() -> io::Result<S> + Send + 'static,
    answer: impl Fn(S) -> io::Result<()> + Send + Sync + 'static,
) -> Result<(), String> {
    let answer = Arc::new(answer);
    spawn("backtrail-door", move || {
        loop {
            // Each client's thread holds one count.
            let stream = (Arc::strong_count(&answer) <= MOST_CLIENTS).then(&accept);
            let Some(Ok(stream)) = stream else {
                thread::sleep(PAUSE);
                continue;
            };
            let answer = answer.clone();
            spawn("backtrail-client", move || drop(answer(stream))).ok();
        }
    })
}
