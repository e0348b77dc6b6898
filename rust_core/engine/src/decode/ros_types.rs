//! Parses `ros1msg` and `ros2msg` definitions: a type's text, followed by those of the types that it uses.

use std::collections::HashMap;

use super::types::{Length, Number, Struct, Type, Types};
use super::{Kind, MAX_DEPTH, MAX_FIELDS, Undecodable, constants};
use crate::message::Channel;
use crate::path::is_name_char;
use crate::words::quoted;

/// Fields of a type with every nested type written out. MoveIt's largest have a few thousand.
const MAX_EXPANDED_FIELDS: usize = 100_000;
/// In a longer type, matching each field with each constant would take too long.
const MOST_LINES_WITH_NAMES: usize = 500;
/// What ROS 2's generators put in a type that has no fields.
const PLACEHOLDER: &str = "structure_needs_at_least_one_member";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ros {
    One,
    Two,
}

/// Lines without their comments, each with its number.
type Lines<'a> = Vec<(usize, &'a str)>;

#[derive(Clone, Copy)]
struct Resolved {
    id: usize,
    depth: usize,
    expanded: usize,
}

struct Resolver<'a> {
    ros: Ros,
    sections: HashMap<String, Lines<'a>>,
    resolved: HashMap<String, Resolved>,
    open: Vec<String>,
    structs: Vec<Struct>,
}

/// In the result, a struct comes after every struct that it holds.
pub fn parse(channel: &Channel, ros: Ros) -> Result<Types, Undecodable> {
    let text = String::from_utf8_lossy(&channel.schema);
    let name = short_name(&channel.schema_name);
    let types = sections(&text, &name).and_then(|sections| {
        let mut resolver = Resolver { ros, sections, resolved: HashMap::new(), open: Vec::new(), structs: Vec::new() };
        let root = resolver.resolve(&name, 1)?;
        Ok(Types { root: Type::Struct(root.id), structs: resolver.structs, learned: 0 })
    });
    types.map_err(Undecodable::BadDefinition)
}

/// `pkg/msg/Type` and `pkg/Type` are one type.
fn short_name(name: &str) -> String {
    name.trim().replacen("/msg/", "/", 1)
}

fn sections<'a>(text: &'a str, root: &str) -> Result<HashMap<String, Lines<'a>>, String> {
    let mut found: Vec<(String, Lines<'a>)> = vec![(root.to_owned(), Vec::new())];
    let mut after_rule = false;
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or_default();
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
        if line.is_empty() {
            continue;
        } else if line.len() >= 3 && line.bytes().all(|byte| byte == b'=') {
            after_rule = true;
        } else if let Some(name) = line.strip_prefix("MSG:") {
            found.push((short_name(name), Vec::new()));
            after_rule = false;
        } else if after_rule {
            return Err(format!("line {number}: expected `MSG: package/Type`, found {}", quoted(line)));
        } else if let Some((_, lines)) = found.last_mut() {
            lines.push((number, line));
        }
    }
    // Some writers put a heading above the first type too. If that names another type, the first has no text.
    if found.len() > 1 && found[0].1.is_empty() {
        found.remove(0);
    }
    // Of two sections with one name, the first counts.
    Ok(found.into_iter().rev().collect())
}

fn built_in(name: &str, ros: Ros) -> Option<&'static [&'static str]> {
    Some(match (name, ros) {
        ("time", Ros::One) => &["uint32 sec", "uint32 nsec"],
        ("duration", Ros::One) => &["int32 sec", "int32 nsec"],
        ("time" | "duration" | "builtin_interfaces/Time" | "builtin_interfaces/Duration", _) => {
            &["int32 sec", "uint32 nanosec"]
        }
        ("std_msgs/Header", Ros::One) => &["uint32 seq", "time stamp", "string frame_id"],
        ("std_msgs/Header", Ros::Two) => &["builtin_interfaces/Time stamp", "string frame_id"],
        _ => return None,
    })
}

fn primitive(name: &str, ros: Ros) -> Option<Type> {
    Some(Type::Number(match name {
        "string" => return Some(Type::Text),
        "wstring" if ros == Ros::Two => return Some(Type::WideText),
        "bool" => Number::Bool,
        "byte" if ros == Ros::One => Number::I8,
        "int8" => Number::I8,
        "uint8" | "char" | "byte" => Number::U8,
        "int16" => Number::I16,
        "uint16" => Number::U16,
        "int32" => Number::I32,
        "uint32" => Number::U32,
        "int64" => Number::I64,
        "uint64" => Number::U64,
        "float32" => Number::F32,
        "float64" => Number::F64,
        _ => return None,
    }))
}

struct Declaration<'a> {
    type_name: &'a str,
    length: Option<Length>,
    name: &'a str,
}

