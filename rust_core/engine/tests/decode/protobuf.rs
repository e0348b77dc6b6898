use backtrail_engine::decode::{Layout, Malformed, Undecodable};
use fastrand::Rng;
use prost::Message;
use prost_reflect::prost_types::{FileDescriptorProto, FileDescriptorSet};
use prost_reflect::{DynamicMessage, Kind, MessageDescriptor, Value};

use crate::samples::*;

fn layout(source: &str) -> Layout {
    Layout::new(&proto(source).0).unwrap()
}

#[test]
fn fields_of_every_shape_are_read() {
    let data = proto_message(&proto(TREE).1, TREE_MESSAGE);
    let found = read(&layout(TREE), TREE_PATHS, data);
    assert_eq!(found.unwrap(), "1.5 'hi' 1,2 7=7 -4 1,-300 'last' 2.0 3,? RUN=1,BACK=-1 1");
}

#[test]
fn unset_fields_and_messages_read_as_defaults() {
    let found = read(&layout(TREE), "d t y mode next next.next.b kids kids[0].i timestamp.nsec", []);
    assert_eq!(found.unwrap(), "0.0 '' #0 IDLE=0 {} 0 #0 ? 0");
}

#[test]
fn proto2_has_its_own_defaults_and_groups() {
    let layout = layout(
        r#"syntax = "proto2";
        enum E { FIRST = 5; SECOND = 6; }
        message Root {
          optional sint32 a = 1 [default = -7]; optional string s = 2 [default = "x"]; optional E e = 3;
          optional float f = 4 [default = inf]; optional bytes y = 5 [default = "\001"];
          repeated group Item = 6 { optional int32 n = 7 [default = 9]; }
        }"#,
    );
    let two_items = [0x33, 0x38, 1, 0x34, 0x33, 0x34];
    assert_eq!(read(&layout, "a s e f y[0] item[:].n", two_items).unwrap(), "-7 'x' FIRST=5 inf 1 1,9");
}

