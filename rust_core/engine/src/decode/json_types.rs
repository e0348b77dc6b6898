//! What is known about the fields of JSON messages: from a JSON Schema, and from the messages themselves.

use std::{mem, ptr};

use super::json::{self, Json};
use super::types::{Length, Number, Struct, Type, Types};
use super::want::SHORT_LIST;
use super::{MAX_DEPTH, MAX_FIELDS};

/// References can make a small schema endless or huge, so only this many of its parts are visited.
const MAX_SCHEMA_VISITS: usize = 4 * MAX_FIELDS;
/// A longer key is data. It can be read, but is not remembered.
const MAX_KEY_BYTES: usize = 1024;

/// A schema that cannot be read is no obstacle, since the messages describe themselves.
pub fn from_schema(schema: &[u8]) -> Types {
    let mut types = Types::default();
    let _ = json::with_parsed(schema, |document| {
        let mut root = Type::Unseen;
        let learner = Learner { types: &mut types, grew: false };
        Schema { learner, document, open: Vec::new(), visits: 0 }.declare(&mut root, document);
        types.root = root;
    });
    types
}

/// Returns whether the message showed anything that could make a new column.
pub fn learn(types: &mut Types, message: &Json<'_>) -> bool {
    let mut root = mem::take(&mut types.root);
    let mut learner = Learner { types, grew: false };
    learner.see(&mut root, message);
    learner.types.root = root;
    learner.grew
}

struct Learner<'a> {
    types: &'a mut Types,
    grew: bool,
}

impl Learner<'_> {
    fn see(&mut self, ty: &mut Type, value: &Json<'_>) {
        match value {
            Json::Null => {}
            Json::Bool(_) => self.leaf(ty, Type::Number(Number::Bool)),
            Json::Integer(_) => self.leaf(ty, Type::Number(Number::I64)),
            // NaN marks a missing value in a column of any type.
            Json::Float(number) if number.is_nan() && *ty != Type::Unseen => {}
            Json::Float(_) => self.leaf(ty, Type::Number(Number::F64)),
            Json::Text(_) => self.leaf(ty, Type::Text),
            Json::List(elements) => {
                if let Some(element) = self.list(ty, elements.len()) {
                    elements.iter().for_each(|value| self.see(element, value));
                }
            }
            Json::Object(entries) => {
                let Some(id) = self.object(ty) else { return };
                for (likely, (key, value)) in entries.iter().enumerate() {
                    if let Some((place, mut ty)) = self.take_field(id, key, likely) {
                        self.see(&mut ty, value);
                        self.types.structs[id].fields[place].ty = ty;
                    }
                }
            }
        }
    }

    fn leaf(&mut self, ty: &mut Type, seen: Type) {
        self.grew |= *ty == Type::Unseen;
        *ty = match (&*ty, seen) {
            (known, seen) if *known == seen => return,
            (Type::Unseen, seen) => seen,
            (Type::Number(Number::I64), Type::Number(Number::F64)) => Type::Number(Number::F64),
            (Type::Number(Number::F64), Type::Number(Number::I64)) => return,
            _ => Type::Mixed,
        };
    }

    /// Counts one more thing to remember, if there is room for it.
    fn spend(&mut self) -> Option<()> {
        (!self.types.is_full()).then(|| self.types.learned += 1)
    }

    fn list<'t>(&mut self, ty: &'t mut Type, count: usize) -> Option<&'t mut Type> {
        if *ty == Type::Unseen {
            self.spend()?;
            self.leaf(ty, Type::List(Box::default(), Length::Seen { longest: 0, longest_short: 0 }));
        }
        let Type::List(element, Length::Seen { longest, longest_short }) = ty else {
            *ty = Type::Mixed;
            return None;
        };
        let short = if count <= SHORT_LIST { count } else { 0 };
        self.grew |= (count > *longest && *longest < super::columns::MAX_COLUMNS) || short > *longest_short;
        (*longest, *longest_short) = (count.max(*longest), short.max(*longest_short));
        Some(element)
    }

    fn object(&mut self, ty: &mut Type) -> Option<usize> {
        match ty {
            Type::Struct(id) => return Some(*id),
            Type::Unseen => {
                *ty = Type::Struct(self.types.structs.len());
                self.types.structs.push(Struct::default());
                return Some(self.types.structs.len() - 1);
            }
            _ => *ty = Type::Mixed,
        }
        None
    }

    /// The field's place and its type, which the caller puts back. Keys mostly come in the same order each time.
    fn take_field(&mut self, id: usize, key: &str, likely: usize) -> Option<(usize, Type)> {
        let of = &self.types.structs[id];
        let known = of.fields.get(likely).filter(|field| field.name == key).map(|_| likely).or_else(|| of.place(key));
        let place = match known {
            Some(place) => place,
            None if key.len() > MAX_KEY_BYTES => return None,
            None => self.spend().map(|()| self.types.structs[id].add(key, Type::Unseen))?,
        };
        Some((place, mem::take(&mut self.types.structs[id].fields[place].ty)))
    }
}

