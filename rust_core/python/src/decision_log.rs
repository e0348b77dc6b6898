//! `backtrail.DecisionLog`. It is this class itself, since a Python wrapper would cost more than the step.

use std::io::{self, Write};
use std::time::{Duration, Instant};
use std::{path::PathBuf, sync::Mutex};

use backtrail_engine::decision_log::{MAX_POINTERS, within};
use backtrail_io::decision_log::{self as core, Decision, Error, Options, Outcome};
use prost::Message;
use pyo3::exceptions::{PyRuntimeWarning, PyTypeError};
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{intern, prelude::*};

use crate::errors::UsageError;

const CLOSE_TIMEOUT_S: f64 = 2.0;
/// A wait looks for Ctrl-C this often.
const SIGNAL_PERIOD: Duration = Duration::from_secs(1);
const MAX_ACTION_DEPTH: usize = 8;

/// Logs a control loop's steps without blocking it, and takes them to the sidecar in the background.
///
/// With `server=None` nothing is sent, and steps wait for `drain`. Any thread may call any method.
#[pyclass(frozen, weakref, module = "backtrail")]
pub struct DecisionLog {
    log: core::DecisionLog,
    max_action: usize,
    /// Where an action is gathered on its way from Python's objects to the queue.
    numbers: Mutex<Vec<f64>>,
}

#[pymethods]
impl DecisionLog {
    #[new]
    #[pyo3(
        signature = (
            server = Some("http://127.0.0.1:8767"), *,
            capacity = 8192, max_action = 64, max_pointer_bytes = 512, token = None, ca_file = None
        ),
        text_signature = "(server='http://127.0.0.1:8767', *, \
            capacity=8192, max_action=64, max_pointer_bytes=512, token=None, ca_file=None)"
    )]
    fn new(
        server: Option<&str>,
        capacity: i64,
        max_action: i64,
        max_pointer_bytes: i64,
        token: Option<&str>,
        ca_file: Option<PathBuf>,
    ) -> PyResult<Self> {
        let max_action = natural("max_action", max_action)?;
        let mut options = Options::default()
            .server(server)
            .capacity(natural("capacity", capacity)?)
            .max_action(max_action)
            .max_pointer_bytes(natural("max_pointer_bytes", max_pointer_bytes)?);
        if let Some(token) = token {
            options = options.token(token);
        }
        if let Some(path) = ca_file {
            options = options.ca_file(path);
        }
        let log = core::DecisionLog::new(options).map_err(refusal)?;
        Ok(Self { log, max_action, numbers: Mutex::new(Vec::with_capacity(max_action)) })
    }

    /// Keeps the names that rarely change, and returns the context to log steps with. Call it outside the loop.
    #[pyo3(signature = (policy_version = "", model_hash = "", embodiment = "", task_id = ""))]
    fn register_context(
        &self,
        policy_version: &str,
        model_hash: &str,
        embodiment: &str,
        task_id: &str,
    ) -> PyResult<u64> {
        Ok(self.log.register_context(policy_version, model_hash, embodiment, task_id).map_err(refusal)?.into())
    }

    /// Logs a step and returns its id. It never blocks: a full queue drops the step and counts it.
    #[pyo3(signature = (
        episode, index, context, inference_us, *, action = None, confidence = None, pointers = None, time_ns = None
    ))]
    #[allow(clippy::too_many_arguments)]
    #[inline(always)]
    fn log_step<'py>(
        &self,
        py: Python<'py>,
        episode: &str,
        index: i64,
        context: i64,
        inference_us: i64,
        action: Option<&Bound<'py, PyAny>>,
        confidence: Option<f64>,
        pointers: Option<&Bound<'py, PyAny>>,
        time_ns: Option<i64>,
    ) -> PyResult<Bound<'py, PyString>> {
        let context = natural::<u64>("context", context)?.into();
        let mut decision =
            Decision::new(episode, natural("index", index)?, context, natural("inference_us", inference_us)?);
        if let Some(confidence) = confidence {
            decision = decision.confidence(confidence);
        }
        if let Some(time_ns) = time_ns {
            decision = decision.time_ns(time_ns);
        }
        let id = match (action, pointers) {
            (None, None) => self.log.log_step(decision).map_err(refusal)?,
            _ => self.log_with_payload(decision, action, pointers)?,
        };
        PyString::from_bytes(py, id.as_bytes())
    }

    /// Takes the waiting steps, oldest first. Only for a log with `server=None`.
    fn drain<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let parse = py.import("backtrail.model.v1.service_pb2")?.getattr("Step")?.getattr("FromString")?;
        let steps = py.detach(|| self.log.drain()).map_err(refusal)?;
        steps.iter().map(|step| parse.call1((PyBytes::new(py, &step.encode_to_vec()),))).collect()
    }

    /// Sends an outcome after the steps logged so far. With a step's id, it binds to that step.
    #[pyo3(signature = (kind, *, decision_id = None, note = "", time_ns = None))]
    fn report(&self, kind: &str, decision_id: Option<&str>, note: &str, time_ns: Option<i64>) -> PyResult<()> {
        let outcome = Outcome::new(kind).decision_id(decision_id.unwrap_or("")).note(note);
        self.log.report(time_ns.map_or(outcome, |time_ns| outcome.time_ns(time_ns))).map_err(refusal)
    }

    /// How many steps and outcomes are lost: to a full queue, to the sidecar's refusal, or by closing too soon.
    fn dropped(&self) -> u64 {
        self.log.dropped()
    }

    /// Why the sender is not getting through now, or else the last thing that the sidecar refused.
    fn last_error(&self) -> Option<String> {
        self.log.last_error()
    }

    /// Waits up to `timeout` seconds, and says whether the sidecar took everything sent. If not, see `last_error`.
    #[pyo3(signature = (timeout = 5.0))]
    fn flush(&self, py: Python<'_>, timeout: f64) -> PyResult<bool> {
        Ok(self.wait(py, timeout)?.is_ok())
    }

    /// Flushes and stops the sender. If anything was not delivered, it warns and returns False.
    #[pyo3(signature = (timeout = 2.0))]
    fn close(&self, py: Python<'_>, timeout: f64) -> PyResult<bool> {
        let flushed = if self.log.is_open() { self.wait(py, timeout)? } else { Ok(()) };
        let closed = self.log.close(Duration::ZERO);
        let Err(error) = flushed.and(closed) else { return Ok(true) };
        py.import("warnings")?.call_method1("warn", (error.to_string(), py.get_type::<PyRuntimeWarning>()))?;
        Ok(false)
    }

    fn __enter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    #[pyo3(signature = (*_raised))]
    fn __exit__(&self, py: Python<'_>, _raised: &Bound<'_, PyTuple>) -> PyResult<()> {
        self.close(py, CLOSE_TIMEOUT_S).map(drop)
    }
}

