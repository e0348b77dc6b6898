//! A baseline made ready to weigh failures: what is normal, how rare each oddity is, and what precedes failures.

use std::collections::BTreeMap;

use super::{
    candidate::Candidate,
    chain::{self, Graph},
    departure::{self, Departure},
    oddity::{KINDS, Oddity},
    odds::{Case, Odds, Precedent},
    orders,
    rarity::Tally,
    seams,
};
use crate::{
    baseline::{Normal, Sample, catalog::Catalog, frame::Frame},
    config::Config,
    contract::{BaselineSummary, Evidence, Stretch},
    spread::Spread,
    words,
};

/// With less normal running than this, nothing can be learned.
const LEAST_S: f64 = 5.0;
/// Where an outcome declares its inputs: what is left of the odds of a topic that reaches it only so.
const BY_LEARNED_INPUTS: f64 = 0.5;
pub(super) const BY_NO_INPUTS: f64 = 0.03;

/// What is left out, to measure what it adds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Without {
    #[default]
    Nothing,
    Evidence(Evidence),
    Chain,
}

pub struct Model {
    pub(super) normal: Normal,
    pub(super) summary: BaselineSummary,
    /// By all inputs, and by the declared ones alone.
    graph: Graph,
    declared: Graph,
    /// The oddities of normal running, and those of them that were no echo.
    pub(super) all: Tally,
    origins: Tally,
    /// By kind of failure.
    precedents: BTreeMap<String, Precedent>,
    /// By rule: the topics that its outcome is declared to follow from.
    outcome_inputs: BTreeMap<String, Vec<usize>>,
    without: Without,
}

/// One window, weighed. Departures, candidates and shares go together.
pub(super) struct Verdict {
    pub departures: Vec<Departure>,
    pub case: Case,
    pub odds: Odds,
}

impl Model {
    /// None when the sample holds too little normal running.
    pub fn fit(config: &Config, sample: &Sample, without: Without, spread: Spread) -> Option<Self> {
        let summary = Some(sample.summary()).filter(|summary| summary.seconds >= LEAST_S)?;
        let (stretches, window_ns): (Vec<_>, _) = (sample.normal().collect(), config.longest_window_ns());
        let catalog = Catalog::new(config, &stretches);
        let frames = spread.map(&stretches, |stretch| Frame::new(&catalog, stretch));
        let normal = Normal::fit(catalog, &frames, window_ns, spread);

        let mut outcome_inputs = BTreeMap::<_, Vec<_>>::new();
        for rule in &config.rules {
            let inputs = rule.inputs.iter().flat_map(|&input| normal.catalog.named(&config.wanted.topics[input].name));
            outcome_inputs.entry(rule.name.clone()).or_default().extend(inputs);
        }
        let (all, origins) = Default::default();
        let (graph, precedents) = (Graph::new(&normal.inputs), BTreeMap::new());
        let declared = Graph::new(&normal.catalog.topics.iter().map(|topic| topic.inputs.clone()).collect::<Vec<_>>());
        let mut model = Self { normal, summary, graph, declared, all, origins, precedents, outcome_inputs, without };

        let oddities = spread.map(&frames, |frame| model.oddities(frame));
        model.tally(&oddities, window_ns, spread);

        if without != Without::Evidence(Evidence::PrecedesFailures) {
            let failures: Vec<_> = sample.failures().collect();
            let cases = spread.map(&failures, |stretch| model.case(&model.frame(stretch)).1);
            let mut by_kind = BTreeMap::<_, Vec<_>>::new();
            failures
                .iter()
                .zip(cases)
                .for_each(|(stretch, case)| by_kind.entry(&stretch.failure_kind).or_default().push(case));
            let topics = model.topics();
            model.precedents =
                by_kind.into_iter().map(|(kind, cases)| (kind.clone(), Precedent::learn(&cases, topics))).collect();
        }
        Some(model)
    }

    fn tally(&mut self, oddities: &[Vec<Oddity>], window_ns: i64, spread: Spread) {
        [self.all, self.origins] = [(); 2].map(|()| Tally::over(&self.normal.catalog, self.topics()));
        oddities.iter().flatten().for_each(|oddity| self.all.add(oddity, 1.0));
        let departures = spread.map(oddities, |oddities| self.departures(oddities.clone(), words::seconds(window_ns)));
        for departure in departures.iter().flatten() {
            let weight = 1.0 - 0.8 * departure.echo();
            departure.oddities.iter().for_each(|oddity| self.origins.add(oddity, weight));
        }
    }

    pub(super) fn frame<'a>(&self, stretch: &'a Stretch) -> Frame<'a> {
        Frame::new(&self.normal.catalog, stretch)
    }

    fn topics(&self) -> usize {
        self.normal.catalog.topics.iter().filter(|topic| !topic.variables.is_empty()).count().max(1)
    }

    fn oddities(&self, frame: &Frame) -> Vec<Oddity> {
        let found = KINDS.iter().flat_map(|kind| kind(&self.normal, frame));
        let mut oddities = found.filter(|oddity| self.without != Without::Evidence(oddity.evidence())).collect();
        seams::leave_out(&self.normal, frame, &mut oddities);
        orders::allow_for(&self.normal, frame, &mut oddities);
        oddities
    }

    fn departures(&self, oddities: Vec<Oddity>, window_s: f64) -> Vec<Departure> {
        let mut departures = departure::departures(&self.normal, oddities, &self.all, window_s);
        if self.without != Without::Chain {
            chain::link(&self.normal, &self.graph, &mut departures, window_s);
        }
        departures
    }

    fn case(&self, frame: &Frame) -> (Vec<Departure>, Case) {
        let stretch = frame.stretch;
        let window_s = words::seconds(stretch.window_ns).max(1e-3);
        let departures = self.departures(self.oddities(frame), window_s);
        let inputs = self.outcome_inputs.get(&stretch.rule).map_or(&[][..], Vec::as_slice);
        let candidates = departures.iter().map(|departure| {
            let leads_there = |graph: &Graph| inputs.iter().any(|&input| graph.reaches(departure.first().topic, input));
            let relevance = match (inputs.is_empty() || leads_there(&self.declared), leads_there(&self.graph)) {
                (true, _) => 1.0,
                (_, true) => BY_LEARNED_INPUTS,
                _ => BY_NO_INPUTS,
            };
            Candidate::new(&self.normal, departure, &self.origins, relevance, window_s)
        });
        let case = Case { key: stretch.key, candidates: candidates.collect() };
        (departures, case)
    }

    pub(super) fn precedent(&self, frame: &Frame) -> Option<&Precedent> {
        self.precedents.get(&frame.stretch.failure_kind)
    }

    pub(super) fn weigh(&self, frame: &Frame) -> Verdict {
        let (departures, case) = self.case(frame);
        let odds = self.precedent(frame).unwrap_or(&Precedent::default()).weigh(&case, self.topics());
        Verdict { departures, case, odds }
    }
}
