use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;

use backtrail_engine::config::{ClipSettings, Config};
use backtrail_engine::contract::{
    BINDINGS_TOPIC, Binding, INCIDENTS_TOPIC, Incident, LOG_TOPIC, OUTCOMES_TOPIC, Origin, Outcome, ReportedOutcome,
};
use backtrail_engine::message::Channel;
use backtrail_io::clip::{Annotations, EXCERPTS_TOPIC, PLOT_TOPIC, Window, cut, is_latched};
use backtrail_io::{ClipOrigin, Error, Piece};
use prost::Message as _;
use tempfile::TempDir;

use crate::recordings::*;

const START_NS: i64 = UNIX_NS + 10 * S;
const OUTCOME_NS: i64 = UNIX_NS + 11 * S;
const END_NS: i64 = UNIX_NS + 12 * S;

static EVERY_TOPIC: LazyLock<ClipSettings> = LazyLock::new(ClipSettings::default);

fn window() -> Window<'static> {
    let (episode, carry) = Default::default();
    Window {
        start_ns: START_NS,
        end_ns: END_NS,
        episode,
        clock_jumps: 0,
        settings: &EVERY_TOPIC,
        carry,
        carry_before_ns: 0,
    }
}

fn annotations() -> Annotations {
    let incident = Incident {
        id: "abc".into(),
        outcome: Some(Outcome { time_ns: OUTCOME_NS, ..Outcome::default() }),
        bindings: vec![Binding { time_ns: UNIX_NS, reasons: vec!["It sped up.".into()], ..Binding::default() }],
        origin: Some(Origin { fingerprint: "f00".into(), episode: "7".into(), start_ns: UNIX_NS, ..Origin::default() }),
        ..Incident::default()
    };
    Annotations {
        incident,
        config: "robot_id = \"r\"".into(),
        reported: None,
        summary: "A bump.".into(),
        excerpt: Default::default(),
    }
}

fn cut_to(out: &Path, source: &mut Pieces, window: &Window, annotations: &Annotations) -> Result<u64, Error> {
    cut(source, &OPTIONS, window, annotations, out, &mut |_| ControlFlow::Continue(())).map(|cut| cut.messages)
}

fn clip(mut source: Pieces, window: &Window, annotations: &Annotations) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    let out = folder.path().join("clip.mcap");
    cut_to(&out, &mut source, window, annotations).unwrap();
    std::fs::read(out).unwrap()
}

fn read(bytes: &[u8], keep: impl Fn(&str) -> bool) -> Vec<Row> {
    let messages = mcap::MessageStream::new(bytes).unwrap().map(Result::unwrap);
    let rows: Vec<_> =
        messages.map(|message| row(&message.channel.topic, message.log_time as i64, message.data)).collect();
    assert!(rows.is_sorted_by_key(|row| row.time_ns));
    rows.into_iter().filter(|row| keep(&row.topic)).collect()
}

fn recorded(pieces: Vec<Piece>, window: &Window) -> Vec<Row> {
    read(&clip(Pieces::new(pieces), window, &annotations()), |topic| !topic.starts_with("/backtrail"))
}

fn header_profile(bytes: &[u8]) -> String {
    let first = mcap::read::LinearReader::new(bytes).unwrap().next().unwrap().unwrap();
    let mcap::records::Record::Header(header) = first else { panic!("no header") };
    header.profile
}

#[test]
fn a_clip_holds_the_window_byte_for_byte_whatever_the_order_of_the_source() {
    let mut rows = steady(2000);
    for _ in ["streaming", "sorting"] {
        let bytes = clip(Pieces::files(&[&mcap_bytes(&rows, chunked(None, 5000))]), &window(), &annotations());
        assert_eq!(read(&bytes, |topic| topic == "/a"), steady(2000)[1000..=1200]);
        let first = mcap::MessageStream::new(&bytes).unwrap().next().unwrap().unwrap();
        assert_eq!((first.publish_time, &first.channel.metadata), (first.log_time - 7, &channel("/a").metadata));
        assert_eq!(first.channel.schema.as_ref().unwrap().data, channel("/a").schema);
        let summary = mcap::Summary::read(&bytes).unwrap().unwrap();
        assert_eq!((&*summary.chunk_indexes[0].compression, &*header_profile(&bytes)), ("zstd", "ros2"));
        let config = mcap::read::attachment(&bytes, &summary.attachment_indexes[0]).unwrap();
        assert_eq!((&*config.name, &*config.data), ("robot.toml", annotations().config.as_bytes()));
        rows.reverse();
    }
}

#[test]
fn mixed_encodings_claim_no_profile() {
    let json = Channel { topic: "/json".into(), message_encoding: "json".into(), ..Channel::default() };
    let pieces = [batches(&steady(2000), 100), vec![Piece::Channel(9, json)]].concat();
    assert_eq!(header_profile(&clip(Pieces::new(pieces), &window(), &annotations())), "");
}

