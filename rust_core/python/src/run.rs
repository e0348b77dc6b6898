//! Plays one recording through the engine.

use std::{
    ops::ControlFlow,
    sync::{Arc, Mutex, PoisonError},
};

use backtrail_engine::{
    baseline,
    contract::{Origin, ReportedOutcome},
    engine::Context,
    message::{Channel, Message},
    run::{Results, Run},
};
use backtrail_io::{ClipOrigin, Error, Sink};
use prost::Message as _;
use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyDict};

use crate::{
    baseline::{Knowledge, Sample, Window},
    config::Config,
    errors::{decode, from_io},
    source::{Progress, PySource, keywords},
};

/// The keyword arguments of [`run`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    config_id: String,
    thorough: bool,
    /// Gives the reported outcomes of an episode, from its name and the time of its first message.
    reported: Option<Py<PyAny>>,
    /// Each with how many episodes and jumps back come before it.
    suggested: Vec<(usize, PyBackedBytes)>,
    reported_window_ns: i64,
    take_late: bool,
    knowledge: Option<Py<Knowledge>>,
    learns: bool,
    window_room: usize,
    complete: Py<PyAny>,
    progress: Py<PyAny>,
}

struct Listener<F> {
    start: F,
    run: Run,
    thorough: bool,
    reported: Option<Py<PyAny>>,
    suggested: Vec<(usize, ReportedOutcome)>,
    clocks: usize,
    /// The episode whose first message is still to come.
    upcoming: Option<String>,
    is_clip: bool,
    new_channels: bool,
    progress: Progress,
}

impl<F> Listener<F> {
    /// A suggested moment lies on one clock, although another may show the same time.
    fn enter_clock(&mut self, clocks: usize) {
        self.clocks = clocks;
        if !self.suggested.is_empty() {
            let own = self.suggested.iter().filter(|(clock, _)| *clock == clocks);
            self.run.expect(own.map(|(_, outcome)| outcome.clone()).enumerate().collect());
        }
    }

    #[cold]
    fn begin(&mut self, episode: &str, start_ns: i64) -> PyResult<()> {
        let Some(reported) = &self.reported else { return Ok(()) };
        let outcomes: Vec<(usize, PyBackedBytes)> =
            Python::attach(|py| reported.bind(py).call1((episode, start_ns))?.extract())?;
        let outcomes = outcomes.iter().map(|(number, encoded)| Ok((*number, decode(encoded)?)));
        self.run.expect(outcomes.collect::<PyResult<_>>()?);
        Ok(())
    }
}

impl<F: Fn() -> Run> Sink for Listener<F> {
    fn restart(&mut self) {
        (self.run, self.upcoming) = ((self.start)(), Some(String::new()));
        self.enter_clock(0);
    }

    fn channel(&mut self, channel: &Channel) -> bool {
        self.new_channels = true;
        self.run.channel(channel)
    }

    fn episode(&mut self, name: &str, task: &str) {
        self.upcoming = Some(name.to_owned());
        self.run.episode(name, task);
        self.enter_clock(self.clocks + 1);
    }

    fn origin(&mut self, origin: &ClipOrigin) {
        self.run.inherit(&origin.fingerprint, &origin.episode, origin.start_ns);
        (self.upcoming, self.is_clip) = (Some(origin.episode.clone()), true);
    }

    fn jump_back(&mut self, from_ns: i64, to_ns: i64) {
        self.run.jump_back(from_ns, to_ns);
        self.enter_clock(self.clocks + 1);
    }

