//! The thread that takes a decision log's steps and outcomes to the sidecar, one acknowledged batch at a time.

mod link;

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{mem, thread, time::Duration};

use backtrail_engine::contract::{PushRequest, ReportedOutcome};
use backtrail_engine::decision_log::{Error, Queue};
use link::Answer;
pub use link::Link;
use prost::Message;

/// Waking the sender would cost the control loop a system call, so it looks for steps this often.
const PERIOD: Duration = Duration::from_millis(50);
const MAX_BACK_OFF: Duration = Duration::from_secs(1);
/// A batch ends once it has this many steps and outcomes, or this many bytes.
const BATCH_ITEMS: usize = 1000;
const BATCH_BYTES: usize = 256 << 10;
const MAX_WAITING_OUTCOMES: usize = 1024;

/// A place in the two streams.
#[derive(Clone, Copy, Default)]
struct Counts {
    steps: u64,
    outcomes: u64,
}

impl Counts {
    fn short_of(self, goal: Self) -> u64 {
        goal.steps.saturating_sub(self.steps) + goal.outcomes.saturating_sub(self.outcomes)
    }
}

#[derive(Default)]
struct State {
    /// Each with the number of steps that go before it.
    outcomes: VecDeque<(u64, ReportedOutcome)>,
    batched: Counts,
    answered: Counts,
    /// The outcomes up to this count waited out an outage.
    outcomes_delayed: u64,
    outcomes_dropped: u64,
    refused: u64,
    failure: Option<String>,
    refusal: Option<String>,
    /// No flush has told of `refusal` yet.
    refusal_is_news: bool,
    hurry: bool,
    closed: bool,
}

struct Shared {
    /// Popped only under the lock on `state`, which keeps the counts exact.
    queue: Arc<Queue>,
    state: Mutex<State>,
    changed: Condvar,
}

pub struct Sender(Arc<Shared>);

impl Sender {
    /// The thread is never joined: a request that hangs must not hold up the program's exit.
    pub fn start(queue: Arc<Queue>, link: Link, sender_id: String) -> Result<Self, Error> {
        let shared = Arc::new(Shared { queue, state: Mutex::default(), changed: Condvar::new() });
        let sender = Self(shared.clone());
        match thread::Builder::new().name("backtrail-steps".into()).spawn(move || shared.run(&link, sender_id)) {
            Ok(_) => Ok(sender),
            Err(error) => Err(Error::Usage(format!("Cannot start the decision log's sender thread: {error}."))),
        }
    }

    pub fn report(&self, outcome: ReportedOutcome) -> Result<(), Error> {
        let mut state = self.0.lock();
        if state.closed {
            return Err(Error::Usage("This decision log is closed. Report before closing it.".into()));
        }
        if state.outcomes.len() == MAX_WAITING_OUTCOMES {
            state.outcomes_dropped += 1;
            return Ok(());
        }
        let after = self.0.logged(&state).steps;
        state.outcomes.push_back((after, outcome));
        // It goes at once, unless the sender is backing off.
        state.hurry |= state.failure.is_none();
        self.0.changed.notify_all();
        Ok(())
    }

    pub fn dropped(&self) -> u64 {
        let state = self.0.lock();
        let abandoned = if state.closed { state.answered.short_of(self.0.logged(&state)) } else { 0 };
        state.outcomes_dropped + state.refused + abandoned
    }

    pub fn last_error(&self) -> Option<String> {
        let state = self.0.lock();
        state.failure.clone().or_else(|| state.refusal.clone())
    }