struct Schema<'a> {
    learner: Learner<'a>,
    document: &'a Json<'a>,
    /// The parts being visited. A reference back to one of them is left for the messages to fill in.
    open: Vec<&'a Json<'a>>,
    visits: usize,
}

impl<'a> Schema<'a> {
    fn declare(&mut self, ty: &mut Type, part: &'a Json<'a>) {
        self.visits += 1;
        let recursive = self.open.iter().any(|outer| ptr::eq(*outer, part));
        if recursive || self.open.len() >= MAX_DEPTH || self.visits > MAX_SCHEMA_VISITS {
            return;
        }
        self.open.push(part);
        for (keyword, value) in part.entries() {
            self.visits += 1;
            match (&**keyword, value) {
                ("type", Json::List(names)) => names.iter().take(8).for_each(|name| self.named(ty, name)),
                ("type", name) => self.named(ty, name),
                ("$ref", Json::Text(reference)) => {
                    if let Some(target) = self.target(reference) {
                        self.declare(ty, target);
                    }
                }
                ("allOf" | "anyOf" | "oneOf", _) => value.elements().iter().for_each(|part| self.declare(ty, part)),
                ("items" | "prefixItems", _) => {
                    let parts = if let Json::List(parts) = value { parts } else { std::slice::from_ref(value) };
                    if let Some(element) = self.learner.list(ty, 0) {
                        parts.iter().for_each(|part| self.declare(element, part));
                    }
                }
                ("properties", _) => {
                    let Some(id) = self.learner.object(ty) else { continue };
                    for (likely, (key, part)) in value.entries().iter().enumerate() {
                        if let Some((place, mut ty)) = self.learner.take_field(id, key, likely) {
                            self.declare(&mut ty, part);
                            self.learner.types.structs[id].fields[place].ty = ty;
                        }
                    }
                }
                _ => {}
            }
        }
        self.open.pop();
    }

    fn named(&mut self, ty: &mut Type, name: &Json<'_>) {
        let Json::Text(name) = name else { return };
        let example = match &**name {
            "boolean" => Json::Bool(false),
            "integer" => Json::Integer(0),
            "number" => Json::Float(0.0),
            "string" => Json::Text("".into()),
            "array" => Json::List(Vec::new()),
            "object" => Json::Object(Vec::new()),
            _ => Json::Null,
        };
        self.learner.see(ty, &example);
    }

    /// Only references within the document are followed.
    fn target(&self, reference: &str) -> Option<&'a Json<'a>> {
        let mut keys = reference.strip_prefix('#')?.split('/').skip(1);
        keys.try_fold(self.document, |part, key| part.get(&key.replace("~1", "/").replace("~0", "~")))
    }
}