impl DecisionLog {
    /// Out of line, which keeps the stack frame of a bare step small.
    #[inline(never)]
    fn log_with_payload(
        &self,
        decision: Decision<'_>,
        action: Option<&Bound<'_, PyAny>>,
        pointers: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<core::StepId> {
        // Reading an action can run Python code and so let another thread in, which must not wait for this one.
        let (mut shared, mut own) = (self.numbers.try_lock(), Vec::new());
        let numbers = shared.as_deref_mut().unwrap_or(&mut own);
        numbers.clear();
        if let Some(action) = action {
            let count = gather(action, numbers, self.max_action, MAX_ACTION_DEPTH)?;
            within("numbers in the action", count, self.max_action, "Raise the log's max_action").map_err(refusal)?;
        }
        let decision = decision.action(numbers);
        let Some(pointers) = pointers else { return self.log.log_step(decision).map_err(refusal) };

        let count = if pointers.is_instance_of::<PyString>() { None } else { pointers.len().ok() };
        let count = count.ok_or_else(|| PyTypeError::new_err("pointers must be a list of strings or paths"))?;
        within("pointers", count, MAX_POINTERS, "Point to their folder").map_err(refusal)?;
        let mut held = [const { None }; MAX_POINTERS];
        for (at, place) in held[..count].iter_mut().enumerate() {
            *place = Some(pointer_text(pointers.get_item(at)?)?);
        }
        let mut texts = [""; MAX_POINTERS];
        for (text, pointer) in texts.iter_mut().zip(held.iter().flatten()) {
            *text = pointer.to_str()?;
        }
        self.log.log_step(decision.pointers(&texts[..count])).map_err(refusal)
    }

    /// Flushes with the GIL released. The outer error is Python's own, such as Ctrl-C.
    fn wait(&self, py: Python<'_>, timeout_s: f64) -> PyResult<Result<(), Error>> {
        if timeout_s.is_nan() || timeout_s < 0.0 {
            return Err(UsageError::new_err(format!("The timeout is {timeout_s}. Give seconds, from 0 up.")));
        }
        let (timeout, began) = (Duration::try_from_secs_f64(timeout_s).unwrap_or(Duration::MAX), Instant::now());
        loop {
            let left = timeout.saturating_sub(began.elapsed());
            match py.detach(|| self.log.flush(left.min(SIGNAL_PERIOD))) {
                Err(Error::Undelivered { .. }) if left > SIGNAL_PERIOD && self.log.is_open() => py.check_signals()?,
                Err(Error::Forked) => return Err(refusal(Error::Forked)),
                flushed => return Ok(flushed),
            }
        }
    }
}

/// A log that was never closed. Python may be shutting down, when its warnings no longer work.
impl Drop for DecisionLog {
    fn drop(&mut self) {
        let close = || self.log.close(Duration::from_secs(1));
        if let Err(error) = Python::try_attach(|py| py.detach(close)).unwrap_or_else(close) {
            let _ = writeln!(io::stderr(), "backtrail: {error}");
        }
    }
}

/// Adds an action's numbers to `out`, row after row, while they fit. Returns how many it has in all.
fn gather(action: &Bound<'_, PyAny>, out: &mut Vec<f64>, limit: usize, depth: usize) -> PyResult<usize> {
    let py = action.py();
    let not_numbers = || PyTypeError::new_err("action must be a sequence or array of numbers, in at most 8 dimensions");
    let mut keep = |number| {
        if out.len() < limit {
            out.push(number);
        }
        Ok(1)
    };
    if let Ok(number) = action.cast_exact::<PyFloat>() {
        return keep(number.value());
    }
    if action.is_instance_of::<PyInt>() {
        return keep(action.extract()?);
    }
    let inner = |item: Bound<'_, PyAny>, out: &mut Vec<f64>| match item.cast_exact::<PyFloat>() {
        Ok(number) if depth > 0 && out.len() < limit => {
            out.push(number.value());
            Ok(1)
        }
        _ => gather(&item, out, limit, depth.checked_sub(1).ok_or_else(not_numbers)?),
    };
    if let Ok(list) = action.cast::<PyList>() {
        return list.iter().map(|item| inner(item, out)).sum();
    }
    if let Ok(tuple) = action.cast::<PyTuple>() {
        return tuple.iter().map(|item| inner(item, out)).sum();
    }
    if action.is_instance_of::<PyString>() || action.is_instance_of::<PyBytes>() || action.is_instance_of::<PyDict>() {
        return Err(not_numbers());
    }
    // Arrays of numpy, torch and the like. Python 3.10's stable ABI has no buffer protocol.
    if let Some(to_list) = action.getattr_opt(intern!(py, "tolist"))? {
        let plain = to_list.call0()?;
        return if plain.is_instance_of::<PyList>() { gather(&plain, out, limit, depth) } else { inner(plain, out) };
    }
    match action.len() {
        Ok(length) => (0..length).map(|at| inner(action.get_item(at)?, out)).sum(),
        Err(_) => inner(PyFloat::new(py, action.extract().map_err(|_| not_numbers())?).into_any(), out),
    }
}

fn pointer_text(pointer: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyString>> {
    let text = match pointer.is_instance_of::<PyString>() {
        true => Some(pointer),
        false => pointer.call_method0(intern!(pointer.py(), "__fspath__")).ok(),
    };
    text.and_then(|text| text.cast_into().ok())
        .ok_or_else(|| PyTypeError::new_err("a pointer must be a string or a path"))
}

/// Python converts to a signed number fastest, and its own error for a negative one does not name the argument.
#[inline(always)]
fn natural<T: TryFrom<i64>>(name: &str, value: i64) -> PyResult<T> {
    T::try_from(value).map_err(|_| UsageError::new_err(format!("{name} is {value}. Give a number from 0 up.")))
}

#[cold]
fn refusal(error: Error) -> PyErr {
    UsageError::new_err(error.to_string())
}