    #[inline]
    fn message(&mut self, message: &Message) -> ControlFlow<()> {
        if self.upcoming.is_some() {
            let episode = self.upcoming.take().unwrap_or_default();
            if let Err(raised) = self.begin(&episode, message.time_ns) {
                self.progress.raised = Some(raised);
                return ControlFlow::Break(());
            }
        }
        self.run.message(message);
        if self.run.is_flooded() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn earlier(&mut self, message: &Message) {
        self.run.earlier(message);
    }

    fn unstamped(&mut self, message: &Message) {
        self.run.unstamped(message);
    }

    fn progress(&mut self, share: f64) -> ControlFlow<()> {
        if !self.thorough && std::mem::take(&mut self.new_channels) && self.run.is_blocked() {
            return ControlFlow::Break(());
        }
        self.progress.tell(share)
    }
}

#[derive(IntoPyObject)]
pub struct Encoded {
    recording: Vec<u8>,
    /// Each with its excerpt.
    incidents: Vec<(Vec<u8>, Vec<u8>)>,
    successes: Vec<Vec<u8>>,
    placed: Vec<usize>,
    is_clip: bool,
    sample: Sample,
    windows: Vec<(String, Window)>,
    window_room: usize,
}

#[pyfunction]
#[pyo3(signature = (source, config, **request))]
pub fn run(py: Python, source: &Bound<PyAny>, config: &Config, request: Option<&Bound<PyDict>>) -> PyResult<Encoded> {
    let Request {
        config_id,
        thorough,
        reported,
        suggested,
        reported_window_ns,
        take_late,
        knowledge,
        learns,
        window_room,
        complete,
        progress,
    } = keywords(py, request)?;
    let sample = Arc::new(Mutex::new(baseline::Sample::of_recording()));
    let context = Context {
        recording: source.getattr("path")?.str()?.to_string_lossy().into_owned(),
        origin: Origin { fingerprint: source.getattr("fingerprint")?.extract()?, config_id, ..Origin::default() },
        embodiment: source.getattr("embodiment")?.extract()?,
        reported_window_ns,
        knowledge: knowledge.map(|knowledge| knowledge.get().0.clone()).unwrap_or_default(),
        sample: learns.then(|| sample.clone()),
        window_room,
        ..Context::default()
    };
    let (mut source, options) = PySource::new(source, complete, &config.0)?;
    let (part, context) = (source.part, Context { is_partial: source.part.is_some(), ..context });
    let suggested = suggested.iter().map(|(clock, encoded)| Ok((*clock, decode(encoded)?))).collect::<PyResult<_>>()?;
    py.detach(|| {
        let start = || {
            *sample.lock().unwrap_or_else(PoisonError::into_inner) = baseline::Sample::of_recording();
            let mut run = Run::new(Arc::clone(&config.0), context.clone(), thorough, take_late);
            // As with a clip, what is learned from a part gives way to what is learned from the whole.
            part.inspect(|part| run.inherit(&context.origin.fingerprint, "", part.origin_ns));
            run
        };
        let (upcoming, progress) = (Some(String::new()), Progress::new(progress));
        let mut listener = Listener {
            run: start(),
            start,
            thorough,
            reported,
            suggested,
            clocks: 0,
            upcoming,
            is_clip: false,
            new_channels: false,
            progress,
        };
        listener.enter_clock(0);
        let played = source.play(&options, &mut listener);
        let (findings, whole) = match (played, source.raised.take().or(listener.progress.raised)) {
            (Ok(findings), None) => (findings, true),
            // The run stopped itself, and its findings say why.
            (Err(Error::Stopped), None) => (Vec::new(), false),
            (played, raised) => return Err(from_io(played.err().unwrap_or(Error::Stopped), raised)),
        };
        let Results { recording, incidents, successes, placed, windows, window_room } =
            listener.run.finish(findings, whole);
        let incidents = incidents.into_iter().map(|(incident, excerpt)| (incident.encode_to_vec(), excerpt));
        Ok(Encoded {
            recording: recording.encode_to_vec(),
            incidents: incidents.collect(),
            successes: successes.iter().map(|success| success.encode_to_vec()).collect(),
            placed,
            is_clip: listener.is_clip,
            sample: Sample(sample.clone()),
            windows: windows.into_iter().map(|(id, window)| (id, Window(window))).collect(),
            window_room,
        })
    })
}
