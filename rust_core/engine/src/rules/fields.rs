//! The topics and fields that a config names. Only these are ever decoded for rules.

use std::sync::Arc;

use super::{
    features::{Feature, transforms},
    selection::Selection,
};
use crate::{
    decode::{Kind, Layout},
    glossary::Glossary,
    message::same_topic,
    path::{Path, Step},
    words,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldId {
    pub topic: usize,
    pub slot: usize,
}

/// The x, y and z of a position.
pub type Place = [FieldId; 3];

/// What a rule does with a field, which its type must allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Number,
    Text,
    /// Compared with another field.
    Scalar,
    /// True when non-zero or non-empty.
    Truth,
    /// A scalar, or a list of bytes such as a UUID.
    Id,
    /// A list of bytes, read whole.
    Bytes,
    /// It only has to exist.
    Exists,
    /// The message's only field, if that is a boolean.
    OnlyBool,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// The first that the type has is read.
    pub spellings: Vec<Path>,
    pub usage: Use,
    pub optional: bool,
    pub selection: Selection,
    pub line: usize,
}

#[derive(Debug)]
pub struct WantedTopic {
    pub name: String,
    pub line: usize,
    pub fields: Vec<Field>,
    /// Nothing is amiss when it is absent.
    pub optional: bool,
    pub glossary: Arc<Glossary>,
}

#[derive(Debug, Default)]
pub struct Wanted {
    pub topics: Vec<WantedTopic>,
    pub features: Vec<Feature>,
    /// The moving and the static transforms of each tree of frames.
    pub trees: Vec<[transforms::Fields; 2]>,
}

impl Wanted {
    /// The leading slash is optional, as some recorders leave it out.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.topics.iter().position(|topic| same_topic(&topic.name, name))
    }

    pub fn topic(&mut self, name: &str, line: usize) -> usize {
        let topic = self.optional_topic(name, line);
        self.topics[topic].optional = false;
        topic
    }

    pub fn optional_topic(&mut self, name: &str, line: usize) -> usize {
        self.find(name).unwrap_or_else(|| {
            let (fields, glossary) = Default::default();
            self.topics.push(WantedTopic { name: name.to_owned(), line, fields, optional: true, glossary });
            self.topics.len() - 1
        })
    }

    pub fn glossary(&mut self, topic: usize) -> &mut Glossary {
        Arc::make_mut(&mut self.topics[topic].glossary)
    }

    /// Its index. Equal calls share one.
    pub fn feature(&mut self, feature: Feature) -> usize {
        let is_same = |known: &Feature| known.text == feature.text && known.fields == feature.fields;
        self.features.iter().position(is_same).unwrap_or_else(|| {
            self.features.push(feature);
            self.features.len() - 1
        })
    }

    pub fn add(&mut self, topic: usize, field: Field) -> FieldId {
        let fields = &mut self.topics[topic].fields;
        let key = (&field.spellings, field.usage, field.optional, &field.selection);
        let known =
            fields.iter().position(|other| (&other.spellings, other.usage, other.optional, &other.selection) == key);
        let slot = known.unwrap_or_else(|| {
            fields.push(field);
            fields.len() - 1
        });
        FieldId { topic, slot }
    }

    pub fn require(&mut self, topic: usize, path: Path, line: usize) -> FieldId {
        self.add(topic, Field::new(vec![path], Use::Exists, line))
    }

    pub fn only_bool(&mut self, topic: usize, line: usize) -> FieldId {
        self.add(topic, Field { optional: true, ..Field::new(Vec::new(), Use::OnlyBool, line) })
    }

    /// A list, whose value is its length.
    pub fn length(&mut self, topic: usize, list: Path, line: usize) -> FieldId {
        self.add(topic, Field { optional: true, ..Field::new(vec![list], Use::Exists, line) })
    }
}

impl Field {
    pub fn new(spellings: Vec<Path>, usage: Use, line: usize) -> Self {
        Self { spellings, usage, optional: false, selection: Selection::default(), line }
    }

    /// The path to read in messages of this layout, or what is wrong, worded to follow the topic's name.
    pub fn resolve(&self, layout: &Layout) -> Result<Path, String> {
        if self.usage == Use::OnlyBool {
            return layout.only_bool().ok_or_else(String::new);
        }
        let found = self.spellings.iter().find_map(|path| Some((path, layout.kind(path).ok()?)));
        let Some((path, kind)) = found else { return self.missing(layout) };
        let misfit = match (self.usage, kind) {
            (Use::Exists, _) | (_, Kind::Any | Kind::Enum) | (Use::Truth | Use::Bytes, Kind::List) => None,
            (Use::Id, Kind::List) => return Ok(path.with(Step::Each)),
            (Use::Id, Kind::Message) if layout.kind(&path.join("uuid")).is_ok() => {
                return Ok(path.join("uuid").with(Step::Each));
            }
            (_, Kind::List) => Some(format!("a list; write `{path}[:]` for any element, or `{path}[0]`")),
            (_, Kind::Message) => {
                let inside = layout.kind(&path.join("?")).err().map(|missing| missing.known).unwrap_or_default();
                Some(format!("a message; name one of its fields: {}", listed(&inside)))
            }
            (Use::Number, Kind::Text) => Some("text, but it is used as a number; put the value in quotes".into()),
            (Use::Text, Kind::Bool) => Some("a boolean, but it is used as text; write true or false bare".into()),
            (Use::Text, Kind::Integer | Kind::Float) => {
                Some("a number, but it is used as text; drop the quotes".into())
            }
            _ => None,
        };
        misfit.map_or(Ok(path.clone()), |what| Err(format!("has `{path}` as {what}")))
    }

    fn missing(&self, layout: &Layout) -> Result<Path, String> {
        let Some((path, Err(missing))) = self.spellings.first().map(|path| (path, layout.kind(path))) else {
            return Err("has no such field".into());
        };
        // A JSON list that has always been empty says nothing about its elements.
        let list = Path(path.0.iter().take_while(|step| matches!(step, Step::Field(_))).cloned().collect());
        if layout.is_open() && list != *path && missing.known.is_empty() && matches!(layout.kind(&list), Ok(Kind::List))
        {
            return Ok(path.clone());
        }
        let wanted: Vec<_> = self.spellings.iter().map(|path| format!("`{path}`")).collect();
        let nearest = missing.nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or(".".into());
        let known =
            if missing.known.is_empty() { String::new() } else { format!(" Fields there: {}", listed(&missing.known)) };
        Err(format!("has no field {}{nearest}{known}", wanted.join(" or ")))
    }
}

fn listed(names: &[String]) -> String {
    const MOST: usize = 16;
    let shown = names[..names.len().min(MOST)].join(", ");
    if names.len() > MOST { format!("{shown} and {}", words::count(names.len() - MOST, "other")) } else { shown }
}
