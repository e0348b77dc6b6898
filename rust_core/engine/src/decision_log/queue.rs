//! A bounded queue of steps, whose memory is all taken at the start.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crossbeam_queue::ArrayQueue;

use super::contexts::Contexts;
use super::{Context, Decision, Error, MAX_EPISODE_BYTES, MAX_POINTERS, StepId, stamp, within};
use crate::contract::Step;

/// These two keep the largest step well inside one request to the sidecar.
const MAX_ACTION: usize = 65_536;
const MAX_POINTER_BYTES: usize = 65_536;
const MAX_QUEUE_BYTES: usize = 1 << 30;
/// Ends each pointer. UTF-8 never has this byte.
const POINTER_END: u8 = 0xff;

#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub capacity: usize,
    pub max_action: usize,
    pub max_pointer_bytes: usize,
}

struct Slot {
    id: StepId,
    time_ns: i64,
    index: u64,
    inference_us: u64,
    confidence: Option<f64>,
    context: Context,
    payload: Option<Box<Payload>>,
    episode_len: usize,
    episode: [u8; MAX_EPISODE_BYTES],
}

/// The parts whose size is a setting. They go round between `spare` and the slots.
struct Payload {
    action: Vec<f64>,
    pointers: Vec<u8>,
}

pub struct Queue {
    sizes: Sizes,
    contexts: Contexts,
    slots: ArrayQueue<Slot>,
    spare: ArrayQueue<Box<Payload>>,
    /// Slots that the taker has wholly finished with. An `ArrayQueue` that is full or empty spins on a thread caught
    /// halfway through, which would hang a real-time loop that had preempted it. Claiming room first rules that out.
    room: AtomicUsize,
    /// `room` holds only if slots are given back in order. Logging never takes this lock.
    taking: Mutex<()>,
    dropped: AtomicU64,
}

impl Queue {
    pub fn new(sizes: Sizes) -> Result<Self, Error> {
        let Sizes { capacity, max_action, max_pointer_bytes } = sizes;
        if capacity == 0 {
            return Err(Error::Usage("The capacity is 0. Give room for at least one step.".into()));
        }
        within("numbers in max_action", max_action, MAX_ACTION, "Log a pointer to so large an action")?;
        within("bytes in max_pointer_bytes", max_pointer_bytes, MAX_POINTER_BYTES, "Lower it")?;
        let pointer_bytes = max_pointer_bytes + MAX_POINTERS;
        let bytes = capacity.saturating_mul(size_of::<Slot>() + size_of::<Payload>() + 8 * max_action + pointer_bytes);
        within("bytes in the queue", bytes, MAX_QUEUE_BYTES, "Lower capacity, max_action or max_pointer_bytes")?;

        let spare = ArrayQueue::new(capacity);
        for _ in 0..capacity {
            // Not zeros: writing the pages now spares the control loop their faults.
            let _ = spare.push(Box::new(Payload { action: vec![1.0; max_action], pointers: vec![1; pointer_bytes] }));
        }
        Ok(Self {
            sizes,
            contexts: Contexts::new(),
            slots: ArrayQueue::new(capacity),
            spare,
            room: AtomicUsize::new(capacity),
            taking: Mutex::new(()),
            dropped: AtomicU64::new(0),
        })
    }

    /// The names are the policy version, model hash, robot type and task.
    pub fn register(&self, names: [&str; 4]) -> Result<Context, Error> {
        self.contexts.register(names)
    }

    /// Never waits or allocates. A full queue drops the step and counts it, which is no error.
    #[inline(always)]
    pub fn push(&self, id: StepId, decision: &Decision<'_>, now_ns: impl FnOnce() -> i64) -> Result<(), Error> {
        self.check(decision)?;
        let &Decision { episode, index, context, inference_us, action, confidence, pointers, time_ns } = decision;
        // Copied before the clock is read, so that moving it into the slot does not stall on these stores.
        let (episode_len, mut text) = (episode.len(), [0; MAX_EPISODE_BYTES]);
        text[..episode_len].copy_from_slice(episode.as_bytes());
        let time_ns = stamp(time_ns, now_ns)?;
        if self.room.fetch_update(Ordering::Acquire, Ordering::Relaxed, |room| room.checked_sub(1)).is_err() {
            self.dropped.fetch_add(1, Ordering::Relaxed);
            return Ok(());
        }
        // There is a spare payload and a free slot for each unit of room, so neither the pop nor the push fails.
        let mut payload = if action.is_empty() && pointers.is_empty() { None } else { self.spare.pop() };
        if let Some(payload) = &mut payload {
            payload.action.clear();
            payload.action.extend_from_slice(action);
            payload.pointers.clear();
            for pointer in pointers {
                payload.pointers.extend_from_slice(pointer.as_bytes());
                payload.pointers.push(POINTER_END);
            }
        }
        let slot = Slot { id, time_ns, index, inference_us, confidence, context, payload, episode_len, episode: text };
        let _ = self.slots.push(slot);
        Ok(())
    }

    #[inline(always)]
    fn check(&self, decision: &Decision<'_>) -> Result<(), Error> {
        let Sizes { max_action, max_pointer_bytes, .. } = self.sizes;
        self.contexts.check(decision.context)?;
        within("bytes in the episode", decision.episode.len(), MAX_EPISODE_BYTES, "Give it a shorter name")?;
        within("numbers in the action", decision.action.len(), max_action, "Raise the log's max_action")?;
        within("pointers", decision.pointers.len(), MAX_POINTERS, "Point to their folder")?;
        let bytes = decision.pointers.iter().map(|pointer| pointer.len()).sum();
        within("bytes in the pointers", bytes, max_pointer_bytes, "Raise the log's max_pointer_bytes")?;
        match decision.confidence {
            Some(confidence) if !(0.0..=1.0).contains(&confidence) => Err(Error::Confidence(confidence)),
            _ => Ok(()),
        }
    }

    /// The oldest step. Not for the control loop: it locks and allocates.
    pub fn pop(&self) -> Option<Step> {
        let _taking = self.taking.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = self.slots.pop()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (mut action, mut pointers) = (Vec::new(), Vec::new());
        if let Some(payload) = slot.payload {
            action.clone_from(&payload.action);
            pointers.extend(payload.pointers.split(|&byte| byte == POINTER_END).map(text));
            pointers.pop();
            let _ = self.spare.push(payload);
        }
        self.room.fetch_add(1, Ordering::Release);
        let [policy_version, model_hash, embodiment, task_id] = self.contexts.names(slot.context);
        Some(Step {
            id: slot.id.as_str().to_owned(),
            time_ns: slot.time_ns,
            episode_id: text(&slot.episode[..slot.episode_len]),
            index: slot.index,
            inference_us: slot.inference_us,
            action,
            confidence: slot.confidence,
            pointers,
            policy_version,
            model_hash,
            embodiment,
            task_id,
        })
    }

    pub fn waiting(&self) -> usize {
        self.slots.len()
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }
}
