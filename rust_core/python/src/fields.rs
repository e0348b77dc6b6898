//! Decodes one message, so that tests can hold the decoders against an independent reader.

use backtrail_engine::{
    decode::{Layout, Value, Values},
    rules::parse::field_name,
};
use pyo3::{IntoPyObjectExt, prelude::*};

use crate::{errors::InputError, source};

#[pyfunction]
pub fn read_fields(
    py: Python,
    channel: &Bound<PyAny>,
    paths: Vec<String>,
    data: &[u8],
) -> PyResult<Vec<Vec<Py<PyAny>>>> {
    let layout = Layout::new(&source::channel(channel)?).map_err(|why| InputError::new_err(why.to_string()))?;
    let paths: Vec<_> = paths.iter().map(|path| field_name(path)).collect();
    let mut fields = vec![Values::default(); paths.len()];
    layout
        .plan(&paths)
        .read(data, &mut fields)
        .map_err(|_| InputError::new_err("the message does not fit its type"))?;
    let object = |value| match value {
        Value::Integer(number) => number.into_py_any(py),
        Value::Float(number) => number.into_py_any(py),
        Value::Text(text) | Value::Enum(_, text) => text.into_py_any(py),
        Value::List(length) => length.into_py_any(py),
        Value::Unknown | Value::Message => Ok(py.None()),
    };
    fields.iter().map(|values| (0..values.len()).map(|index| object(values.get(index))).collect()).collect()
}
