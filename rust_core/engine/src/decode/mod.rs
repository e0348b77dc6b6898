//! Decode plans: work out a type's layout once, then read only the wanted fields of each message.
//!
//! ```
//! use backtrail_engine::decode::{Layout, Value, Values};
//! use backtrail_engine::{message::Channel, path::Path};
//!
//! let channel = Channel {
//!     message_encoding: "ros1".into(),
//!     schema_encoding: "ros1msg".into(),
//!     schema: b"uint8 mode\nint16 speed".to_vec(),
//!     ..Channel::default()
//! };
//! let mut plan = Layout::new(&channel).unwrap().plan(&[Path::of("speed")]);
//! let mut out = [Values::default()];
//! plan.read(&[1, 7, 0], &mut out).unwrap();
//! assert_eq!(out[0].get(0), Value::Integer(7));
//! ```

mod columns;
mod constants;
mod json;
mod json_types;
mod labels;
mod nearest;
mod proto_read;
mod proto_types;
mod ros_plan;
mod ros_read;
mod ros_types;
mod scalars;
mod types;
mod values;
mod want;

use std::sync::Arc;

pub use columns::Column;
pub use labels::Labels;
pub(crate) use labels::hash;
pub use scalars::Scalars;
pub use values::{Value, Values};

use crate::glossary::Names;
use crate::message::{BOOKKEEPING_KEY, Channel};
use crate::path::Path;
use ros_types::Ros;
use types::{Type, Types};
use values::Sink;
use want::Want;

/// How deep one message type may lie within others.
const MAX_DEPTH: usize = 64;
/// Each level of nesting takes a name and at most one index.
const MAX_STEPS: usize = 2 * MAX_DEPTH + 2;
/// Fields of one ROS type, and all that is remembered about a JSON topic.
const MAX_FIELDS: usize = 16_384;
const MAX_SCHEMA_BYTES: usize = 16 << 20;

/// Why no message of a channel can be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undecodable {
    #[error("the recording has no definition of its type in a form that Backtrail reads")]
    NoDefinition,
    #[error("the definition of its type cannot be used: {0}")]
    BadDefinition(String),
    #[error("its encoding {0:?} is not one of cdr, ros1, protobuf and json")]
    UnknownEncoding(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the message does not match the definition of its type")]
pub struct Malformed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    Integer,
    Float,
    Text,
    Enum,
    List,
    Message,
    /// A JSON field whose type is not known, or differs between messages.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoSuchField {
    /// The full path of the existing field that was most likely meant.
    pub nearest: Option<String>,
    /// The names at the level where the path failed.
    pub known: Vec<String>,
}

#[derive(Clone, Debug)]
enum Encoding {
    Ros(Ros),
    Protobuf(Arc<proto_types::Wire>),
    Json,
}

/// What is known about the fields of a channel's messages.
#[derive(Clone, Debug)]
pub struct Layout {
    encoding: Encoding,
    types: Arc<Types>,
    bookkeeping: Vec<String>,
}

impl Layout {
    pub fn new(channel: &Channel) -> Result<Self, Undecodable> {
        let (encoding, types) = match channel.message_encoding.as_str() {
            "cdr" => (Encoding::Ros(Ros::Two), ros_types::parse(definition(channel, "ros2msg")?, Ros::Two)?),
            "ros1" => (Encoding::Ros(Ros::One), ros_types::parse(definition(channel, "ros1msg")?, Ros::One)?),
            "protobuf" => {
                let (types, wire) = proto_types::parse(definition(channel, "protobuf")?)?;
                (Encoding::Protobuf(Arc::new(wire)), types)
            }
            "json" => {
                let schema = definition(channel, "jsonschema").map_or(&[][..], |channel| &channel.schema);
                (Encoding::Json, json_types::from_schema(schema))
            }
            other => return Err(Undecodable::UnknownEncoding(other.to_owned())),
        };
        let bookkeeping = channel.metadata.get(BOOKKEEPING_KEY).and_then(|names| serde_json::from_str(names).ok());
        Ok(Self { encoding, types: Arc::new(types), bookkeeping: bookkeeping.unwrap_or_default() })
    }

    /// Whether a message may have fields that the layout has not seen.
    pub fn is_open(&self) -> bool {
        matches!(self.encoding, Encoding::Json)
    }

    /// Adds the fields of this message to an open layout.
    pub fn learn(&mut self, data: &[u8]) {
        if self.is_open() {
            // A message that is not JSON teaches nothing. Whoever reads it reports it.
            let _ = json::with_parsed(data, |message| json_types::learn(Arc::make_mut(&mut self.types), message));
        }
    }

    pub fn kind(&self, path: &Path) -> Result<Kind, NoSuchField> {
        let path = self.spelled(path);
        match self.types.find(&path) {
            Ok(found) => Ok(found.map_or(Kind::Message, Type::kind)),
            Err(_) if self.types.is_full() => Ok(Kind::Any),
            Err(known) => Err(NoSuchField { nearest: nearest::to(&self.types, &path), known }),
        }
    }

    /// The fields whose values its constants name.
    pub(crate) fn names(&self) -> Vec<(String, Names)> {
        constants::all(&self.types)
    }

