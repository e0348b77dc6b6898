use std::{ops::Range, time::Duration};

use backtrail_io::decision_log::{Decision, DecisionLog, Error, Options, Outcome};
use prost::Message;

use crate::mock::{Mock, PATIENCE, Reply, until};

fn log_steps(log: &DecisionLog, indices: Range<u64>) -> Vec<String> {
    let context = log.register_context("v1", "hash", "arm", "pick").unwrap();
    indices.map(|index| log.log_step(Decision::new("e", index, context, 1)).unwrap().to_string()).collect()
}

fn arrived(mock: &Mock) -> Vec<String> {
    mock.steps().into_iter().map(|step| step.id).collect()
}

#[test]
fn steps_go_unasked_in_numbered_batches_over_one_connection() {
    let mock = Mock::taking();
    let log = DecisionLog::new(mock.options()).unwrap();
    let mut ids = Vec::new();
    for round in 0..3 {
        ids.extend(log_steps(&log, round * 1500..(round + 1) * 1500));
        until(|| mock.steps().len() == ids.len());
    }
    log.close(PATIENCE).unwrap();
    assert_eq!(arrived(&mock), ids);
    let requests = mock.requests();
    for (request, sequence) in requests.iter().zip(1..) {
        assert_eq!((request.connection, request.batch.sequence), (0, sequence));
        assert_eq!(request.batch.sender_id, requests[0].batch.sender_id);
        assert!((1..=1000).contains(&request.batch.steps.len()));
        for line in ["post /v1/push http/1.1", "content-type: application/x-protobuf", "bearer open-sesame"] {
            assert!(request.head.contains(line), "{}", request.head);
        }
    }
    assert_eq!((log.dropped(), log.last_error()), (0, None));
}

#[test]
fn two_logs_are_two_senders() {
    let mock = Mock::taking();
    for _ in 0..2 {
        let log = DecisionLog::new(mock.options()).unwrap();
        log_steps(&log, 0..1);
        log.close(PATIENCE).unwrap();
    }
    let requests = mock.requests();
    assert_ne!(requests[0].batch.sender_id, requests[1].batch.sender_id);
}

#[test]
fn a_batch_is_resent_unchanged_until_acknowledged_while_the_queue_fills_and_counts() {
    for fault in [Reply::HangUp, Reply::Status(503, "stopping"), Reply::Status(200, "<html>"), Reply::Status(200, "")] {
        let mock = Mock::replying(fault);
        let log = DecisionLog::new(mock.options().capacity(10)).unwrap();
        let mut ids = log_steps(&log, 0..1);
        until(|| log.last_error().is_some());
        ids.extend_from_slice(&log_steps(&log, 1..26)[..10]);
        until(|| mock.requests().len() >= 3);
        assert!(matches!(log.flush(Duration::ZERO), Err(Error::Undelivered { waiting: 11, .. })));

        mock.reply(Reply::Take);
        log.flush(PATIENCE).unwrap();
        let mut requests = mock.requests();
        let last = requests.pop().unwrap().batch;
        assert!(requests.iter().all(|request| request.batch == requests[0].batch));
        assert_eq!((last.sequence, last.sender_dropped), (2, 15));
        assert_eq!((arrived(&mock), log.dropped(), log.last_error()), (ids, 15, None));
    }
}

#[test]
fn a_wrong_token_is_named_but_never_shown() {
    let mock = Mock::replying(Reply::Status(401, "no"));
    let log = DecisionLog::new(mock.options()).unwrap();
    log_steps(&log, 0..1);
    until(|| log.last_error().is_some());
    let said = format!("{} {:?} {log:?}", log.close(Duration::ZERO).unwrap_err(), mock.options());
    assert!(said.contains("refused the token") && !said.contains("open-sesame"), "{said}");
}

