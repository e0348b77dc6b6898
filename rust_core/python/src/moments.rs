//! Plays one recording to the finder of moments.

use std::ops::{ControlFlow, RangeInclusive};

use backtrail_engine::{
    baseline::lead_in_ns,
    engine::YEAR_2000_NS,
    message::{Channel, Message, SECOND_NS},
    moments::Finder,
    rules::DEFAULT_WINDOW_NS,
};
use backtrail_io::{Error, Sink};
use pyo3::prelude::*;

use crate::{
    config::Config,
    errors::from_io,
    source::{Progress, PySource},
};

/// What one clock of a recording holds. A new one starts with each episode and each jump back.
#[derive(Default, IntoPyObject)]
struct Searched {
    episode: String,
    /// Its first and last message.
    times_ns: Option<(i64, i64)>,
    /// Some message lay in the times to look at.
    has_span: bool,
    /// The time, score and cues of each.
    moments: Vec<(i64, f64, Vec<String>)>,
    /// Each kind of cue that some topic could have given.
    watched: Vec<&'static str>,
}

struct Listener {
    /// Gives the times to look at, from an episode's name and a time on its clock.
    span: Py<PyAny>,
    times_ns: Option<RangeInclusive<i64>>,
    /// The time that `span` was last given.
    asked_ns: Option<i64>,
    finder: Finder,
    done: Vec<Searched>,
    current: Searched,
    progress: Progress,
}

impl Listener {
    fn end_clock(&mut self, episode: String) {
        let (found, watched) = self.finder.finish();
        let moments = found.into_iter().map(|moment| (moment.time_ns, moment.score, moment.cues)).collect();
        let ended = std::mem::replace(&mut self.current, Searched { episode, ..Searched::default() });
        self.done.push(Searched { moments, watched, ..ended });
    }

    #[cold]
    fn ask(&mut self, time_ns: i64) -> PyResult<()> {
        let span: Option<(i64, i64)> =
            Python::attach(|py| self.span.bind(py).call1((&self.current.episode, time_ns))?.extract())?;
        (self.times_ns, self.asked_ns) = (span.map(|(start_ns, end_ns)| start_ns..=end_ns), Some(time_ns));
        Ok(())
    }
}

impl Sink for Listener {
    fn restart(&mut self) {
        (self.finder, self.done, self.current, self.asked_ns) = Default::default();
    }

    fn channel(&mut self, channel: &Channel) -> bool {
        self.finder.channel(channel)
    }

    fn episode(&mut self, name: &str, _task: &str) {
        self.end_clock(name.to_owned());
        self.asked_ns = None;
    }

    fn jump_back(&mut self, _from_ns: i64, _to_ns: i64) {
        self.end_clock(self.current.episode.clone());
    }

    fn message(&mut self, message: &Message) -> ControlFlow<()> {
        let time_ns = message.time_ns;
        // A clock that is set after boot only then says what 02:14 means.
        if self.asked_ns.is_none_or(|asked_ns| asked_ns < YEAR_2000_NS && time_ns >= YEAR_2000_NS)
            && let Err(raised) = self.ask(time_ns)
        {
            self.progress.raised = Some(raised);
            return ControlFlow::Break(());
        }
        self.current.times_ns.get_or_insert((time_ns, time_ns)).1 = time_ns;
        if self.times_ns.as_ref().is_some_and(|times_ns| times_ns.contains(&time_ns)) {
            self.current.has_span = true;
            self.finder.message(message);
        }
        ControlFlow::Continue(())
    }

    fn unstamped(&mut self, _message: &Message) {}

    fn progress(&mut self, share: f64) -> ControlFlow<()> {
        self.progress.tell(share)
    }
}

#[pyfunction]
pub fn find_moments<'py>(
    source: &Bound<'py, PyAny>,
    config: &Config,
    span: Py<PyAny>,
    complete: Py<PyAny>,
    progress: Py<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = source.py();
    let (mut source, options) = PySource::new(source, complete, &config.0)?;
    let searched = py.detach(|| {
        let (times_ns, asked_ns, finder, done, current) = Default::default();
        let mut listener =
            Listener { span, times_ns, asked_ns, finder, done, current, progress: Progress::new(progress) };
        let played = source.play(&options, &mut listener);
        match (played, source.raised.take().or(listener.progress.raised.take())) {
            (Ok(_), None) => listener.end_clock(String::new()),
            (played, raised) => return Err(from_io(played.err().unwrap_or(Error::Stopped), raised)),
        }
        Ok(listener.done)
    })?;
    searched.into_pyobject(py)
}

/// How long before and after an outcome the engine needs messages, and whether it times them by the recorder.
#[pyfunction]
pub fn reach(config: &Config, reported_window_ns: i64) -> (i64, i64, bool) {
    let config = &config.0;
    let window_ns = config.longest_window_ns().max(reported_window_ns).max(DEFAULT_WINDOW_NS);
    let held_ns = config.rules.iter().map(|rule| rule.for_ns).max().unwrap_or(0);
    let silences = config.rules.iter().flat_map(|rule| &rule.silences);
    let silent_ns = silences.map(|&(_, threshold_ns)| threshold_ns).max().unwrap_or(0);
    let before_ns = window_ns.saturating_add(lead_in_ns(window_ns)).max(silent_ns);
    let after_ns = config.clip.after_ns.max(held_ns).saturating_add(2 * SECOND_NS);
    (before_ns, after_ns, config.clock == Default::default())
}
