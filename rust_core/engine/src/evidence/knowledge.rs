//! All that is known of a robot type, as one input to the engine.

use std::sync::Arc;

use super::Model;
use crate::{
    calibration,
    contract::{BaselineSummary, Calibration, Excerpt, Incident, Stretch},
};

#[derive(Clone, Default)]
pub struct Knowledge {
    pub baseline: Option<BaselineSummary>,
    /// None with no baseline, or with one too thin to fit.
    pub model: Option<Arc<Model>>,
    pub calibration: Option<Arc<Calibration>>,
}

impl Knowledge {
    /// Restates an incident whose leads rest on nearness or an id alone.
    pub fn apply(&self, incident: &mut Incident, excerpt: &mut Excerpt, window: Option<&Stretch>) {
        incident.baseline.clone_from(&self.baseline);
        if let Some((model, window)) = self.model.as_ref().zip(window) {
            model.reconsider(incident, excerpt, window);
        }
        calibration::apply(incident, self.calibration.as_deref());
    }
}
