//! Joins the leads that have evidence to an incident's others, and says what keeps the first from being trusted.

use super::{model::Model, plots, reasons::length, weighed::Weighed};
use crate::{
    attribution::{MOST_LEADS, ONLY_STRONGEST, refusal, share_credit, spans::names_a_choice, standing},
    baseline::sample,
    contract::{
        BaselineSummary, Binding, Departure, Excerpt, Incident, Method, Part, Refusal, RefusalKind, Status, Stretch,
    },
    words,
};

/// Past the first few, a lead with a lower score is left out.
const FIRST_FEW: usize = 3;
const LEAST_SCORE: f64 = 0.01;
/// A second lead with this share of the first's score cannot be told from it.
const TIED: f64 = 0.6;
/// No score is higher on a thin baseline.
const THIN_SCORE: f64 = 0.65;
/// Nor where there is a doubt, such as a hole in the window.
const DOUBTED_SCORE: f64 = 0.75;
/// What is left of a score that rests on nearness, when a sound baseline finds nothing odd in the span.
const ORDINARY: f64 = 0.1;
/// The same, when a thin one predicts its field.
const PREDICTED: f64 = 0.4;
/// What is left of the others' scores on a thin baseline, when one lead is out of bounds for any robot.
const BESIDE_EXCESS: f64 = 0.55;
/// Leads on one topic that start this close are one.
const SAME_START_NS: i64 = 250_000_000;

impl Model {
    /// Puts leads with evidence ahead of those that rest on nearness. [`crate::calibration::apply`] then decides on trust.
    pub fn reconsider(&self, incident: &mut Incident, excerpt: &mut Excerpt, window: &Stretch) {
        let is_thin = sample::is_thin(self.summary.seconds, words::seconds(window.window_ns));
        incident.baseline = Some(BaselineSummary { thin: is_thin, ..self.summary.clone() });
        if incident.bindings.first().is_some_and(|lead| lead.method() == Method::Explicit) {
            return;
        }
        let frame = self.frame(window);
        let weighed = Weighed::new(self, &frame, is_thin);
        let (mut leads, outside) = (weighed.leads(), weighed.outside().filter(|_| !is_thin));
        let doubts = weighed.doubts(leads.first().copied());
        let excess = take_excess(incident, is_thin);
        let agreeing = excess.as_ref().and_then(|(excess, _)| {
            leads.iter().position(|&lead| weighed.part(lead) == Part::Origin && weighed.overlaps(lead, excess))
        });
        match (agreeing, &excess) {
            (Some(place), _) => leads[..=place].rotate_right(1),
            // A thin baseline may take the same moment for an echo, which would gainsay the first lead.
            (None, Some((excess, _))) => leads.retain(|&lead| !weighed.overlaps(lead, excess)),
            (None, None) => {}
        }
        let first = leads.first().filter(|&&lead| outside.is_none() && weighed.part(lead) == Part::Origin);
        let chain = first.or(weighed.ranking.first()).map(|&origin| weighed.chain(origin)).unwrap_or_default();
        let mut bindings = weighed.bindings(&leads, &incident.id);
        let cap = if is_thin {
            THIN_SCORE
        } else if doubts.is_empty() {
            1.0
        } else {
            DOUBTED_SCORE
        };
        // The spans that it counts rest on nearness, which now says little.
        incident.caveats.retain(|caveat| is_thin || !caveat.starts_with(ONLY_STRONGEST));
        incident.caveats.extend(doubts.into_iter().filter(|_| !leads.is_empty()));
        bindings.iter_mut().for_each(|binding| binding.score *= cap);
        let left = if is_thin {
            1.0 - bindings.iter().map(|binding| binding.score).sum::<f64>()
        } else {
            ORDINARY * weighed.verdict.odds.traceless
        };
        self.join(&mut bindings, std::mem::take(&mut incident.bindings), left, is_thin);
        let mut departures: Vec<_> = chain.iter().map(|&index| weighed.link(index)).collect();
        if let Some((excess, own_chain)) = excess {
            bindings.iter_mut().for_each(|binding| binding.score *= BESIDE_EXCESS);
            if agreeing.is_none() {
                bindings.insert(0, excess);
                departures.clear();
            }
            for link in own_chain {
                departures.retain(|known| known.topic != link.topic || known.part() != Part::Decoy);
                if departures.iter().all(|known| known.topic != link.topic) {
                    departures.push(link);
                }
            }
            departures.sort_by_key(|link| link.time_ns);
            bindings[0].score = THIN_SCORE;
        }
        bindings.sort_by(|a, b| b.score.total_cmp(&a.score));
        let count = bindings.partition_point(|binding| binding.score >= LEAST_SCORE).clamp(FIRST_FEW, MOST_LEADS);
        let catalog = &self.normal.catalog;
        standing::truncate(&mut bindings, count, |name| {
            catalog.named(name).any(|topic| catalog.topics[topic].is_standing)
        });
        share_credit(&mut bindings);

        let has_evidence = bindings.first().is_some_and(|lead| lead.method() == Method::Evidence);
        let of_id =
            incident.refusal.as_ref().is_some_and(|refusal| refusal.kind() == RefusalKind::FutureOrUnknownDecision);
        if !of_id && (has_evidence || outside.is_some()) {
            incident.refusal =
                outside.or_else(|| hesitation(&bindings, leads.first().and_then(|&lead| weighed.lacks(lead)), window));
        } else if !is_thin && leads.is_empty() && !bindings.is_empty() {
            incident.caveats.push("No decision departs from the baseline. The cause may be in something that is not recorded, or in a habit that the baseline takes for normal.".into());
        }
        if !bindings.is_empty() {
            (incident.status, incident.engine_status) = (Status::NeedsReview.into(), Status::NeedsReview.into());
        }
        let drawn = leads.iter().take(3).chain(&chain).chain(&leads).map(|&index| weighed.told(index));
        plots::add(excerpt, &self.normal, &frame, drawn);
        (incident.bindings, incident.chain) = (bindings, departures);
    }

