//! Turns a protobuf `FileDescriptorSet` into types, and notes how each field lies on the wire.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use prost::Message;
use prost::encoding::WireType;
use prost_reflect::prost_types::FileDescriptorSet;
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind as Declared, MessageDescriptor, Value as Reflected};

use super::Undecodable;
use super::types::{Length, Number, Struct, Type, Types};
use crate::message::Channel;
use crate::words::quoted;

const MAX_FILES: usize = 1000;

/// For each struct, its fields in the same order as in [`Types`].
pub type Wire = Vec<Vec<WireField>>;

#[derive(Clone, Debug)]
pub enum Coding {
    Bool,
    Signed32,
    Signed64,
    Unsigned32,
    Unsigned64,
    ZigZag32,
    ZigZag64,
    Float,
    Double,
    Enum(Arc<BTreeMap<i32, String>>),
    Text,
    Bytes,
    Message,
}

#[derive(Clone, Debug)]
pub struct WireField {
    pub number: u32,
    /// Of one element, where the field is repeated.
    pub wire_type: WireType,
    pub coding: Coding,
    pub repeated: bool,
    /// The number of the first field of its `oneof`.
    pub oneof: Option<u32>,
    /// The default of a number, as it would be on the wire.
    pub default_bits: u64,
    pub default_bytes: Vec<u8>,
}

pub fn parse(channel: &Channel) -> Result<(Types, Wire), Undecodable> {
    let pool = pool(&channel.schema).map_err(Undecodable::BadDefinition)?;
    let root = pool.get_message_by_name(channel.schema_name.trim_start_matches('.')).ok_or_else(|| {
        Undecodable::BadDefinition(format!("its descriptors have no message named {}", quoted(&channel.schema_name)))
    })?;
    let mut reached = Reached::default();
    let mut types = Types { root: Type::Struct(reached.id(root)), ..Types::default() };
    let mut wire = Wire::new();
    while let Some(message) = reached.messages.get(wire.len()).cloned() {
        let (mut built, mut fields) = (Struct::named(message.full_name()), Vec::new());
        // `fields()` goes by number, and columns go by declaration.
        for field in message.descriptor_proto().field.iter().filter_map(|field| message.get_field_by_name(field.name()))
        {
            let (ty, on_wire) = reached.field(&field);
            built.add(field.name(), ty);
            fields.push(on_wire);
        }
        types.structs.push(built);
        wire.push(fields);
    }
    Ok((types, wire))
}

/// Only the messages matter here, so what would stop a compiler but not a reader is mended first.
fn pool(schema: &[u8]) -> Result<DescriptorPool, String> {
    let mut files = FileDescriptorSet::decode(schema).map_err(|error| error.to_string())?.file;
    // Some writers leave out Google's well-known types, and some repeat a file for each import of it.
    let (well_known, mut names) = (DescriptorPool::global(), BTreeSet::new());
    let imports: BTreeSet<String> = files.iter().flat_map(|file| file.dependency.clone()).collect();
    files.extend(
        imports.iter().filter_map(|name| Some(well_known.get_file_by_name(name)?.file_descriptor_proto().clone())),
    );
    files.retain(|file| names.insert(file.name().to_owned()));
    if files.len() > MAX_FILES {
        return Err(format!("its descriptors have more than {MAX_FILES} files"));
    }
    for file in &mut files {
        // prost-reflect panics on a syntax that it does not know. An edition is read as proto2, which allows the most.
        match file.syntax() {
            "proto3" => {}
            "" | "proto2" | "editions" => file.syntax = None,
            other => return Err(format!("{} has the unknown syntax {}", quoted(file.name()), quoted(other))),
        }
        // It also overflows the stack on a cycle of public imports. So each file imports every other directly.
        file.dependency = names.iter().filter(|name| *name != file.name()).cloned().collect();
        file.public_dependency.clear();
        file.weak_dependency.clear();
        file.service.clear();
        file.extension.clear();
        file.source_code_info = None;
    }
    DescriptorPool::from_file_descriptor_set(FileDescriptorSet { file: files }).map_err(|error| error.to_string())
}

