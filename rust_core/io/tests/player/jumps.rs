//! A clock that stepped back keeps the order of the file, with one jump for each step.

use fastrand::Rng;

use crate::recordings::*;

/// Steps the clock back by each amount at each time since the start, and cuts the rows there.
fn stepped(rows: &[Row], steps_ns: &[(i64, i64)]) -> Vec<Vec<Row>> {
    let mut stretches = vec![Vec::new(); steps_ns.len() + 1];
    for row in rows {
        let passed = steps_ns.partition_point(|&(at_ns, _)| UNIX_NS + at_ns <= row.time_ns);
        let back_ns: i64 = steps_ns[..passed].iter().map(|&(_, step_ns)| step_ns).sum();
        stretches[passed].push(Row { time_ns: row.time_ns - back_ns, ..row.clone() });
    }
    stretches
}

fn is_heard_as(heard: &Heard, stretches: &[Vec<Row>]) -> bool {
    let stretches: Vec<_> = stretches.iter().map(|rows| sorted(rows)).collect();
    let jumps = stretches.windows(2).scan(0, |before, pair| {
        *before += pair[0].len();
        Some((*before, pair[0].last()?.time_ns, pair[1][0].time_ns))
    });
    heard.jumps == jumps.collect::<Vec<_>>() && heard.rows == stretches.concat()
}

fn keeps(usual_seeds: u64, make: impl Fn(&mut Rng) -> Vec<Vec<Row>>) {
    let fails = |(seed, mut rng): (u64, Rng)| {
        let stretches = make(&mut rng);
        let heard = hear_rows(&stretches.concat());
        (!is_heard_as(&heard, &stretches)).then_some((seed, heard.jumps.len(), heard.unstamped.len()))
    };
    let failed: Vec<_> = seeds(usual_seeds).filter_map(fails).collect();
    assert!(failed.is_empty(), "seeds, with their jumps and unstamped messages: {failed:?}");
}

#[test]
fn one_step_of_half_a_second() {
    keeps(40, |rng| stepped(&robot(rng, 20 * S), &[(rng.i64(S..19 * S), 500 * MS)]));
}

#[test]
fn one_step_of_twenty_seconds() {
    keeps(30, |rng| stepped(&robot(rng, 50 * S), &[(rng.i64(2 * S..49 * S), 20 * S)]));
}

#[test]
fn one_step_to_an_hour_before_the_start() {
    keeps(40, |rng| stepped(&robot(rng, 20 * S), &[(rng.i64(S..19 * S), 3600 * S)]));
}

#[test]
fn steps_of_mixed_sizes() {
    keeps(30, |rng| {
        let steps_ns: Vec<_> = (1..6).map(|n| (n * 8 * S, [500 * MS, 5 * S, 3600 * S][rng.usize(..3)])).collect();
        stepped(&robot(rng, 48 * S), &steps_ns)
    });
}

#[test]
fn hundreds_of_simulator_resets_to_zero() {
    keeps(4, |rng| {
        let seed = rng.u64(..);
        let run = |_| {
            let rows = robot(&mut Rng::with_seed(seed), rng.i64(S..3 * S));
            rows.into_iter().map(|row| Row { time_ns: row.time_ns - UNIX_NS, ..row }).collect()
        };
        (0..200).map(run).collect()
    });
}

#[test]
fn a_step_among_jitter() {
    keeps(30, |rng| {
        let mut stretches = stepped(&robot(rng, 40 * S), &[(rng.i64(22 * S..30 * S), 20 * S)]);
        let most_ns = [20 * MS, 200 * MS][rng.usize(..2)];
        for rows in &mut stretches {
            rows.sort_by_cached_key(|row| row.time_ns + rng.i64(0..most_ns));
        }
        stretches
    });
}

#[test]
fn a_channel_that_lags_crosses_the_step_at_its_own_break() {
    let both = |n: i64| ["/a", "/lags"].map(|topic| row(topic, UNIX_NS + n * 20 * MS + topic.len() as i64, ""));
    let stretches = stepped(&(0..2000).flat_map(both).collect::<Vec<_>>(), &[(30 * S, 20 * S)]);
    let mut rows: Vec<_> = stretches.concat().into_iter().enumerate().collect();
    rows.sort_by_key(|(n, row)| n + if row.topic == "/lags" { 20 } else { 0 });
    assert!(is_heard_as(&hear_rows(&rows.into_iter().map(|(_, row)| row).collect::<Vec<_>>()), &stretches));
}

#[test]
fn one_slow_channel_that_repeats_itself_is_outvoted() {
    let mut rows = Vec::new();
    for (n, fast) in steady(3000).into_iter().enumerate() {
        if n % 50 == 0 {
            rows.push(row("/slow", fast.time_ns - if n >= 1500 { 5 * S } else { 0 }, ""));
        }
        rows.push(fast);
    }
    assert!(is_heard_as(&hear_rows(&rows), &[rows]));
}
