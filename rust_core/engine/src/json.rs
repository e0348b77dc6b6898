//! Prints the contract's messages as protobuf JSON, with the proto's own names and defaults included.

use std::sync::OnceLock;

use prost_reflect::{DescriptorPool, DynamicMessage, SerializeOptions};

use crate::contract::DESCRIPTORS;

/// One line of JSON for an encoded message of a type such as `backtrail.v1.Incident`.
pub fn line(type_name: &str, encoded: &[u8]) -> Option<String> {
    static POOL: OnceLock<Option<DescriptorPool>> = OnceLock::new();
    let descriptor =
        POOL.get_or_init(|| DescriptorPool::decode(DESCRIPTORS).ok()).as_ref()?.get_message_by_name(type_name)?;
    let options = SerializeOptions::new().use_proto_field_name(true).skip_default_fields(false);
    let mut serializer = serde_json::Serializer::new(Vec::new());
    DynamicMessage::decode(descriptor, encoded).ok()?.serialize_with_options(&mut serializer, &options).ok()?;
    String::from_utf8(serializer.into_inner()).ok()
}
