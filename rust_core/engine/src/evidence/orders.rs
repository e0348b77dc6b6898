//! What looks odd, and is only a topic doing its job: resting, choosing a goal, guarding, or obeying a switch.

use super::oddity::{Detail, Oddity};
use crate::{
    baseline::{Normal, catalog::Variable, frame::Frame},
    contract::{FieldKind, Role},
};

/// A state that holds for less of the time is too seldom to learn its effect from.
const SELDOM: f64 = 0.15;

/// A controller that has commanded a stop has nothing more to say.
fn is_at_rest(normal: &Normal, frame: &Frame, oddity: &Oddity) -> bool {
    let Detail::Silence { since_s } = oddity.detail else { return false };
    let row = frame.row_at(oddity.topic, since_s);
    let mut values =
        normal.catalog.quantities(oddity.topic).filter_map(|index| frame.values[index].get(row)).peekable();
    values.peek().is_some() && values.all(|&value| value == 0.0)
}

/// Whether a declared input that speaks only when it switches was in a seldom state.
fn is_overruled(normal: &Normal, frame: &Frame, oddity: &Oddity) -> bool {
    let (&Detail::Value { row, .. }, catalog) = (&oddity.detail, &normal.catalog) else { return false };
    let time_s = frame.times_s[oddity.topic][row];
    normal.modes.iter().any(|mode| {
        let input = catalog.variables[mode.variable].topic;
        let is_switch = catalog.topics[oddity.topic].inputs.contains(&input)
            && !catalog.topics[input].is_steady
            && !catalog.topics[input].is_standing
            && frame.times_s[input].first().is_some_and(|&first_s| first_s <= time_s);
        let seconds = |state: &f64| mode.alone(*state as u8).map_or(0.0, |cell| cell.seconds);
        let state = frame.values[mode.variable].get(frame.row_at(input, time_s)).filter(|_| is_switch);
        state.is_some_and(|state| seconds(state) < SELDOM * catalog.topics[input].seconds)
    })
}

/// A goal that follows from nothing may go from any usual place to any other, at any time.
fn is_free_choice(normal: &Normal, oddity: &Oddity) -> bool {
    let topic = &normal.catalog.topics[oddity.topic];
    let variable = oddity.variable.map(|index| &normal.catalog.variables[index]);
    let is_usual = |variable: &Variable| {
        variable.kind == FieldKind::Number
            && oddity.state().is_some_and(|state| usize::from(state) < variable.states.len())
    };
    topic.is_standing && topic.inputs.is_empty() && variable.is_some_and(is_usual)
}

/// A mode that watches only measurements switches when the world does. With no threshold learned, no moment is wrong.
fn is_guarding(normal: &Normal, oddity: &Oddity) -> bool {
    let (topics, variables) = (&normal.catalog.topics, &normal.catalog.variables);
    let is_measured = |input: &usize| {
        topics[*input].role == Role::Signal && topics[*input].variables.iter().all(|&of| variables[of].is_quantity())
    };
    let inputs = &topics[oddity.topic].inputs;
    normal.modes.iter().any(|mode| Some(mode.variable) == oddity.variable && mode.guards.is_empty())
        && !inputs.is_empty()
        && inputs.iter().all(is_measured)
}

pub fn allow_for(normal: &Normal, frame: &Frame, oddities: &mut Vec<Oddity>) {
    oddities.retain(|oddity| !is_at_rest(normal, frame, oddity) && !is_free_choice(normal, oddity));
    oddities
        .iter_mut()
        .for_each(|oddity| oddity.is_explained |= is_overruled(normal, frame, oddity) || is_guarding(normal, oddity));
}
