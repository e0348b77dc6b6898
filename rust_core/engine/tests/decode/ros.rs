use backtrail_engine::decode::{Layout, Malformed, Undecodable};

use crate::samples::*;

fn refusal(text: &str) -> String {
    match Layout::new(&ros_channel("cdr", text)) {
        Err(Undecodable::BadDefinition(cause)) => cause,
        other => panic!("not refused: {other:?}"),
    }
}

#[test]
fn one_message_reads_alike_in_ros1_and_both_byte_orders_of_cdr() {
    for (encoding, packer) in [("ros1", Packer::ros1()), ("cdr", Packer::cdr(0)), ("cdr", Packer::cdr(1))] {
        let found = read(&ros(encoding, ROUTE), ROUTE_PATHS, route(packer));
        assert_eq!(found.unwrap(), "3 #2 'dock','' -1.5 1,-2,3 ? 8.0 'caf\u{fffd}'");
    }
}

#[test]
fn paths_may_repeat_overlap_and_miss() {
    let wanted =
        "mode mode header stops[0] stops[-2].x stops[-3].x stops[2].ids[:] stops[1].ids[:] nope gain[2] gain gain[:]";
    let found = read(&ros("cdr", ROUTE), wanted, route(Packer::cdr(1)));
    assert_eq!(found.unwrap(), "3 3 {} {} 0.5 ? ?  ? ? #2 7.0,8.0");
}

#[test]
fn xcdr2_aligns_to_four_and_puts_a_size_before_lists_of_strings() {
    let layout = ros("cdr", "uint8 a;float64 b;string[] names;int16[] ids;wstring w;uint8 z");
    for kind in [0x06, 0x07, 0x10, 0x11] {
        let packer = Packer::cdr(kind).int(1, 1).floats(&[2.0]).ints(4, &[10, 1]).text("n").int(4, 1).int(2, 4);
        let data = packer.int(4, 2).int(2, 0xe9).int(1, 9);
        assert_eq!(read(&layout, "b names[:] ids[0] w z", data).unwrap(), "2.0 'n' 4 'é' 9");
    }
}

#[test]
fn parameter_lists_and_delimited_cdr_are_malformed() {
    for kind in [0x02, 0x03, 0x08, 0x09, 0x0b] {
        assert_eq!(read(&ros("cdr", "uint8 a"), "a", [0, kind, 0, 0, 1, 0, 0, 0]), Err(Malformed));
    }
}

#[test]
fn an_empty_struct_takes_one_byte_in_cdr_and_none_in_ros1() {
    let text = "std_msgs/Empty gap;std_msgs/Empty[2] gaps;uint8 a|std_msgs/Empty";
    assert_eq!(read(&ros("cdr", text), "a", [0, 1, 0, 0, 0, 0, 0, 7]).unwrap(), "7");
    assert_eq!(read(&ros("ros1", text), "a", [7]).unwrap(), "7");
}

#[test]
fn the_empty_type_needs_no_definition() {
    let layout = Layout::new(&channel("cdr", "std_msgs/msg/Empty", "")).unwrap();
    assert_eq!(layout.only_bool(), None);
    assert_eq!(layout.scalars(&[]).read(&[0, 1, 0, 0, 0], &mut Default::default()), Ok(&[][..]));
}

#[test]
fn constants_defaults_bounds_comments_and_crlf_do_not_move_fields() {
    let text = "\u{feff}# a = b\r\nuint8 A=1\r\nstring B = \"x # y\"\r\n\tstring<=5  s \"a=b\" # c\r\n\
        int8[<=3] v [1, 2]\r\nstring<=2[<=2] w\r\nbool last true";
    let data = Packer::cdr(1).text("ab").int(4, 1).int(1, -1).int(4, 0).int(1, 2).ints(1, &[0, 0, 0]);
    assert_eq!(read(&ros("cdr", text), "s v[:] w last A", data).unwrap(), "'ab' -1 #0 1 ?");
}

#[test]
fn a_name_is_resolved_within_the_referring_package() {
    let text = "other/Outer outer;Value mine|other/msg/Outer;Value theirs|other/Value;uint8 v|pkg/msg/Value;int16 v";
    let data = Packer::cdr(1).int(1, 200).int(2, -300);
    assert_eq!(read(&ros("cdr", text), "outer.theirs.v mine.v", data).unwrap(), "200 -300");
    assert_eq!(refusal("Value v|other/Value;uint8 v"), "line 1: the type \"pkg/Value\" is not defined");
}

#[test]
fn the_parts_of_an_action_find_each_other() {
    let text = "Go_Feedback feedback\n===\nMSG: pkg/action/Go_Feedback\nuint8 left";
    let layout = Layout::new(&channel("cdr", "pkg/action/Go_FeedbackMessage", text)).unwrap();
    assert_eq!(read(&layout, "feedback.left", [0, 1, 0, 0, 4]).unwrap(), "4");
}