#[test]
fn annotations_lie_in_the_window_and_are_replaced_when_a_clip_is_cut_again() {
    let reported = ReportedOutcome { time_ns: OUTCOME_NS, kind: "collision".into(), ..ReportedOutcome::default() };
    let annotations = Annotations { reported: Some(reported.clone()), ..annotations() };
    let first = clip(Pieces::new(batches(&steady(2000), 100)), &window(), &annotations);
    let notes = read(&first, |topic| topic != "/a" && topic != PLOT_TOPIC);
    let places: Vec<_> = notes.iter().map(|note| (&*note.topic, note.time_ns)).collect();
    let at_outcome = [OUTCOMES_TOPIC, EXCERPTS_TOPIC, INCIDENTS_TOPIC, LOG_TOPIC].map(|topic| (topic, OUTCOME_NS));
    let at_start = [BINDINGS_TOPIC, LOG_TOPIC, EXCERPTS_TOPIC, INCIDENTS_TOPIC].map(|topic| (topic, START_NS));
    assert_eq!(places, [at_start, at_outcome].concat());
    assert_eq!(ReportedOutcome::decode(&notes[4].data[..]).unwrap(), reported);
    assert_eq!(Incident::decode(&notes[6].data[..]).unwrap(), annotations.incident);
    let text = |note: &Row| serde_json::from_slice::<serde_json::Value>(&note.data).unwrap()["message"].clone();
    assert_eq!([text(&notes[1]), text(&notes[7])], ["It sped up.", "A bump."]);

    let heard = hear_file(&first).unwrap();
    assert_eq!(heard.origin, Some(ClipOrigin { fingerprint: "f00".into(), episode: "7".into(), start_ns: UNIX_NS }));
    assert_eq!(heard.text(), "");
    let second = clip(Pieces::files(&[&first]), &window(), &annotations);
    assert_eq!(read(&second, |_| true), read(&first, |_| true));
}

#[test]
fn latched_topics_keep_their_earlier_messages_at_the_clips_start() {
    let rows = [
        row("/tf_static", 0, "arm"),
        row("/robot_description", UNIX_NS, "old"),
        row("/tf_static", UNIX_NS + 1, "base"),
        row("/tf_static", UNIX_NS + 2, "base"),
        row("/robot_description", 0, "new"),
        row("/other", START_NS + 1, "left out"),
        row("/a", START_NS + 2, "chosen"),
        row("/robot_description", END_NS + 1, "later"),
    ];
    let kept = [("/tf_static", "arm"), ("/tf_static", "base"), ("/robot_description", "new")];
    let expected = [&kept.map(|(topic, data)| row(topic, START_NS, data))[..], &rows[6..7]].concat();
    let config = Config::parse("[clip]\ntopics = ['/a']", "robot.toml").unwrap();
    assert_eq!(recorded(batches(&rows, 100), &Window { settings: &config.clip, ..window() }), expected);
}

#[test]
fn a_flood_of_static_transforms_keeps_the_first_and_the_last() {
    let rows: Vec<_> = (0..3000).map(|n| row("/tf_static", UNIX_NS + n, format!("{n}"))).collect();
    let kept = recorded(batches(&rows, 100), &window());
    assert_eq!((kept.len(), &*kept[0].data, &*kept[1023].data), (1024, &b"0"[..], &b"2999"[..]));
}

#[test]
fn latching_is_read_from_the_metadata_of_both_ros_versions() {
    let cases = [
        ("offered_qos_profiles", "- history: 3\n  durability: 1\n", true),
        ("offered_qos_profiles", "- durability: volatile\n- durability: transient_local", true),
        ("offered_qos_profiles", "- reliability: 1\n  durability: 2\n", false),
        ("latching", "1", true),
        ("latching", "0", false),
    ];
    for (key, value, latched) in cases {
        assert_eq!(is_latched(&Channel { metadata: [(key.into(), value.into())].into(), ..channel("/map") }), latched);
    }
}

#[test]
fn a_carried_topic_keeps_its_last_message_only_when_it_is_quiet_early_in_the_window() {
    let rows = [
        row("/quiet", UNIX_NS, "older"),
        row("/quiet", UNIX_NS + 1, "in force"),
        row("/busy", UNIX_NS + 2, "replaced"),
        row("/busy", OUTCOME_NS - 1, "early"),
        row("/quiet", OUTCOME_NS, "late"),
    ];
    let window = Window { carry: vec!["/quiet".into(), "/busy".into()], carry_before_ns: OUTCOME_NS, ..window() };
    assert_eq!(recorded(batches(&rows, 100), &window), [&[row("/quiet", START_NS, "in force")], &rows[3..]].concat());
}

#[test]
fn the_window_belongs_to_one_stretch_of_one_episode() {
    let run = |name: &str| steady(1500).into_iter().map(|at| row("/a", at.time_ns, name)).collect::<Vec<_>>();
    let episode = |name: &str| vec![Piece::Episode { name: name.into(), task: String::new() }];
    let second = [run("before"), vec![row("/tf_static", UNIX_NS + 15 * S, "tf")], run("wanted"), run("after")].concat();
    let pieces = [episode("0"), batches(&run("other"), 100), episode("1"), batches(&second, 100)].concat();
    let rows = recorded(pieces, &Window { episode: "1".into(), clock_jumps: 1, ..window() });
    assert_eq!(rows, [&[row("/tf_static", START_NS, "tf")], &run("wanted")[1000..=1200]].concat());
}

#[test]
fn a_clip_appears_whole_or_not_at_all_and_never_replaces_its_source() {
    let bytes = mcap_bytes(&steady(2000), chunked(None, 5000));
    let (mut source, folder) = (Pieces::files(&[&bytes]), TempDir::new().unwrap());
    let (out, own) = (folder.path().join("clip.mcap"), source.path(0));
    let mut stop_last = |share| if share < 1.0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    assert!(matches!(cut(&mut source, &OPTIONS, &window(), &annotations(), &out, &mut stop_last), Err(Error::Stopped)));
    assert!(matches!(cut_to(&out.join("no/folder"), &mut source, &window(), &annotations()), Err(Error::Write { .. })));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    assert!(cut_to(&own, &mut source, &window(), &annotations()).is_err());
    assert!(std::fs::read(&own).unwrap() == bytes);

    assert_eq!(cut_to(&out, &mut source, &window(), &annotations()).unwrap(), 201);
    assert_eq!(out.metadata().unwrap().permissions(), own.metadata().unwrap().permissions());
}
