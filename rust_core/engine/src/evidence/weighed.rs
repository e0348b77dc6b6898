//! A weighed window in the contract's terms: each departure's part, its reasons, and the chain.

use super::{
    gist::gist,
    model::{BY_NO_INPUTS, Model, Verdict},
    oddity::{Detail, Oddity},
    reasons::{before, later, length, list, sentence, times},
    sampling, seams,
};
use crate::{
    attribution::{MOST_LEADS, refusal},
    baseline::{frame::Frame, sample},
    contract::{Binding, Departure, Evidence, Method, Part, Refusal, RefusalKind, Role},
    words,
};

const MOST_PER_TOPIC: usize = 2;
const MOST_IN_CHAIN: usize = 8;
const MOST_BESIDE: usize = 2;
/// A departure that is less surprising is not worth a word.
const NOTABLE: f64 = 0.5;
/// So many other failures make a precedent worth naming.
const PRECEDENTS: usize = 3;

/// The signals must hold this share of the odds for the cause to be called outside the software.
const OUTSIDE: f64 = 0.6;
/// And no decision that departed earlier more than this.
const STILL_SUSPECT: f64 = 0.04;
/// A departure this surprising counts as half of one that shows the baseline not to fit.
const MISFIT: f64 = 100.0;

/// Departures are known by their index in the verdict.
pub struct Weighed<'a> {
    model: &'a Model,
    frame: &'a Frame<'a>,
    pub verdict: Verdict,
    /// Likeliest first.
    pub ranking: Vec<usize>,
    is_thin: bool,
}

impl<'a> Weighed<'a> {
    pub fn new(model: &'a Model, frame: &'a Frame<'a>, is_thin: bool) -> Self {
        let verdict = model.weigh(frame);
        let shares = &verdict.odds.shares;
        let mut ranking: Vec<_> = (0..shares.len()).filter(|&index| shares[index] > 0.0).collect();
        ranking.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        Self { model, frame, verdict, ranking, is_thin }
    }

    fn topic(&self, index: usize) -> usize {
        self.verdict.departures[index].first().topic
    }

    fn start_s(&self, index: usize) -> f64 {
        self.verdict.departures[index].first().start_s
    }

    fn role(&self, index: usize) -> Role {
        self.model.normal.catalog.topics[self.topic(index)].role
    }

    /// A topic's features are another view of its fields, where its columns may be different decisions.
    fn is_one_stream(&self, a: usize, b: usize) -> bool {
        let (topics, [a, b]) = (&self.model.normal.catalog.topics, [a, b].map(|index| self.topic(index)));
        let is_view = (topics[a].is_of_features || topics[b].is_of_features) && topics[a].role == topics[b].role;
        a == b || (is_view && self.frame.names[a] == self.frame.names[b])
    }

    pub fn overlaps(&self, index: usize, lead: &Binding) -> bool {
        let [start_ns, end_ns] =
            [self.start_s(index), self.verdict.departures[index].end_s].map(|s| self.frame.time_ns(s));
        self.frame.names[self.topic(index)] == lead.topic && start_ns <= lead.end_ns && lead.time_ns <= end_ns
    }

    /// The oddity that is put into words.
    pub fn told(&self, index: usize) -> &Oddity {
        &self.verdict.case.candidates[index].oddity
    }

    fn upstream(&self, index: usize) -> impl Iterator<Item = usize> {
        let follows = |index: &usize| self.verdict.departures[*index].follows();
        std::iter::successors(follows(&index), follows)
    }

    fn is_notable(&self, index: usize) -> bool {
        // What began before the window must be unheard of, and to a thin baseline much is.
        let is_old = self.verdict.case.candidates[index].lag > 1.0
            && (self.is_thin || self.model.all.count(self.told(index)) > 0);
        !is_old && (self.verdict.departures[index].surprise > NOTABLE || self.verdict.odds.shares[index] > 0.1)
    }

    /// How much the baseline has of a departure's topic, if too little. The topic may be new to the config.
    pub fn lacks(&self, index: usize) -> Option<f64> {
        let seconds = self.model.normal.catalog.topics[self.topic(index)].seconds;
        sample::is_thin(seconds, words::seconds(self.frame.stretch.window_ns)).then_some(seconds)
    }

    /// What keeps this window from being judged with confidence. `first` is its likeliest lead.
    pub fn doubts(&self, first: Option<usize>) -> Vec<String> {
        let window_s = words::seconds(self.frame.stretch.window_ns);
        let hole = seams::holes(&self.model.normal, self.frame).into_iter().rfind(|hole| hole.1 > -window_s);
        let hole = hole.map(|(from_s, to_s)| {
            format!(
                "Every stream is missing for {} from {}, and the cause may lie in that hole.",
                length(to_s - from_s),
                before(from_s)
            )
        });
        let early = self.verdict.departures.iter().filter(|departure| departure.first().start_s < -window_s);
        let misfit = early.map(|departure| match departure.first().detail {
            Detail::Rare { from: None, .. } => 2.0,
            _ => (1.0 - departure.echo()) * departure.surprise / (departure.surprise + MISFIT),
        });
        let misfit = (!self.is_thin && misfit.sum::<f64>() > 1.3).then(|| {
            "The robot was unlike its baseline even before the window. It may be on a job that the baseline lacks."
                .to_owned()
        });
        let is_stranger = |lead: &usize| self.verdict.case.candidates[*lead].relevance <= BY_NO_INPUTS;
        let stranger = first.filter(is_stranger).map(|lead| {
            let name = self.frame.names[self.topic(lead)];
            format!("Nothing leads from {name} to this outcome's inputs. It may belong to another robot or part.")
        });
        let order = first
            .and_then(|lead| sampling::seen_late(&self.model.normal, self.frame, self.topic(lead), self.start_s(lead)));
        [hole, misfit, stranger, order].into_iter().flatten().collect()
    }

