//! Values that the rule language works out from whole messages, such as `speed(/odom)`.

mod grids;
mod joints;
mod motion;
mod parameters;
mod paths;
mod ranges;
pub mod transforms;

use std::{fmt, ops::RangeInclusive, sync::Arc};

use super::{
    eval::Scope,
    expr::Expr,
    fields::{Field, FieldId, Use, Wanted},
};
use crate::{
    decode::{Value, Values},
    path::Path,
    words,
};

/// Brings a feature's value up to date after a message of one of its topics, which it is given.
pub type Measure = Box<dyn FnMut(&Scope, usize, &mut Values) + Send>;
type Start = Box<dyn Fn() -> Measure + Send + Sync>;

pub struct Feature {
    /// As written.
    pub text: String,
    pub fields: Vec<FieldId>,
    pub start: Start,
}

impl fmt::Debug for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    /// Its arguments: topics, then texts in quotes.
    pub example: &'static [&'static str],
    /// How many of them a call has.
    pub count: RangeInclusive<usize>,
    pub unit: &'static str,
    pub is_text: bool,
    /// What a topic did when this was odd, by degrees or at once. `{}` stands for the value. Empty for no such words.
    phrases: [&'static str; 2],
    /// Outside this, a decision is suspect with no baseline to say so.
    pub sound: RangeInclusive<f64>,
    pub plan: fn(&Arguments, &mut Request) -> Start,
}

impl Definition {
    const fn number(
        name: &'static str,
        example: &'static [&'static str],
        unit: &'static str,
        plan: fn(&Arguments, &mut Request) -> Start,
    ) -> Self {
        Self {
            name,
            example,
            count: example.len()..=example.len(),
            unit,
            is_text: false,
            phrases: [""; 2],
            sound: f64::MIN..=f64::MAX,
            plan,
        }
    }

    const fn told(mut self, phrase: &'static str) -> Self {
        self.phrases = [phrase; 2];
        self
    }

    const fn sound(mut self, least: f64, most: f64) -> Self {
        self.sound = least..=most;
        self
    }

    /// `jumped 0.6 m`
    pub fn phrase(&self, value: f64, is_sudden: bool) -> Option<String> {
        let phrase =
            Some(self.phrases[usize::from(is_sudden)]).filter(|phrase| !phrase.is_empty() && value.is_finite())?;
        Some(phrase.replace("{}", &words::rough(value, self.unit)))
    }
}

const BASE: &str = "\"base_link\"";
const LINK: &[&str] = &["/tf", "\"map\"", "\"odom\""];

pub const FEATURES: &[Definition] = &[
    Definition::number("speed", &["/odom"], "m/s", motion::speed),
    Definition::number("turn_rate", &["/odom"], "rad/s", motion::turn_rate),
    Definition::number("uncertainty", &["/amcl_pose"], "m", motion::uncertainty).told("was unsure by {}"),
    Definition::number("off_path", &["/amcl_pose", "/plan"], "m", paths::off_path).told("was {} off the plan"),
    Definition::number("cross_track", &["/plan", "/tf", BASE], "m", paths::cross_track).told("was {} off the plan"),
    Definition::number("aim_error", &["/plan", "/tf", "/cmd_vel", BASE], "m", paths::aim_error)
        .told("aimed {} off the plan")
        .sound(0.0, 0.4),
    Definition::number("clearance", &["/plan", "/map"], "m", grids::clearance)
        .told("passed {} from an obstacle")
        .sound(0.1, f64::MAX),
    Definition::number("plan_change", &["/plan"], "m", paths::plan_change).told("moved {}"),
    Definition::number("jump", LINK, "m", transforms::jump).told("jumped {}").sound(0.0, 0.3),
    Definition {
        phrases: ["drifted {}", "jumped {}"],
        ..Definition::number("drift", LINK, "m", transforms::drift).sound(0.0, 0.4)
    },
    Definition::number("turn_jump", LINK, "rad", transforms::turn_jump).told("turned {}").sound(0.0, 0.3),
    Definition::number("nearest_obstacle", &["/scan"], "m", ranges::nearest_obstacle).told("saw an obstacle at {}"),
    Definition {
        count: 1..=2,
        ..Definition::number("tracking_error", &["/joint_states", "/joint_commands"], "", joints::tracking_error)
            .told("had a joint {} off")
    },
    Definition {
        is_text: true,
        ..Definition::number("parameter_change", &["/parameter_events"], "", parameters::parameter_change)
    },
];

#[derive(Default)]
pub struct Arguments {
    pub topics: Vec<usize>,
    pub texts: Vec<String>,
}

/// A feature that is a number. Whatever `measure` owns is its state, and starts afresh in each run.
fn numeric(measure: impl FnMut(&Scope, usize) -> Option<f64> + Clone + Send + Sync + 'static) -> Start {
    Box::new(move || {
        let mut measure = measure.clone();
        Box::new(move |scope, topic, value| {
            value.clear();
            measure(scope, topic).into_iter().for_each(|number| value.push(Value::Float(number)));
        })
    })
}

/// The time at which a condition last held.
pub fn last_true(condition: Expr) -> Start {
    let condition = Arc::new(condition);
    Box::new(move || {
        let condition = condition.clone();
        Box::new(move |scope, _, value| {
            if scope.truth(&condition) == Some(true) {
                value.clear();
                value.push(Value::Integer(scope.now_ns.into()));
            }
        })
    })
}

/// Asks for fields on behalf of one line of the config.
pub struct Request<'a> {
    pub wanted: &'a mut Wanted,
    pub line: usize,
    /// All that it has asked for.
    pub asked: Vec<FieldId>,
}

impl Request<'_> {
    fn field(&mut self, topic: usize, spellings: Vec<Path>, usage: Use, optional: bool) -> FieldId {
        let id = self.wanted.add(topic, Field { optional, ..Field::new(spellings, usage, self.line) });
        self.asked.push(id);
        id
    }

    /// The first of `spellings` that the type has.
    fn required(&mut self, topic: usize, spellings: &[&str], usage: Use) -> FieldId {
        self.field(topic, spellings.iter().map(|path| Path::of(path)).collect(), usage, false)
    }

    fn optional(&mut self, topic: usize, spellings: &[&str], usage: Use) -> FieldId {
        self.field(topic, spellings.iter().map(|path| Path::of(path)).collect(), usage, true)
    }

    /// The x, y and optional z under the first of `roots` that the type has.
    pub fn vector(&mut self, topic: usize, roots: &[Path]) -> [FieldId; 3] {
        ["x", "y", "z"]
            .map(|axis| self.field(topic, roots.iter().map(|root| root.join(axis)).collect(), Use::Number, axis == "z"))
    }
}
