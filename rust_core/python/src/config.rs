//! A parsed robot.toml.

use std::sync::Arc;

use backtrail_engine::config::robot_type::SUCCESS_RULE;
use pyo3::prelude::*;

use crate::{errors::ConfigError, robot_type};

#[pyclass(frozen)]
pub struct Config(pub Arc<backtrail_engine::config::Config>);

impl Config {
    fn name(&self, topic: usize) -> &str {
        &self.0.wanted.topics[topic].name
    }
}

#[pymethods]
impl Config {
    #[new]
    fn new(text: &str, name: &str) -> PyResult<Self> {
        let parsed = backtrail_engine::config::Config::parse(text, name);
        parsed.map(|config| Self(Arc::new(config))).map_err(|error| ConfigError::new_err(format!("{name} {error}")))
    }

    #[getter]
    fn tenant_id(&self) -> &str {
        &self.0.identity.tenant_id
    }

    #[getter]
    fn robot_id(&self) -> &str {
        &self.0.identity.robot_id
    }

    #[getter]
    fn embodiment(&self) -> &str {
        &self.0.identity.embodiment
    }

    #[getter]
    fn stream_topics(&self) -> Vec<&str> {
        self.0.streams.iter().map(|stream| self.0.wanted.topics[stream.topic].name.as_str()).collect()
    }

    #[getter]
    fn message_definitions(&self) -> Vec<String> {
        self.0.message_definitions.clone()
    }

    #[getter]
    fn clock_column(&self) -> Option<&str> {
        self.0.clock_column.as_deref()
    }

    #[getter]
    fn bridge_url(&self) -> Option<&str> {
        self.0.bridge_url.as_deref()
    }

    #[getter]
    fn rule_names(&self) -> Vec<&str> {
        let judge = self.0.robot_type.success.as_ref().map(|_| SUCCESS_RULE);
        self.0.rules.iter().map(|rule| rule.name.as_str()).chain(judge).collect()
    }

    #[getter]
    fn robot_type(&self) -> robot_type::Declared {
        robot_type::declared(&self.0)
    }

    #[getter]
    fn rule_topics(&self) -> Vec<&str> {
        self.0.rules.iter().flat_map(|rule| rule.topics()).map(|topic| self.name(topic)).collect()
    }
}
