//! What viewers are fed: the live robot's topics, a clip's messages, and an incident's annotations.

use std::{
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use backtrail_engine::contract::{self, Incident, OUTCOMES_TOPIC};
use backtrail_io::{clip, live};
use pyo3::prelude::*;

use crate::{
    errors::{decode, from_io},
    source::channel_object,
};

type Message = (usize, i64, Vec<u8>);
type Batch<'py> = (i64, Option<Vec<Bound<'py, PyAny>>>, Vec<Message>, u64);
type Stamped = (u16, u64, u64, Vec<u8>);

fn plain(messages: impl IntoIterator<Item = live::Relayed>) -> Vec<Message> {
    messages.into_iter().map(|message| (message.channel, message.time_ns, message.data)).collect()
}

#[pyclass(frozen)]
pub struct Relay(pub live::Relay);

#[pymethods]
impl Relay {
    fn want(&self, py: Python, topics: Vec<String>) {
        py.detach(|| self.0.want(topics));
    }

    fn take<'py>(&self, py: Python<'py>) -> PyResult<Batch<'py>> {
        let batch = py.detach(|| self.0.take());
        let channels = batch.channels.map(|all| all.iter().map(|(id, each)| channel_object(py, *id, each)).collect());
        Ok((batch.time_ns, channels.transpose()?, plain(batch.messages), batch.dropped))
    }

    fn latched(&self, py: Python, channel_id: usize) -> Vec<Message> {
        plain(py.detach(|| self.0.latched(channel_id)))
    }

    fn close(&self, py: Python) {
        py.detach(|| self.0.close());
    }
}

#[pyclass(frozen)]
pub struct ClipMessages(Mutex<clip::Messages>);

impl ClipMessages {
    fn lock(&self) -> MutexGuard<'_, clip::Messages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl ClipMessages {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| clip::Messages::open(&path)).map(Mutex::new).map(Self).map_err(|error| from_io(error, None))
    }

    fn channels<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let channels = py.detach(|| self.lock().channels.clone());
        channels.iter().map(|(id, channel)| channel_object(py, usize::from(*id), channel)).collect()
    }

    fn take(&self, py: Python) -> PyResult<Vec<Stamped>> {
        let messages = py.detach(|| self.lock().take()).map_err(|error| from_io(error, None))?;
        Ok(messages.into_iter().map(|(at, data)| (at.channel_id, at.log_time, at.publish_time, data)).collect())
    }
}

/// The channels that only Backtrail publishes on.
#[pyfunction]
pub fn annotation_channels(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyAny>>> {
    let updates = contract::channel("/backtrail/updates", "Update");
    let own = clip::CHANNELS.iter().filter(|channel| channel.topic != OUTCOMES_TOPIC);
    own.chain([&updates]).map(|channel| channel_object(py, 0, channel)).collect()
}

#[pyfunction]
pub fn annotate(
    incident: &[u8],
    summary: &str,
    start_ns: i64,
    end_ns: i64,
    frame: Option<&str>,
) -> PyResult<Vec<(&'static str, i64, Vec<u8>)>> {
    let incident: Incident = decode(incident)?;
    let time_ns = incident.outcome.as_ref().map_or(end_ns, |outcome| outcome.time_ns);
    let scene = frame.map(|frame| clip::scene_on_frame(&incident, frame));
    let markers = scene.map(|data| clip::Note { topic: clip::MARKERS_TOPIC, time_ns, data });
    let notes = clip::describe(&incident, summary, (start_ns, end_ns)).into_iter().chain(markers);
    Ok(notes.map(|note| (note.topic, note.time_ns, note.data)).collect())
}
