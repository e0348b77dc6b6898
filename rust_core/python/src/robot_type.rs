//! What a config declares for exports.

use backtrail_engine::config::{Config, robot_type::Part};
use pyo3::prelude::*;

#[derive(IntoPyObject)]
pub struct PyPart {
    name: String,
    topic: String,
    fields: Vec<String>,
    max_age_ns: Option<i64>,
    low: Vec<f64>,
    high: Vec<f64>,
    normalize: bool,
}

#[derive(IntoPyObject)]
pub struct Declared {
    fps: Option<u32>,
    action: Option<Vec<PyPart>>,
    features: Option<Vec<PyPart>>,
    cameras: Option<Vec<PyPart>>,
    /// Topic, role, fields and inputs of each decision and signal.
    streams: Vec<(String, i32, Vec<String>, Vec<String>)>,
}

fn texts<T: ToString>(items: &[T]) -> Vec<String> {
    items.iter().map(T::to_string).collect()
}

pub fn declared(config: &Config) -> Declared {
    let part = |part: &Part| PyPart {
        name: part.name.clone(),
        topic: part.topic.clone(),
        fields: texts(&part.fields),
        max_age_ns: part.max_age_ns,
        low: part.low.clone(),
        high: part.high.clone(),
        normalize: part.normalize,
    };
    let parts = |parts: &Option<Vec<Part>>| parts.as_ref().map(|parts| parts.iter().map(part).collect());
    let name = |topic: &usize| config.wanted.topics[*topic].name.clone();
    // The fields of a topic that is followed only through features, such as /tf, mean nothing by themselves.
    let plain = config.streams.iter().filter(|stream| stream.features.is_empty() || !stream.fields.is_empty());
    let streams = plain.map(|stream| {
        (name(&stream.topic), stream.role.into(), texts(&stream.fields), stream.inputs.iter().map(name).collect())
    });
    let robot_type = &config.robot_type;
    Declared {
        fps: robot_type.fps,
        action: parts(&robot_type.action),
        features: parts(&robot_type.features),
        cameras: parts(&robot_type.cameras),
        streams: streams.collect(),
    }
}
