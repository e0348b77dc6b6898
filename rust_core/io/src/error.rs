//! What ends a pass.

use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The recording is missing, empty, foreign, damaged throughout, or past a limit.
    #[error("{}{problem}", .path.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default())]
    Unreadable {
        /// Absent when the messages came in batches, which name no file.
        path: Option<PathBuf>,
        /// The place, the cause and the way out.
        problem: String,
    },
    #[error("{}: cannot write: {cause}. Check that the folder exists, is writable and has room.", .path.display())]
    Write { path: PathBuf, cause: std::io::Error },
    /// A source or a sink asked to stop, and keeps its own error.
    #[error("stopped before the end of the recording")]
    Stopped,
}

/// Why a pass ended early.
#[derive(Debug)]
pub(crate) enum Halt {
    /// The messages cannot be put in order while streaming.
    Disorder,
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

#[inline]
pub(crate) fn proceed(answer: ControlFlow<()>) -> Result<(), Error> {
    if answer.is_break() { Err(Error::Stopped) } else { Ok(()) }
}
