//! A `[[decisions]]` or `[[signals]]` table.

use super::{Config, ConfigError, table::Table};
use crate::{
    contract::Role,
    path::Path,
    rules::{
        expr::Expr,
        features::Definition,
        fields::{FieldId, Place},
        parse::{self, Parser},
    },
};

const MOST_FEATURES: usize = 32;

/// A decision or a signal.
#[derive(Debug, Default)]
pub struct Stream {
    /// An index into [`crate::rules::fields::Wanted::topics`], as are `inputs`.
    pub topic: usize,
    pub role: Role,
    /// What sentences call it. Empty for its topic.
    pub name: String,
    /// Empty for all, or for none where there are `features`.
    pub fields: Vec<Path>,
    /// Each with its name.
    pub features: Vec<(String, Expr)>,
    pub inputs: Vec<usize>,
    /// It stays in force until the next one, as a goal, a plan or a mode does.
    pub is_standing: bool,
    pub id: Option<FieldId>,
    pub place: Option<Place>,
}

impl Stream {
    /// It is a way of judging its topic's messages, and follows no field of them.
    pub fn is_of_features(&self) -> bool {
        self.fields.is_empty() && !self.features.is_empty()
    }

    /// Of the feature with this name, if it is a plain call.
    pub fn definition(&self, name: &str) -> Option<&'static Definition> {
        match self.features.iter().find(|feature| feature.0 == name) {
            Some((_, Expr::Feature { definition, .. })) => Some(definition),
            _ => None,
        }
    }

    /// Each of its messages tells of one change in words, such as of a parameter.
    pub fn is_of_settings(&self) -> bool {
        self.fields.is_empty()
            && matches!(self.features[..], [(_, Expr::Feature { definition, .. })] if definition.is_text)
    }

    /// Tells it from other streams of its topic.
    pub fn selection(&self) -> String {
        let features = self.features.iter().map(|(name, _)| format!("{name}()"));
        self.fields.iter().map(Path::to_string).chain(features).collect::<Vec<_>>().join(",")
    }
}

pub fn add_stream(config: &mut Config, table: &Table, role: Role) -> Result<(), ConfigError> {
    let topic = config.wanted.topic(table.required("topic", "/cmd_vel")?, table.line("topic"));
    let fields: Vec<_> = table.texts("fields")?.into_iter().map(parse::field_name).collect();
    for path in &fields {
        config.wanted.require(topic, path.clone(), table.line("fields"));
    }
    let (name, features) = (table.label("name")?, features(config, table, topic)?);
    let mut stream = Stream { topic, role, name, fields, features, inputs: config.inputs(table)?, ..Stream::default() };
    if config.streams.iter().any(|other| other.topic == topic && other.selection() == stream.selection()) {
        let name = &config.wanted.topics[topic].name;
        return Err(table.error("topic", format!("{name} is listed twice; remove one, or give each its `fields`")));
    }
    if role == Role::Decision {
        stream.is_standing = table.flag("standing")?.unwrap_or(false);
        stream.id = config.parse_key(table, "id", topic, |parser| parser.id())?;
        stream.place = config.parse_key(table, "position", topic, |parser| parser.place())?;
    }
    config.add_glossary(table, topic)?;
    config.streams.push(stream);
    table.finish()
}

fn features(config: &mut Config, table: &Table, topic: usize) -> Result<Vec<(String, Expr)>, ConfigError> {
    let (written, line) = (table.texts_by_name("features", "{ pace = \"speed(/odom)\" }")?, table.line("features"));
    if written.len() > MOST_FEATURES {
        return Err(table.error("features", format!("a topic may have at most {MOST_FEATURES} features")));
    }
    let parsed = written.into_iter().map(|(name, text)| {
        let parsed = Parser::new(text, topic, line, &mut config.wanted).feature();
        let expr = parsed.map_err(|cause| table.error("features", format!("in the feature `{name}`, {cause}")))?;
        if let Expr::Feature { definition, .. } = &expr {
            config.wanted.glossary(topic).units.push((name.clone(), definition.unit.to_owned()));
        }
        Ok((name, expr))
    });
    parsed.collect()
}
