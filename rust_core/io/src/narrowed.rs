//! Lets a stretch of time through to a sink, with what was in force when it began.

use std::ops::{ControlFlow, RangeInclusive};

use backtrail_engine::message::{Channel, Message};

use crate::clip::{Earlier, is_cumulative};
use crate::{ClipOrigin, Sink};

/// For a source whose index chose whole chunks, which hold more than was asked for. Times are log times.
pub struct Narrowed<'a, S> {
    sink: &'a mut S,
    times_ns: RangeInclusive<i64>,
    /// By channel, until the stretch begins; each with whether its messages add up.
    earlier: Vec<(Earlier, bool)>,
    seen: u64,
    has_begun: bool,
}

impl<'a, S: Sink> Narrowed<'a, S> {
    pub fn new(sink: &'a mut S, times_ns: RangeInclusive<i64>) -> Self {
        Self { sink, times_ns, earlier: Vec::new(), seen: 0, has_begun: false }
    }

    #[cold]
    fn begin(&mut self) {
        self.has_begun = true;
        let by_channel = self.earlier.iter().enumerate();
        let mut kept: Vec<_> = by_channel
            .flat_map(|(channel, (earlier, _))| earlier.kept.iter().map(move |kept| (channel, kept)))
            .collect();
        kept.sort_by_key(|(_, kept)| kept.number);
        for (channel, kept) in kept {
            let (log_time_ns, publish_time_ns, data) = (kept.log_time_ns, kept.publish_time_ns, &kept.data[..]);
            let (time_ns, size) = (log_time_ns, data.len());
            self.sink.earlier(&Message { channel, time_ns, log_time_ns, publish_time_ns, size, data });
        }
        self.earlier = Vec::new();
    }
}

impl<S: Sink> Sink for Narrowed<'_, S> {
    fn restart(&mut self) {
        (self.earlier, self.seen, self.has_begun) = (Vec::new(), 0, false);
        self.sink.restart();
    }

    fn channel(&mut self, channel: &Channel) -> bool {
        self.earlier.push((Earlier::default(), is_cumulative(&channel.topic)));
        self.sink.channel(channel)
    }

    fn episode(&mut self, name: &str, task: &str) {
        self.sink.episode(name, task);
    }

    fn origin(&mut self, origin: &ClipOrigin) {
        self.sink.origin(origin);
    }

    fn jump_back(&mut self, from_ns: i64, to_ns: i64) {
        self.sink.jump_back(from_ns, to_ns);
    }

    #[inline]
    fn message(&mut self, message: &Message) -> ControlFlow<()> {
        if self.times_ns.contains(&message.time_ns) {
            if !self.has_begun {
                self.begin();
            }
            return self.sink.message(message);
        }
        if !self.has_begun && message.time_ns < *self.times_ns.start() {
            self.seen += 1;
            match &mut self.earlier[message.channel] {
                (earlier, true) => earlier.keep_distinct(self.seen, message),
                (earlier, false) => earlier.keep_last(self.seen, message),
            }
        }
        ControlFlow::Continue(())
    }

    fn unstamped(&mut self, message: &Message) {
        self.sink.unstamped(message);
    }

    fn progress(&mut self, share: f64) -> ControlFlow<()> {
        self.sink.progress(share)
    }
}
