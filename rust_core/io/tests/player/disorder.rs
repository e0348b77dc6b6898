//! Messages that were only written out of order give exactly the sorted stream.

use fastrand::Rng;

use crate::recordings::*;

fn sorts(disturb: impl Fn(&mut Rng, Vec<Row>) -> Vec<Row>) {
    let mut failed = Vec::new();
    for (seed, mut rng) in seeds(40) {
        let duration_ns = rng.i64(3..30) * S;
        let rows = robot(&mut rng, duration_ns);
        let rows = disturb(&mut rng, rows);
        let heard = hear_rows(&rows);
        if !heard.jumps.is_empty() || heard.rows != sorted(&rows) {
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "seeds {failed:?}");
}

fn in_chunks(rng: &mut Rng, rows: &[Row]) -> Vec<Vec<Row>> {
    let most = [10, 50, rows.len()][rng.usize(..3)];
    rows.chunks(rng.usize(2..most)).map(<[Row]>::to_vec).collect()
}

#[test]
fn shuffled_globally() {
    sorts(|rng, mut rows| {
        rng.shuffle(&mut rows);
        rows
    });
}

#[test]
fn shuffled_locally() {
    sorts(|rng, rows| {
        let mut chunks = in_chunks(rng, &rows);
        chunks.iter_mut().for_each(|chunk| rng.shuffle(chunk));
        chunks.concat()
    });
}

#[test]
fn each_delayed_at_random() {
    sorts(|rng, mut rows| {
        let (most_ns, one_in) = (rng.i64(10 * MS..4 * S), [1, 10, 200][rng.usize(..3)]);
        rows.sort_by_cached_key(|row| row.time_ns + if rng.u32(..one_in) == 0 { rng.i64(0..most_ns) } else { 0 });
        rows
    });
}

#[test]
fn chunks_shuffled() {
    sorts(|rng, rows| {
        let mut chunks = in_chunks(rng, &rows);
        rng.shuffle(&mut chunks);
        chunks.concat()
    });
}

#[test]
fn chunks_reversed() {
    sorts(|rng, rows| in_chunks(rng, &rows).into_iter().rev().flatten().collect());
}

#[test]
fn written_topic_by_topic() {
    sorts(|_, mut rows| {
        rows.sort_by(|a, b| a.topic.cmp(&b.topic));
        rows
    });
}

#[test]
fn one_batch_delayed() {
    sorts(|rng, mut rows| {
        let start = rng.usize(..rows.len() - 2);
        let end = rng.usize(start + 2..=rows.len());
        let most = if rng.bool() { 5.min(end - start) } else { end - start };
        rows[start..end].rotate_left(rng.usize(1..most));
        rows
    });
}

#[test]
fn one_stamp_far_off() {
    sorts(|rng, mut rows| {
        let at = rng.usize(..rows.len());
        rows[at].time_ns += if rng.bool() { 3600 * S } else { -3600 * S };
        rows
    });
}

#[test]
fn splits_in_the_wrong_order_even_with_one_missing() {
    for (seed, mut rng) in seeds(10) {
        let rows = robot(&mut rng, 30 * S);
        let mut splits: Vec<_> = rows.chunks(rows.len() / 5).collect();
        rng.shuffle(&mut splits);
        splits.pop();
        let files: Vec<_> = splits.iter().map(|rows| mcap_bytes(rows, chunked(None, 2000))).collect();
        let heard =
            hear(&mut Pieces::files(&files.iter().map(|file| &file[..]).collect::<Vec<_>>()), &OPTIONS).unwrap();
        assert!(heard.jumps.is_empty() && heard.rows == sorted(&splits.concat()), "seed {seed}");
    }
}

#[test]
fn lag_between_channels_is_absorbed_without_a_second_pass() {
    for (seed, mut rng) in seeds(40) {
        let mut rows = robot(&mut rng, 10 * S);
        // Coarse stamps make many equal times.
        rows.iter_mut().for_each(|row| row.time_ns -= row.time_ns % (20 * MS));
        rows.sort_by_key(|row| row.time_ns + row.topic.len() as i64 % 3 * 900 * MS);
        let heard = hear(&mut Pieces::new(batches(&rows, rng.usize(1..200))), &OPTIONS).unwrap();
        assert!(!heard.restarted && heard.rows == sorted(&rows), "seed {seed}");
    }
}

#[test]
fn episodes_are_ordered_by_themselves() {
    let (rows, mut reversed) = (steady(400), steady(400));
    let episode = |name: &str| vec![backtrail_io::Piece::Episode { name: name.into(), task: String::new() }];
    for needs_sorting in [false, true] {
        let pieces = [episode("0"), batches(&rows, 50), episode("1"), batches(&reversed, 50)].concat();
        let heard = hear(&mut Pieces::new(pieces), &OPTIONS).unwrap();
        assert!(heard.rows == [&rows[..], &rows].concat() && heard.jumps.is_empty());
        assert_eq!((heard.restarted, heard.episodes), (needs_sorting, vec![(0, "0".into()), (400, "1".into())]));
        reversed.reverse();
    }
}
