//! The one route that a decision log needs, `POST /v1/push`, on loopback.

use std::{
    env,
    io::{self, BufRead as _, BufReader, Read as _, Write as _},
    net::{IpAddr, TcpListener, TcpStream},
    sync::Arc,
    time::Duration,
};

use backtrail_engine::contract::PushRequest;
use prost::Message as _;
use sha2::{Digest as _, Sha256};

use crate::{
    clients,
    dashcam::{Dashcam, Refusal},
};

const PROTOBUF: &str = "application/x-protobuf";
const MOST_HEAD_BYTES: u64 = 16 << 10;
const MOST_HEADERS: usize = 64;
/// A decision log's batch is at most 256 KiB and one step.
const MOST_BODY_BYTES: u64 = 4 << 20;
const IDLE: Duration = Duration::from_secs(30);

type Refused = (u16, String);

pub fn serve(listener: TcpListener, dashcam: Arc<Dashcam>) -> Result<(), String> {
    let token = env::var("BACKTRAIL_TOKEN").unwrap_or_default().trim().to_owned();
    clients::serve(move || Ok(listener.accept()?.0), move |stream| converse(&stream, &token, &dashcam))
}

fn converse(stream: &TcpStream, token: &str, dashcam: &Dashcam) -> io::Result<()> {
    stream.set_read_timeout(Some(IDLE))?;
    stream.set_write_timeout(Some(IDLE))?;
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let (mut head, mut limited) = (Vec::new(), (&mut reader).take(MOST_HEAD_BYTES));
        while limited.read_until(b'\n', &mut head)? > 2 {}
        if head.is_empty() {
            return Ok(());
        }
        let pushed = admit(&head, token).and_then(|length| {
            let mut body = Vec::new();
            let is_whole = (&mut reader).take(length).read_to_end(&mut body).is_ok_and(|read| read as u64 == length);
            let request = PushRequest::decode(&*body).ok().filter(|_| is_whole);
            let request = request.ok_or((400, "The body is no whole backtrail.v1.PushRequest.".into()))?;
            dashcam.push(request).map_err(|refusal| match refusal {
                Refusal::Invalid(text) => (400, text),
                Refusal::Stopping(text) => (503, text),
            })
        });
        match pushed {
            Ok(response) => reply(stream, 200, PROTOBUF, &response.encode_to_vec())?,
            Err((status, message)) => {
                let body = serde_json::json!({ "message": message }).to_string();
                reply(stream, status, "application/json\r\nConnection: close", body.as_bytes())?;
                // Closing with a body unread would reset the connection, and the client would not learn why.
                stream.shutdown(std::net::Shutdown::Write)?;
                return io::copy(&mut reader.take(4 * MOST_BODY_BYTES), &mut io::sink()).map(drop);
            }
        }
    }
}

fn reply(mut stream: &TcpStream, status: u16, content_type: &str, body: &[u8]) -> io::Result<()> {
    let head = format!("HTTP/1.1 {status} \r\nContent-Length: {}\r\nContent-Type: {content_type}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), body].concat())
}

fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(name, _)| name);
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// The length of the body, if the request may send one.
fn admit(head: &[u8], token: &str) -> Result<u64, Refused> {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let refuse = |status, text: &str| Err((status, text.to_owned()));
    if !request.parse(head).is_ok_and(|status| status.is_complete()) {
        return refuse(400, "This is no HTTP request, or its headers are over 16 KiB. The agent has no TLS.");
    }
    let header = |name: &str| {
        let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| str::from_utf8(header.value).unwrap_or_default().trim())
    };
    if header("origin").is_some() || !header("host").is_none_or(is_loopback) {
        return refuse(403, "The agent answers only as localhost, and no web page. Call 127.0.0.1.");
    }
    // Comparing hashes takes no longer for a token that starts right.
    let given = header("authorization").and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
    if !token.is_empty() && Sha256::digest(given) != Sha256::digest(token) {
        return refuse(401, "The agent needs its token, as `Authorization: Bearer TOKEN`.");
    }
    if (request.method, request.path) != (Some("POST"), Some("/v1/push")) {
        return refuse(404, "This is the agent, which has only POST /v1/push. Use `backtrail-agent save` or `status`.");
    }
    if header("content-type") != Some(PROTOBUF) {
        return refuse(415, "The agent takes only application/x-protobuf. A sidecar takes JSON too.");
    }
    match header("content-length").filter(|_| header("transfer-encoding").is_none()).map(str::parse) {
        Some(Ok(length @ ..=MOST_BODY_BYTES)) => Ok(length),
        Some(Ok(_)) => refuse(413, "A batch may be at most 4 MiB. Split it."),
        _ => refuse(411, "The request needs a Content-Length."),
    }
}
