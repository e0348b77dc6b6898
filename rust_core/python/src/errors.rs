//! Rust's errors as the package's own exception types.

use backtrail_io::Error;
use pyo3::{exceptions::PyValueError, prelude::*};

pyo3::import_exception!(backtrail.model.errors, ConfigError);
pyo3::import_exception!(backtrail.model.errors, InputError);
pyo3::import_exception!(backtrail.model.errors, UsageError);

/// `raised` is what Python raised in a callback, which is why the core was stopped.
pub fn from_io(error: Error, raised: Option<PyErr>) -> PyErr {
    raised.unwrap_or_else(|| match error {
        Error::Write { .. } => UsageError::new_err(error.to_string()),
        _ => InputError::new_err(error.to_string()),
    })
}

pub fn decode<T: prost::Message + Default>(encoded: &[u8]) -> PyResult<T> {
    T::decode(encoded).map_err(|error| PyValueError::new_err(error.to_string()))
}
