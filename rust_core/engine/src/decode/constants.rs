//! Which of a ROS type's constants name the values of which of its fields. ROS does not say, so only habit can.

use super::types::{Type, Types};
use crate::{
    glossary::Names,
    path::{Path, Step},
};

/// A field that ends so holds a choice, and no count or measurement that a constant might merely bound.
const CHOICES: [&str; 8] = ["mode", "state", "status", "level", "type", "command", "action", "result"];
const MOST_DEPTH: usize = 6;
const MOST_VISITED: usize = 1000;

/// `uint8 MODE_IDLE=0`
struct Constant<'a> {
    type_name: &'a str,
    name: &'a str,
    value: i64,
}

fn constant(line: &str) -> Option<Constant<'_>> {
    let (declared, value) = line.split_once('=')?;
    let (type_name, name) = declared.trim().split_once(char::is_whitespace)?;
    Some(Constant { type_name, name: name.trim(), value: value.trim().parse().ok()? })
}

/// For a field of whole numbers: the constants that start with its name, or else, for the only choice of its type,
/// all that no other field claims. Fewer than two, or two with one value, name nothing.
pub fn names<'a>(lines: impl Iterator<Item = &'a str>, fields: &[(&str, &str)], index: usize) -> Names {
    let (type_name, field) = fields[index];
    let constants: Vec<_> = lines.filter_map(constant).filter(|constant| constant.type_name == type_name).collect();
    let own = |constant: &Constant<'a>, field: &str| {
        constant.name.strip_prefix(&field.to_uppercase()).and_then(|rest| rest.strip_prefix('_'))
    };
    let is_choice = |name: &str| CHOICES.iter().any(|choice| name.ends_with(choice));
    let mut named: Vec<_> = constants.iter().filter_map(|of| Some((of.value, own(of, field)?))).collect();
    if named.is_empty() && fields.iter().filter(|other| other.0 == type_name && is_choice(other.1)).count() == 1 {
        let free = constants.iter().filter(|of| fields.iter().all(|other| own(of, other.1).is_none()));
        named.extend(free.map(|of| (of.value, of.name)));
    }
    let names: Names = named.iter().map(|&(value, name)| (value, name.to_owned())).collect();
    let is_bound = names.values().any(|name| name.split('_').any(|word| matches!(word, "MIN" | "MAX")));
    let is_sound = names.len() >= 2 && names.len() == named.len() && (is_choice(field) || !is_bound);
    let is_claimed = is_choice(field) || constants.iter().any(|of| own(of, field).is_some());
    if is_sound && is_claimed { names } else { Names::new() }
}

/// Each field whose values have names, as a glossary spells it.
pub fn all(types: &Types) -> Vec<(String, Names)> {
    let (mut found, mut open) = (Vec::new(), vec![(Path::default(), &types.root)]);
    for _ in 0..MOST_VISITED {
        match open.pop() {
            None => break,
            Some((path, Type::List(element, _))) => open.push((path.with(Step::Each), element)),
            Some((path, Type::Struct(id))) if path.0.len() < MOST_DEPTH => {
                for field in &types.structs[*id].fields {
                    let path = path.with(Step::Field(field.name.clone()));
                    match field.ty {
                        _ if !field.names.is_empty() => found.push((path.to_string(), field.names.clone())),
                        Type::List(..) | Type::Struct(_) => open.push((path, &field.ty)),
                        _ => {}
                    }
                }
            }
            Some(_) => {}
        }
    }
    found
}