#[test]
fn times_are_built_in_and_answer_to_every_spelling() {
    let data = Packer::ros1().ints(4, &[4_000_000_000, 2, -3, 4]);
    let found = read(&ros("ros1", "time t;duration d"), "t.sec t.secs t.nsec t.nsecs t.nanosec d.secs", data);
    assert_eq!(found.unwrap(), "4000000000 4000000000 2 2 2 -3");
    let layout = ros("cdr", "builtin_interfaces/Time t;builtin_interfaces/msg/Duration d");
    assert_eq!(read(&layout, "t.nsec d.sec", Packer::cdr(0).ints(4, &[1, 2, -3, 4])).unwrap(), "2 -3");
}

#[test]
fn byte_is_signed_only_in_ros1() {
    assert_eq!(read(&ros("ros1", "byte b;char c"), "b c", [255, 255]).unwrap(), "-1 255");
    assert_eq!(read(&ros("cdr", "byte b;char c"), "b c", [0, 1, 0, 0, 255, 255]).unwrap(), "255 255");
}

#[test]
fn wide_text_has_four_bytes_for_each_unit() {
    for kind in [0, 1] {
        let data = Packer::cdr(kind).ints(4, &[4, 0x41, 0xd83e, 0xdd16, 0x1f916]).int(1, 5);
        assert_eq!(read(&ros("cdr", "wstring w;uint8 z"), "w z", data).unwrap(), "'A🤖🤖' 5");
    }
}

#[test]
fn elements_of_a_fixed_size_are_found_whatever_pads_the_first() {
    let layout = ros("cdr", "uint8 lead;Cell[3] cells;uint8 tail|pkg/Cell;uint8 a;float64 b;uint16 c");
    let cells = (1..=3).fold(Packer::cdr(1).int(1, 0), |packer, n| packer.int(1, n).floats(&[n as f64]).int(2, -n));
    let data = cells.int(1, 9);
    assert_eq!(read(&layout, "cells[2].b cells[-2].c cells[:].a", &data).unwrap(), "3.0 65534 1,2,3");
    assert_eq!(read(&layout, "tail", &data).unwrap(), "9");
}

#[test]
fn reading_stops_after_the_last_wanted_field() {
    let (layout, data) = (ros("ros1", "uint8 a;uint32 b"), [1, 2, 3]);
    assert_eq!(read(&layout, "a", data).unwrap(), "1");
    assert_eq!(read(&layout, "a b", data), Err(Malformed));
}

#[test]
fn a_count_past_the_payload_is_malformed() {
    for text in ["uint8[] v", "string[] v", "string v", "Big[] v|pkg/Big;float64[4000000000] x"] {
        assert_eq!(read(&ros("ros1", text), "v", [255, 255, 255, 255, 0, 0, 0, 0]), Err(Malformed), "{text}");
    }
}

#[test]
fn billions_of_empty_elements_are_counted_but_not_walked() {
    let layout = ros("ros1", "Nothing[] v;uint8 z|pkg/Nothing;string[0] none");
    assert_eq!(read(&layout, "v v[-1] z", [255, 255, 255, 255, 7]).unwrap(), "#4294967295 {} 7");
    assert_eq!(read(&layout, "v[:]", [255, 255, 255, 255, 7]), Err(Malformed));
    assert_eq!(read(&layout, "v[:]", [2, 0, 0, 0, 7]).unwrap(), "{},{}");
}

#[test]
fn a_bad_definition_is_refused_with_its_line() {
    assert_eq!(refusal("uint8 a;;float64"), "line 3: expected a type and a name, found \"float64\"");
    assert_eq!(refusal("uint8[x] a"), "line 1: \"uint8[x]\" has no valid size");
    assert_eq!(refusal("uint8 a;int8 a"), "line 2: there are two fields named \"a\"");
    assert_eq!(refusal("A a|pkg/A;Root[] again"), "line 4: the type \"pkg/Root\" contains itself");
    assert!(refusal("uint8 goal;---;uint8 result").starts_with("line 2: `---` belongs to a service"));
}

#[test]
fn definitions_that_nest_or_grow_without_bound_are_refused() {
    let chain = |levels: usize, fields: &str| {
        let sections: String =
            (0..levels).map(|n| format!("|pkg/T{n};{}", fields.replace('T', &format!("T{}", n + 1)))).collect();
        format!("T0 a{sections}|pkg/T{levels};string s")
    };
    assert!(refusal(&chain(5000, "T a")).ends_with("nested more than 64 deep"));
    assert!(refusal(&chain(40, "T a;T b")).ends_with("expands to more than 100000 fields"));
    let deepest = format!("a{}.s", ".a[0]".repeat(62));
    assert_eq!(read(&ros("ros1", &chain(62, "T[1] a")), &deepest, b"\x01\0\0\0x").unwrap(), "'x'");
}
