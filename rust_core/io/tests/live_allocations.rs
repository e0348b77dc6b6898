//! No allocation per message, from the bridge's socket to the ring and the rules.
#![allow(clippy::unwrap_used, clippy::result_large_err)]

use std::{net::TcpListener, sync::Arc, thread};

use backtrail_engine::{config::Config, engine::Context};
use backtrail_io::{
    bridge::{Address, Connection},
    live::{Session, Settings},
};
use counting::allocator_calls;
use serde_json::json;
use tungstenite::{
    Message,
    handshake::server::{Request, Response},
};

#[path = "../../engine/tests/counting/mod.rs"]
mod counting;

const CONFIG: &str = r#"
decisions = [{ topic = "/cmd_vel" }, { topic = "/mode" }]
signals = [{ topic = "/odom" }]
outcomes = [
  { topic = "/estop", outcome_kind = "e_stop" },
  { topic = "/mode", outcome_kind = "fault", when = 'contains(data, "fault") and prev(data) != data' },
  { topic = "/cmd_vel", outcome_kind = "speeding", when = "linear.x > 0.5", for = "10s" },
  { preset = "stall" },
  { preset = "dropout", topic = "/odom" },
]
[clip]
max_memory = "2MB"
"#;
const TWIST: &str =
    "Vector3 linear\nVector3 angular\n====\nMSG: geometry_msgs/Vector3\nfloat64 x\nfloat64 y\nfloat64 z";
const CHANNELS: [(&str, &str, &str); 6] = [
    ("/cmd_vel", "geometry_msgs/msg/Twist", TWIST),
    ("/odom", "geometry_msgs/msg/Twist", TWIST),
    ("/estop", "std_msgs/msg/Bool", "bool data"),
    ("/mode", "std_msgs/msg/String", "string data"),
    ("/tf_static", "std_msgs/msg/Bool", "bool data"),
    ("/camera", "acme/msg/Picture", "uint8[] data"),
];
/// Of 50 ms each. The histories reach their full size in the first lot, and the ring has wrapped many times.
const WARM_STEPS: u64 = 9_000;
const COUNTED_STEPS: u64 = 4_000;

fn payload(channel: usize, step: u64) -> Vec<u8> {
    let speed = 0.5 + 0.3 * (step as f64 / 10.0).sin();
    let body = match channel {
        0 | 1 => [speed, 0.0, 0.0, 0.0, 0.0, 0.1].map(f64::to_le_bytes).concat(),
        3 => [&5u32.to_le_bytes()[..], if step % 40 < 20 { b"dock\0" } else { b"roam\0" }].concat(),
        5 => vec![0; if step.is_multiple_of(50) { 150_000 } else { 4 }],
        _ => vec![0],
    };
    [&[0, 1, 0, 0][..], &body].concat()
}

/// Plays a lot of steps each time that it is told to.
fn bridge(listener: &TcpListener, lots: &crossbeam_channel::Receiver<std::ops::Range<u64>>) {
    let choose = |_: &Request, mut response: Response| {
        response.headers_mut().insert("Sec-WebSocket-Protocol", "foxglove.sdk.v1".parse().unwrap());
        Ok(response)
    };
    let mut socket = tungstenite::accept_hdr(listener.accept().unwrap().0, choose).unwrap();
    let channels = CHANNELS.iter().zip(0..).map(|((topic, name, schema), id)| {
        json!({"id": id, "topic": topic, "encoding": "cdr", "schemaName": name, "schema": schema})
    });
    socket
        .send(Message::text(json!({"op": "advertise", "channels": channels.collect::<Vec<_>>()}).to_string()))
        .unwrap();
    let asked = std::iter::repeat_with(|| socket.read().unwrap()).find(Message::is_text).unwrap();
    let asked: serde_json::Value = serde_json::from_str(asked.to_text().unwrap()).unwrap();
    for step in lots.iter().flatten() {
        for subscription in asked["subscriptions"].as_array().unwrap() {
            let (id, channel) =
                (subscription["id"].as_u64().unwrap() as u32, subscription["channelId"].as_u64().unwrap());
            let time_ns = 1_780_000_000_000_000_000 + step * 50_000_000;
            let frame =
                [&[1][..], &id.to_le_bytes(), &time_ns.to_le_bytes(), &payload(channel as usize, step)].concat();
            socket.send(Message::binary(frame)).unwrap();
        }
    }
}

#[test]
fn a_message_allocates_nothing_between_the_socket_and_the_rules() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = Address::parse(&listener.local_addr().unwrap().to_string()).unwrap();
    let (play, lots) = crossbeam_channel::unbounded();
    let bridge = thread::spawn(move || bridge(&listener, &lots));
    let (mut session, _writer) = Session::new(Settings {
        config: Arc::new(Config::parse(CONFIG, "robot.toml").unwrap()),
        config_text: String::new(),
        context: Context::default(),
        clips: "unused".into(),
        bridge: Some(address.clone()),
        complete: Box::new(|channel| channel),
    })
    .unwrap();
    let mut connection = Connection::open(&address).unwrap();
    session.connected(&connection.subprotocol);

    let mut listen = |steps: std::ops::Range<u64>| {
        play.send(steps.clone()).unwrap();
        let mut calls = 0;
        while session.status().counters.unwrap().messages < steps.end * CHANNELS.len() as u64 {
            calls += allocator_calls(|| {
                session.drain(&mut connection).unwrap();
                session.tick();
            });
        }
        calls
    };
    assert!(listen(0..WARM_STEPS) > 0, "the allocator is not being counted");
    assert_eq!(listen(WARM_STEPS..WARM_STEPS + COUNTED_STEPS), 0);

    let status = session.status();
    assert_eq!((status.counters.unwrap().incidents, status.counters.unwrap().malformed), (0, 0));
    let troubled: Vec<_> =
        status.topics.iter().filter(|topic| !topic.problems.is_empty()).map(|topic| &topic.topic).collect();
    assert_eq!(troubled, ["/camera"], "every rule was decided, and only the camera was overwritten");
    drop(play);
    bridge.join().unwrap();
}
