//! The ring against a plain list of everything that was pushed.
#![allow(clippy::unwrap_used)]

use backtrail_engine::ring::{Horizons, Ring, Stamps};

const MS: i64 = 1_000_000;

fn stamps(time_ns: i64) -> Stamps {
    Stamps { ring_ns: time_ns, log_ns: time_ns + 1, publish_ns: time_ns + 2 }
}

fn held(ring: &Ring, lane: usize) -> Vec<(Stamps, Vec<u8>)> {
    let records = std::iter::successors(ring.first(lane), |record| ring.after(lane, record));
    let copied = records.map(|record| {
        let mut data = Vec::new();
        assert!(ring.copy(lane, &record, &mut data));
        (record.stamps, data)
    });
    copied.collect()
}

fn last_seconds(now_ns: i64, wanted_s: i64, kept_s: i64) -> Horizons {
    Horizons { wanted_ns: now_ns - wanted_s * 1000 * MS, kept_ns: now_ns - kept_s * 1000 * MS }
}

#[test]
fn each_lane_holds_its_latest_messages_unchanged_and_admits_to_the_rest() {
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let capacity = random.usize(40_000..400_000);
        let mut ring = Ring::new(capacity).unwrap();
        let largest: Vec<_> = (0..random.usize(1..6)).map(|_| [1, 60, 4056, 9000, 70_000][random.usize(..5)]).collect();
        let mut taken: Vec<Vec<(Stamps, Vec<u8>)>> = largest.iter().map(|_| Vec::new()).collect();
        let mut refused: Vec<_> = largest.iter().map(|_| (ring.add_lane(random.bool()), None).1).collect();
        let (wanted_s, mut time_ns) = (random.i64(1..20), 0);
        for _ in 0..600 {
            time_ns += random.i64(1..60) * MS;
            let lane = random.usize(..largest.len());
            // A size of 4056 ends a record exactly at the end of a page.
            let size = if random.bool() { largest[lane] } else { random.usize(..=largest[lane]) };
            let mut data = vec![0; size];
            random.fill(&mut data);
            if ring.push(lane, stamps(time_ns), &data, last_seconds(time_ns, wanted_s, 2 * wanted_s)) {
                taken[lane].push((stamps(time_ns), data));
            } else {
                assert!(size > capacity / 4, "seed {seed}: {size} bytes were refused by a ring of {capacity}");
                refused[lane] = Some(time_ns);
            }
            assert!(ring.used_bytes() <= capacity);
        }
        for (lane, taken) in taken.iter().enumerate() {
            let held = held(&ring, lane);
            assert!(taken.ends_with(&held), "seed {seed}, lane {lane}");
            let last_gone = taken[..taken.len() - held.len()].last().map(|(stamps, _)| stamps.ring_ns);
            assert_eq!(ring.lane(lane).gone_ns, last_gone.max(refused[lane]), "seed {seed}, lane {lane}");
        }
    }
}

#[test]
fn a_camera_shortens_its_own_window_and_no_other() {
    let mut ring = Ring::new(2_000_000).unwrap();
    let [map, command, camera] = [false, true, false].map(|is_named| ring.add_lane(is_named));
    ring.push(map, stamps(0), &[7; 300_000], last_seconds(0, 60, 120));
    for step in 0..20_000 {
        let (time_ns, horizons) = (step * 10 * MS, last_seconds(step * 10 * MS, 60, 120));
        ring.push(command, stamps(time_ns), &[1; 52], horizons);
        if step % 7 == 0 {
            ring.push(camera, stamps(time_ns), &[2; 100_000], horizons);
        }
    }
    assert!(held(&ring, command).len() > 6000);
    assert_eq!((ring.lane(command).overwritten, held(&ring, map).len()), (0, 1));
    assert!((8..12).contains(&held(&ring, camera).len()));
    assert!(ring.lane(camera).overwritten > 2800);
}

#[test]
fn a_quiet_robot_uses_only_the_memory_that_its_window_needs() {
    let mut ring = Ring::new(100_000_000).unwrap();
    let lane = ring.add_lane(true);
    for second in 0..10_000 {
        ring.push(lane, stamps(second * 1000 * MS), &[0; 960], last_seconds(second * 1000 * MS, 60, 100));
    }
    // Those of the last 100 s, both ends included, and the one in force before them.
    assert_eq!(held(&ring, lane).len(), 102);
    assert!(ring.used_bytes() < 120_000);
    assert_eq!(ring.lane(lane).overwritten, 0);
}

#[test]
fn a_reader_that_is_overtaken_is_told_and_goes_on_from_the_oldest_message() {
    let mut ring = Ring::new(100_000).unwrap();
    let lane = ring.add_lane(true);
    ring.push(lane, stamps(0), &[1; 5000], Horizons::default());
    let overtaken = ring.first(lane).unwrap();
    (1..100).for_each(|step| assert!(ring.push(lane, stamps(step), &[2; 5000], Horizons::default())));

    let mut data = vec![9];
    assert!(!ring.copy(lane, &overtaken, &mut data));
    assert!(data.is_empty());
    assert_eq!(Some(ring.after(lane, &overtaken).unwrap().stamps.ring_ns - 1), ring.lane(lane).gone_ns);
}
