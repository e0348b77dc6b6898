//! The types of `proto/`, and the topics that Backtrail reserves.

#![allow(clippy::large_enum_variant, reason = "a oneof is generated as it is declared")]

include!(concat!(env!("OUT_DIR"), "/backtrail.v1.rs"));

/// The whole contract as a `FileDescriptorSet`: the schema of every reserved topic.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// Carries [`Incident`].
pub const INCIDENTS_TOPIC: &str = "/backtrail/incidents";
/// Carries [`Binding`].
pub const BINDINGS_TOPIC: &str = "/backtrail/bindings";
/// Carries `foxglove.Log`.
pub const LOG_TOPIC: &str = "/backtrail/log";
/// Carries [`ReportedOutcome`].
pub const OUTCOMES_TOPIC: &str = "/backtrail/outcomes";
/// Carries [`Step`].
pub const STEPS_TOPIC: &str = "/backtrail/steps";

/// The channel of a reserved topic.
pub fn channel(topic: &str, type_name: &str) -> crate::message::Channel {
    crate::message::Channel {
        topic: topic.to_owned(),
        message_encoding: "protobuf".to_owned(),
        schema_name: format!("backtrail.v1.{type_name}"),
        schema_encoding: "protobuf".to_owned(),
        schema: DESCRIPTORS.to_vec(),
        metadata: Default::default(),
    }
}

impl Finding {
    pub fn new(kind: FindingKind, severity: Severity, topic: &str, text: String) -> Self {
        Self { kind: kind.into(), severity: severity.into(), topic: topic.to_owned(), text }
    }
}
