use backtrail_engine::message::MAX_TIME_NS;
use backtrail_io::Options;

use crate::recordings::*;

/// Two topics at 10 Hz for 20 s, both starting at zero.
fn from_zero() -> Vec<Row> {
    (0..200).flat_map(|n| ["/a", "/b"].map(|topic| row(topic, n * 100 * MS, format!("{n}")))).collect()
}

#[test]
fn stray_stamps_in_unix_time_are_unstamped_without_a_second_pass() {
    let mut rows = steady(500);
    let strays = [row("/a", 0, "0"), row("/a", -5, "1"), row("/a", 0, "2"), row("/a", MAX_TIME_NS + 1, "3")];
    for (at, stray) in [0, 100, 200, 300].into_iter().zip(&strays) {
        rows.insert(at, stray.clone());
    }
    for size in [1, 1000] {
        let heard = hear(&mut Pieces::new(batches(&rows, size)), &OPTIONS).unwrap();
        assert!(heard.rows == steady(500) && !heard.restarted);
        assert_eq!(heard.unstamped, strays);
    }
}

#[test]
fn zero_is_a_time_at_the_start_of_a_recording_that_starts_there() {
    for rows in [from_zero(), vec![row("/a", 0, ""); 3], vec![row("/a", 0, ""), row("/a", 60 * S, "")]] {
        let heard = hear_rows(&rows);
        assert!(heard.rows == rows && !heard.restarted);
    }
    assert_eq!(hear_rows(&[row("/a", 0, ""), row("/a", 61 * S, "")]).unstamped.len(), 1);
}

#[test]
fn zero_is_never_a_time_where_the_source_says_so() {
    let mut rows = from_zero();
    for _ in ["streaming", "sorting"] {
        let heard = hear(&mut Pieces::new(batches(&rows, 50)), &Options { zero_is_a_time: false, ..OPTIONS }).unwrap();
        assert_eq!((heard.rows.len(), heard.unstamped.len()), (398, 2));
        rows.reverse();
    }
}

#[test]
fn a_zero_dropped_into_the_middle_of_a_run_is_unstamped() {
    for (rows, topic) in [(&from_zero()[..], "/a"), (&from_zero()[2..], "/a"), (&from_zero()[..], "/new")] {
        let stray = row(topic, 0, "stray");
        let heard = hear_rows(&[&rows[..200], std::slice::from_ref(&stray), &rows[200..]].concat());
        assert!(heard.rows == rows && heard.unstamped == [stray] && heard.jumps.is_empty());
    }
}

#[test]
fn a_real_zero_stays_a_time_wherever_disorder_puts_it() {
    for (seed, mut rng) in seeds(60) {
        let mut rows = from_zero();
        match seed % 4 {
            0 => rng.shuffle(&mut rows),
            1 => rows.sort_by(|a, b| a.topic.cmp(&b.topic)),
            2 => rows.chunks_mut(rng.usize(2..30)).for_each(|chunk| rng.shuffle(chunk)),
            _ => rows = rows.chunks(rng.usize(2..100)).rev().flatten().cloned().collect(),
        }
        let heard = hear_rows(&rows);
        assert!(heard.rows == sorted(&rows) && heard.jumps.is_empty(), "seed {seed}");
    }
}