#[test]
fn an_outcome_never_overtakes_the_steps_before_it() {
    let mock = Mock::replying(Reply::HangUp);
    let log = DecisionLog::new(mock.options()).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut named = Vec::new();
    for _ in 0..8 {
        named.push(log_steps(&log, 0..random.u64(1..1000)).pop().unwrap());
        log.report(Outcome::new("collision").decision_id(named.last().unwrap()).note("bump").time_ns(5)).unwrap();
    }
    mock.reply(Reply::Take);
    log.flush(PATIENCE).unwrap();
    let (mut seen, mut outcomes) = (Vec::new(), Vec::new());
    for request in mock.requests().into_iter().filter(|request| request.taken) {
        seen.extend(request.batch.steps.into_iter().map(|step| step.id));
        for outcome in request.batch.outcomes {
            assert!(seen.contains(&outcome.decision_id));
            assert_eq!((&*outcome.kind, &*outcome.note, outcome.time_ns), ("collision", "bump", 5));
            outcomes.push(outcome.decision_id);
        }
    }
    assert_eq!(outcomes, named);
}

#[test]
fn waiting_outcomes_are_bounded_too() {
    let mock = Mock::replying(Reply::HangUp);
    let log = DecisionLog::new(mock.options()).unwrap();
    log_steps(&log, 0..1);
    until(|| log.last_error().is_some());
    (0..1030).for_each(|_| log.report(Outcome::new("heartbeat")).unwrap());
    assert_eq!(log.dropped(), 6);
    mock.reply(Reply::Take);
    log.flush(PATIENCE).unwrap();
    assert_eq!(mock.requests().iter().map(|request| request.batch.outcomes.len()).sum::<usize>(), 1024);
}

#[test]
fn what_the_sidecar_will_never_take_is_counted_and_holds_nothing_up() {
    for refusal in [Reply::Status(400, r#"{"message": "from the future"}"#), Reply::DropOne("from the future")] {
        let mock = Mock::replying(refusal);
        let log = DecisionLog::new(mock.options()).unwrap();
        log_steps(&log, 0..1);
        assert!(matches!(log.flush(PATIENCE), Err(Error::Refused(why)) if why.ends_with("from the future")));
        mock.reply(Reply::Take);
        let ids = log_steps(&log, 1..3);
        log.flush(PATIENCE).unwrap();
        assert_eq!((arrived(&mock), log.dropped()), (ids, 1));
        assert!(log.last_error().unwrap().contains("from the future"));
    }
}

#[test]
fn the_largest_steps_go_in_requests_of_under_a_megabyte() {
    let mock = Mock::taking();
    let log = DecisionLog::new(mock.options().capacity(8).max_action(65_536)).unwrap();
    let (context, action) = (log.register_context("", "", "", "").unwrap(), vec![0.5; 65_536]);
    for index in 0..8 {
        log.log_step(Decision::new("e", index, context, 1).action(&action)).unwrap();
    }
    log.flush(PATIENCE).unwrap();
    assert_eq!(mock.steps().len(), 8);
    assert!(mock.requests().iter().all(|request| request.batch.encoded_len() < 1_000_000));
}

#[test]
fn what_closing_leaves_behind_or_is_logged_later_counts_as_dropped() {
    let mock = Mock::replying(Reply::HangUp);
    let log = DecisionLog::new(mock.options()).unwrap();
    log_steps(&log, 0..3);
    assert!(matches!(log.close(Duration::from_millis(10)), Err(Error::Undelivered { waiting: 3, .. })));
    log_steps(&log, 3..5);
    assert_eq!((log.dropped(), log.close(PATIENCE)), (5, Ok(())));
    assert!(log.report(Outcome::new("e_stop")).unwrap_err().to_string().contains("closed"));
}

#[test]
fn a_log_that_sends_cannot_be_drained() {
    let log = DecisionLog::new(Mock::taking().options()).unwrap();
    assert!(matches!(log.drain(), Err(Error::Usage(_))));
}

#[test]
fn an_address_that_is_not_http_is_refused_at_once() {
    for url in ["", "127.0.0.1:1", "ws://127.0.0.1:1", "http://", "http://127.0.0.1:99999", "http://a:b@127.0.0.1:1"] {
        assert!(matches!(DecisionLog::new(Options::default().server(Some(url))), Err(Error::Usage(_))), "{url}");
    }
}
