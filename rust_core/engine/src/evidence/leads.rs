//! From a weighed window to an incident's leads, chain and refusal.

use super::{
    model::{Model, Verdict},
    plots,
    reasons::{before, length, list, sentence, times},
};
use crate::{
    attribution::{MOST_LEADS, refusal, share_credit},
    baseline::{frame::Frame, sample},
    contract::{
        BaselineSummary, Binding, Departure, Evidence, Excerpt, Incident, Method, Part, Refusal, RefusalKind, Role,
        Status, Stretch,
    },
    words,
};

const MOST_PER_TOPIC: usize = 2;
const MOST_IN_CHAIN: usize = 8;
const MOST_DECOYS: usize = 2;
/// A departure that comes this often in a window of normal running is not worth a word.
const COMMON: f64 = 0.3;
/// A second lead with this share of the first's score cannot be told from it.
const TIED: f64 = 0.6;
/// No score is higher on a thin baseline.
const THIN_SCORE: f64 = 0.65;
/// What is left of a score that rests on nearness, when a sound baseline finds nothing odd in the span.
const ORDINARY: f64 = 0.1;
/// Leads on one topic that start this close are one.
const SAME_START_NS: i64 = 250_000_000;
/// So many other failures make a precedent worth naming.
const PRECEDENTS: usize = 3;

struct Weighed<'a> {
    model: &'a Model,
    frame: &'a Frame<'a>,
    verdict: Verdict,
    /// Likeliest first.
    ranking: Vec<usize>,
}

impl Model {
    /// Puts leads with evidence ahead of those that rest on nearness. [`crate::calibration::apply`] then decides on trust.
    pub fn reconsider(&self, incident: &mut Incident, excerpt: &mut Excerpt, window: &Stretch) {
        let is_thin = sample::is_thin(self.summary.seconds, words::seconds(window.window_ns));
        incident.baseline = Some(BaselineSummary { thin: is_thin, ..self.summary.clone() });
        if incident.bindings.first().is_some_and(|lead| lead.method() == Method::Explicit) {
            return;
        }
        let frame = self.frame(window);
        let verdict = self.weigh(&frame);
        let shares = &verdict.odds.shares;
        let mut ranking: Vec<_> = (0..shares.len()).filter(|&index| shares[index] > 0.0).collect();
        ranking.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let weighed = Weighed { model: self, frame: &frame, verdict, ranking };

        let (leads, chain) = (weighed.leads(), weighed.chain());
        let mut bindings: Vec<_> = leads.iter().map(|&lead| weighed.binding(lead, &incident.id)).collect();
        let cap = if is_thin { THIN_SCORE } else { 1.0 };
        bindings.iter_mut().for_each(|binding| binding.score *= cap);
        let left = if is_thin {
            1.0 - bindings.iter().map(|binding| binding.score).sum::<f64>()
        } else {
            ORDINARY * weighed.verdict.odds.traceless
        };
        for near in std::mem::take(&mut incident.bindings) {
            let is_same = |lead: &Binding| {
                lead.method() == Method::Evidence
                    && lead.topic == near.topic
                    && (near.time_ns - lead.time_ns).abs() <= SAME_START_NS
            };
            match bindings.iter().position(is_same) {
                // A sharp change is likelier to matter than a thin baseline alone can say.
                Some(same) if is_thin => {
                    bindings[same].score = (bindings[same].score + near.score * left).min(THIN_SCORE)
                }
                Some(_) => {}
                None => bindings.push(Binding { score: near.score * left, ..near }),
            }
        }
        bindings.sort_by(|a, b| b.score.total_cmp(&a.score));
        bindings.truncate(MOST_LEADS);
        share_credit(&mut bindings);

        let has_evidence = bindings.first().is_some_and(|lead| lead.method() == Method::Evidence);
        let outside = weighed.outside().filter(|_| !is_thin);
        let of_id =
            incident.refusal.as_ref().is_some_and(|refusal| refusal.kind() == RefusalKind::FutureOrUnknownDecision);
        if !of_id && (has_evidence || outside.is_some()) {
            incident.refusal = outside.or_else(|| self.hesitation(&bindings, is_thin, window));
        } else if !is_thin && leads.is_empty() && !bindings.is_empty() {
            incident.caveats.push("No decision departs from the baseline. The cause may be in something that is not recorded, or in a habit that the baseline takes for normal.".into());
        }
        if !bindings.is_empty() {
            (incident.status, incident.engine_status) = (Status::NeedsReview.into(), Status::NeedsReview.into());
        }
        let drawn = leads.iter().take(3).chain(&chain).chain(&leads).map(|&index| weighed.told(index));
        plots::add(excerpt, &self.normal, &frame, drawn);
        (incident.bindings, incident.chain) = (bindings, chain.into_iter().map(|index| weighed.link(index)).collect());
    }

