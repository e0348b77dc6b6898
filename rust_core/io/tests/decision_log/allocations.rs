//! Logging allocates nothing.

use std::{hint::black_box, thread};

use backtrail_io::decision_log::{Context, Decision, DecisionLog, Options};

use self::counting::allocator_calls;
use crate::mock::{Mock, PATIENCE};

#[path = "../../../engine/tests/counting/mod.rs"]
mod counting;

/// Each round logs a bare step and one at every limit, and has two refused.
fn log_rounds(log: &DecisionLog, context: Context, rounds: u64) -> usize {
    let (episode, pointer) = ("e".repeat(128), "p".repeat(32));
    allocator_calls(|| {
        for index in 0..rounds {
            let bare = Decision::new(&episode, index, context, 180);
            black_box(log.log_step(bare).unwrap().as_str());
            log.log_step(bare.action(&[0.5; 64]).confidence(0.5).pointers(&[pointer.as_str(); 16])).unwrap();
            log.log_step(bare.action(&[0.5; 65])).unwrap_err();
            log.log_step(bare.confidence(2.0)).unwrap_err();
        }
    })
}

#[test]
fn logging_never_allocates_from_the_first_step_nor_when_full_nor_to_refuse() {
    let log = DecisionLog::new(Options::default().server(None).capacity(100)).unwrap();
    let context = log.register_context("v1", "hash", "arm", "pick").unwrap();
    for lap in 1..=3 {
        assert_eq!(log_rounds(&log, context, 200), 0);
        assert_eq!(log.dropped(), 300 * lap);
        assert!(allocator_calls(|| assert_eq!(log.drain().unwrap().len(), 100)) > 0, "the counter must count");
    }
}

#[test]
fn new_threads_log_beside_a_sender_without_allocating() {
    let mock = Mock::taking();
    let log = DecisionLog::new(mock.options().capacity(256)).unwrap();
    let context = log.register_context("v1", "hash", "arm", "pick").unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(log_rounds(&log, context, 2000), 0));
        }
    });
    log.flush(PATIENCE).unwrap();
    assert_eq!(mock.steps().len() as u64 + log.dropped(), 16_000);
}
