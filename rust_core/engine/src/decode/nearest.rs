//! Which existing field a wrong path most likely meant.

use std::collections::VecDeque;

use super::types::{Length, Type, Types, child};
use crate::path::{Path, Step};

/// Recursive types have no end, so the search takes the shallowest fields and stops.
const MAX_CANDIDATES: usize = 20_000;
const MAX_NAMES: usize = 12;
const MAX_COMPARED_CHARS: usize = 64;

pub fn to(types: &Types, wanted: &Path) -> Option<String> {
    let wanted_names = names(wanted);
    let mut best: Option<(f64, Path)> = None;
    let mut queue = VecDeque::from([(Path::default(), &types.root)]);
    let mut room = MAX_CANDIDATES;
    while let Some((path, ty)) = queue.pop_front() {
        let found = names(&path);
        // `ranges` and `ranges[0]` have the same names: prefer the one that ends as the wanted path does.
        let same_end = ends_in_name(&path) == ends_in_name(wanted);
        let score = likeness(&wanted_names, &found) + if same_end { 0.01 } else { 0.0 };
        match ty {
            Type::Struct(id) if found.len() < MAX_NAMES => {
                let fields = &types.structs[*id].fields;
                queue.extend(fields.iter().take(room).map(|field| (child(&path, &field.name), &field.ty)));
                room = room.saturating_sub(fields.len());
            }
            Type::List(element, length) => queue.push_back((path.with(index_for(&path, *length, wanted)), element)),
            _ => {}
        }
        if !path.0.is_empty() && best.as_ref().is_none_or(|(most, _)| score > *most) {
            best = Some((score, path));
        }
    }
    best.map(|(_, path)| path.to_string())
}

fn ends_in_name(path: &Path) -> bool {
    matches!(path.0.last(), Some(Step::Field(_)))
}

fn names(path: &Path) -> Vec<String> {
    let name = |step: &Step| match step {
        Step::Field(name) => Some(name.chars().take(MAX_COMPARED_CHARS).flat_map(char::to_lowercase).collect()),
        _ => None,
    };
    path.0.iter().filter_map(name).take(MAX_NAMES).collect()
}

/// The index that the user gave to a list of this name, brought within its size; else `[:]`.
fn index_for(list: &Path, length: Length, wanted: &Path) -> Step {
    let given = wanted.0.windows(2).find_map(|pair| match pair {
        [name, Step::Index(index)] if Some(name) == list.0.last() => Some(*index),
        _ => None,
    });
    match (given, length) {
        (None, _) | (_, Length::Fixed(0)) => Step::Each,
        (Some(index), Length::Fixed(count)) => Step::Index(index.clamp(-(count as i64), count as i64 - 1)),
        (Some(index), _) => Step::Index(index),
    }
}

/// The best pairing of the names in order, so that a level left out or added costs little.
fn likeness(wanted: &[String], found: &[String]) -> f64 {
    let mut best = vec![0.0f64; found.len() + 1];
    for a in wanted {
        let mut diagonal = 0.0;
        for (place, b) in found.iter().enumerate() {
            let contained = a.len().min(b.len()) > 2 && (a.contains(b.as_str()) || b.contains(a.as_str()));
            let alike = strsim::normalized_damerau_levenshtein(a, b);
            let paired = diagonal + if contained { 0.5 + alike / 2.0 } else { alike };
            diagonal = best[place + 1];
            best[place + 1] = paired.max(diagonal).max(best[place]);
        }
    }
    best[found.len()] - 0.05 * wanted.len().abs_diff(found.len()) as f64
}
