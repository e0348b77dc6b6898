//! The baseline and the calibration, from the files that pin them.

use std::{collections::HashSet, path::Path, sync::Arc};

use backtrail_engine::{
    baseline::{self, Sample},
    contract::{Baseline, Calibration, Curve, DESCRIPTORS},
    evidence::{Knowledge, Model, Without},
    spread::Spread,
    words,
};
use prost::Message as _;
use prost_reflect::{DescriptorPool, DynamicMessage};
use sha2::{Digest as _, Sha256};

use crate::{
    arguments::Options,
    robot::{Robot, hash},
    typed_text,
};

const MAX_BASELINE_BYTES: usize = 512 << 20;
const BASELINE_WAY_OUT: &str = "Give a file that `backtrail baseline --out` wrote.";
const CALIBRATION_WAY_OUT: &str = "Give a file that `backtrail calibrate --out` wrote.";

/// With what status should say of it.
pub fn load(options: &Options, robot: &Robot) -> Result<(Knowledge, Option<String>), String> {
    let (mut knowledge, mut doubt) = (Knowledge::default(), None);
    if let Some(path) = &options.calibration {
        let found = calibration(path, &robot.config.identity.embodiment)?;
        knowledge.calibration = (!found.curves.is_empty()).then(|| Arc::new(found));
    }
    if let Some(path) = &options.baseline {
        let (Baseline { robot_type: pinned, stretches, .. }, own) = (read_baseline(path)?, robot.robot_type());
        if !pinned.is_empty() && pinned != own {
            let (pinned, own) = (words::quoted(&pinned), words::quoted(&own));
            doubt = Some(format!("The pinned baseline is of the robot type {pinned}, not {own}."));
        }
        let mut sample = Sample::of_robot_type();
        sample.extend(stretches);
        knowledge.model = Model::fit(&robot.config, &sample, Without::Nothing, Spread { threads: 1 }).map(Arc::new);
        knowledge.baseline = Some(sample.summary());
    }
    Ok((knowledge, doubt))
}

fn read_baseline(path: &Path) -> Result<Baseline, String> {
    let data = typed_text::read_at_most(path, MAX_BASELINE_BYTES)?;
    let seal = |body: &[u8]| Baseline { checksum: Sha256::digest(body).to_vec(), ..Default::default() }.encode_to_vec();
    let is_sealed = data.ends_with(&seal(&data[..data.len().saturating_sub(seal(&[]).len())]));
    let read = is_sealed.then(|| Baseline::decode(&*data).ok()).flatten();
    read.filter(|read| read.stretches.iter().all(baseline::is_whole)).ok_or_else(|| {
        format!("{} is no baseline, or one that is damaged or cut short. {BASELINE_WAY_OUT}", path.display())
    })
}

fn calibration(path: &Path, embodiment: &str) -> Result<Calibration, String> {
    let (name, robot_type) = (path.display(), words::quoted(embodiment));
    let held = calibrations(&typed_text::read(path)?)
        .map_err(|cause| format!("{name} is no calibration: {cause}. {CALIBRATION_WAY_OUT}"))?;
    let mut fitting = held.iter().filter(|each| each.embodiment == embodiment);
    match (fitting.next(), fitting.next()) {
        (Some(found), None) => {
            // An edited file must not pass for the calibration that it was.
            let content = Calibration { id: String::new(), ..found.clone() };
            Ok(Calibration { id: hash(&content.encode_to_vec(), 8), ..content })
        }
        (Some(_), Some(_)) => {
            Err(format!("{name} has several calibrations for the robot type {robot_type}. Keep one."))
        }
        (None, _) => {
            let others: Vec<_> = held.iter().take(10).map(|each| words::quoted(&each.embodiment)).collect();
            Err(format!(
                "{name} has no calibration for the robot type {robot_type}, only for {}. \
                 Check `embodiment` in the config.",
                others.join(", ")
            ))
        }
    }
}

fn calibrations(text: &str) -> Result<Vec<Calibration>, String> {
    let pool = DescriptorPool::decode(DESCRIPTORS).map_err(|cause| cause.to_string())?;
    let descriptor = pool.get_message_by_name("backtrail.v1.Calibration").ok_or("the contract has no such type")?;
    let mut held = Vec::new();
    for document in serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>() {
        let message = document.and_then(|document| DynamicMessage::deserialize(descriptor.clone(), document));
        let message = message.map_err(|cause| cause.to_string().chars().take(200).collect::<String>())?;
        let calibration: Calibration = message.transcode_to().map_err(|cause| cause.to_string())?;
        let methods: HashSet<_> = calibration.curves.iter().map(|curve| curve.method).collect();
        if methods.len() < calibration.curves.len() || !calibration.curves.iter().all(is_sound) {
            return Err("each curve needs a method of its own, its number of reviews, and rising scores, \
                        each with a probability from 0 to 1"
                .into());
        }
        held.push(calibration);
    }
    if held.is_empty() { Err("it is empty".into()) } else { Ok(held) }
}

fn is_sound(Curve { method, scores, probabilities, reviews, trusted_from, .. }: &Curve) -> bool {
    *method != 0
        && *reviews > 0
        && !scores.is_empty()
        && scores.len() == probabilities.len()
        && scores.iter().chain(probabilities).all(|number| (0.0..=1.0).contains(number))
        && scores.is_sorted_by(|low, high| low < high)
        && trusted_from.is_none_or(|threshold| threshold >= 0.0)
}
