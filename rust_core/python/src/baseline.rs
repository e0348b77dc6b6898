//! Baselines, and what is fitted to them.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock},
};

use backtrail_engine::{
    baseline,
    contract::{Baseline, Evidence, Stretch},
    evidence::{self, Model, Without},
    spread::Spread,
};
use prost::Message as _;
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::{config::Config, errors::decode};

#[pyclass(frozen)]
pub struct Sample(pub Arc<Mutex<baseline::Sample>>);

impl Sample {
    fn lock(&self) -> MutexGuard<'_, baseline::Sample> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Sample {
    #[new]
    fn new(py: Python, encoded: &[u8]) -> PyResult<Self> {
        let whole = |read: &Baseline| read.stretches.iter().all(baseline::is_whole);
        let read = py.detach(|| Baseline::decode(encoded).ok().filter(whole));
        let mut sample = baseline::Sample::of_robot_type();
        sample.extend(read.ok_or_else(|| PyValueError::new_err("not a baseline"))?.stretches);
        Ok(Self(Arc::new(Mutex::new(sample))))
    }

    fn merge(&self, py: Python, other: &Self) {
        py.detach(|| {
            let stretches = other.lock().to_baseline().stretches;
            self.lock().extend(stretches);
        });
    }

    fn forget(&self, py: Python, fingerprints: HashSet<String>) {
        py.detach(|| self.lock().forget(|fingerprint| fingerprints.contains(fingerprint)));
    }

    fn summary(&self, py: Python) -> Vec<u8> {
        py.detach(|| self.lock().summary().encode_to_vec())
    }

    fn encode(&self, py: Python) -> Vec<u8> {
        py.detach(|| self.lock().to_baseline().encode_to_vec())
    }
}

#[pyclass(frozen)]
pub struct Window(pub Stretch);

#[pyclass(frozen)]
#[derive(Default)]
pub struct Knowledge(pub Arc<RwLock<evidence::Knowledge>>);

#[pymethods]
impl Knowledge {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn fit(&self, py: Python, config: &Config, sample: &Sample, threads: usize, without: &str) -> bool {
        let without = match Evidence::from_str_name(&format!("EVIDENCE_{}", without.to_uppercase())) {
            Some(evidence) => Without::Evidence(evidence),
            None if without == "chain" => Without::Chain,
            None => Without::Nothing,
        };
        py.detach(|| {
            // A live engine adds to the sample, and must not wait for the fit.
            let sample = sample.lock().clone();
            let model = Model::fit(&config.0, &sample, without, Spread { threads }).map(Arc::new);
            let mut knowledge = self.0.write().unwrap_or_else(PoisonError::into_inner);
            (knowledge.baseline, knowledge.model) = (Some(sample.summary()), model);
            knowledge.model.is_some()
        })
    }

    fn calibrate(&self, calibration: Option<&[u8]>) -> PyResult<()> {
        let calibration = calibration.map(decode).transpose()?.map(Arc::new);
        self.0.write().unwrap_or_else(PoisonError::into_inner).calibration = calibration;
        Ok(())
    }

    fn apply(
        &self,
        py: Python,
        incident: &[u8],
        excerpt: &[u8],
        window: Option<&Window>,
    ) -> PyResult<(Vec<u8>, Vec<u8>)> {
        py.detach(|| {
            let (mut incident, mut excerpt) = (decode(incident)?, decode(excerpt)?);
            let knowledge = self.0.read().unwrap_or_else(PoisonError::into_inner).clone();
            knowledge.apply(&mut incident, &mut excerpt, window.map(|window| &window.0));
            Ok((incident.encode_to_vec(), excerpt.encode_to_vec()))
        })
    }
}
