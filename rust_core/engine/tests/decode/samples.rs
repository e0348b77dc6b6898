//! Channels and messages made by hand, and a short way to read them.

use backtrail_engine::decode::{Layout, Malformed, Value, Values};
use backtrail_engine::message::Channel;
use backtrail_engine::path::{Path, Step};
use prost::Message;
use prost_reflect::prost_types::FileDescriptorSet;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor};

pub fn channel(encoding: &str, name: &str, schema: impl Into<Vec<u8>>) -> Channel {
    let schema_encoding = match encoding {
        "cdr" => "ros2msg",
        "ros1" => "ros1msg",
        "json" => "jsonschema",
        other => other,
    };
    Channel {
        message_encoding: encoding.into(),
        schema_name: name.into(),
        schema_encoding: schema_encoding.into(),
        schema: schema.into(),
        ..Channel::default()
    }
}

/// `;` stands for a new line, and `|` for the start of a section.
pub fn ros_channel(encoding: &str, text: &str) -> Channel {
    channel(encoding, "pkg/msg/Root", text.replace(';', "\n").replace('|', &format!("\n{}\nMSG: ", "=".repeat(80))))
}

pub fn ros(encoding: &str, text: &str) -> Layout {
    Layout::new(&ros_channel(encoding, text)).unwrap()
}

pub fn json(schema: &str) -> Layout {
    Layout::new(&channel("json", "", schema)).unwrap()
}

/// The channel and descriptor of the message `Root` in this source.
pub fn proto(source: &str) -> (Channel, MessageDescriptor) {
    let file = protox::file::File::from_source("sample.proto", source).unwrap().file_descriptor_proto().clone();
    let mut pool = DescriptorPool::global();
    pool.add_file_descriptor_proto(file).unwrap();
    let file = vec![pool.get_file_by_name("sample.proto").unwrap().file_descriptor_proto().clone()];
    (channel("protobuf", "Root", FileDescriptorSet { file }.encode_to_vec()), pool.get_message_by_name("Root").unwrap())
}

pub fn proto_message(descriptor: &MessageDescriptor, json: &str) -> Vec<u8> {
    let mut source = serde_json::Deserializer::from_str(json);
    DynamicMessage::deserialize(descriptor.clone(), &mut source).unwrap().encode_to_vec()
}

pub fn path(text: &str) -> Path {
    let step = |part: &str| match part.strip_suffix(']') {
        Some(":") => Step::Each,
        Some(index) => Step::Index(index.parse().unwrap()),
        None => Step::Field(part.into()),
    };
    Path(text.split(['.', '[']).filter(|part| !part.is_empty()).map(step).collect())
}

pub fn paths(text: &str) -> Vec<Path> {
    text.split_whitespace().map(path).collect()
}

pub fn show(value: Value<'_>) -> String {
    match value {
        Value::Unknown => "?".into(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(text) => format!("'{text}'"),
        Value::Enum(number, name) => format!("{name}={number}"),
        Value::List(count) => format!("#{count}"),
        Value::Message => "{}".into(),
    }
}

/// The values of the paths, with a space between paths and a comma between the values of one.
pub fn read(layout: &Layout, wanted: &str, data: impl AsRef<[u8]>) -> Result<String, Malformed> {
    let wanted = paths(wanted);
    let mut out = vec![Values::default(); wanted.len()];
    layout.plan(&wanted).read(data.as_ref(), &mut out)?;
    Ok(out.iter().map(|values| values.iter().map(show).collect::<Vec<_>>().join(",")).collect::<Vec<_>>().join(" "))
}

/// Packs a ROS message one number at a time.
pub struct Packer {
    pub bytes: Vec<u8>,
    header: usize,
    max_alignment: usize,
    big_endian: bool,
}

impl Packer {
    pub fn ros1() -> Self {
        Self { bytes: Vec::new(), header: 0, max_alignment: 1, big_endian: false }
    }

    pub fn cdr(kind: u8) -> Self {
        let max_alignment = if kind < 2 { 8 } else { 4 };
        Self { bytes: vec![0, kind, 0, 0], header: 4, max_alignment, big_endian: kind & 1 == 0 }
    }

    pub fn int(mut self, size: usize, number: i64) -> Self {
        while !(self.bytes.len() - self.header).is_multiple_of(size.min(self.max_alignment)) {
            self.bytes.push(0xaa);
        }
        let (big, little) = (number.to_be_bytes(), number.to_le_bytes());
        self.bytes.extend(if self.big_endian { &big[8 - size..] } else { &little[..size] });
        self
    }

    pub fn ints(self, size: usize, numbers: &[i64]) -> Self {
        numbers.iter().fold(self, |packer, &number| packer.int(size, number))
    }

    pub fn floats(self, numbers: &[f64]) -> Self {
        numbers.iter().fold(self, |packer, number| packer.int(8, number.to_bits() as i64))
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Self {
        let bytes = [text.as_ref(), if self.header == 0 { b"" } else { b"\0" }].concat();
        let mut packer = self.int(4, bytes.len() as i64);
        packer.bytes.extend(bytes);
        packer
    }
}

impl AsRef<[u8]> for Packer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub const ROUTE: &str = "Header header;uint8 mode;Stop[] stops;float64[2] gain;string note\
    |pkg/Stop;string name;int16[] ids;float64 x";
pub const ROUTE_PATHS: &str = "mode stops stops[:].name stops[-1].x stops[:].ids[:] stops[1].ids[0] gain[1] note";

pub fn route(packer: Packer) -> Vec<u8> {
    let packer = if packer.header == 0 { packer.int(4, 99) } else { packer };
    let packer = packer.ints(4, &[5, 6]).text("map").int(1, 3).int(4, 2);
    let packer = packer.text("dock").int(4, 3).ints(2, &[1, -2, 3]).floats(&[0.5]);
    packer.text("").int(4, 0).floats(&[-1.5]).floats(&[7.0, 8.0]).text(b"caf\xe9").bytes
}

pub const TREE: &str = r#"
    syntax = "proto3";
    import "google/protobuf/timestamp.proto";
    enum Mode { IDLE = 0; RUN = 1; BACK = -1; }
    message Root {
      google.protobuf.Timestamp timestamp = 30;
      double d = 1; float f = 2; int32 i = 3; int64 l = 4; uint32 u = 5; uint64 ul = 6; sint32 s = 7; sint64 sl = 8;
      fixed32 x = 9; fixed64 xl = 10; sfixed32 sx = 11; sfixed64 sxl = 12; bool b = 13; string t = 14; bytes y = 15;
      Mode mode = 16; Root next = 17; repeated Root kids = 18; repeated sint32 ss = 19; repeated double ds = 20;
      repeated float fs = 21 [packed = false]; repeated string ts = 22; repeated bytes ys = 23; repeated Mode modes = 24;
      oneof pick { int32 number = 25; string word = 26; Root other = 27; }
      optional int32 maybe = 2000;
    }"#;
pub const TREE_PATHS: &str = "d t y[:] mode next.next.i kids[:].ss[:] kids[-1].t ds[1] ys[:][0] modes[:] other.b";
pub const TREE_MESSAGE: &str = r#"{"d": 1.5, "t": "hi", "y": "AQI=", "mode": 7, "next": {"next": {"i": -4}},
    "kids": [{"ss": [1, -300]}, {"t": "last"}], "ds": [1, 2], "ys": ["Aw==", ""], "modes": [1, -1], "other": {"b": true}}"#;
