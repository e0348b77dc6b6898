//! A decision log's settings.

use std::{fmt, path::PathBuf};

use backtrail_engine::decision_log::Sizes;

/// The settings of a [`DecisionLog`](super::DecisionLog). Begin with `Options::default()`.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(super) sizes: Sizes,
    pub(super) server: Option<String>,
    pub(super) token: Option<String>,
    pub(super) ca_file: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        let sizes = Sizes { capacity: 8192, max_action: 64, max_pointer_bytes: 512 };
        Self { sizes, server: Some("http://127.0.0.1:8767".into()), token: None, ca_file: None }
    }
}

impl Options {
    /// The sidecar's HTTP address; by default `http://127.0.0.1:8767`. With `None`, steps wait to be drained.
    pub fn server(self, url: Option<&str>) -> Self {
        Self { server: url.map(str::to_owned), ..self }
    }

    /// The sidecar's token; by default the environment's `BACKTRAIL_TOKEN`.
    pub fn token(self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self }
    }

    /// A PEM file of the certificates to trust for `https`, in place of the public authorities.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self { ca_file: Some(path.into()), ..self }
    }

    /// How many steps can wait; by default 8,192.
    pub fn capacity(mut self, steps: usize) -> Self {
        self.sizes.capacity = steps;
        self
    }

    /// The most numbers in one step's action; by default 64, and at most 65,536.
    pub fn max_action(mut self, numbers: usize) -> Self {
        self.sizes.max_action = numbers;
        self
    }

    /// The most bytes in one step's pointers together; by default 512, and at most 65,536.
    pub fn max_pointer_bytes(mut self, bytes: usize) -> Self {
        self.sizes.max_pointer_bytes = bytes;
        self
    }
}

/// Leaves the token out.
impl fmt::Debug for Options {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Options").field("server", &self.server).field("sizes", &self.sizes).finish_non_exhaustive()
    }
}
