//! Listens to every topic of a bridge for a few seconds, to learn what it carries and how much.

use std::{
    ops::ControlFlow,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use backtrail_engine::{
    config::Config,
    contract::Recording,
    engine::Context,
    message::{Channel, Message, SECOND_NS},
    run::Run,
};

use super::{Address, Connection, Listener};

/// How long a bridge may take to send its first message.
const PATIENCE: Duration = Duration::from_secs(3);

struct Sampler<'a> {
    run: Run,
    channels: usize,
    complete: &'a dyn Fn(Channel) -> Channel,
    first: Option<Instant>,
}

impl Listener for Sampler<'_> {
    fn advertised(&mut self, channel: Channel) -> Option<usize> {
        self.run.channel(&(self.complete)(channel));
        self.channels += 1;
        Some(self.channels - 1)
    }

    /// Bandwidth is by the wall clock, whatever the robot's does.
    fn message(&mut self, channel: usize, log_time_ns: i64, data: &[u8]) {
        let time_ns = SECOND_NS + self.first.get_or_insert_with(Instant::now).elapsed().as_nanos() as i64;
        self.run.message(&Message {
            channel,
            time_ns,
            log_time_ns,
            publish_time_ns: log_time_ns,
            size: data.len(),
            data,
        });
    }

    fn withdrawn(&mut self, _channel: usize) {}
    fn malformed(&mut self) {}
    fn complaint(&mut self, _text: String) {}
}

/// What came in `length` from the first message on; `duration_ns` is the time for which it listened.
pub fn sample(
    address: &Address,
    length: Duration,
    config: Arc<Config>,
    complete: &dyn Fn(Channel) -> Channel,
    progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
) -> Result<Recording, String> {
    let (mut connection, opened) = (Connection::open(address)?, Instant::now());
    let mut sampler =
        Sampler { run: Run::new(config, Context::default(), true, false), channels: 0, complete, first: None };
    let listened = loop {
        let pause = connection.drain(&mut sampler);
        let listened = sampler.first.map(|first| first.elapsed());
        let is_over = listened.map_or(opened.elapsed() > PATIENCE.max(length), |listened| listened >= length);
        let share = listened.unwrap_or_default().as_secs_f64() / length.as_secs_f64();
        match pause {
            Err(cause) if listened.is_none() => return Err(cause),
            Ok(pause) if !is_over && progress(share).is_continue() => thread::sleep(pause),
            _ => break listened.unwrap_or(length),
        }
    };
    Ok(Recording { duration_ns: listened.as_nanos() as i64, ..sampler.run.finish(Vec::new(), true).recording })
}
