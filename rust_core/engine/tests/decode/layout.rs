use backtrail_engine::decode::{Kind, Layout, Undecodable};
use backtrail_engine::message::BOOKKEEPING_KEY;

use crate::samples::*;

#[test]
fn a_channel_that_cannot_be_decoded_says_why() {
    let mut idl = channel("cdr", "pkg/msg/T", "module pkg {};");
    idl.schema_encoding = "ros2idl".into();
    for channel in [idl, channel("cdr", "pkg/msg/T", ""), channel("ros1", "pkg/T", "\n"), channel("protobuf", "T", "")]
    {
        assert_eq!(Layout::new(&channel).unwrap_err(), Undecodable::NoDefinition);
    }
    assert_eq!(Layout::new(&channel("cbor", "", "")).unwrap_err(), Undecodable::UnknownEncoding("cbor".into()));
}

#[test]
fn each_path_has_the_kind_of_its_field() {
    let layout = ros("cdr", ROUTE);
    let kinds: Vec<_> =
        paths("header mode stops stops[9].name gain[-2]").iter().map(|path| layout.kind(path)).collect();
    assert_eq!(kinds, [Kind::Message, Kind::Integer, Kind::List, Kind::Text, Kind::Float].map(Ok));
}

#[test]
fn a_wrong_path_is_answered_with_the_nearest_field() {
    let layout = ros(
        "cdr",
        "Header header;Twist twist;Stop[] stops;uint8[16] uuid|pkg/Twist;V linear;V angular\
        |pkg/V;float64 x;float64 y|pkg/Stop;string name;V position",
    );
    for (wrong, meant) in [
        ("linear.x", "twist.linear.x"),
        ("twist.twist.angular.y", "twist.angular.y"),
        ("twist.linaer.y", "twist.linear.y"),
        ("twist.lin", "twist.linear"),
        ("stops.name", "stops[:].name"),
        ("stops[2].postion.x", "stops[2].position.x"),
        ("twist[0].linear", "twist.linear"),
        ("uuid[16]", "uuid[15]"),
        ("stop", "stops"),
    ] {
        assert_eq!(layout.kind(&path(wrong)).unwrap_err().nearest.unwrap(), meant);
    }
    assert_eq!(layout.kind(&path("twist.lin.x")).unwrap_err().known, ["linear", "angular"]);
}

#[test]
fn a_recursive_type_has_paths_of_any_reasonable_depth() {
    let layout = Layout::new(&proto(TREE).0).unwrap();
    assert_eq!(layout.kind(&path(&format!("{}mode", "next.".repeat(60)))), Ok(Kind::Enum));
    assert_eq!(layout.kind(&path("next.mdoe")).unwrap_err().nearest.unwrap(), "next.mode");
    assert_eq!(read(&layout, &format!("{}mode", "next.".repeat(50_000)), []).unwrap(), "?");
}

#[test]
fn the_only_bool_ignores_constants_and_bookkeeping() {
    assert_eq!(ros("cdr", "bool ON=1;bool data").only_bool(), Some(path("data")));
    for text in ["bool a;bool b", "uint8 data", "bool[1] data"] {
        assert_eq!(ros("cdr", text).only_bool(), None);
    }
    let mut table = channel("json", "", "");
    table.metadata.insert(BOOKKEEPING_KEY.into(), r#"["t"]"#.into());
    let mut layout = Layout::new(&table).unwrap();
    layout.learn(br#"{"t": 1.5, "stop": false}"#);
    assert_eq!(layout.only_bool(), Some(path("stop")));
}

#[test]
fn the_stamp_is_a_time_in_the_header_or_at_the_top() {
    let stamp = |layout: Layout| layout.stamp().map(|parts| format!("{} {}", parts[0], parts[1]));
    assert_eq!(stamp(ros("cdr", ROUTE)).unwrap(), "header.stamp.sec header.stamp.nanosec");
    assert_eq!(stamp(ros("ros1", "time stamp")).unwrap(), "stamp.sec stamp.nsec");
    assert_eq!(stamp(Layout::new(&proto(TREE).0).unwrap()).unwrap(), "timestamp.seconds timestamp.nanos");
    assert_eq!(stamp(ros("cdr", "uint64 timestamp")), None);
    assert_eq!(stamp(ros("ros1", "duration stamp")), None);
}
