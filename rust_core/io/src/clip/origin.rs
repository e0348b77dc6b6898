//! The metadata record that marks a file as a clip.

use std::collections::BTreeMap;

use crate::ClipOrigin;

/// Raised when a reader of the last version would misread a clip. Keys are only ever added.
const FORMAT_VERSION: &str = "1";

impl ClipOrigin {
    pub(crate) const RECORD: &str = "backtrail";

    pub(crate) fn to_metadata(&self) -> BTreeMap<String, String> {
        let pairs = [
            ("version", FORMAT_VERSION.to_owned()),
            ("fingerprint", self.fingerprint.clone()),
            ("episode", self.episode.clone()),
            ("start_ns", self.start_ns.to_string()),
        ];
        pairs.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    pub(crate) fn from_metadata(metadata: &BTreeMap<String, String>) -> Option<Self> {
        let start_ns = metadata.get("start_ns")?.parse().ok()?;
        let (fingerprint, episode) = (metadata.get("fingerprint")?.clone(), metadata.get("episode")?.clone());
        let is_time = (0..=backtrail_engine::message::MAX_TIME_NS).contains(&start_ns);
        is_time.then_some(Self { fingerprint, episode, start_ns })
    }
}