    /// The type's only field, if it is a bool.
    pub fn only_bool(&self) -> Option<Path> {
        let Type::Struct(root) = self.types.root else {
            return (self.types.root.kind() == Kind::Bool).then(Path::default);
        };
        let counts = |name: &String| !self.bookkeeping.contains(name) && !name.starts_with("_padding");
        let mut fields = self.types.structs[root].fields.iter().filter(|field| counts(&field.name));
        let only = fields.next().filter(|field| field.ty.kind() == Kind::Bool)?;
        fields.next().is_none().then(|| types::child(&Path::default(), &only.name))
    }

    /// The seconds and nanoseconds of the message's own stamp.
    pub fn stamp(&self) -> Option<[Path; 2]> {
        ["header.stamp", "stamp", "timestamp"].into_iter().map(Path::of).find_map(|path| {
            let Ok(Some(Type::Struct(id))) = self.types.find(&path) else { return None };
            let time = &self.types.structs[*id];
            let parts = time.time_parts().filter(|_| !time.name.to_lowercase().ends_with("duration"))?;
            Some(parts.map(|name| path.join(name)))
        })
    }

    /// A reader of these paths. One that does not exist reads as [`Value::Unknown`].
    pub fn plan(&self, paths: &[Path]) -> Plan {
        let (mut want, mut absent) = (Want::default(), Vec::new());
        let paths = paths.iter().map(|path| self.spelled(path));
        let reader = if self.is_open() {
            PlanReader::Json(paths.collect())
        } else {
            for (slot, path) in paths.enumerate() {
                match self.types.find(&path) {
                    Ok(_) => want.at(&path).slots.push(slot),
                    Err(_) => absent.push(slot),
                }
            }
            PlanReader::Typed(Reader::new(self, &want), absent)
        };
        Plan(reader)
    }

    /// A reader of the columns at or under the paths in `only`, or of all columns if there are none.
    pub fn scalars(&self, only: &[Path]) -> Scalars {
        Scalars::new(self, only.iter().map(|path| self.spelled(path)).collect())
    }

    /// The one spelling of a path that has several.
    fn spelled(&self, path: &Path) -> Path {
        if self.is_open() { types::split_at_dots(path) } else { self.types.without_aliases(path) }
    }
}

/// The channel, if it has a schema of a readable size in the expected encoding.
fn definition<'a>(channel: &'a Channel, encoding: &str) -> Result<&'a Channel, Undecodable> {
    // The one type whose definition is an empty file.
    let empty_type = matches!(channel.schema_name.as_str(), "std_msgs/Empty" | "std_msgs/msg/Empty");
    let blank = channel.schema.iter().all(u8::is_ascii_whitespace);
    if if blank { !empty_type || encoding == "protobuf" } else { channel.schema_encoding != encoding } {
        return Err(Undecodable::NoDefinition);
    }
    if channel.schema.len() > MAX_SCHEMA_BYTES {
        return Err(Undecodable::BadDefinition(format!("it is larger than {} MiB", MAX_SCHEMA_BYTES >> 20)));
    }
    Ok(channel)
}

/// Reads the wanted fields of an encoding whose types are fixed.
#[derive(Clone, Debug)]
enum Reader {
    Nothing,
    Ros(ros_read::Reader),
    Protobuf(proto_read::Reader),
}

impl Reader {
    fn new(layout: &Layout, want: &Want) -> Self {
        match &layout.encoding {
            Encoding::Ros(ros) if !want.is_empty() => Self::Ros(ros_read::Reader::new(&layout.types, *ros, want)),
            Encoding::Protobuf(wire) if !want.is_empty() => {
                Self::Protobuf(proto_read::Reader::new(&layout.types, wire, want))
            }
            _ => Self::Nothing,
        }
    }

    #[inline]
    fn read(&mut self, data: &[u8], sink: &mut impl Sink) -> Result<(), Malformed> {
        match self {
            Self::Nothing => Ok(()),
            Self::Ros(reader) => reader.read(data, sink),
            Self::Protobuf(reader) => reader.read(data, sink),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Plan(PlanReader);

#[derive(Clone, Debug)]
enum PlanReader {
    /// With the slots of the paths that the type does not have.
    Typed(Reader, Vec<usize>),
    Json(Vec<Path>),
}

impl Plan {
    /// Fills `out[i]` for the plan's path `i`: one value, or one for each element where the path has `[:]`.
    /// Bytes after the last wanted field are not checked. After an error, every `out[i]` is empty.
    pub fn read(&mut self, data: &[u8], mut out: &mut [Values]) -> Result<(), Malformed> {
        out.iter_mut().for_each(Values::clear);
        let result = match &mut self.0 {
            PlanReader::Typed(reader, absent) => {
                out.absent(absent);
                reader.read(data, &mut out)
            }
            PlanReader::Json(paths) if paths.is_empty() => Ok(()),
            PlanReader::Json(paths) => json::with_parsed(data, |message| {
                paths.iter().zip(out.iter_mut()).for_each(|(path, values)| message.read(&path.0, values));
            }),
        };
        result.inspect_err(|_| out.iter_mut().for_each(Values::clear))
    }
}
