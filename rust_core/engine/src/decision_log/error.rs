//! Why the decision log refused. Those that logging returns own no memory, so refusing allocates nothing either.

/// Why a call on the decision log was refused, or its steps were not delivered.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something is past its limit. Nothing is ever cut short to fit.
    #[error("Too many {what}: {size}, and the limit is {limit}. {advice}.")]
    #[non_exhaustive]
    TooLarge {
        /// What was counted, in words.
        what: &'static str,
        /// How many were given.
        size: usize,
        /// How many are allowed.
        limit: usize,
        /// The way out, in words.
        advice: &'static str,
    },
    /// The context is not one of this log's.
    #[error("{0} is not a context of this decision log. Pass what its register_context returned.")]
    UnknownContext(u64),
    /// The confidence is not from 0 to 1.
    #[error("The confidence is {0}. Give a number from 0 to 1, or leave it out.")]
    Confidence(f64),
    /// The time is before zero.
    #[error("time_ns is {0}. Give a time from 0 up, or leave it out for now.")]
    NegativeTime(i64),
    /// A setting or an argument is unusable, or the call does not fit this log.
    #[error("{0}")]
    Usage(String),
    /// The log was inherited through a fork, which its sender does not survive.
    #[error("This decision log's sender stayed in the parent process. Make a new log after the fork.")]
    Forked,
    /// The time ran out before the sidecar had acknowledged everything.
    #[error("{waiting} of the decision log's steps and outcomes have not reached the sidecar. {cause}")]
    Undelivered {
        /// Steps and outcomes together.
        waiting: u64,
        /// The sender's last error.
        cause: String,
    },
    /// The sidecar answered, and will not take some of what it was sent.
    #[error("{0}")]
    Refused(String),
}
