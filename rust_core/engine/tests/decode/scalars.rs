use backtrail_engine::decode::{Kind, Labels, Layout, Scalars};
use backtrail_engine::message::BOOKKEEPING_KEY;

use crate::samples::*;

fn names(scalars: &Scalars) -> Vec<&str> {
    scalars.columns().iter().map(|column| column.name.as_str()).collect()
}

fn columns(text: &str, only: &str) -> String {
    names(&ros("ros1", text).scalars(&paths(only))).join(" ")
}

/// The cells that are not NaN, as `name=value`.
fn row(scalars: &mut Scalars, data: impl AsRef<[u8]>) -> String {
    let mut labels = Labels::default();
    let cells = scalars.read(data.as_ref(), &mut labels).unwrap().to_vec();
    assert_eq!(cells.len(), scalars.columns().len());
    let shown =
        scalars.columns().iter().zip(cells).filter(|(_, cell)| !cell.is_nan()).map(|(column, cell)| {
            match column.kind {
                Kind::Text | Kind::Enum => format!("{}={}", column.name, labels.text(cell).unwrap()),
                _ => format!("{}={cell}", column.name),
            }
        });
    shown.collect::<Vec<_>>().join(" ")
}

const CLUTTERED: &str = "Header header;string child_frame_id;uint64 timestamp;time began;duration age;uint8[3] _padding0;\
    float64[2] pose_covariance;std_msgs/MultiArrayLayout layout;uint32 seq;float64[65] grid;uint8[] data;bool ok\
    |std_msgs/MultiArrayLayout;uint32 data_offset";

#[test]
fn what_only_counts_or_times_messages_is_left_out() {
    assert_eq!(columns(CLUTTERED, ""), "seq data.length ok");
    let mut channel = ros_channel("cdr", "uint32 row;float32 x");
    channel.metadata.insert(BOOKKEEPING_KEY.into(), r#"["row"]"#.into());
    assert_eq!(names(&Layout::new(&channel).unwrap().scalars(&[])), ["x"]);
}

#[test]
fn a_named_path_wins_over_the_exclusions() {
    let found =
        columns(CLUTTERED, "data[100] pose_covariance began.secs header.seq timestamp header.seq nope grid[65]");
    assert_eq!(found, "header.seq timestamp began.sec pose_covariance[0] pose_covariance[1] data[100]");
    assert_eq!(columns(CLUTTERED, "grid").split(' ').count(), 65);
    assert_eq!(columns(CLUTTERED, "header"), "");
    assert_eq!(columns(ROUTE, "stops[:].x"), "stops[0].x stops[1].x stops[2].x stops[-1].x");
}

#[test]
fn a_list_of_messages_gives_its_length_and_its_first_and_last_elements() {
    let found = row(&mut ros("cdr", ROUTE).scalars(&[]), route(Packer::cdr(0)));
    let expected = "mode=3 stops.length=2 stops[0].name=dock stops[0].ids.length=3 stops[0].ids[0]=1 stops[0].ids[1]=-2 \
        stops[0].ids[2]=3 stops[0].x=0.5 stops[1].name= stops[1].ids.length=0 stops[1].x=-1.5 \
        stops[-1].name= stops[-1].ids.length=0 stops[-1].x=-1.5 gain[0]=7 gain[1]=8 note=caf\u{fffd}";
    assert_eq!(found, expected);
}

#[test]
fn a_long_list_gives_only_its_length_unless_it_is_named() {
    let layout = ros("ros1", "int16[] v");
    let list = |count: usize| Packer::ros1().int(4, count as i64).ints(2, &vec![1; count]);
    let mut scalars = layout.scalars(&[]);
    assert!(row(&mut scalars, list(64)).ends_with("v[63]=1"));
    assert_eq!(row(&mut scalars, list(65)), "v.length=65");
    assert!(row(&mut layout.scalars(&paths("v")), list(65)).ends_with("v[63]=1"));
}

#[test]
fn lists_share_the_columns_that_plain_fields_leave() {
    let found = columns(
        "string[] name;float64[] position;float64[] velocity;float64[] effort;P last|pkg/P;bool a;bool b;bool c;bool d",
        "",
    );
    assert_eq!(found.split(' ').count(), 256);
    // 256 columns, less four lengths and four plain fields, shared by four lists.
    for list in ["name[", "position[", "velocity[", "effort["] {
        assert_eq!(found.matches(list).count(), 62);
    }
    assert!(found.ends_with("effort[61] last.a last.b last.c last.d"));
}

#[test]
fn a_recursive_protobuf_type_has_columns_in_declaration_order() {
    let (channel, root) =
        proto(r#"syntax = "proto3"; enum E { A = 0; B = 1; } message Root { E e = 9; Root next = 1; bytes y = 2; }"#);
    let found = row(&mut Layout::new(&channel).unwrap().scalars(&[]), proto_message(&root, r#"{"e": 1, "y": "AQI="}"#));
    assert_eq!(found, "e=B next.e=A next.y.length=0 y.length=2");
}

#[test]
fn json_columns_are_appended_as_keys_appear() {
    let mut scalars = json("").scalars(&[]);
    assert_eq!(
        row(&mut scalars, r#"{"z": 1, "timestamp": 5, "obs.state": [1], "m": null}"#),
        "z=1 obs.state.length=1 obs.state[0]=1"
    );
    assert_eq!(
        row(&mut scalars, r#"{"m": "go", "obs.state": [2, 3], "z": 0.5}"#),
        "z=0.5 obs.state.length=2 obs.state[0]=2 obs.state[1]=3 m=go"
    );
    assert_eq!(row(&mut scalars, r#"{"m": 3, "z": "n/a", "obs.state": 4}"#), "m=3");
    assert_eq!(scalars.columns()[0].kind, Kind::Float);
}

#[test]
fn json_columns_narrow_to_paths_that_are_not_yet_seen() {
    let mut scalars = json("").scalars(&paths("obs timestamp"));
    assert_eq!(row(&mut scalars, r#"{"a": 1, "obs.x": 2, "obs.stamp": 9, "timestamp": 3}"#), "obs.x=2 timestamp=3");
}

#[test]
fn json_lists_leave_room_for_a_late_key_and_columns_stop_at_the_limit() {
    let mut scalars = json("").scalars(&[]);
    let list = format!("{:?}", [1; 60]);
    row(&mut scalars, format!(r#"{{"a": {list}, "b": {list}, "c": {list}, "d": {list}, "e": {list}}}"#));
    assert_eq!(row(&mut scalars, r#"{"error": true}"#), "error=1");
    (0..300).for_each(|n| drop(row(&mut scalars, format!(r#"{{"k{n}": 1}}"#))));
    assert_eq!(scalars.columns().len(), 256);
}

#[test]
fn labels_tell_long_texts_apart_and_forget_the_oldest() {
    let mut labels = Labels::default();
    let long = "é".repeat(300);
    let (first, second) = (labels.code(&format!("{long}a")), labels.code(&format!("{long}b")));
    assert_ne!(first, second);
    assert_eq!(labels.text(first), Some(&long[..400]));
    let steady = labels.code("steady");
    let mut codes = std::collections::HashSet::new();
    for n in 0..20_000 {
        let code = labels.code(&n.to_string());
        assert!(code.fract() == 0.0 && code < 2f64.powi(52) && codes.insert(code as u64));
        assert!(n % 1000 != 0 || labels.code("steady") == steady);
    }
    assert_eq!([first, steady, f64::NAN].map(|code| labels.text(code)), [None, Some("steady"), None]);
    assert_eq!(Labels::default().code("steady"), steady);
}
