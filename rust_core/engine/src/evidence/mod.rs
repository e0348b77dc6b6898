//! Ranks the decisions before a failure by how they depart from the robot's baseline.

mod candidate;
mod chain;
mod departure;
mod gist;
mod knowledge;
mod leads;
mod model;
mod oddity;
mod odds;
mod orders;
mod plots;
mod ranges;
mod rarity;
mod reasons;
mod sampling;
mod seams;
mod switches;
mod timing;
mod values;
mod weighed;

pub use knowledge::Knowledge;
pub use model::{Model, Without};
