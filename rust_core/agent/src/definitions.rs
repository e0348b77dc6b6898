//! Completes a ROS channel that came without its whole definition, from .msg files.

use std::{
    collections::{HashMap, HashSet},
    env, fs,
    path::{Path, PathBuf},
};

use backtrail_engine::{
    decode::{Layout, Undecodable},
    message::Channel,
};

use crate::typed_text;

pub struct Definitions {
    /// By `package/Name`.
    files: HashMap<String, PathBuf>,
    shares: Vec<PathBuf>,
}

impl Definitions {
    pub fn new(folders: &[PathBuf]) -> Self {
        let (mut files, mut seen) = (HashMap::new(), HashSet::new());
        folders.iter().for_each(|folder| index(folder, &mut files, &mut seen));
        let prefixes = env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
        let shares = env::split_paths(&prefixes).filter(|prefix| prefix.is_absolute());
        Self { files, shares: shares.map(|prefix| prefix.join("share")).collect() }
    }

    /// Each type comes from the first that has it: the channel, the folders, then AMENT_PREFIX_PATH.
    pub fn complete(&self, given: Channel) -> Channel {
        let encoding = match (given.message_encoding.as_str(), Layout::new(&given)) {
            ("cdr", Err(Undecodable::NoDefinition | Undecodable::BadDefinition(_))) => "ros2msg",
            ("ros1", Err(Undecodable::NoDefinition | Undecodable::BadDefinition(_))) => "ros1msg",
            _ => return given,
        };
        let mut wanted = vec![short_name(&given.schema_name)];
        let mut carried =
            if given.schema_encoding.contains("idl") { HashMap::new() } else { sections(&wanted[0], &given.schema) };
        let (mut schema, mut next) = (String::new(), 0);
        while let Some(name) = wanted.get(next).cloned() {
            next += 1;
            let Some(text) = carried.remove(&name).or_else(|| self.read(&name, encoding)) else {
                // The decoder knows the header and the times by itself, and refuses if any other is missing.
                if next == 1 {
                    return given;
                }
                continue;
            };
            let package = name.split('/').next().unwrap_or_default();
            for used in text.lines().filter_map(|line| used_type(line, package)) {
                if !wanted.contains(&used) {
                    wanted.push(used);
                }
            }
            let heading = if next == 1 { String::new() } else { format!("{}\nMSG: {name}\n", "=".repeat(80)) };
            // An empty schema means "unknown" in MCAP.
            schema += &format!("{heading}{}\n", if text.trim().is_empty() { "# no fields" } else { text.trim_end() });
        }
        let whole = Channel { schema_encoding: encoding.into(), schema: schema.into_bytes(), ..given.clone() };
        if Layout::new(&whole).is_ok() { whole } else { given }
    }

    fn read(&self, name: &str, encoding: &str) -> Option<String> {
        let is_word = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let (package, own) = name.split_once('/').filter(|(package, own)| is_word(package) && is_word(own))?;
        let shares = self.shares.iter().filter(|_| encoding == "ros2msg" && !package.is_empty());
        let installed = shares.map(|share| share.join(format!("{package}/msg/{own}.msg")));
        let paths = self.files.get(name).cloned().into_iter().chain(installed);
        paths.filter(|path| path.is_file()).find_map(|path| typed_text::read(&path).ok())
    }
}

fn short_name(name: &str) -> String {
    name.trim().replacen("/msg/", "/", 1)
}

/// The types that a channel's own schema has.
fn sections(root: &str, schema: &[u8]) -> HashMap<String, String> {
    let (mut found, mut name) = (HashMap::<_, String>::new(), root.to_owned());
    for line in String::from_utf8_lossy(schema).lines().filter(|line| !line.starts_with("===")) {
        if let Some(next) = line.strip_prefix("MSG:") {
            name = short_name(next);
            found.insert(name.clone(), String::new());
        } else if !line.trim().is_empty() {
            *found.entry(name.clone()).or_default() += &format!("{line}\n");
        }
    }
    found
}

/// The message type of a line's field, as `package/Name`. Only those start with a capital.
fn used_type(line: &str, package: &str) -> Option<String> {
    let spelled = line.trim_start().split([' ', '\t', '[', '#']).next()?;
    match spelled {
        "Header" => Some("std_msgs/Header".into()),
        _ if spelled.contains('/') => Some(short_name(spelled)),
        _ => spelled.starts_with(char::is_uppercase).then(|| format!("{package}/{spelled}")),
    }
}

fn index(folder: &Path, files: &mut HashMap<String, PathBuf>, seen: &mut HashSet<PathBuf>) {
    if !folder.canonicalize().is_ok_and(|real| seen.insert(real)) {
        return;
    }
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(stem) = name.strip_suffix(".msg") {
            files.entry(format!("{}/{stem}", package_name(folder))).or_insert(path.clone());
        } else if !name.starts_with('.') && path.is_dir() {
            index(&path, files, seen);
        }
    }
}

/// A checkout's folder need not have its package's name, and msg/ may have folders of its own.
fn package_name(folder: &Path) -> String {
    let package = folder.ancestors().take(2).find(|above| above.ends_with("msg")).and_then(Path::parent);
    let package = package.unwrap_or(folder);
    let manifest = typed_text::read(&package.join("package.xml")).unwrap_or_default();
    match manifest.split_once("<name>").and_then(|(_, rest)| rest.split_once("</name>")) {
        Some((stated, _)) => stated.trim().to_owned(),
        None => package.file_name().unwrap_or_default().to_string_lossy().into_owned(),
    }
}