    /// Adds the leads that rest on nearness, with `left` of their scores.
    fn join(&self, bindings: &mut Vec<Binding>, nearness: Vec<Binding>, left: f64, is_thin: bool) {
        for near in nearness {
            let is_same = |lead: &Binding| {
                lead.method() == Method::Evidence
                    && lead.topic == near.topic
                    && self.is_one_stream(lead, &near)
                    && (near.time_ns - lead.time_ns).abs() <= SAME_START_NS
            };
            let Some(same) = bindings.iter().position(is_same).map(|same| &mut bindings[same]) else {
                let left = left * if is_thin && self.predicts(&near) { PREDICTED } else { 1.0 };
                bindings.push(Binding { score: near.score * left, ..near });
                continue;
            };
            if is_thin {
                // A sharp change is likelier to matter than a thin baseline alone can say.
                same.score = (same.score + near.score * left).min(THIN_SCORE);
            }
            // The field that is rarest need not be the one that says what was chosen.
            if let Some(choice) =
                near.fields.first().filter(|field| names_a_choice(field) && !same.fields.contains(field))
            {
                same.fields.insert(0, choice.clone());
                same.reasons.splice(..0, near.reasons.into_iter().take(1));
            }
        }
    }

    /// False where the config splits a topic by its fields, and the two leads are of different parts.
    fn is_one_stream(&self, a: &Binding, b: &Binding) -> bool {
        let catalog = &self.normal.catalog;
        let part = |lead: &Binding| {
            let has_field = |topic: &usize| {
                catalog.topics[*topic]
                    .variables
                    .iter()
                    .any(|&variable| lead.fields.contains(&catalog.variables[variable].name))
            };
            catalog.named(&lead.topic).find(has_field)
        };
        part(a).zip(part(b)).is_none_or(|(a, b)| a == b)
    }

    /// Whether the baseline can tell what the lead's first field should have been.
    fn predicts(&self, lead: &Binding) -> bool {
        let quantities = self.normal.catalog.named(&lead.topic).flat_map(|topic| &self.normal.quantities[topic].each);
        quantities
            .map(|quantity| &self.normal.catalog.variables[quantity.variable].name)
            .any(|name| lead.fields.first() == Some(name))
    }
}

/// The lead that is out of bounds for any robot, with its chain. A sound baseline knows better, and it stays as nearness.
fn take_excess(incident: &mut Incident, is_thin: bool) -> Option<(Binding, Vec<Departure>)> {
    let place = incident.bindings.iter().position(|lead| lead.part() == Part::Origin)?;
    if !is_thin {
        incident.bindings[place].set_part(Part::Unspecified);
        return None;
    }
    Some((incident.bindings.remove(place), std::mem::take(&mut incident.chain)))
}

fn hesitation(bindings: &[Binding], thin_s: Option<f64>, window: &Stretch) -> Option<Refusal> {
    if let Some(seconds) = thin_s {
        let (held, needed) = (length(seconds), length(sample::enough_s(words::seconds(window.window_ns))));
        let reason = format!(
            "The baseline holds only {held} of normal running, and trusting a lead takes {needed}. Attribute more recordings of this robot type."
        );
        return Some(refusal(RefusalKind::ThinBaseline, reason));
    }
    let [first, second, ..] = bindings else { return None };
    (second.method() == Method::Evidence && second.score >= TIED * first.score && second.score >= 0.2).then(|| {
        let both = if first.topic == second.topic {
            format!("two spans of {}", first.topic)
        } else {
            format!("{} and {}", first.topic, second.topic)
        };
        refusal(RefusalKind::LeadsTied, format!("The evidence does not tell the first two leads apart: {both}."))
    })
}
