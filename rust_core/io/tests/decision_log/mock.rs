//! A stand-in for the sidecar's `POST /v1/push`, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{thread, time::Duration, time::Instant};

use backtrail_engine::contract::{PushRequest, PushResponse};
use backtrail_io::decision_log::{Options, Step};
use prost::Message;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub enum Reply {
    Take,
    /// Reads the batch, and closes the connection without a word.
    HangUp,
    Status(u16, &'static str),
    DropOne(&'static str),
}

#[derive(Clone)]
pub struct Request {
    pub connection: usize,
    /// In lower case.
    pub head: String,
    pub batch: PushRequest,
    pub taken: bool,
}

pub struct Mock {
    url: String,
    state: Arc<Mutex<(Reply, Vec<Request>)>>,
}

impl Mock {
    pub fn taking() -> Self {
        Self::replying(Reply::Take)
    }

    pub fn replying(reply: Reply) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new((reply, Vec::new())));
        let shared = state.clone();
        thread::spawn(move || {
            for (connection, stream) in listener.incoming().enumerate() {
                let (state, mut stream) = (shared.clone(), BufReader::new(stream.unwrap()));
                thread::spawn(move || while answer(&mut stream, connection, &state).is_some() {});
            }
        });
        Self { url, state }
    }

    pub fn options(&self) -> Options {
        Options::default().server(Some(&self.url)).token("open-sesame")
    }

    pub fn reply(&self, reply: Reply) {
        self.state.lock().unwrap().0 = reply;
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().1.clone()
    }

    pub fn steps(&self) -> Vec<Step> {
        self.requests().into_iter().filter(|request| request.taken).flat_map(|request| request.batch.steps).collect()
    }
}

fn answer(stream: &mut BufReader<TcpStream>, connection: usize, state: &Mutex<(Reply, Vec<Request>)>) -> Option<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).ok().filter(|&read| read > 0)?;
    }
    let head = head.to_lowercase();
    let mut body = vec![0; head.lines().find_map(|line| line.strip_prefix("content-length: "))?.parse().ok()?];
    stream.read_exact(&mut body).ok()?;
    let batch = PushRequest::decode(&*body).unwrap();
    let taken = PushResponse { sequence: batch.sequence, ..PushResponse::default() };
    let mut state = state.lock().unwrap();
    let reply = state.0.clone();
    state.1.push(Request { connection, head, batch, taken: matches!(reply, Reply::Take) });
    let (status, body) = match reply {
        Reply::Take => (200, taken.encode_to_vec()),
        Reply::HangUp => return None,
        Reply::Status(status, text) => (status, text.into()),
        Reply::DropOne(why) => (200, PushResponse { dropped: 1, problems: vec![why.into()], ..taken }.encode_to_vec()),
    };
    let head = format!("HTTP/1.1 {status} Mock\r\nContent-Length: {}\r\n\r\n", body.len());
    stream.get_mut().write_all(&[head.into_bytes(), body].concat()).ok()
}

pub fn until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never came to hold");
        thread::sleep(Duration::from_millis(5));
    }
}
