//! A robot.toml, with the id that the sidecar gives it.

use std::{
    env,
    path::{self, Component, Path, PathBuf},
    sync::Arc,
};

use backtrail_engine::{config::Config, contract};
use sha2::{Digest as _, Sha256};

use crate::typed_text;

pub struct Robot {
    pub config: Arc<Config>,
    pub stored: contract::Config,
    pub definition_folders: Vec<PathBuf>,
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The first `bytes` of the SHA-256.
pub fn hash(data: &[u8], bytes: usize) -> String {
    hex(&Sha256::digest(data)[..bytes])
}

/// Without `..`, and with links kept.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

impl Robot {
    pub fn load(given: &Path) -> Result<Self, String> {
        let path = normal(&path::absolute(given).unwrap_or_default());
        let (name, folder) = (path.to_string_lossy(), path.parent().unwrap_or(&path));
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Err(format!(
                "There is no {name}. Write one with `backtrail init --bridge URL`, and name it with --config."
            ));
        }
        let text = typed_text::read(&path)?;
        let config = Config::parse(&text, &name).map_err(|error| format!("{name} {error}"))?;
        let place = |given: &String| match (given.replace('\\', "/"), env::home_dir()) {
            (given, Some(home)) if given.starts_with("~/") => normal(&home.join(&given[2..])),
            (given, _) => normal(&folder.join(given)),
        };
        let definition_folders: Vec<_> = config.message_definitions.iter().map(place).collect();
        if let Some(absent) = definition_folders.iter().find(|folder| !folder.is_dir()) {
            return Err(format!(
                "message_definitions: {} does not exist or is not a folder. \
                 Give a folder that holds <package>/msg/*.msg.",
                absent.display()
            ));
        }
        // Only a config with relative paths depends on where it lies.
        let folder = if definition_folders.is_empty() { String::new() } else { folder.to_string_lossy().into_owned() };
        let stored = contract::Config { id: hash(format!("{folder}\0{text}").as_bytes(), 10), text, folder };
        Ok(Self { config: Arc::new(config), stored, definition_folders })
    }

    /// The embodiment. Without one, robots are alike by their id and topics.
    pub fn robot_type(&self) -> String {
        let Config { identity, streams, wanted, .. } = &*self.config;
        if !identity.embodiment.is_empty() {
            return identity.embodiment.clone();
        }
        let mut topics: Vec<_> =
            streams.iter().map(|stream| wanted.topics[stream.topic].name.trim_start_matches('/')).collect();
        topics.sort_unstable();
        let robot = if identity.robot_id.is_empty() { "unnamed" } else { &identity.robot_id };
        format!("{robot} (topics {})", hash(topics.join("\0").as_bytes(), 4))
    }
}
