//! Tells a message sent at time zero from one that was never stamped.

use std::collections::HashMap;

use super::sorting::Place;
use super::{JITTER_NS, LAG_NS, NEAR_ZERO_NS, Slot, is_time};

/// What one channel's stamps, other than its zeros, are like.
#[derive(Default)]
struct Stamps {
    count: i64,
    earliest_ns: i64,
    latest_ns: i64,
    last_ns: Option<i64>,
    steps_back: usize,
    zeros: Vec<Zero>,
}

struct Zero {
    position: u32,
    /// The newest stamp before it on any channel.
    newest_ns: i64,
    /// Its channel's stamps on either side of it.
    before_ns: Option<i64>,
    after_ns: Option<i64>,
}

/// The positions, ascending, of the zeros that are times. `stretch` is in file order.
pub(super) fn real(slots: &[Slot], stretch: &[Place], is_first: bool) -> Vec<u32> {
    let messages = || stretch.iter().map(|place| (place.position, slots[place.position as usize]));
    let earliest_ns = messages().map(|(_, slot)| slot.time_ns).filter(|&time_ns| is_time(time_ns)).min();
    // After a jump, only a clock that was reset starts at zero.
    let near_ns = if is_first { NEAR_ZERO_NS } else { LAG_NS };
    if earliest_ns.is_some_and(|earliest_ns| earliest_ns > near_ns) || messages().all(|(_, slot)| slot.time_ns != 0) {
        return Vec::new();
    }

    let mut channels: HashMap<u32, Stamps> = HashMap::new();
    let (mut newest_ns, mut has_late) = (0, false);
    for (position, Slot { time_ns, channel, .. }) in messages() {
        let stamps = channels.entry(channel).or_default();
        if time_ns == 0 {
            stamps.zeros.push(Zero { position, newest_ns, before_ns: stamps.last_ns, after_ns: None });
        } else if is_time(time_ns) {
            if let Some(zero) = stamps.zeros.last_mut() {
                zero.after_ns.get_or_insert(time_ns);
            }
            stamps.earliest_ns = if stamps.count == 0 { time_ns } else { stamps.earliest_ns.min(time_ns) };
            stamps.latest_ns = stamps.latest_ns.max(time_ns);
            stamps.steps_back += usize::from(stamps.last_ns.is_some_and(|last_ns| time_ns < last_ns));
            (stamps.count, stamps.last_ns) = (stamps.count + 1, Some(time_ns));
            has_late |= time_ns < newest_ns - LAG_NS;
            newest_ns = newest_ns.max(time_ns);
        }
    }

    let is_shuffled = channels.values().map(|stamps| stamps.steps_back).sum::<usize>() * 8 >= stretch.len();
    let mut real = Vec::new();
    for stamps in channels.values() {
        let is_only = stamps.zeros.len() == 1;
        let period_ns = (stamps.latest_ns - stamps.earliest_ns) / (stamps.count - 1).max(1);
        let starts_at_zero = match stamps.count {
            0 => is_only && has_late,
            _ => stamps.earliest_ns <= LAG_NS || (has_late && stamps.earliest_ns <= period_ns + period_ns / 2),
        };
        let is_real = |zero: &&Zero| match zero.before_ns {
            None => zero.newest_ns <= LAG_NS || starts_at_zero,
            // Disorder can have moved it here. In the middle of a steady run, it is a stray.
            Some(before_ns) => {
                let at_break = zero.after_ns.is_some_and(|after_ns| after_ns < before_ns);
                let early_ns = if stamps.steps_back > 0 { LAG_NS } else { JITTER_NS };
                is_only && starts_at_zero && (is_shuffled || at_break || before_ns <= early_ns)
            }
        };
        real.extend(stamps.zeros.iter().filter(is_real).map(|zero| zero.position));
    }
    real.sort_unstable();
    real
}