/// The types that the root uses, numbered as they are met.
#[derive(Default)]
struct Reached {
    messages: Vec<MessageDescriptor>,
    ids: HashMap<String, usize>,
    enums: HashMap<String, Arc<BTreeMap<i32, String>>>,
}

impl Reached {
    fn id(&mut self, message: MessageDescriptor) -> usize {
        *self.ids.entry(message.full_name().to_owned()).or_insert_with(|| {
            self.messages.push(message);
            self.messages.len() - 1
        })
    }

    fn field(&mut self, field: &FieldDescriptor) -> (Type, WireField) {
        let declared = field.kind();
        let wire_type = if field.is_group() { WireType::StartGroup } else { declared.wire_type() };
        let (ty, coding) = match declared {
            Declared::Bool => (Type::Number(Number::Bool), Coding::Bool),
            Declared::Int32 | Declared::Sfixed32 => (Type::Number(Number::I32), Coding::Signed32),
            Declared::Int64 | Declared::Sfixed64 => (Type::Number(Number::I64), Coding::Signed64),
            Declared::Uint32 | Declared::Fixed32 => (Type::Number(Number::U32), Coding::Unsigned32),
            Declared::Uint64 | Declared::Fixed64 => (Type::Number(Number::U64), Coding::Unsigned64),
            Declared::Sint32 => (Type::Number(Number::I32), Coding::ZigZag32),
            Declared::Sint64 => (Type::Number(Number::I64), Coding::ZigZag64),
            Declared::Float => (Type::Number(Number::F32), Coding::Float),
            Declared::Double => (Type::Number(Number::F64), Coding::Double),
            Declared::String => (Type::Text, Coding::Text),
            Declared::Bytes => (Type::List(Box::new(Type::Number(Number::U8)), Length::ANY), Coding::Bytes),
            Declared::Enum(of) => {
                let names = self.enums.entry(of.full_name().to_owned()).or_insert_with(|| {
                    // Of several names for one number, the first counts.
                    let values = of.enum_descriptor_proto().value.iter().rev();
                    Arc::new(values.map(|value| (value.number(), value.name().to_owned())).collect())
                });
                (Type::Enum, Coding::Enum(names.clone()))
            }
            Declared::Message(message) => (Type::Struct(self.id(message)), Coding::Message),
        };
        let repeated = field.is_list() || field.is_map();
        let (default_bits, default_bytes) = default(field, &coding);
        let oneof = field.containing_oneof().and_then(|oneof| Some(oneof.fields().next()?.number()));
        let on_wire =
            WireField { number: field.number(), wire_type, coding, repeated, oneof, default_bits, default_bytes };
        (if repeated { Type::List(Box::new(ty), Length::ANY) } else { ty }, on_wire)
    }
}

fn default(field: &FieldDescriptor, coding: &Coding) -> (u64, Vec<u8>) {
    let signed = |number: i64| match coding {
        Coding::ZigZag32 | Coding::ZigZag64 => ((number << 1) ^ (number >> 63)) as u64,
        _ => number as u64,
    };
    let bits = match field.default_value() {
        Reflected::String(text) => return (0, text.into_bytes()),
        Reflected::Bytes(bytes) => return (0, bytes.to_vec()),
        Reflected::Bool(flag) => flag.into(),
        Reflected::I32(number) | Reflected::EnumNumber(number) => signed(number.into()),
        Reflected::I64(number) => signed(number),
        Reflected::U32(number) => number.into(),
        Reflected::U64(number) => number,
        Reflected::F32(number) => number.to_bits().into(),
        Reflected::F64(number) => number.to_bits(),
        Reflected::Message(_) | Reflected::List(_) | Reflected::Map(_) => 0,
    };
    (bits, Vec::new())
}
