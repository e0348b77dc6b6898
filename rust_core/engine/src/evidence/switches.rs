//! Evidence: a mode takes a rare state, changes out of turn or too soon, or does not change when it should.

use super::oddity::{Detail, Oddity, Setting};
use crate::baseline::{
    Normal,
    frame::Frame,
    guards::{self, Guard},
    modes::{self, Cell, Context, Exit, Mode, Timeline, Visit},
};

/// A change is rare when it comes less often than this in a stretch's length.
const RARE_PER_STRETCH: f64 = 0.2;
/// It is out of turn when no more than this share of its like came in that state of the inputs.
const RARE_SHARE: f64 = 0.04;
/// A change must have been seen this often to know when it is out of turn.
const ENOUGH_CHANGES: usize = 8;
/// The mode is next to act where it, and not an input, made this share of the changes.
const ITS_TURN: f64 = 0.9;
/// A value this far short of a guard's threshold does not account for the change.
const SHORT: f64 = 0.35;
/// The least leeway of any wait.
const LEEWAY_S: f64 = 0.05;

pub fn oddities(normal: &Normal, frame: &Frame) -> Vec<Oddity> {
    let timelines = modes::timelines(&normal.catalog, frame);
    let mut oddities = Vec::new();
    for mode in &normal.modes {
        let subject = Subject { normal, frame, mode, timeline: &timelines[mode.variable] };
        oddities.extend(subject.new_from_start());
        let visits = |context: &Context| modes::visits(&timelines, mode.variable, &context.inputs, frame.start_s);
        let visits: Vec<_> = mode.contexts.iter().map(visits).collect();
        for (context, visit) in mode
            .contexts
            .iter()
            .zip(&visits)
            .flat_map(|(context, visits)| visits.iter().map(move |visit| (context, visit)))
        {
            let cell = context.cells.get(&visit.key());
            let unprovoked = subject.unprovoked(visit).filter(|_| context.inputs.is_empty());
            let found = [
                unprovoked,
                subject.change(context, visit, cell),
                cell.and_then(|cell| subject.wait(context, visit, cell)),
            ];
            oddities.extend(found.into_iter().flatten().map(|mut oddity| {
                oddity.is_explained = subject.is_explained(&oddity, &visits[visits.len() - 1]);
                oddity
            }));
        }
    }
    oddities
}

struct Subject<'a> {
    normal: &'a Normal,
    frame: &'a Frame<'a>,
    mode: &'a Mode,
    timeline: &'a Timeline,
}

