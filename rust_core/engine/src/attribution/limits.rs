//! What is suspect on any robot, and so needs no baseline: a feature out of bounds, or a stream lost before a failsafe.

use super::{Past, Question, Track, before, spans};
use crate::{
    contract::{Binding, Departure, Evidence, Method, Part, Role},
    message::SECOND_NS,
    rules::{expr::Expr, features::Definition},
    words,
};

/// Above any change that is merely near the outcome.
const SCORE: f64 = 0.7;
/// A planner at 1 Hz has answered by then.
const FOLLOWS_WITHIN_NS: i64 = 3 * SECOND_NS / 2;
/// Just under the half second after which PX4 gives up on offboard setpoints.
const LOST_NS: i64 = 450_000_000;
const FEWEST_STREAMED: usize = 20;

/// The first of the window, since what comes later may be its effect; with its chain.
pub fn lead(past: &Past, question: &Question) -> Option<(Binding, Vec<Departure>)> {
    let may_reach = |track: &&Track| question.inputs.is_empty() || question.inputs.contains(&track.topic);
    let found = past.decisions().filter(may_reach).flat_map(|track| {
        let excesses = features(past, track).filter_map(move |feature| excess(past, track, feature, question));
        excesses.chain(silence(past, track, question)).map(move |origin| (track, origin))
    });
    let (track, origin) = found.min_by_key(|(_, origin)| origin.time_ns)?;
    let (times_ns, rows) = ([origin.time_ns, origin.end_ns], track.history.between(origin.time_ns..origin.end_ns + 1));
    let lead = Binding {
        score: SCORE,
        reasons: vec![origin.reason.clone()],
        fields: Some(origin.field.clone()).filter(|field| !field.is_empty()).into_iter().collect(),
        part: origin.part,
        ..past.binding(track, Method::Temporal, times_ns, rows.len())
    };
    let mut chain = vec![origin];
    for follower in
        past.decisions().filter(|other| past.stream(other).is_some_and(|of| of.inputs.contains(&track.topic)))
    {
        let is_new = chain.iter().all(|link| link.topic != past.names[follower.topic]);
        chain.extend(is_new.then(|| echo(past, follower, lead.time_ns, question)).flatten());
    }
    chain.sort_by_key(|link| link.time_ns);
    Some((lead, chain))
}

/// Each with its column.
fn features<'a>(past: &Past<'a>, track: &'a Track) -> impl Iterator<Item = (usize, &'static Definition)> + use<'a> {
    past.stream(track).into_iter().flat_map(|stream| &stream.features).filter_map(|(name, expr)| match expr {
        Expr::Feature { definition, .. } => Some((track.history.column(name)?, *definition)),
        _ => None,
    })
}

fn departure(past: &Past, track: &Track, [time_ns, end_ns]: [i64; 2], deed: &str, reason: String) -> Departure {
    let topic = past.names[track.topic];
    let name = past.stream(track).map(|stream| stream.name.as_str()).filter(|name| !name.is_empty());
    Departure {
        topic: topic.to_owned(),
        field: String::new(),
        role: Role::Decision.into(),
        part: Part::Origin.into(),
        time_ns,
        end_ns,
        evidence: Evidence::UnexpectedValue.into(),
        reason,
        gist: format!("{} {deed}", name.unwrap_or(topic)),
    }
}

fn excess(past: &Past, track: &Track, (column, of): (usize, &Definition), question: &Question) -> Option<Departure> {
    let (history, (least, most)) = (&track.history, of.sound.clone().into_inner());
    let beyond = |row: &usize| (history.value(*row, column) - most).max(least - history.value(*row, column));
    let rows = history.between(question.time_ns - question.window_ns..question.time_ns);
    let first = rows.clone().find(|row| beyond(row) > 0.0)?;
    let rows = first..(first..rows.end).find(|row| beyond(row) <= 0.0).unwrap_or(rows.end);
    let worst = rows.clone().rev().filter(|row| beyond(row) > 0.0).max_by(|a, b| beyond(a).total_cmp(&beyond(b)))?;

    let (field, value) = (history.names[column].clone(), history.value(worst, column));
    let (side, limit) = if value > most { ("over", most) } else { ("under", least) };
    let reason = format!(
        "{field} reached {}, {}; {side} {} is seldom right on any robot.",
        history.shown(column, value),
        before(question, history.time(worst)),
        words::quantity(limit, of.unit)
    );
    let times_ns = [rows.start, rows.end - 1].map(|row| history.time(row));
    Some(Departure { field, ..departure(past, track, times_ns, &of.phrase(value, false)?, reason) })
}

/// Before any other kind of failure, a stream may rightly have ended with its task.
fn silence(past: &Past, track: &Track, question: &Question) -> Option<Departure> {
    let history = &track.history;
    let rows = history.between(question.time_ns - question.window_ns..question.time_ns);
    if question.kind != "failsafe" || rows.len() < FEWEST_STREAMED || past.is_standing(track) {
        return None;
    }
    let longest_ns = rows.clone().skip(1).map(|row| history.time(row) - history.time(row - 1)).max()?;
    let last_ns = history.time(rows.end - 1);
    let silent_ns = Some(question.time_ns - last_ns).filter(|&silent_ns| silent_ns >= LOST_NS.max(4 * longest_ns))?;
    let (when, usual) = (before(question, last_ns), words::duration(longest_ns));
    let reason = format!("Its last message came {when}; until then one came at least every {usual}.");
    let deed = format!("fell silent for {}", words::duration(silent_ns));
    Some(Departure {
        evidence: Evidence::Late.into(),
        ..departure(past, track, [last_ns, question.time_ns], &deed, reason)
    })
}

/// A declared follower's first change of a number, if that comes at once.
fn echo(past: &Past, track: &Track, since_ns: i64, question: &Question) -> Option<Departure> {
    let history = &track.history;
    let spans = spans::cut(history, history.between(question.time_ns - question.window_ns..question.time_ns));
    let mut changes = spans.into_iter().flat_map(|span| span.changes).filter(|change| !change.is_mode);
    let change = changes.find(|change| history.time(change.rows.start) >= since_ns && change.size >= 0.5)?;
    let (column, times_ns) = (change.column, [change.rows.start, change.rows.end - 1].map(|row| history.time(row)));
    let delay_ns = Some(times_ns[0] - since_ns).filter(|&delay_ns| delay_ns <= FOLLOWS_WITHIN_NS)?;
    let [from, to] = [change.rows.start - 1, change.rows.end - 1].map(|row| history.held(row, column));

    let (field, [old, new]) = (history.names[column].clone(), [from, to].map(|value| history.shown(column, value)));
    let reason = format!("{field} went from {old} to {new}, {} after its input went wrong.", words::duration(delay_ns));
    let moved = features(past, track).find(|(own, of)| *own == column && of.name == "plan_change" && to > from);
    let deed = moved.and_then(|(_, of)| of.phrase(to, true)).unwrap_or_else(|| "followed it".into());
    Some(Departure { field, part: Part::Echo.into(), ..departure(past, track, times_ns, &deed, reason) })
}
