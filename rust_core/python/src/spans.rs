//! Reads what some topics said over some spans of a recording.

use std::{
    fs::File,
    io::{BufWriter, Write},
    ops::ControlFlow,
    path::PathBuf,
};

use backtrail_engine::{
    message::{Channel, Message, same_topic},
    path::Path,
    rules::parse::field_name,
    series::Gatherer,
};
use backtrail_io::{ClipOrigin, Sink};
use prost::Message as _;
use pyo3::{prelude::*, types::PyDict};

use crate::{
    config::Config,
    errors::{UsageError, from_io},
    source::{Progress, PySource, channel_object, keywords},
};

/// The keyword arguments of [`read_spans`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    /// Episode, clock jumps, start and inclusive end. Those of one clock ascend and do not overlap.
    spans: Vec<(String, u32, i64, i64)>,
    /// A topic with its fields; or with none at all, for its payloads as they are.
    wants: Vec<(String, Option<Vec<String>>)>,
    /// Where those payloads are put.
    spool: PathBuf,
    complete: Py<PyAny>,
    progress: Py<PyAny>,
}

type Series = (String, Vec<String>, Vec<u8>, Vec<u8>);

/// What one topic said in one span, after its last earlier message.
#[derive(Default, IntoPyObject)]
pub struct Said {
    /// Name, the labels of a text, then times and values as native int64 and float64.
    series: Vec<Series>,
    /// Time, channel, and the offset and size in the spool.
    payloads: Vec<(i64, usize, u64, usize)>,
    problem: Option<String>,
    malformed: usize,
    has_spoken: bool,
}

struct Want {
    gatherer: Option<Gatherer>,
    has_spoken: bool,
    payloads: Vec<(i64, usize, u64, usize)>,
}

/// A channel, the wants that it serves, and its last message outside any span.
struct Feed {
    channel: Channel,
    wants: Vec<usize>,
    held_ns: Option<i64>,
    held: Vec<u8>,
}

impl Feed {
    fn hold(&mut self, message: &Message) {
        self.held_ns = Some(message.time_ns);
        message.data.clone_into(&mut self.held);
    }
}

struct Reading<'a> {
    request: &'a Request,
    progress: Progress,
    pass: Pass,
}

#[derive(Default)]
struct Pass {
    feeds: Vec<Feed>,
    wants: Vec<Want>,
    spool: Option<BufWriter<File>>,
    spooled: u64,
    failure: Option<std::io::Error>,
    episode: String,
    clock_jumps: u32,
    /// The spans of this clock that are not over, the next one last.
    ahead: Vec<usize>,
    is_inside: bool,
    last_ns: i64,
    /// By span: the last moment that the recording covers, and what each want got.
    found: Vec<Option<(i64, Vec<Said>)>>,
}

impl Pass {
    fn new(request: &Request) -> Self {
        let paths = |fields: &Vec<String>| fields.iter().map(|field| field_name(field)).collect::<Vec<Path>>();
        let want = |(_, fields): &(String, Option<Vec<String>>)| Want {
            gatherer: fields.as_ref().map(|fields| Gatherer::new(paths(fields))),
            has_spoken: false,
            payloads: Vec::new(),
        };
        let mut pass = Self { wants: request.wants.iter().map(want).collect(), ..Self::default() };
        match File::create(&request.spool) {
            Ok(file) => pass.spool = Some(BufWriter::new(file)),
            Err(error) => pass.failure = Some(error),
        }
        pass.found.resize_with(request.spans.len(), || None);
        pass.new_clock(request, String::new(), 0);
        pass
    }

    fn new_clock(&mut self, request: &Request, episode: String, clock_jumps: u32) {
        self.leave(self.last_ns);
        let spans = request.spans.iter().enumerate().rev();
        self.ahead = spans.filter(|(_, span)| span.0 == episode && span.1 == clock_jumps).map(|(at, _)| at).collect();
        (self.episode, self.clock_jumps) = (episode, clock_jumps);
        self.feeds.iter_mut().for_each(|feed| feed.held_ns = None);
    }

    fn enter(&mut self) {
        self.is_inside = true;
        let mut held: Vec<_> = (0..).zip(&self.feeds).filter_map(|(at, feed)| Some((feed.held_ns?, at))).collect();
        held.sort_unstable();
        for (time_ns, channel) in held {
            let data = std::mem::take(&mut self.feeds[channel].held);
            self.give(channel, time_ns, &data);
            self.feeds[channel].held = data;
        }
    }