#[test]
fn a_list_may_be_packed_and_unpacked_in_one_message() {
    let layout = layout(r#"syntax = "proto3"; message Root { repeated int32 v = 1; }"#);
    let data = [0x08, 1, 0x0a, 3, 2, 0xac, 0x02, 0x0a, 0, 0x08, 4];
    assert_eq!(read(&layout, "v v[:] v[-2]", data).unwrap(), "#4 1,2,300,4 300");
}

#[test]
fn a_map_is_a_list_of_keys_and_values() {
    let (channel, root) = proto(r#"syntax = "proto3"; message Root { map<string, double> m = 1; }"#);
    let data = proto_message(&root, r#"{"m": {"k": 2}}"#);
    assert_eq!(read(&Layout::new(&channel).unwrap(), "m m[:].key m[0].value", data).unwrap(), "#1 'k' 2.0");
}

#[test]
fn a_field_of_the_wrong_wire_type_or_length_is_malformed() {
    assert_eq!(read(&layout(TREE), "d", [0x08, 1]), Err(Malformed));
    assert_eq!(read(&layout(TREE), "t", [0x72, 0xff, 0xff, 0xff, 0xff, 0x0f]), Err(Malformed));
    assert_eq!(read(&layout(TREE), "ds", [0xa2, 0x01, 3, 0, 0, 0]), Err(Malformed));
    assert_eq!(read(&layout(TREE), "d", [0x7b; 100_000]), Err(Malformed));
}

#[test]
fn descriptors_without_the_named_message_are_refused() {
    let mut channel = proto(TREE).0;
    channel.schema_name = "Gone".into();
    let cause = "its descriptors have no message named \"Gone\"";
    assert_eq!(Layout::new(&channel).unwrap_err(), Undecodable::BadDefinition(cause.into()));
}

#[test]
fn editions_repeated_files_and_odd_imports_are_no_obstacle() {
    let mut channel = proto(r#"syntax = "proto2"; message Root { optional int32 a = 1; }"#).0;
    let file = FileDescriptorProto {
        syntax: Some("editions".into()),
        dependency: vec!["sample.proto".into(), "gone.proto".into()],
        public_dependency: vec![0],
        ..FileDescriptorSet::decode(&channel.schema[..]).unwrap().file.remove(0)
    };
    channel.schema = FileDescriptorSet { file: vec![file.clone(), file] }.encode_to_vec();
    assert_eq!(read(&Layout::new(&channel).unwrap(), "a", [0x08, 5]).unwrap(), "5");
}

fn random_value(rng: &mut Rng, kind: &Kind, depth: usize) -> Value {
    let bits = rng.u64(..) >> rng.u32(..64);
    let bits = if rng.bool() { bits } else { !bits };
    match kind {
        Kind::Double => Value::F64(rng.f64() - 0.5),
        Kind::Float => Value::F32(rng.f32() - 0.5),
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => Value::I32(bits as i32),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => Value::I64(bits as i64),
        Kind::Uint32 | Kind::Fixed32 => Value::U32(bits as u32),
        Kind::Uint64 | Kind::Fixed64 => Value::U64(bits),
        Kind::Bool => Value::Bool(rng.bool()),
        Kind::String => Value::String((0..rng.usize(..4)).map(|_| rng.char(..)).collect()),
        Kind::Bytes => Value::Bytes(bits.to_le_bytes()[..rng.usize(..4)].to_vec().into()),
        Kind::Enum(_) => Value::EnumNumber(rng.i32(-1..3)),
        Kind::Message(of) => Value::Message(random_message(rng, of, depth + 1)),
    }
}

fn random_message(rng: &mut Rng, of: &MessageDescriptor, depth: usize) -> DynamicMessage {
    let mut message = DynamicMessage::new(of.clone());
    for field in of.fields() {
        if depth < 3 && rng.bool() {
            let count = if field.is_list() { rng.usize(..4) } else { 1 };
            let mut values: Vec<_> = (0..count).map(|_| random_value(rng, &field.kind(), depth)).collect();
            message.set_field(&field, if field.is_list() { Value::List(values) } else { values.remove(0) });
        }
    }
    message
}

/// Picks a path into `value`, and gives what prost-reflect has there.
fn random_path(rng: &mut Rng, value: &Value, kind: &Kind, path: &mut String) -> String {
    let elements = match value {
        Value::Message(message) => {
            let fields: Vec<_> = kind.as_message().unwrap().fields().collect();
            let nested: Vec<_> = fields.iter().filter(|field| field.kind().as_message().is_some()).cloned().collect();
            let field =
                if nested.is_empty() || rng.u8(..3) > 0 { rng.choice(fields) } else { rng.choice(nested) }.unwrap();
            *path += &format!(".{}", field.name());
            return random_path(rng, &message.get_field(&field), &field.kind(), path);
        }
        Value::List(elements) => elements.clone(),
        Value::Bytes(bytes) => bytes.iter().map(|&byte| Value::U32(byte.into())).collect(),
        Value::Bool(flag) => return u8::from(*flag).to_string(),
        Value::F32(number) => return format!("{:?}", f64::from(*number)),
        Value::F64(number) => return format!("{number:?}"),
        Value::String(text) => return format!("'{text}'"),
        Value::EnumNumber(number) => {
            let name = kind.as_enum().unwrap().get_value(*number).map(|value| value.name().to_owned());
            return format!("{}={number}", name.unwrap_or(number.to_string()));
        }
        integer => return integer.to_string(),
    };
    if rng.u8(..4) == 0 {
        return format!("#{}", elements.len());
    }
    let index = rng.i64(-3..3);
    *path += &format!("[{index}]");
    let element = elements.get((if index < 0 { index + elements.len() as i64 } else { index }) as usize);
    element.map_or("?".into(), |element| random_path(rng, element, kind, path))
}

#[test]
fn random_and_merged_messages_read_as_prost_reflect_reads_them() {
    let (layout, root, mut rng) = (layout(TREE), proto(TREE).1, Rng::with_seed(1));
    for _ in 0..300 {
        // End to end, messages merge: the last number wins, lists grow, and a oneof keeps its last member.
        let data: Vec<u8> =
            (0..rng.usize(1..4)).flat_map(|_| random_message(&mut rng, &root, 0).encode_to_vec()).collect();
        let decoded = Value::Message(DynamicMessage::decode(root.clone(), &data[..]).unwrap());
        let (mut wanted, mut expected) = (String::new(), Vec::new());
        for _ in 0..rng.usize(1..40) {
            wanted.push(' ');
            expected.push(random_path(&mut rng, &decoded, &Kind::Message(root.clone()), &mut wanted));
        }
        assert_eq!(read(&layout, &wanted, &data).unwrap(), expected.join(" "), "{wanted}");
    }
}
