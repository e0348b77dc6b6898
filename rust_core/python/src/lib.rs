//! The private binding under the `backtrail` package. `_core.pyi` has its types.

mod baseline;
mod clip;
mod config;
mod decision_log;
mod errors;
mod fields;
mod live;
mod moments;
mod robot_type;
mod run;
mod source;
mod spans;
mod viewing;

use pyo3::{exceptions::PyValueError, prelude::*};

#[pyfunction]
fn json_line(type_name: &str, encoded: &[u8]) -> PyResult<String> {
    backtrail_engine::json::line(type_name, encoded).ok_or_else(|| PyValueError::new_err(format!("not a {type_name}")))
}

#[pyfunction]
fn recalibrate(incident: &[u8], calibration: Option<&[u8]>) -> PyResult<Vec<u8>> {
    let mut incident = errors::decode(incident)?;
    backtrail_engine::calibration::apply(&mut incident, calibration.map(errors::decode).transpose()?.as_ref());
    Ok(prost::Message::encode_to_vec(&incident))
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<baseline::Knowledge>()?;
    module.add_class::<baseline::Sample>()?;
    module.add_class::<baseline::Window>()?;
    module.add_class::<config::Config>()?;
    module.add_class::<decision_log::DecisionLog>()?;
    module.add_class::<live::Live>()?;
    module.add_class::<viewing::Relay>()?;
    module.add_class::<viewing::ClipMessages>()?;
    module.add_function(wrap_pyfunction!(viewing::annotate, module)?)?;
    module.add_function(wrap_pyfunction!(viewing::annotation_channels, module)?)?;
    module.add_function(wrap_pyfunction!(clip::cut, module)?)?;
    module.add_function(wrap_pyfunction!(clip::read_clip, module)?)?;
    module.add_function(wrap_pyfunction!(live::sample_bridge, module)?)?;
    module.add_function(wrap_pyfunction!(fields::read_fields, module)?)?;
    module.add_function(wrap_pyfunction!(spans::read_spans, module)?)?;
    module.add_function(wrap_pyfunction!(moments::find_moments, module)?)?;
    module.add_function(wrap_pyfunction!(moments::reach, module)?)?;
    module.add_function(wrap_pyfunction!(json_line, module)?)?;
    module.add_function(wrap_pyfunction!(recalibrate, module)?)?;
    module.add_function(wrap_pyfunction!(run::run, module)?)
}
