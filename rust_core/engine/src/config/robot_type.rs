//! The `[robot_type]` table: what holds for every robot of one kind.

use super::{
    ConfigError,
    outcomes::{KINDS, normal_kind},
    table::Table,
};
use crate::{
    path::Path,
    rules::{
        Rule,
        expr::Expr,
        fields::Wanted,
        parse::{Parser, field_name},
    },
};

/// The rule's name on an episode that only the success rule has judged.
pub const SUCCESS_RULE: &str = "robot_type.success";
const MAX_FPS: f64 = 1000.0;
const MAX_NAME: usize = 100;

#[derive(Debug, Default)]
pub struct RobotType {
    windows_ns: Vec<(String, i64)>,
    /// None for every kind.
    same_boot: Option<Vec<String>>,
    pub success: Option<SuccessRule>,
    pub fps: Option<u32>,
    /// Each of these three is None where it is left to be inferred.
    pub action: Option<Vec<Part>>,
    pub features: Option<Vec<Part>>,
    pub cameras: Option<Vec<Part>>,
}

#[derive(Debug)]
pub struct SuccessRule {
    /// An index into [`Wanted::topics`].
    pub topic: usize,
    pub when: String,
    pub condition: Expr,
}

/// What one topic gives to an exported feature.
#[derive(Debug, Default)]
pub struct Part {
    pub name: String,
    pub topic: String,
    /// Empty for every number.
    pub fields: Vec<Path>,
    pub max_age_ns: Option<i64>,
    /// One bound for each number, or one for all; or empty.
    pub low: Vec<f64>,
    pub high: Vec<f64>,
    pub normalize: bool,
}

impl RobotType {
    pub(super) fn read(table: &Table, wanted: &mut Wanted) -> Result<Self, ConfigError> {
        let parts = |key, read: fn(&Table) -> Result<Part, ConfigError>| {
            let parts: Result<Vec<_>, _> = table.one_or_more(key)?.iter().map(read).collect();
            parts.map(|parts| table.has(key).then_some(parts))
        };
        let same_boot = table.texts("same_boot")?.into_iter().map(normal_kind).collect();
        let robot_type = Self {
            windows_ns: table.table("windows")?.map(|table| windows(&table)).transpose()?.unwrap_or_default(),
            same_boot: table.has("same_boot").then_some(same_boot),
            success: table.table("success")?.map(|table| success(&table, wanted)).transpose()?,
            fps: fps(table)?,
            action: parts("action", action)?,
            features: parts("features", feature)?,
            cameras: parts("cameras", camera)?,
        };
        if robot_type.action.as_ref().is_some_and(Vec::is_empty) {
            return Err(table.error("action", "`action` is empty; give it a topic, or remove it to have it inferred"));
        }
        let cameras = robot_type.cameras.as_deref().unwrap_or_default();
        let others = |at: usize| cameras[..at].iter().chain(robot_type.features.iter().flatten());
        if let Some((_, twice)) = (0..).zip(cameras).find(|(at, part)| others(*at).any(|other| other.name == part.name))
        {
            return Err(table.error("cameras", format!("`{}` is exported twice; give each its own `name`", twice.name)));
        }
        table.finish()?;
        Ok(robot_type)
    }

    /// Any name may be a kind that is only ever reported, but a near miss of a known one is a slip.
    pub(super) fn check_kinds(&self, table: &Table, rules: &[Rule]) -> Result<(), ConfigError> {
        let known: Vec<_> = rules.iter().map(|rule| rule.kind.as_str()).chain(KINDS).collect();
        let windows = self.windows_ns.iter().map(|(kind, _)| ("windows", kind));
        for (key, kind) in windows.chain(self.same_boot.iter().flatten().map(|kind| ("same_boot", kind))) {
            let near = known.iter().find(|known| known.len() > 4 && strsim::damerau_levenshtein(known, kind) == 1);
            if let Some(near) = near.filter(|_| !known.contains(&kind.as_str())) {
                return Err(
                    table.error(key, format!("no outcome has the kind `{kind}` of `{key}`; did you mean `{near}`?"))
                );
            }
        }
        Ok(())
    }

    pub fn window_ns(&self, kind: &str) -> Option<i64> {
        self.windows_ns.iter().find(|(known, _)| known == kind).map(|(_, window_ns)| *window_ns)
    }