    pub fn leads(&self) -> Vec<usize> {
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
            let is_new = effects.iter().chain([&origin]).all(|&known| !self.is_one_stream(known, index));
            effects.extend((is_new && self.upstream(index).any(|earlier| earlier == origin)).then_some(index));
        }
        effects.sort_by(|&a, &b| self.start_s(a).total_cmp(&self.start_s(b)));
        effects
    }

    /// An origin and its effects, with the decoys and any likelier origin beside it.
    pub fn chain(&self, origin: usize) -> Vec<usize> {
        let is_decoy = |index: usize| self.part(index) == Part::Decoy && self.role(index) == Role::Decision;
        let beside = self
            .ranking
            .iter()
            .enumerate()
            .filter(|&(rank, &index)| index != origin && (rank == 0 || is_decoy(index)) && self.is_notable(index));
        let beside = beside.map(|(_, &index)| index).take(MOST_BESIDE);
        let mut chain: Vec<_> =
            [origin].into_iter().chain(self.effects(origin)).take(MOST_IN_CHAIN).chain(beside).collect();
        chain.retain(|_| self.is_notable(origin));
        chain.sort_by(|&a, &b| self.start_s(a).total_cmp(&self.start_s(b)).then(a.cmp(&b)));
        chain.dedup();
        chain
    }

    pub fn part(&self, index: usize) -> Part {
        let (shares, departure) = (&self.verdict.odds.shares, &self.verdict.departures[index]);
        let best = self.ranking.first().map_or(0.0, |&best| shares[best]);
        if shares[index] >= best || (shares[index] >= 0.25 * best && departure.follows().is_none()) {
            Part::Origin
        } else if departure.follows().is_none() && !departure.first().is_explained {
            // One that lasted into the failure may have had a hand in it.
            if self.verdict.case.candidates[index].quiet > 0.05 || departure.surprise <= NOTABLE {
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

    pub fn link(&self, index: usize) -> Departure {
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
            gist: gist(&self.model.normal, self.frame, told, self.part(index), departure.first().is_sudden),
        }
    }

    /// Departures of one decision that overlap are one lead, with the odds of both.
    pub fn bindings(&self, leads: &[usize], incident_id: &str) -> Vec<Binding> {
        let mut bindings = Vec::<(usize, Binding)>::new();
        for &lead in leads {
            let binding = self.binding(lead, incident_id);
            let same = bindings.iter_mut().find(|(other, known)| {
                self.is_one_stream(*other, lead)
                    && known.time_ns.max(binding.time_ns) <= known.end_ns.min(binding.end_ns)
            });
            match same {
                Some((_, known)) => known.score += binding.score,
                None => bindings.push((lead, binding)),
            }
        }
        bindings.into_iter().map(|(_, binding)| binding).collect()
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
        let like = if self.told(index).evidence() == Evidence::RareMode {
            "something as rare on this topic"
        } else {
            "a departure this strong"
        };
        let (seen, held) = (
            times(self.model.all.count(self.told(index)), like),
            length(normal.catalog.topics[self.topic(index)].seconds.round()),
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
                "Of {of} failures of this kind in the baseline, {alike} others had such a departure at about this time."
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
        let start_s = |index: usize| self.start_s(index);
        let name = |index: usize| self.frame.names[self.topic(index)];
        match (self.part(index), departure.follows()) {
            (Part::Decoy, _) if departure.reach_s < 0.0 => {
                Some(format!("Nothing of it could be seen after {}.", before(departure.reach_s)))
            }
            (Part::Echo | Part::Reaction, Some(parent)) if self.topic(parent) == self.topic(index) => {
                Some(format!("This topic had already departed {}.", before(start_s(parent))))
            }
            (Part::Echo | Part::Reaction, Some(parent)) if start_s(parent) > start_s(index) => Some(format!(
                "It follows from {}, which was seen to depart {}.",
                name(parent),
                later(start_s(parent) - start_s(index))
            )),
            (Part::Echo | Part::Reaction, Some(parent)) => Some(format!(
                "{} departed first, and this followed {}.",
                name(parent),
                later(start_s(index) - start_s(parent))
            )),
            (Part::Echo, None) => Some("Its inputs account for it.".into()),
            _ => {
                let effects = self.effects(index).into_iter();
                let effects =
                    effects.map(|effect| format!("{} ({})", name(effect), later(start_s(effect) - start_s(index))));
                Some(list(effects.collect()))
                    .filter(|effects| !effects.is_empty())
                    .map(|effects| format!("Then {effects} departed."))
            }
        }
    }

    pub fn outside(&self) -> Option<Refusal> {
        let shares = &self.verdict.odds.shares;
        let of_signals = || self.ranking.iter().copied().filter(|&index| self.role(index) == Role::Signal);
        let first = of_signals().next().filter(|_| of_signals().map(|index| shares[index]).sum::<f64>() > OUTSIDE)?;
        if self.leads().into_iter().any(|lead| lead < first && shares[lead] > STILL_SUSPECT) {
            return None;
        }
        let link = self.link(first);
        let mut reason =
            format!("A signal departed first, and no decision explains it. On {}: {}", link.topic, link.reason);
        let in_same_row = |&index: &usize| {
            self.role(index) == Role::Decision
                && self.frame.names[self.topic(index)] == link.topic
                && self.start_s(index) == self.start_s(first)
        };
        if let Some(index) = self.effects(first).into_iter().find(in_same_row) {
            reason += &format!(
                " {} departed in the same row, and is taken for the reaction. If the signal can answer it within a row, it may be the cause.",
                self.link(index).field
            );
        }
        Some(refusal(RefusalKind::OutsideSoftware, reason))
    }
}
