use std::collections::{HashSet, VecDeque};
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use backtrail_io::decision_log::{Context, Decision, DecisionLog, Error, Options, Outcome, Step};

fn local(options: Options) -> (DecisionLog, Context) {
    let log = DecisionLog::new(options.server(None)).unwrap();
    let context = log.register_context("v1", "hash", "arm", "pick").unwrap();
    (log, context)
}

#[test]
fn any_mix_of_logging_and_draining_matches_a_plain_bounded_list() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..40 {
        let capacity = random.usize(1..12);
        let (log, first) = local(Options::default().capacity(capacity).max_action(5));
        let contexts = [(first, "v1"), (log.register_context("v2", "hash", "arm", "pick").unwrap(), "v2")];
        let (mut expected, mut dropped) = (VecDeque::new(), 0);
        for index in 0..200 {
            if random.u8(..10) == 0 {
                assert_eq!(log.drain().unwrap(), Vec::from_iter(expected.drain(..)));
            }
            let (context, version) = contexts[random.usize(..2)];
            let episode = "é".repeat(random.usize(..=64));
            let action = Vec::from_iter((0..random.usize(..=5)).map(|_| random.f64()));
            let pointers = Vec::from_iter((0..random.usize(..3)).map(|_| ["", "a\0b", "s3://ÿ"][random.usize(..3)]));
            let (time_ns, confidence) = (random.i64(1..), random.bool().then(|| random.f64()));
            let decision = Decision::new(&episode, index, context, 9).action(&action).pointers(&pointers);
            let decision = confidence.map_or(decision, |value| decision.confidence(value)).time_ns(time_ns);
            let id = log.log_step(decision).unwrap().to_string();
            if expected.len() == capacity {
                dropped += 1;
                continue;
            }
            expected.push_back(Step {
                id,
                time_ns,
                episode_id: episode,
                index,
                inference_us: 9,
                action,
                confidence,
                pointers: pointers.into_iter().map(String::from).collect(),
                policy_version: version.into(),
                model_hash: "hash".into(),
                embodiment: "arm".into(),
                task_id: "pick".into(),
            });
        }
        assert_eq!(log.dropped(), dropped);
    }
}

#[test]
fn steps_from_many_threads_are_each_drained_whole_and_in_order_or_counted() {
    let (log, context) = local(Options::default().capacity(64));
    let mut steps = Vec::new();
    let ids: HashSet<_> = thread::scope(|scope| {
        let work = |name: &'static str| {
            let one = |index| log.log_step(Decision::new(name, index, context, 1).action(&[index as f64; 3])).unwrap();
            Vec::from_iter((0..20_000).map(one))
        };
        let threads = ["a", "b", "c", "d"].map(|name| scope.spawn(move || work(name)));
        while !threads.iter().all(|thread| thread.is_finished()) {
            steps.extend(log.drain().unwrap());
        }
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    steps.extend(log.drain().unwrap());
    assert_eq!((ids.len(), steps.len() as u64 + log.dropped()), (80_000, 80_000));
    assert!(steps.iter().all(|step| step.action == [step.index as f64; 3]));
    for name in ["a", "b", "c", "d"] {
        assert!(steps.iter().filter(|step| step.episode_id == name).is_sorted_by(|a, b| a.index < b.index));
    }
}

#[test]
fn a_step_has_unix_time_unless_given_one_and_never_the_zero_that_means_now() {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos() as i64;
    let (log, context) = local(Options::default());
    let (decision, before) = (Decision::new("e", 0, context, 1), now());
    log.log_step(decision).unwrap();
    log.log_step(decision.time_ns(0)).unwrap();
    let steps = log.drain().unwrap();
    assert!((before..=now()).contains(&steps[0].time_ns));
    assert_eq!(steps[1].time_ns, 1);
}

#[test]
fn what_is_past_a_limit_is_refused_and_not_logged() {
    let (log, context) = local(Options::default().max_action(2).max_pointer_bytes(4));
    let (_other_log, foreign) = local(Options::default());
    let (good, long) = (Decision::new("e", 0, context, 1), "e".repeat(129));
    for (decision, words) in [
        (Decision::new(&long, 0, context, 1), "episode: 129, and the limit is 128"),
        (good.action(&[0.0; 3]), "action: 3, and the limit is 2. Raise the log's max_action"),
        (good.pointers(&["abc", "de"]), "pointers: 5, and the limit is 4"),
        (good.pointers(&[""; 17]), "pointers: 17, and the limit is 16"),
        (good.confidence(f64::NAN), "confidence is NaN"),
        (good.time_ns(-1), "time_ns is -1"),
        (Decision::new("e", 0, foreign, 1), "not a context of this decision log"),
        (Decision::new("e", 0, Context::from(u64::from(context) + 1), 1), "not a context of this decision log"),
    ] {
        let error = log.log_step(decision).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!((log.drain().unwrap().len(), log.dropped()), (0, 0));
}

#[test]
fn the_same_names_give_the_same_context() {
    let (log, context) = local(Options::default());
    assert_eq!(log.register_context("v1", "hash", "arm", "pick"), Ok(context));
    assert_ne!(log.register_context("v1", "hash", "armp", "ick"), Ok(context));
    assert!(matches!(log.register_context(&"v".repeat(1025), "", "", ""), Err(Error::TooLarge { size: 1025, .. })));
}

#[test]
fn sizes_that_cannot_work_are_refused_before_memory_is_taken() {
    let options = || Options::default().server(None);
    for options in [options().capacity(0), options().capacity(usize::MAX), options().max_action(usize::MAX)] {
        DecisionLog::new(options).unwrap_err();
    }
}

#[test]
fn an_outcome_needs_a_server() {
    let (log, _) = local(Options::default());
    assert!(log.report(Outcome::new("collision")).unwrap_err().to_string().contains("no server"));
}