    fn leave(&mut self, covered_ns: i64) {
        let Some(&span) = self.ahead.last().filter(|_| self.is_inside) else { return };
        let said = self.wants.iter_mut().map(|want| {
            let mut said = Said { payloads: std::mem::take(&mut want.payloads), ..Said::default() };
            said.has_spoken = std::mem::take(&mut want.has_spoken);
            if let Some(gatherer) = &mut want.gatherer {
                (said.problem, said.malformed) = (gatherer.problem.clone(), std::mem::take(&mut gatherer.malformed));
                for series in gatherer.take() {
                    let times = series.times_ns.iter().flat_map(|time| time.to_ne_bytes()).collect();
                    let values = series.values.iter().flat_map(|value| value.to_ne_bytes()).collect();
                    said.series.push((series.name, series.labels, times, values));
                }
            }
            said
        });
        self.found[span] = Some((covered_ns, said.collect()));
        self.is_inside = false;
        self.ahead.pop();
    }

    fn give(&mut self, channel: usize, time_ns: i64, data: &[u8]) {
        let feed = &self.feeds[channel];
        for &want in &feed.wants {
            let want = &mut self.wants[want];
            want.has_spoken = true;
            if let Some(gatherer) = &mut want.gatherer {
                gatherer.add(channel, &feed.channel, time_ns, data);
            } else if let Some(spool) = &mut self.spool {
                want.payloads.push((time_ns, channel, self.spooled, data.len()));
                self.spooled += data.len() as u64;
                self.failure = self.failure.take().or(spool.write_all(data).err());
            }
        }
    }
}

impl Sink for Reading<'_> {
    fn restart(&mut self) {
        // The old spool writes out what it holds as it goes, which must not land in the new one.
        self.pass.spool = None;
        self.pass = Pass::new(self.request);
    }

    fn channel(&mut self, channel: &Channel) -> bool {
        let wants = self.request.wants.iter().enumerate();
        let wants: Vec<_> = wants.filter(|(_, want)| same_topic(&want.0, &channel.topic)).map(|(at, _)| at).collect();
        let is_wanted = !wants.is_empty();
        self.pass.feeds.push(Feed { channel: channel.clone(), wants, held_ns: None, held: Vec::new() });
        is_wanted
    }

    fn episode(&mut self, name: &str, _task: &str) {
        self.pass.new_clock(self.request, name.to_owned(), 0);
    }

    fn origin(&mut self, origin: &ClipOrigin) {
        self.pass.new_clock(self.request, origin.episode.clone(), 0);
    }

    fn jump_back(&mut self, _from_ns: i64, _to_ns: i64) {
        self.pass.new_clock(self.request, self.pass.episode.clone(), self.pass.clock_jumps + 1);
    }

    fn message(&mut self, message: &Message) -> ControlFlow<()> {
        let (pass, time_ns) = (&mut self.pass, message.time_ns);
        while let Some(&(.., start_ns, end_ns)) = pass.ahead.last().map(|&span| &self.request.spans[span]) {
            if time_ns >= start_ns && !pass.is_inside {
                pass.enter();
            }
            if time_ns <= end_ns {
                break;
            }
            pass.leave(end_ns);
        }
        pass.last_ns = time_ns;
        if !pass.feeds[message.channel].wants.is_empty() && !pass.ahead.is_empty() {
            if pass.is_inside {
                pass.give(message.channel, time_ns, message.data);
            }
            pass.feeds[message.channel].hold(message);
        }
        if pass.failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn earlier(&mut self, message: &Message) {
        self.pass.feeds[message.channel].hold(message);
    }

    fn unstamped(&mut self, _message: &Message) {}

    fn progress(&mut self, share: f64) -> ControlFlow<()> {
        self.progress.tell(share)
    }
}

#[derive(IntoPyObject)]
pub struct Spans<'py> {
    spans: Vec<Option<(i64, Vec<Said>)>>,
    channels: Vec<Bound<'py, PyAny>>,
    findings: Vec<Vec<u8>>,
}

#[pyfunction]
#[pyo3(signature = (source, config, **request))]
pub fn read_spans<'py>(
    py: Python<'py>,
    source: &Bound<PyAny>,
    config: &Config,
    request: Option<&Bound<'py, PyDict>>,
) -> PyResult<Spans<'py>> {
    let request: Request = keywords(py, request)?;
    let (mut source, options) = PySource::new(source, request.complete.clone_ref(py), &config.0)?;
    let progress = Progress::new(request.progress.clone_ref(py));
    let mut reading = Reading { request: &request, progress, pass: Pass::new(&request) };
    let played = py.detach(|| source.play(&options, &mut reading));
    let Reading { mut pass, progress, .. } = reading;
    pass.leave(pass.last_ns);
    if let Some(error) = pass.failure.or(pass.spool.and_then(|mut spool| spool.flush().err())) {
        return Err(UsageError::new_err(format!(
            "{} cannot be written: {error}. Free some space.",
            request.spool.display()
        )));
    }
    let findings = played.map_err(|error| from_io(error, source.raised.or(progress.raised)))?;
    let channels = (0..).zip(&pass.feeds).map(|(id, feed)| channel_object(py, id, &feed.channel));
    Ok(Spans {
        spans: pass.found,
        channels: channels.collect::<PyResult<_>>()?,
        findings: findings.iter().map(|finding| finding.encode_to_vec()).collect(),
    })
}
