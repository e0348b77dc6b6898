//! The live core. Every call lets go of the GIL first, since the core's threads may call back into Python.

use std::{path::PathBuf, time::Duration};

use backtrail_engine::{contract::Origin, engine::Context, message::Channel};
use backtrail_io::{
    bridge::{self, Address},
    live::{self, Settings},
};
use prost::Message as _;
use pyo3::prelude::*;

use crate::{
    baseline::{Knowledge, Sample},
    config::Config,
    errors::{ConfigError, InputError, UsageError, decode},
    source::{Progress, completed},
    viewing::Relay,
};

#[pyclass(frozen)]
pub struct Live(live::Live);

fn address(url: &str) -> PyResult<Address> {
    Address::parse(url).map_err(UsageError::new_err)
}

/// A definition that cannot be had leaves the channel undecoded, which status then says.
fn completer(complete: Py<PyAny>) -> impl Fn(Channel) -> Channel + Send {
    move |given| completed(&complete, given.clone()).unwrap_or(given)
}

type Updates = (Vec<(Vec<u8>, Vec<u8>)>, Vec<Vec<u8>>);

#[pymethods]
impl Live {
    /// The config's text and `origin` go into each clip; `recording` is where incidents say that they came from.
    #[new]
    fn new(
        config: (PyRef<Config>, String),
        known: (Py<Knowledge>, Option<Py<Sample>>),
        origin: &[u8],
        recording: String,
        clips: PathBuf,
        bridge: Option<&str>,
        complete: Py<PyAny>,
    ) -> PyResult<Self> {
        let (config, config_text) = config;
        let (knowledge, sample) = (known.0.get().0.clone(), known.1.map(|sample| sample.get().0.clone()));
        let context = Context { recording, origin: decode::<Origin>(origin)?, knowledge, sample, ..Context::default() };
        let (config, bridge, complete) =
            (config.0.clone(), bridge.map(address).transpose()?, Box::new(completer(complete)));
        live::Live::start(Settings { config, config_text, context, clips, bridge, complete })
            .map(Self)
            .map_err(ConfigError::new_err)
    }

    fn push(&self, py: Python, request: &[u8]) -> PyResult<Vec<u8>> {
        py.detach(|| Ok(self.0.push(decode(request)?).encode_to_vec()))
    }

    fn place(&self, py: Python, outcome: &[u8]) -> PyResult<(String, Vec<u8>)> {
        let outcome = decode(outcome)?;
        let (id, placed) = py.detach(|| self.0.place(outcome)).map_err(UsageError::new_err)?;
        Ok((id, placed.encode_to_vec()))
    }

    fn report(&self, py: Python, placed: &[u8]) -> PyResult<()> {
        let placed = decode(placed)?;
        py.detach(|| self.0.report(&placed));
        Ok(())
    }

    fn updates(&self, py: Python, timeout_ms: u64) -> Updates {
        py.detach(|| {
            let updates = self.0.updates(Duration::from_millis(timeout_ms));
            let incidents =
                updates.incidents.iter().map(|(incident, excerpt)| (incident.encode_to_vec(), excerpt.encode_to_vec()));
            (incidents.collect(), updates.successes.iter().map(|success| success.encode_to_vec()).collect())
        })
    }

    fn status(&self, py: Python) -> Vec<u8> {
        py.detach(|| self.0.status().encode_to_vec())
    }

    fn recording(&self, py: Python) -> Vec<u8> {
        py.detach(|| self.0.recording().encode_to_vec())
    }

    fn relay(&self, py: Python) -> Relay {
        Relay(py.detach(|| self.0.relay()))
    }

    fn base_frame(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.base_frame())
    }

    fn stop(&self, py: Python) {
        py.detach(|| self.0.stop());
    }
}

#[pyfunction]
pub fn sample_bridge(
    py: Python,
    url: &str,
    milliseconds: u64,
    config: &Config,
    complete: Py<PyAny>,
    progress: Py<PyAny>,
) -> PyResult<Vec<u8>> {
    let (address, config, mut progress) = (address(url)?, config.0.clone(), Progress::new(progress));
    let length = Duration::from_millis(milliseconds.max(1));
    let sampled =
        py.detach(|| bridge::sample(&address, length, config, &completer(complete), &mut |share| progress.tell(share)));
    let unreached = |cause| {
        format!("No connection to the bridge at {}: {cause}. Start foxglove_bridge, or check the address.", address.url)
    };
    progress.raised.map_or_else(
        || sampled.map(|recording| recording.encode_to_vec()).map_err(|cause| InputError::new_err(unreached(cause))),
        Err,
    )
}
