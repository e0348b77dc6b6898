//! Reads an MCAP file from front to back, so it needs no index; or only the chunks that it is told to.
//!
//! One thread frames the records, workers unpack the chunks, and the caller takes them in file order.

mod anchors;
mod catalog;
mod framer;
mod input;
mod records;
mod summary;
mod unpack;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::thread;

use backtrail_engine::message::Channel;
use crossbeam_channel::{self as queue, Sender};

use self::catalog::Catalog;
use self::framer::{Frame, Framer};
use self::input::Input;
pub(crate) use self::unpack::Decompressor;
use self::unpack::{Job, Unpacked};
use crate::block::{Block, Pool};
use crate::damage::{Damage, Ledger};
use crate::error::Halt;
use crate::{ClipOrigin, Error};

const MAX_WORKERS: usize = 8;
/// Reading ahead stops at either limit. One job is let through whatever its size.
const AHEAD_BYTES: u64 = 48 << 20;
const AHEAD_JOBS_PER_WORKER: usize = 2;

pub(crate) trait Receiver {
    /// Returns the number by which blocks refer to the channel.
    fn channel(&mut self, channel: Channel) -> Result<u32, Error>;
    fn origin(&mut self, origin: &ClipOrigin);
    /// `share` is of this file.
    fn block(&mut self, block: Block, share: f64) -> Result<(), Halt>;
    fn ledger(&mut self) -> &mut Ledger;
}

enum Turn {
    Job(queue::Receiver<Unpacked>, f64),
    Damage(Damage),
}

/// Damage, and a file that is no MCAP at all, go to the receiver's ledger.
pub(crate) fn read(
    path: &Path,
    only: Option<&[Range<u64>]>,
    pool: &Pool,
    receiver: &mut dyn Receiver,
) -> Result<(), Halt> {
    let input = match Input::open(path) {
        Ok(input) => input,
        Err(refusal) => {
            receiver.ledger().note_loss(Some(path), refusal.problem, refusal.way_out);
            return Ok(());
        }
    };
    let workers = thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
    let no_thread = |cause| Error::Unreadable {
        path: Some(path.into()),
        problem: format!("no thread could be started to read it: {cause}. Raise the limit on processes."),
    };
    // Leaving the scope drops the caller's ends of the queues, which ends every thread.
    thread::scope(|scope| {
        let (send_job, jobs) = queue::unbounded::<(Job, Sender<Unpacked>)>();
        let (send_turn, turns) = queue::unbounded();
        let (send_taken, taken) = queue::unbounded();
        for jobs in std::iter::repeat_n(jobs, workers) {
            let work = move || {
                let mut decompressor = Decompressor::default();
                for (job, reply) in jobs {
                    if reply.send(decompressor.unpack(job, pool)).is_err() {
                        return;
                    }
                }
            };
            thread::Builder::new().spawn_scoped(scope, work).map_err(no_thread)?;
        }
        let frame = move || {
            let mut ahead = Ahead { sizes: VecDeque::new(), max_jobs: workers * AHEAD_JOBS_PER_WORKER, taken };
            Framer::walk(input, only, pool, &mut |frame, share| {
                ahead.admit(&frame)?;
                let turn = match frame {
                    Frame::Damage(damage) => Turn::Damage(damage),
                    Frame::Job(job) => {
                        let (reply, unpacked) = queue::bounded(1);
                        send_job.send((job, reply)).ok()?;
                        Turn::Job(unpacked, share)
                    }
                };
                send_turn.send(turn).ok()
            })
        };
        let framer = thread::Builder::new().spawn_scoped(scope, frame).map_err(no_thread)?;

        let (mut catalog, losses) = (Catalog::new(path), receiver.ledger().losses());
        for turn in turns {
            match turn {
                Turn::Damage(damage) => receiver.ledger().note(path, damage),
                // A worker that gave no reply has panicked, and the scope passes that on.
                Turn::Job(reply, share) => catalog.take(reply.recv().map_err(|_| Error::Stopped)?, share, receiver)?,
            }
            // The framer may have finished.
            send_taken.send(()).ok();
        }
        let bad_crc = framer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let is_damaged = receiver.ledger().losses() > losses;
        if let Some(damage) = bad_crc.filter(|_| !is_damaged) {
            receiver.ledger().note(path, damage);
        }
        catalog.close(is_damaged, only.is_none(), receiver);
        Ok(())
    })
}

/// The frames that the caller has yet to take.
struct Ahead {
    sizes: VecDeque<u64>,
    max_jobs: usize,
    taken: queue::Receiver<()>,
}

impl Ahead {
    /// Waits for room. `None` when the caller has gone.
    fn admit(&mut self, frame: &Frame) -> Option<()> {
        let size = match frame {
            Frame::Job(Job::Chunk { cut: true, .. }) => AHEAD_BYTES,
            Frame::Job(Job::Chunk { header, packed, .. }) => header.plain_bytes.min(AHEAD_BYTES) + packed.len() as u64,
            Frame::Job(Job::Loose { records, .. }) => records.data.len() as u64,
            Frame::Damage(_) => 0,
        };
        while self.sizes.len() >= self.max_jobs
            || (!self.sizes.is_empty() && self.sizes.iter().sum::<u64>() + size > AHEAD_BYTES)
        {
            self.taken.recv().ok()?;
            self.sizes.pop_front();
        }
        self.sizes.push_back(size);
        Some(())
    }
}
