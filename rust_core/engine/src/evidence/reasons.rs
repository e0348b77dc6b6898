//! An oddity as a sentence that can be checked on a plot.

use super::{
    gist::said,
    oddity::{Detail, Oddity, Setting},
};
use crate::{
    baseline::{Normal, catalog::State, frame::Frame, quantities::View},
    words,
};

const MOST_NAMED: usize = 3;

pub fn length(seconds: f64) -> String {
    words::duration((seconds * 1e9).round() as i64)
}

/// `1.2 s before the outcome`
pub fn before(time_s: f64) -> String {
    format!("{} before the outcome", length(-time_s))
}

pub fn later(delay_s: f64) -> String {
    if delay_s < 1e-3 { "at once".into() } else { format!("{} later", length(delay_s)) }
}

/// `a, b and c`, or `a, b, c and 2 more`
pub fn list(mut names: Vec<String>) -> String {
    if names.len() > MOST_NAMED + 1 {
        let more = names.split_off(MOST_NAMED).len();
        names.push(format!("{more} more"));
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

pub fn sentence(normal: &Normal, frame: &Frame, oddity: &Oddity) -> String {
    let (topic, when) = (&normal.catalog.topics[oddity.topic], before(oddity.start_s));
    let lasted = length(oddity.end_s - oddity.start_s);
    let Some((index, variable)) = oddity.variable.map(|index| (index, &normal.catalog.variables[index])) else {
        let Detail::Silence { since_s } = oddity.detail else {
            if let Some(change) = said(frame, oddity).filter(|_| topic.is_of_settings) {
                return format!("A setting changed {when}: {}.", words::quoted(change));
            }
            return format!("A message came {when}{}; this topic hardly ever has one.", contents(frame, oddity));
        };
        if oddity.end_s == 0.0 {
            return format!(
                "Its last message came {}; one usually comes every {}.",
                before(since_s),
                length(topic.period_s)
            );
        }
        let (silence, period) = (length(oddity.end_s - since_s), length(topic.period_s));
        return format!("No message came for {silence} from {}; one usually comes every {period}.", before(since_s));
    };
    let name = &variable.name;
    let at = |row: usize| frame.state(index, row).shown(variable.kind, &variable.unit);
    let row = frame.row_at(oddity.topic, oddity.start_s);
    let (now, earlier) = (at(row), at(row.saturating_sub(1)));
    match &oddity.detail {
        &Detail::Value { view, row, expected, tolerance, .. } => {
            let time_s = frame.times_s[oddity.topic][row];
            let span = match oddity.end_s > oddity.start_s && topic.is_steady {
                true if time_s == oddity.start_s => format!(" It stayed off for at least {lasted}."),
                true => format!(" It was off for at least {lasted} from {when}."),
                false => String::new(),
            };
            let (expected, source) =
                (words::with_unit(range(expected, tolerance), &variable.unit), source(normal, frame, index, view));
            format!("{name} was {}, {}, where {expected} was expected from {source}.{span}", at(row), before(time_s))
        }
        Detail::Silence { .. } | Detail::Event => String::new(),
        &Detail::Beyond { row, low, high } => {
            let (time, low, high) =
                (before(frame.times_s[oddity.topic][row]), words::number(low), words::quantity(high, &variable.unit));
            format!("{name} reached {}, {time}; it usually stays between {low} and {high}.", at(row))
        }
        Detail::Frozen { rows } => {
            format!("{name} repeated {now} for {rows} messages ({lasted}) from {when}; it usually keeps moving.")
        }
        Detail::Rare { from: None, .. } => {
            format!("{name} was already {now}, {when}, which is not among its usual values.")
        }
        Detail::Rare { to, .. } if usize::from(*to) == variable.states.len() => {
            format!("{name} went from {earlier} to {now}, {when}, which is not among its usual values.")
        }
        Detail::Rare { seen, .. } => {
            format!("{name} went from {earlier} to {now}, {when}; normal running {}.", times(*seen, "that change"))
        }
        Detail::OutOfTurn { seen, of, setting, .. } => {
            let setting = described(normal, frame, setting);
            format!(
                "{name} went from {earlier} to {now}, {when}, while {setting}. Of {of} such changes in the baseline, {seen} came then."
            )
        }
        Detail::Unprovoked { guard, value } => {
            let (input, side) = (named(normal, frame, guard.variable), if guard.is_above { "above" } else { "under" });
            let unit = &normal.catalog.variables[guard.variable].unit;
            let (value, threshold) = (words::quantity(*value, unit), words::quantity(guard.threshold, unit));
            format!(
                "{name} went from {earlier} to {now}, {when}, while {input} was {value}; that usually takes {threshold} or {side}."
            )
        }
        Detail::Early { waited_s, usual_s, setting, .. } => {
            let (waited, usual) = (length(*waited_s), length(*usual_s));
            let setting = if setting.is_empty() {
                String::new()
            } else {
                format!(" in which {}", described(normal, frame, setting))
            };
            format!(
                "{name} went from {earlier} to {now}, {when}, after {waited}{setting}; it usually takes at least {usual}."
            )
        }
        Detail::Overdue { to, is_usual, since_s, usual_s, setting, .. } => {
            let (waited, usual, to) = (length(oddity.end_s - since_s), length(*usual_s), state(normal, index, *to));
            let setting = if setting.is_empty() {
                String::new()
            } else {
                format!(" while {}", described(normal, frame, setting))
            };
            let turns = if *is_usual { format!("turns {to}") } else { "changes".into() };
            format!(
                "{name} stayed {now} for {waited}{setting}. It usually {turns} within {usual}, which ran out {when}."
            )
        }
    }
}

/// `never showed it`, `showed it once`
pub fn times(count: usize, what: &str) -> String {
    match count {
        0 => format!("never showed {what}"),
        1 => format!("showed {what} once"),
        2 => format!("showed {what} twice"),
        _ => format!("showed {what} {count} times"),
    }
}

/// `0.12 ± 0.09`, to the tolerance's second digit.
fn range(expected: f64, tolerance: f64) -> String {
    let decimals = 1.0 - tolerance.log10().floor();
    if !(0.0..=8.0).contains(&decimals) {
        return format!("{} ± {}", words::number(expected), words::number(tolerance));
    }
    format!("{expected:.0$} ± {tolerance:.0$}", decimals as usize)
}

/// What a prediction was made from.
fn source(normal: &Normal, frame: &Frame, variable: usize, view: View) -> String {
    let topic = normal.catalog.variables[variable].topic;
    let quantity = normal.quantities[topic].each.iter().filter(|quantity| quantity.variable == variable);
    let predictor = quantity.flat_map(|quantity| &quantity.views).filter(|known| known.0 == view);
    let mut topics: Vec<_> =
        predictor.flat_map(|known| known.1.follows()).map(|input| normal.catalog.variables[input].topic).collect();
    topics.sort_by_key(|&input| (input == topic, input));
    let name = |input: usize| match frame.names[input] {
        _ if input == topic => "its own past".to_owned(),
        name if name == frame.names[topic] => "the other fields".to_owned(),
        name => name.to_owned(),
    };
    let mut names: Vec<_> = topics.into_iter().map(name).collect();
    names.dedup();
    Some(list(names)).filter(|names| !names.is_empty()).unwrap_or_else(|| "normal running".into())
}

fn state(normal: &Normal, variable: usize, state: u8) -> String {
    let variable = &normal.catalog.variables[variable];
    variable
        .states
        .get(usize::from(state))
        .map_or_else(|| "an unusual value".into(), |state| state.shown(variable.kind, &variable.unit))
}

fn described(normal: &Normal, frame: &Frame, setting: &Setting) -> String {
    let said = setting
        .iter()
        .map(|&(input, value)| format!("{} was {}", named(normal, frame, input), state(normal, input, value)));
    list(said.collect())
}

fn named(normal: &Normal, frame: &Frame, variable: usize) -> String {
    let variable = &normal.catalog.variables[variable];
    format!("{}.{}", frame.names[variable.topic], variable.name)
}

/// ` (a was 1 and b was "x")`
fn contents(frame: &Frame, oddity: &Oddity) -> String {
    let (row, fields) =
        (frame.row_at(oddity.topic, oddity.start_s), frame.traces[oddity.topic].iter().flat_map(|trace| &trace.fields));
    let said = fields.take(MOST_NAMED).filter_map(|field| {
        let value = *field.values.get(row).or(field.values.first())?;
        Some(format!("{} was {}", field.name, State::of(field, value).shown(field.kind(), "")))
    });
    Some(list(said.collect())).filter(|said| !said.is_empty()).map(|said| format!(" ({said})")).unwrap_or_default()
}