    fn hesitation(&self, bindings: &[Binding], is_thin: bool, window: &Stretch) -> Option<Refusal> {
        if is_thin {
            let (held, needed) =
                (length(self.summary.seconds), length(sample::enough_s(words::seconds(window.window_ns))));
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
}

impl Weighed<'_> {
    fn topic(&self, index: usize) -> usize {
        self.verdict.departures[index].first().topic
    }

    fn role(&self, index: usize) -> Role {
        self.model.normal.catalog.topics[self.topic(index)].role
    }

    /// The oddity that is put into words.
    fn told(&self, index: usize) -> &super::oddity::Oddity {
        &self.verdict.case.candidates[index].oddity
    }

    fn upstream(&self, index: usize) -> impl Iterator<Item = usize> {
        let follows = |index: &usize| self.verdict.departures[*index].follows();
        std::iter::successors(follows(&index), follows)
    }

    fn is_notable(&self, index: usize) -> bool {
        self.verdict.departures[index].usual < COMMON || self.verdict.odds.shares[index] > 0.1
    }

    fn leads(&self) -> Vec<usize> {
        let mut leads = Vec::new();
        for &index in self.ranking.iter().filter(|&&index| self.role(index) == Role::Decision && self.is_notable(index))
        {
            if leads.len() < MOST_LEADS
                && leads.iter().filter(|&&lead| self.topic(lead) == self.topic(index)).count() < MOST_PER_TOPIC
            {
                leads.push(index);
            }
        }
        leads
    }

    /// The first notable departure that it led to on each other topic.
    fn effects(&self, origin: usize) -> Vec<usize> {
        let mut effects = Vec::new();
        for index in (origin + 1..self.verdict.departures.len()).filter(|&index| self.is_notable(index)) {
            let is_new = effects.iter().chain([&origin]).all(|&known| self.topic(known) != self.topic(index));
            effects.extend((is_new && self.upstream(index).any(|earlier| earlier == origin)).then_some(index));
        }
        effects
    }

    fn chain(&self) -> Vec<usize> {
        let Some(&origin) = self.ranking.first().filter(|&&origin| self.is_notable(origin)) else { return Vec::new() };
        let is_decoy = |&index: &usize| {
            self.part(index) == Part::Decoy && self.is_notable(index) && self.role(index) == Role::Decision
        };
        let decoys = self.ranking.iter().copied().filter(is_decoy).take(MOST_DECOYS);
        let mut chain: Vec<_> =
            [origin].into_iter().chain(self.effects(origin)).take(MOST_IN_CHAIN).chain(decoys).collect();
        chain.sort_unstable();
        chain.dedup();
        chain
    }

    fn part(&self, index: usize) -> Part {
        let (shares, departure) = (&self.verdict.odds.shares, &self.verdict.departures[index]);
        let best = self.ranking.first().map_or(0.0, |&best| shares[best]);
        if shares[index] >= best || (shares[index] >= 0.25 * best && departure.follows().is_none()) {
            Part::Origin
        } else if departure.follows().is_none() && !departure.first().is_explained {
            // One that lasted into the failure may have had a hand in it.
            if self.verdict.case.candidates[index].quiet > 0.05 || departure.usual >= COMMON {
                Part::Decoy
            } else {
                Part::Origin
            }
        } else if self.role(index) == Role::Decision
            && self.upstream(index).any(|earlier| self.role(earlier) == Role::Signal)
        {
            Part::Reaction
        } else {
            Part::Echo
        }
    }

    fn link(&self, index: usize) -> Departure {
        let (departure, told) = (&self.verdict.departures[index], self.told(index));
        Departure {
            topic: self.frame.names[told.topic].to_owned(),
            field: told
                .variable
                .map(|variable| self.model.normal.catalog.variables[variable].name.clone())
                .unwrap_or_default(),
            role: self.role(index).into(),
            part: self.part(index).into(),
            time_ns: self.frame.time_ns(departure.first().start_s),
            end_ns: self.frame.time_ns(departure.end_s),
            evidence: told.evidence().into(),
            reason: sentence(&self.model.normal, self.frame, told),
        }
    }

    fn binding(&self, index: usize, incident_id: &str) -> Binding {
        let (departure, link, normal) = (&self.verdict.departures[index], self.link(index), &self.model.normal);
        let (mut reasons, mut evidence) = (vec![link.reason], vec![link.evidence]);
        let mut fields: Vec<_> = Some(link.field).filter(|field| !field.is_empty()).into_iter().collect();
        for oddity in &departure.oddities {
            if !evidence.contains(&oddity.evidence().into()) {
                evidence.push(oddity.evidence().into());
                reasons.push(sentence(normal, self.frame, oddity));
                let name = oddity.variable.map(|variable| normal.catalog.variables[variable].name.clone());
                fields.extend(name.filter(|name| !fields.contains(name)));
            }
        }
        reasons.extend(self.course(index));
        let (seen, held) = (
            times(self.model.all.count(self.told(index)), "a departure this strong"),
            length(self.model.summary.seconds),
        );
        reasons.push(format!("{held} of normal running {seen}."));
        let precedent = self
            .model
            .precedent(self.frame)
            .map(|of| of.count(self.verdict.case.key, &self.verdict.case.candidates[index]));
        if let Some((alike, of)) =
            precedent.filter(|(alike, _)| *alike >= PRECEDENTS && link.part == i32::from(Part::Origin))
        {
            evidence.push(Evidence::PrecedesFailures.into());
            reasons.push(format!(
                "The like came about as long before {alike} others of the baseline's {of} failures of this kind."
            ));
        }
        let span_s = departure.first().start_s..=departure.end_s;
        Binding {
            topic: link.topic,
            time_ns: link.time_ns,
            end_ns: link.end_ns,
            method: Method::Evidence.into(),
            score: self.verdict.odds.shares[index],
            reasons,
            fields,
            messages: self.frame.times_s[self.topic(index)].iter().filter(|time_s| span_s.contains(time_s)).count()
                as u32,
            incident_id: incident_id.to_owned(),
            part: link.part,
            evidence,
            ..Binding::default()
        }
    }

    /// What came before it, or what followed.
    fn course(&self, index: usize) -> Option<String> {
        let departure = &self.verdict.departures[index];
        let start_s = |index: usize| self.verdict.departures[index].first().start_s;
        let name = |index: usize| self.frame.names[self.topic(index)];
        match (self.part(index), departure.follows()) {
            (Part::Decoy, _) if departure.reach_s < 0.0 => {
                Some(format!("Nothing of it could be seen after {}.", before(departure.reach_s)))
            }
            (Part::Echo | Part::Reaction, Some(parent)) => {
                Some(format!("It came {} after {} departed.", length(start_s(index) - start_s(parent)), name(parent)))
            }
            (Part::Echo, None) => Some("Its inputs account for it.".into()),
            _ => {
                let effects = self.effects(index).into_iter();
                let effects = effects
                    .map(|effect| format!("{} ({} later)", name(effect), length(start_s(effect) - start_s(index))));
                Some(list(effects.collect()))
                    .filter(|effects| !effects.is_empty())
                    .map(|effects| format!("Then {effects} departed."))
            }
        }
    }

    fn outside(&self) -> Option<Refusal> {
        let shares = &self.verdict.odds.shares;
        let of_signals = || self.ranking.iter().copied().filter(|&index| self.role(index) == Role::Signal);
        let first = of_signals().next().filter(|_| of_signals().map(|index| shares[index]).sum::<f64>() > 0.6)?;
        let link = self.link(first);
        let reason = format!(
            "The cause seems to lie outside the software: a signal departed first, and no decision explains it. On {}: {}",
            link.topic, link.reason
        );
        Some(refusal(RefusalKind::OutsideSoftware, reason))
    }
}
