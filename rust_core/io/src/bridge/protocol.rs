//! The part of the Foxglove WebSocket protocol that a subscriber needs. Both subprotocols share it.

use backtrail_engine::{message::Channel, words};
use base64::{Engine as _, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

/// foxglove_bridge 3.2 and later speaks only the first, and older ones only the second.
pub const SUBPROTOCOLS: &str = "foxglove.sdk.v1, foxglove.websocket.v1";
const MESSAGE_DATA: u8 = 1;

pub enum Notice {
    /// Each channel with the bridge's id for it; `None` for one that is not of the protocol.
    Advertised(Vec<Option<(u64, Channel)>>),
    Withdrawn(Vec<u64>),
    /// A warning or an error of the bridge's own, such as a full send buffer.
    Complaint(String),
    Other,
}

pub fn notice(text: &str) -> Option<Notice> {
    let value: Value = serde_json::from_str(text).ok()?;
    Some(match value["op"].as_str()? {
        "advertise" => Notice::Advertised(value["channels"].as_array()?.iter().map(channel).collect()),
        "unadvertise" => Notice::Withdrawn(value["channelIds"].as_array()?.iter().filter_map(Value::as_u64).collect()),
        "status" if value["level"].as_u64() > Some(0) => Notice::Complaint(words::quoted(value["message"].as_str()?)),
        _ => Notice::Other,
    })
}

fn channel(value: &Value) -> Option<(u64, Channel)> {
    let text = |key: &str| value[key].as_str().unwrap_or_default();
    let (encoding, schema) = (value["encoding"].as_str()?, text("schema"));
    let schema_encoding = match (text("schemaEncoding"), encoding) {
        ("", _) if schema.is_empty() => "",
        ("", "cdr") => "ros2msg",
        ("", "ros1") => "ros1msg",
        ("", "json") => "jsonschema",
        ("", implied) | (implied, _) => implied,
    };
    let is_binary = matches!(schema_encoding, "protobuf" | "flatbuffer");
    let channel = Channel {
        topic: value["topic"].as_str()?.to_owned(),
        message_encoding: encoding.to_owned(),
        schema_name: text("schemaName").to_owned(),
        schema_encoding: schema_encoding.to_owned(),
        schema: if is_binary { STANDARD.decode(schema).unwrap_or_default() } else { schema.into() },
        ..Channel::default()
    };
    Some((value["id"].as_u64()?, channel))
}

/// This and [`unsubscribe`] are the only requests that Backtrail ever makes.
/// Each pair is our subscription's id and the bridge's channel id.
pub fn subscribe(subscriptions: &[(u32, u64)]) -> String {
    let listed: Vec<_> = subscriptions.iter().map(|(id, channel)| json!({"id": id, "channelId": channel})).collect();
    json!({"op": "subscribe", "subscriptions": listed}).to_string()
}

pub fn unsubscribe(subscriptions: &[u32]) -> String {
    json!({"op": "unsubscribe", "subscriptionIds": subscriptions}).to_string()
}

pub enum Frame<'a> {
    Message { subscription: u32, time_ns: i64, data: &'a [u8] },
    Other,
}

pub fn frame(bytes: &[u8]) -> Option<Frame<'_>> {
    let (&opcode, rest) = bytes.split_first()?;
    if opcode != MESSAGE_DATA {
        return Some(Frame::Other);
    }
    let (subscription, rest) = rest.split_first_chunk()?;
    let (time_ns, data) = rest.split_first_chunk()?;
    Some(Frame::Message {
        subscription: u32::from_le_bytes(*subscription),
        time_ns: i64::from_le_bytes(*time_ns),
        data,
    })
}