    pub fn flush(&self, timeout: Duration) -> Result<(), Error> {
        let mut state = self.0.lock();
        let goal = self.0.logged(&state);
        state.hurry = true;
        self.0.changed.notify_all();
        let mut state = self.0.wait(state, timeout, |state| state.answered.short_of(goal) == 0);
        let waiting = state.answered.short_of(goal);
        if waiting > 0 {
            let otherwise = if state.closed { "The log is closed." } else { "It has not answered in time." };
            return Err(Error::Undelivered {
                waiting,
                cause: state.failure.as_deref().unwrap_or(otherwise).to_owned(),
            });
        }
        match (mem::take(&mut state.refusal_is_news), &state.refusal) {
            (true, Some(why)) => Err(Error::Refused(why.clone())),
            _ => Ok(()),
        }
    }

    pub fn is_open(&self) -> bool {
        !self.0.lock().closed
    }

    pub fn close(&self, timeout: Duration) -> Result<(), Error> {
        if !self.is_open() {
            return Ok(());
        }
        let flushed = self.flush(timeout);
        self.0.lock().closed = true;
        self.0.changed.notify_all();
        flushed
    }
}

impl Shared {
    fn run(&self, link: &Link, sender_id: String) {
        let mut batch = PushRequest { sender_id, ..PushRequest::default() };
        let (mut pause, mut full) = (PERIOD, false);
        loop {
            let mut state = self.wait(self.lock(), pause, |state| state.hurry);
            state.hurry = false;
            if state.closed {
                return;
            }
            let resending = state.failure.is_some();
            if !resending {
                full = self.fill(&mut state, &mut batch);
            }
            if state.answered.short_of(state.batched) == 0 {
                pause = PERIOD;
                continue;
            }
            drop(state);
            let answer = link.push(&batch);
            let mut state = self.lock();
            match answer {
                Answer::Failed(why) => {
                    state.failure = Some(why);
                    pause = if resending { MAX_BACK_OFF.min(pause * 2) } else { PERIOD };
                    continue;
                }
                Answer::Refused { count, why } => {
                    state.refused += count;
                    (state.refusal, state.refusal_is_news) = (Some(why), true);
                }
                Answer::Taken => {}
            }
            if resending {
                state.outcomes_delayed = self.logged(&state).outcomes;
            }
            (state.answered, state.failure) = (state.batched, None);
            pause = if full || resending { Duration::ZERO } else { PERIOD };
            self.changed.notify_all();
        }
    }

    /// Makes `batch` the next one, and says whether it ended before the queue did.
    fn fill(&self, state: &mut State, batch: &mut PushRequest) -> bool {
        batch.steps.clear();
        batch.outcomes.clear();
        let (mut items, mut bytes, mut is_cut) = (0, 0, false);
        while items < BATCH_ITEMS && bytes < BATCH_BYTES && !is_cut {
            let due = state.outcomes.front().is_some_and(|(after, _)| *after <= state.batched.steps);
            if due && let Some((_, outcome)) = state.outcomes.pop_front() {
                bytes += outcome.encoded_len();
                batch.outcomes.push(outcome);
                state.batched.outcomes += 1;
                // The sidecar takes a batch's steps first, and minutes of later ones would push this one's window out.
                is_cut = state.batched.outcomes <= state.outcomes_delayed;
            } else if let Some(step) = self.queue.pop() {
                bytes += step.encoded_len();
                batch.steps.push(step);
                state.batched.steps += 1;
            } else {
                break;
            }
            items += 1;
        }
        batch.sequence += u64::from(items > 0);
        batch.sender_dropped = self.queue.dropped() + state.outcomes_dropped;
        is_cut || items == BATCH_ITEMS || bytes >= BATCH_BYTES
    }

    fn logged(&self, state: &State) -> Counts {
        Counts {
            steps: state.batched.steps + self.queue.waiting() as u64,
            outcomes: state.batched.outcomes + state.outcomes.len() as u64,
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Closing ends every wait.
    fn wait<'a>(
        &self,
        state: MutexGuard<'a, State>,
        timeout: Duration,
        until: impl Fn(&State) -> bool,
    ) -> MutexGuard<'a, State> {
        let waited = self.changed.wait_timeout_while(state, timeout, |state| !state.closed && !until(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