    pub fn longest_window_ns(&self) -> i64 {
        self.windows_ns.iter().map(|(_, window_ns)| *window_ns).max().unwrap_or(0)
    }

    pub fn needs_same_boot(&self, kind: &str) -> bool {
        self.same_boot.as_ref().is_none_or(|kinds| kinds.iter().any(|known| known == kind))
    }
}

fn windows(table: &Table) -> Result<Vec<(String, i64)>, ConfigError> {
    let mut windows_ns: Vec<(String, i64)> = Vec::new();
    for key in table.keys() {
        let (kind, window_ns) = (normal_kind(key), table.duration(key)?.unwrap_or(0));
        if window_ns == 0 {
            return Err(table.error(key, format!("a window of zero for `{key}` holds no decision; try \"5s\"")));
        }
        if windows_ns.iter().any(|(known, _)| *known == kind) {
            return Err(table.error(key, format!("`{kind}` has two windows; remove one")));
        }
        windows_ns.push((kind, window_ns));
    }
    Ok(windows_ns)
}

fn success(table: &Table, wanted: &mut Wanted) -> Result<SuccessRule, ConfigError> {
    let topic = wanted.topic(table.required("topic", "/gripper")?, table.line("topic"));
    let when = table.required("when", "holding")?;
    let condition = (Parser::new(when, topic, table.line("when"), wanted).condition())
        .map_err(|cause| table.error("when", format!("in `when`, {cause}")))?;
    table.finish()?;
    Ok(SuccessRule { topic, when: when.to_owned(), condition })
}

fn fps(table: &Table) -> Result<Option<u32>, ConfigError> {
    match table.number("fps")? {
        Some(fps) if fps.fract() != 0.0 || !(1.0..=MAX_FPS).contains(&fps) => {
            Err(table.error("fps", format!("`fps` must be a whole number from 1 to {MAX_FPS}, not {fps}")))
        }
        fps => Ok(fps.map(|fps| fps as u32)),
    }
}

fn source(table: &Table, name: String, example: &str) -> Result<Part, ConfigError> {
    let topic = table.required("topic", example)?.to_owned();
    Ok(Part { name, topic, max_age_ns: table.duration("max_age")?, ..Part::default() })
}

fn numbers(table: &Table, name: String, example: &str) -> Result<Part, ConfigError> {
    let part = Part {
        fields: table.texts("fields")?.into_iter().map(field_name).collect(),
        low: table.numbers("low")?,
        high: table.numbers("high")?,
        normalize: table.boolean("normalize")?.unwrap_or(false),
        ..source(table, name, example)?
    };
    table.finish()?;
    if part.low.len() != part.high.len() {
        let (low, high) = (part.low.len(), part.high.len());
        return Err(table.error("low", format!("`low` has {low} numbers and `high` {high}; give as many of each")));
    }
    if let Some((low, high)) = part.low.iter().zip(&part.high).find(|(low, high)| low >= high) {
        return Err(table.error("low", format!("`low` must be under `high`, and {low} is not under {high}")));
    }
    if part.normalize && part.low.is_empty() {
        return Err(table.error("normalize", "`normalize` maps `low` to -1 and `high` to 1; give both"));
    }
    Ok(part)
}

/// A name becomes a column and a folder.
fn name<'a>(table: &Table<'a>) -> Result<Option<&'a str>, ConfigError> {
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.len() <= MAX_NAME
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-'))
    };
    match table.text("name")? {
        Some(name) if !is_plain(name) => Err(table.error(
            "name",
            format!("`name` must be a letter, then up to {MAX_NAME} letters, digits, dots, dashes and underscores"),
        )),
        name => Ok(name),
    }
}

fn action(table: &Table) -> Result<Part, ConfigError> {
    numbers(table, "action".into(), "/cmd_vel")
}

fn feature(table: &Table) -> Result<Part, ConfigError> {
    let name = name(table)?.unwrap_or("observation.state");
    if name == "action" {
        return Err(table.error("name", "the action has a table of its own; write [[robot_type.action]]"));
    }
    numbers(table, name.into(), "/joint_states")
}

fn camera(table: &Table) -> Result<Part, ConfigError> {
    let name = name(table)?.map_or_else(|| table.required("name", "front"), Ok)?;
    let name = if name.starts_with("observation.") { name.into() } else { format!("observation.images.{name}") };
    let part = source(table, name, "/camera/image_raw")?;
    table.finish()?;
    Ok(part)
}
