//! The robot's parameters, as its topics log them, so that two runs can be compared.

use std::collections::BTreeMap;

use crate::{
    decode::{Layout, Plan, Value, Values},
    message::Channel,
    path::Path,
};

/// Channel metadata: a JSON object of the values at the start. The channel's messages have a `name` and a `value`.
const INITIAL_KEY: &str = "backtrail.parameters";
/// PX4 has under 2,000, and a large ROS system about as many.
const MOST_PARAMETERS: usize = 10_000;
const MOST_CHARS: usize = 200;

/// Of an rcl_interfaces/Parameter: its name, its type, and a value for each type from 1. The later types are lists.
pub const FIELDS: [&str; 6] =
    ["name", "value.type", "value.bool_value", "value.integer_value", "value.double_value", "value.string_value"];

/// Each parameter's name, and its value unless that is a list, from the values of [`FIELDS`].
pub fn listed([names, types, scalars @ ..]: [&Values; 6]) -> impl Iterator<Item = (&str, Option<String>)> {
    (0..names.len()).filter_map(move |index| {
        let (Value::Text(name), Value::Integer(kind)) = (names.get(index), types.get(index)) else { return None };
        let value = scalars.get((kind as usize).wrapping_sub(1)).and_then(|values| match values.get(index) {
            Value::Integer(flag) if kind == 1 => Some((flag != 0).to_string()),
            other => shown(other),
        });
        Some((name, value))
    })
}

fn shown(value: Value) -> Option<String> {
    match value {
        Value::Integer(number) => Some(number.to_string()),
        // A float32 that was set to 0.1 is shown so.
        Value::Float(number) if f64::from(number as f32) == number => Some((number as f32).to_string()),
        Value::Float(number) => Some(number.to_string()),
        Value::Text(text) => Some(text.chars().take(MOST_CHARS).collect()),
        _ => None,
    }
}

struct Source {
    plan: Plan,
    /// A name and a value; or a node, and [`FIELDS`] of the new and of the changed parameters.
    fields: Vec<Values>,
}

#[derive(Default)]
pub struct Parameters {
    /// By channel.
    sources: Vec<Option<Box<Source>>>,
    pub values: BTreeMap<String, String>,
}

impl Parameters {
    /// Returns whether it needs the payloads.
    pub fn channel(&mut self, channel: &Channel) -> bool {
        let paths: Vec<_> = if let Some(initial) = channel.metadata.get(INITIAL_KEY) {
            let initial: BTreeMap<String, f64> = serde_json::from_str(initial).unwrap_or_default();
            initial.into_iter().for_each(|(name, value)| set(&mut self.values, name, shown(Value::Float(value))));
            ["name", "value"].map(Path::of).into()
        } else if channel.schema_name.ends_with("/ParameterEvent") {
            let lists = ["new_parameters[:]", "changed_parameters[:]"].map(Path::of);
            [Path::of("node")].into_iter().chain(lists.iter().flat_map(|list| FIELDS.map(|f| list.join(f)))).collect()
        } else {
            Vec::new()
        };
        let layout = (!paths.is_empty()).then(|| Layout::new(channel).ok()).flatten();
        let source =
            |layout: &Layout| Source { plan: layout.plan(&paths), fields: vec![Values::default(); paths.len()] };
        self.sources.push(layout.as_ref().map(source).map(Box::new));
        layout.is_some()
    }

    #[inline]
    pub fn message(&mut self, channel: usize, data: &[u8]) {
        if let Some(Some(source)) = self.sources.get_mut(channel) {
            source.read(data, &mut self.values);
        }
    }
}

impl Source {
    #[cold]
    fn read(&mut self, data: &[u8], values: &mut BTreeMap<String, String>) {
        // A message that does not fit leaves every field empty.
        self.plan.read(data, &mut self.fields).ok();
        let Value::Text(first) = self.fields[0].get(0) else { return };
        if let [_, value] = &self.fields[..] {
            return set(values, first.to_owned(), shown(value.get(0)));
        }
        // ROS's own tools run as hidden nodes, with a new name each time.
        for list in self.fields[1..].as_chunks().0.iter().filter(|_| !first.contains("/_")) {
            listed(list.each_ref()).for_each(|(name, value)| set(values, format!("{first} {name}"), value));
        }
    }
}

fn set(values: &mut BTreeMap<String, String>, name: String, value: Option<String>) {
    if let Some(value) = value.filter(|_| values.len() < MOST_PARAMETERS || values.contains_key(&name)) {
        values.insert(name, value);
    }
}