impl Subject<'_> {
    /// It lasts until the mode's next change.
    fn oddity(&self, start_s: f64, strength: f64, detail: Detail) -> Oddity {
        let end_s = self.timeline.iter().map(|change| change.0).find(|&time_s| time_s > start_s).unwrap_or(0.0);
        let (variable, topic) = (Some(self.mode.variable), self.normal.catalog.variables[self.mode.variable].topic);
        Oddity { topic, variable, start_s, end_s, strength, is_sudden: true, is_explained: false, detail }
    }

    fn seconds(&self) -> f64 {
        self.mode.contexts[0].cells.values().map(|cell| cell.seconds).sum()
    }

    fn time_share(&self, state: u8) -> f64 {
        match self.mode.alone(state) {
            // A constant's usual state is not laid out, and so not counted.
            None if state == 0 => 1.0,
            cell => cell.map_or(0.0, |cell| cell.seconds / self.seconds().max(1e-9)),
        }
    }

    fn new_from_start(&self) -> Option<Oddity> {
        let &(start_s, to) = self.timeline.first()?;
        let is_new = usize::from(to) == self.normal.catalog.variables[self.mode.variable].states.len();
        let oddity = self.oddity(start_s, 0.0, Detail::Rare { from: None, to, seen: 0 });
        (is_new && self.mode.contexts[0].cells.len() <= 2 && oddity.end_s > self.frame.start_s)
            .then_some(Oddity { is_sudden: false, ..oddity })
    }

    fn change(&self, context: &Context, visit: &Visit, cell: Option<&Cell>) -> Option<Oddity> {
        let (from, Exit::Own(to)) = (visit.state, visit.exit) else { return None };
        let of = self.mode.alone(from).map_or(0, |cell| cell.changes_to(to));
        if context.inputs.is_empty() {
            let stretches = self.seconds() / self.normal.tile_s;
            // Ids and counters are new every time.
            let counts = || context.cells.values().flat_map(|cell| cell.own.values());
            let is_ever_new =
                context.cells.len() > 2 && 2 * counts().filter(|&&count| count == 1).count() > counts().sum();
            let is_seldom = |count: usize| count <= 2 || (count as f64) < RARE_PER_STRETCH * stretches;
            // Where any state may follow any other, only a rare state is news.
            let is_free = 8 * counts().filter(|&&count| count <= 2).sum::<usize>() > counts().sum();
            let is_rare = is_seldom(if is_free { self.entries(to) } else { of });
            let is_return = self.time_share(from) < 0.1
                && self.time_share(to) > 2.0 * self.time_share(from)
                && self.entries(from) <= 2 * of + 2;
            let rare = self.oddity(visit.until_s, 0.0, Detail::Rare { from: Some(from), to, seen: of });
            let strength = (rare.end_s - rare.start_s + LEEWAY_S).ln() - 2.0 * (of.max(1) as f64 + 1.0).ln();
            return (is_rare && !is_return && !is_ever_new).then_some(Oddity { strength, ..rare });
        }
        let (seen, chances) = cell.map(|cell| (cell.changes_to(to), of.min(cell.changes() + cell.others)))?;
        let detail = || Detail::OutOfTurn { from, to, seen, of, setting: setting(context, visit) };
        let is_odd = chances >= ENOUGH_CHANGES && seen as f64 <= RARE_SHARE * chances as f64;
        is_odd.then(|| self.oddity(visit.until_s, 2.0 * (chances as f64 / (seen as f64 + 1.0)).ln(), detail()))
    }

    /// The guard of a change, the value that it met, and how far short of the threshold that was.
    fn guarded(&self, from: u8, to: u8, time_s: f64) -> Option<(Guard, f64, f64)> {
        let guard = *self.mode.guards.iter().find(|guard| (guard.from, guard.to) == (from, to))?;
        let value = guards::value_before(&self.normal.catalog, self.frame, guard.variable, self.mode.variable, time_s)?;
        Some((guard, value, guard.shortfall(value)))
    }

    fn unprovoked(&self, visit: &Visit) -> Option<Oddity> {
        let Exit::Own(to) = visit.exit else { return None };
        let (guard, value, shortfall) = self.guarded(visit.state, to, visit.until_s).filter(|met| met.2 > SHORT)?;
        let oddity = self.oddity(visit.until_s, 0.0, Detail::Unprovoked { guard, value });
        Some(Oddity { strength: (oddity.end_s - oddity.start_s + LEEWAY_S).ln() + 3.0 * shortfall.min(1.0), ..oddity })
    }

    fn entries(&self, state: u8) -> usize {
        self.mode.contexts[0].cells.values().map(|cell| cell.changes_to(state)).sum()
    }

    fn wait(&self, context: &Context, visit: &Visit, cell: &Cell) -> Option<Oddity> {
        let ((shortest_s, longest_s), waited_s) = (cell.usual_wait_s()?, visit.until_s - visit.since_s);
        let leeway_s = (0.5 * (longest_s - shortest_s)).max(0.1 * longest_s).max(LEEWAY_S);
        let from = visit.state;
        if waited_s > longest_s + leeway_s && is_its_turn(cell) && longest_s - shortest_s < self.normal.patience_s {
            let (&to, &count) = cell.own.iter().max_by_key(|(_, count)| **count)?;
            let since_s = visit.since_s;
            let detail = Detail::Overdue {
                to,
                is_usual: 5 * count > 3 * cell.changes(),
                since_s,
                due_s: since_s + cell.middle_wait_s(),
                usual_s: longest_s,
                setting: setting(context, visit),
            };
            let oddity = self.oddity(since_s + longest_s, 2.0 * ((waited_s - longest_s) / leeway_s).ln(), detail);
            return Some(Oddity { end_s: visit.until_s, ..oddity });
        }
        let Exit::Own(to) = visit.exit else { return None };
        let leeway_s = leeway_s.min(0.5 * shortest_s).max(LEEWAY_S);
        (!visit.is_cut && waited_s < shortest_s - leeway_s).then(|| {
            let detail = Detail::Early { from, to, waited_s, usual_s: shortest_s, setting: setting(context, visit) };
            self.oddity(visit.until_s, 2.0 * ((shortest_s - waited_s) / leeway_s).ln(), detail)
        })
    }

    /// Whether, given all its inputs at once, the mode did what it usually does.
    fn is_explained(&self, oddity: &Oddity, together: &[Visit]) -> bool {
        if let Detail::Rare { from: Some(from), to, .. }
        | Detail::OutOfTurn { from, to, .. }
        | Detail::Early { from, to, .. } = oddity.detail
            && let Some((_, _, shortfall)) = self.guarded(from, to, oddity.start_s)
        {
            return shortfall <= SHORT;
        }
        let context = &self.mode.contexts[self.mode.contexts.len() - 1];
        let is_overdue = matches!(oddity.detail, Detail::Overdue { .. });
        let time_s = if is_overdue { oddity.end_s } else { oddity.start_s };
        let is_then = |visit: &&Visit| {
            (visit.until_s == time_s && (is_overdue || matches!(visit.exit, Exit::Own(_)))) || visit.until_s > time_s
        };
        let visit = together.iter().find(is_then).filter(|_| !context.inputs.is_empty());
        let Some((visit, cell)) = visit.and_then(|visit| Some((visit, context.cells.get(&visit.key())?))) else {
            return false;
        };
        let is_on_time = self.wait(context, visit, cell).is_none();
        match visit.exit {
            _ if is_overdue => is_on_time && cell.changes() + cell.others >= 3,
            Exit::Own(to) => {
                // A change that follows on its input's is that input's doing.
                is_on_time
                    && visit.is_prompted
                    && cell.changes_to(to) >= 3
                    && 2 * cell.changes_to(to) > cell.changes() + cell.others
            }
            _ => false,
        }
    }
}

fn is_its_turn(cell: &Cell) -> bool {
    cell.changes() as f64 >= ITS_TURN * (cell.changes() + cell.others) as f64
}

fn setting(context: &Context, visit: &Visit) -> Setting {
    context.inputs.iter().copied().zip(visit.inputs.to_le_bytes()).collect()
}
