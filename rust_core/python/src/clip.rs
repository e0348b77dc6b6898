//! Cuts an incident's clip from its recording.

use std::path::PathBuf;

use backtrail_engine::contract::Incident;
use backtrail_io::clip::{self, Annotations, Window};
use prost::Message as _;
use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyDict};

use crate::{
    config::Config,
    errors::{decode, from_io},
    source::{Progress, PySource, keywords},
};

/// The keyword arguments of [`cut`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    incident: PyBackedBytes,
    excerpt: PyBackedBytes,
    config_text: String,
    summary: String,
    out: PathBuf,
    complete: Py<PyAny>,
    progress: Py<PyAny>,
}

/// Returns the findings met on the way.
#[pyfunction]
#[pyo3(signature = (source, config, **request))]
pub fn cut(
    py: Python,
    source: &Bound<PyAny>,
    config: &Config,
    request: Option<&Bound<PyDict>>,
) -> PyResult<Vec<Vec<u8>>> {
    let request: Request = keywords(py, request)?;
    let incident: Incident = decode(&request.incident)?;
    let (outcome, origin) = (incident.outcome.clone().unwrap_or_default(), incident.origin.clone().unwrap_or_default());
    let span = incident.clip.clone().unwrap_or_default();
    let config = &config.0;
    let rule = config.rules.iter().filter(|rule| rule.name == outcome.rule);
    let carry = config.decisions().map(|stream| stream.topic).chain(rule.flat_map(|rule| rule.remembered_topics()));
    let window = Window {
        start_ns: span.start_ns,
        end_ns: span.end_ns,
        episode: origin.episode,
        clock_jumps: origin.clock_jumps,
        settings: &config.clip,
        carry: carry.map(|topic| config.wanted.topics[topic].name.clone()).collect(),
        carry_before_ns: outcome.time_ns - incident.window_ns,
    };
    let reported = incident.reported.clone();
    let annotations = Annotations {
        incident,
        excerpt: decode(&request.excerpt)?,
        config: request.config_text,
        reported,
        summary: request.summary,
    };
    let (mut source, options) = PySource::new(source, request.complete, config)?;
    let mut progress = Progress::new(request.progress);
    let cut = py.detach(|| {
        clip::cut(&mut source, &options, &window, &annotations, &request.out, &mut |share| progress.tell(share))
    });
    let cut = cut.map_err(|error| from_io(error, source.raised.or(progress.raised)))?;
    Ok(cut.findings.iter().map(|finding| finding.encode_to_vec()).collect())
}

/// The encoded incident and excerpt of a whole clip, and its config's text.
#[pyfunction]
pub fn read_clip(py: Python, path: PathBuf) -> PyResult<(Vec<u8>, Vec<u8>, String)> {
    let contents = py.detach(|| clip::contents(&path)).map_err(|error| from_io(error, None))?;
    Ok((contents.incident, contents.excerpt, contents.config))
}
