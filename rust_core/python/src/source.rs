//! A Python `Source` as the core's own.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    time::{Duration, Instant},
};

use backtrail_engine::{
    config::Config,
    contract::Finding,
    decode::{Layout, Undecodable},
    message::Channel,
};
use backtrail_io::{Batch, Error, Narrowed, Options, Piece, Sink, Source, play};
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    pybacked::PyBackedBytes,
    types::{PyBytes, PyDict, PyIterator},
};

use crate::errors::decode;

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

/// Which part of a recording a source stands for.
#[derive(Clone, Copy, FromPyObject)]
pub struct Part {
    pub origin_ns: i64,
    start_ns: i64,
    end_ns: i64,
}

pub struct PySource {
    pub part: Option<Part>,
    source: Py<PyAny>,
    complete: Py<PyAny>,
    pieces: Option<Py<PyIterator>>,
    pub raised: Option<PyErr>,
}

pub fn keywords<'py, T: FromPyObjectOwned<'py>>(py: Python<'py>, given: Option<&Bound<'py, PyDict>>) -> PyResult<T> {
    given.cloned().unwrap_or_else(|| PyDict::new(py)).extract().map_err(Into::into)
}

fn bytes(object: &Bound<PyAny>, name: &str) -> PyResult<PyBackedBytes> {
    Ok(object.getattr(name)?.extract()?)
}

fn numbers<T, const N: usize>(bytes: &[u8], from: fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|&chunk| from(chunk)).collect()
}

pub fn channel(object: &Bound<PyAny>) -> PyResult<Channel> {
    let text = |name| object.getattr(name)?.extract::<String>();
    let metadata = object.getattr("metadata")?.call_method0("items")?;
    Ok(Channel {
        topic: text("topic")?,
        message_encoding: text("message_encoding")?,
        schema_name: text("schema_name")?,
        schema_encoding: text("schema_encoding")?,
        schema: bytes(object, "schema")?.to_vec(),
        metadata: metadata.try_iter()?.map(|item| item?.extract()).collect::<PyResult<BTreeMap<_, _>>>()?,
    })
}

fn piece(object: &Bound<PyAny>) -> PyResult<Piece> {
    let get = |name| object.getattr(name);
    Ok(match object.get_type().name()?.to_cow()?.as_ref() {
        "Batch" => Piece::Batch(Batch {
            channels: numbers(&bytes(object, "channels")?, u32::from_ne_bytes),
            times_ns: numbers(&bytes(object, "times_ns")?, i64::from_ne_bytes),
            sizes: numbers(&bytes(object, "sizes")?, u32::from_ne_bytes),
            data: bytes(object, "data")?.to_vec(),
            progress: get("progress")?.extract()?,
        }),
        "Channel" => Piece::Channel(get("id")?.extract()?, channel(object)?),
        "McapFile" => Piece::McapFile {
            path: get("path")?.extract()?,
            progress: (get("progress_before")?.extract()?, get("progress_after")?.extract()?),
            only: get("only")?
                .extract::<Option<Vec<(u64, u64)>>>()?
                .map(|ranges| ranges.into_iter().map(|(start, end)| start..end).collect()),
        },
        "Episode" => Piece::Episode { name: get("name")?.extract()?, task: get("task")?.extract()? },
        "Finding" => Piece::Finding(decode(&object.call_method0("SerializeToString")?.extract::<PyBackedBytes>()?)?),
        other => return Err(PyTypeError::new_err(format!("a recording cannot hold a {other}"))),
    })
}

impl PySource {
    /// `complete` supplies the definition of a channel whose own cannot be used.
    pub fn new(source: &Bound<PyAny>, complete: Py<PyAny>, config: &Config) -> PyResult<(Self, Options)> {
        let options = Options { clock: config.clock, zero_is_a_time: source.getattr("zero_is_a_time")?.extract()? };
        let part = source.getattr("part")?.extract()?;
        Ok((Self { part, source: source.clone().unbind(), complete, pieces: None, raised: None }, options))
    }

    /// Plays its part, or else all of it.
    pub fn play(&mut self, options: &Options, sink: &mut impl Sink) -> Result<Vec<Finding>, Error> {
        match self.part {
            Some(part) => play(self, options, &mut Narrowed::new(sink, part.start_ns..=part.end_ns)),
            None => play(self, options, sink),
        }
    }

    fn call<T>(&mut self, call: impl FnOnce(&mut Self, Python) -> PyResult<T>) -> Result<T, Error> {
        Python::attach(|py| call(self, py)).map_err(|raised| self.stop(raised))
    }

    fn stop(&mut self, raised: PyErr) -> Error {
        self.raised = Some(raised);
        Error::Stopped
    }
}

impl Source for PySource {
    fn rewind(&mut self) -> Result<(), Error> {
        self.call(|this, py| {
            this.pieces = Some(this.source.bind(py).call_method0("pieces")?.try_iter()?.unbind());
            Ok(())
        })
    }

    fn next(&mut self) -> Result<Option<Piece>, Error> {
        self.call(|this, py| {
            let next = this.pieces.as_ref().and_then(|pieces| pieces.bind(py).clone().next());
            next.map(|object| piece(&object?)).transpose()
        })
    }

    fn complete(&mut self, given: Channel) -> Result<Channel, Error> {
        completed(&self.complete, given).map_err(|raised| self.stop(raised))
    }
}

/// Asks Python for the definition of a ROS channel whose own cannot be used.
pub fn completed(complete: &Py<PyAny>, given: Channel) -> PyResult<Channel> {
    let is_ros = matches!(given.message_encoding.as_str(), "cdr" | "ros1");
    if !is_ros || !matches!(Layout::new(&given), Err(Undecodable::NoDefinition | Undecodable::BadDefinition(_))) {
        return Ok(given);
    }
    Python::attach(|py| channel(&complete.bind(py).call1((channel_object(py, 0, &given)?,))?))
}

pub fn channel_object<'py>(py: Python<'py>, id: usize, channel: &Channel) -> PyResult<Bound<'py, PyAny>> {
    let Channel { topic, message_encoding, schema_name, schema_encoding, schema, metadata } = channel;
    let fields = (id, topic, message_encoding, schema_name, schema_encoding, PyBytes::new(py, schema), metadata);
    py.import("backtrail.recordings.pieces")?.call_method1("Channel", fields)
}

/// Tells Python how far the work is, and lets Ctrl-C through.
pub struct Progress {
    callback: Py<PyAny>,
    told: Instant,
    pub raised: Option<PyErr>,
}

impl Progress {
    pub fn new(callback: Py<PyAny>) -> Self {
        Self { callback, told: Instant::now(), raised: None }
    }

    pub fn tell(&mut self, share: f64) -> ControlFlow<()> {
        if self.told.elapsed() >= PROGRESS_EVERY {
            self.raised =
                Python::attach(|py| py.check_signals().and_then(|()| self.callback.call1(py, (share,))).err());
            self.told = Instant::now();
        }
        if self.raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