/// `None` for a constant.
fn declaration(line: &str) -> Result<Option<Declaration<'_>>, String> {
    if line.starts_with("---") {
        return Err("`---` belongs to a service or an action, and only messages can be read".to_owned());
    }
    let unreadable = || format!("expected a type and a name, found {}", quoted(line));
    let (spelled, rest) = line.split_once(char::is_whitespace).ok_or_else(unreadable)?;
    let rest = rest.trim_start();
    let (name, after) = rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
    if after.trim_start().starts_with('=') {
        return Ok(None);
    }
    if name.is_empty() || after.starts_with(|c: char| !c.is_whitespace()) {
        return Err(unreadable());
    }
    let size = |digits: &str| {
        let size = digits.parse::<u32>().map_err(|_| format!("{} has no valid size", quoted(spelled)))?;
        Ok::<_, String>(size as usize)
    };
    let (element, length) = match spelled.strip_suffix(']').and_then(|open| open.split_once('[')) {
        None => (spelled, None),
        Some((element, "")) => (element, Some(Length::ANY)),
        Some((element, inside)) => match inside.strip_prefix("<=") {
            Some(bound) => (element, Some(Length::AtMost(size(bound)?))),
            None => (element, Some(Length::Fixed(size(inside)?))),
        },
    };
    let type_name = match element.split_once("<=") {
        Some((text @ ("string" | "wstring"), bound)) => size(bound).map(|_| text)?,
        _ => element,
    };
    Ok(Some(Declaration { type_name, length, name }))
}

impl Resolver<'_> {
    /// The full name of a type that `referrer` uses.
    fn qualify(&self, name: &str, referrer: &str) -> String {
        if name.contains('/') || name == "time" || name == "duration" {
            return short_name(name);
        }
        // The parts of an action or a service lie beside each other, in `pkg/action` or `pkg/srv`.
        let sibling = referrer.rsplit_once('/').map(|(folder, _)| format!("{folder}/{name}"));
        if let Some(sibling) = sibling.filter(|sibling| name != "Header" && self.sections.contains_key(sibling)) {
            return sibling;
        }
        let local = match referrer.split_once('/') {
            Some((package, _)) => format!("{package}/{name}"),
            None => name.to_owned(),
        };
        if name == "Header" && (self.ros == Ros::One || !self.sections.contains_key(&local)) {
            return "std_msgs/Header".to_owned();
        }
        local
    }

    /// `used_at` is the line that asks for the type.
    fn resolve(&mut self, name: &str, used_at: usize) -> Result<Resolved, String> {
        let too_deep = || format!("line {used_at}: types are nested more than {MAX_DEPTH} deep");
        if let Some(&resolved) = self.resolved.get(name) {
            return if self.open.len() + resolved.depth > MAX_DEPTH { Err(too_deep()) } else { Ok(resolved) };
        }
        if self.open.iter().any(|outer| outer == name) {
            return Err(format!("line {used_at}: the type {} contains itself", quoted(name)));
        }
        if self.open.len() >= MAX_DEPTH {
            return Err(too_deep());
        }
        let standard = || Some(built_in(name, self.ros)?.iter().map(|line| (used_at, *line)).collect());
        let lines = self.sections.get(name).cloned().or_else(standard);
        let lines = lines.ok_or_else(|| format!("line {used_at}: the type {} is not defined", quoted(name)))?;
        self.open.push(name.to_owned());
        let (mut built, mut depth, mut expanded) = (Struct::named(name), 1, 0);
        let mut declared = Vec::new();
        for &(number, line) in &lines {
            let Some(field) = declaration(line).map_err(|cause| format!("line {number}: {cause}"))? else { continue };
            let element = match primitive(field.type_name, self.ros) {
                Some(ty) => ty,
                None => {
                    let inner = self.resolve(&self.qualify(field.type_name, name), number)?;
                    depth = depth.max(inner.depth + 1);
                    expanded += inner.expanded;
                    Type::Struct(inner.id)
                }
            };
            expanded += 1;
            if built.place(field.name).is_some() {
                return Err(format!("line {number}: there are two fields named {}", quoted(field.name)));
            } else if built.fields.len() >= MAX_FIELDS {
                return Err(format!("line {number}: the type has more than {MAX_FIELDS} fields"));
            } else if expanded > MAX_EXPANDED_FIELDS {
                return Err(format!("line {number}: the type expands to more than {MAX_EXPANDED_FIELDS} fields"));
            }
            declared.push((field.type_name, field.name));
            match field.length {
                Some(length) => built.add(field.name, Type::List(Box::new(element), length)),
                None => built.add(field.name, element),
            };
        }
        if lines.len() > declared.len() && lines.len() <= MOST_LINES_WITH_NAMES {
            for (index, field) in built.fields.iter_mut().enumerate().filter(|(_, f)| f.ty.kind() == Kind::Integer) {
                field.names = constants::names(lines.iter().map(|line| line.1), &declared, index);
            }
        }
        if matches!(&built.fields[..], [only] if only.name == PLACEHOLDER) {
            built = Struct::named(name);
        }
        self.open.pop();
        let resolved = Resolved { id: self.structs.len(), depth, expanded };
        self.structs.push(built);
        self.resolved.insert(name.to_owned(), resolved);
        Ok(resolved)
    }
}
