//! A client of the robot's Foxglove bridge. It sends subscriptions and WebSocket pings, and nothing else.

mod protocol;
mod sampling;
mod subscriptions;

use std::{
    io::{ErrorKind, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    time::{Duration, Instant},
};

use backtrail_engine::message::Channel;
use protocol::{Frame, Notice};
pub use sampling::sample;
use subscriptions::Subscriptions;
use tungstenite::{
    Error as SocketError, HandshakeError, Message, WebSocket,
    client::{IntoClientRequest, client_with_config},
    handshake::client::Request,
    http::HeaderValue,
    protocol::WebSocketConfig,
};

const DEFAULT_PORT: u16 = 8765;
const MAX_MESSAGE_BYTES: usize = 128 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// A bridge that is quiet is pinged this often, and is dead when it does not answer in time.
const PING_EVERY: Duration = Duration::from_millis(250);
const PONG_TIMEOUT: Duration = Duration::from_secs(3);
/// One call reads about this much at most, so that its caller gets a turn.
const DRAIN_BYTES: usize = 4 << 20;
/// Waking for every message costs five times as much as draining the socket this often.
const DRAIN_EVERY: Duration = Duration::from_millis(20);

pub trait Listener {
    /// Returns the listener's own number for the channel, if it can have a use for it.
    fn advertised(&mut self, channel: Channel) -> Option<usize>;
    /// Whether to be subscribed. When an answer changes, call [`Connection::resubscribe`].
    fn wants(&self, _channel: usize) -> bool {
        true
    }
    fn withdrawn(&mut self, channel: usize);
    fn message(&mut self, channel: usize, time_ns: i64, data: &[u8]);
    /// A frame that is not of the protocol.
    fn malformed(&mut self);
    fn complaint(&mut self, text: String);
}

/// A checked `ws://` URL.
#[derive(Clone, Debug)]
pub struct Address {
    pub url: String,
    host: String,
    port: u16,
}

impl Address {
    pub fn parse(given: &str) -> Result<Self, String> {
        let given = given.trim();
        let url = if given.contains("://") { given.to_owned() } else { format!("ws://{given}") };
        let bad = || format!("{given:?} is not a bridge's address. Give one such as ws://127.0.0.1:{DEFAULT_PORT}.");
        let request = url.as_str().into_client_request().map_err(|_| bad())?;
        let uri = request.uri();
        if uri.scheme_str() == Some("wss") {
            return Err(format!(
                "{given} uses TLS, which Backtrail does not speak to a bridge. Run it beside the bridge, with ws://."
            ));
        }
        let host = uri.host().filter(|_| uri.scheme_str() == Some("ws")).ok_or_else(bad)?;
        let has_port = uri.authority().is_some_and(|authority| !authority.as_str().ends_with(host));
        let port = if has_port { uri.port_u16().ok_or_else(bad)? } else { DEFAULT_PORT };
        Ok(Self { host: host.trim_matches(['[', ']']).to_owned(), port, url })
    }

    fn request(&self) -> Result<Request, String> {
        let mut request = self.url.as_str().into_client_request().map_err(|error| error.to_string())?;
        request.headers_mut().insert("Sec-WebSocket-Protocol", HeaderValue::from_static(protocol::SUBPROTOCOLS));
        Ok(request)
    }

    fn connect(&self) -> std::io::Result<TcpStream> {
        let mut failure = ErrorKind::NotFound.into();
        for address in (self.host.as_str(), self.port).to_socket_addrs()? {
            match TcpStream::connect_timeout(&address, CONNECT_TIMEOUT) {
                Ok(stream) => {
                    stream.set_read_timeout(Some(CONNECT_TIMEOUT))?;
                    stream.set_write_timeout(Some(CONNECT_TIMEOUT))?;
                    stream.set_nodelay(true)?;
                    return Ok(stream);
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }
}

/// Notes any bytes that arrive, since one large message on a slow link can outlast a ping's patience.
struct Watched {
    stream: TcpStream,
    has_read: bool,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.stream.read(buffer).inspect(|_| self.has_read = true)
    }
}

impl Write for Watched {
    fn write(&mut self, data: &[u8]) -> std::io::Result<usize> {
        self.stream.write(data)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.stream.flush()
    }
}

pub struct Connection {
    socket: WebSocket<Watched>,
    pub subprotocol: String,
    subscriptions: Subscriptions,
    heard: Instant,
    pinged: Option<Instant>,
    /// A moment that the bridge has been heard from since, such as that of a ping which it answered.
    pub caught_up: Instant,
}

impl Connection {
    /// The error is the cause, in a few words.
    pub fn open(address: &Address) -> Result<Self, String> {
        let stream = Watched { stream: address.connect().map_err(|error| error.to_string())?, has_read: false };
        let config = WebSocketConfig::default()
            .read_buffer_size(64 << 10)
            .max_write_buffer_size(16 << 20)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let (socket, response) =
            client_with_config(address.request()?, stream, Some(config)).map_err(|error| match error {
                HandshakeError::Interrupted(_) => "it does not answer".to_owned(),
                HandshakeError::Failure(error) => format!("it is no Foxglove bridge: {error}"),
            })?;
        socket.get_ref().stream.set_nonblocking(true).map_err(|error| error.to_string())?;
        let subprotocol = response.headers().get("Sec-WebSocket-Protocol").and_then(|name| name.to_str().ok());
        let (subprotocol, now) = (subprotocol.unwrap_or_default().to_owned(), Instant::now());
        Ok(Self {
            socket,
            subprotocol,
            subscriptions: Subscriptions::default(),
            heard: now,
            pinged: None,
            caught_up: now,
        })
    }

    /// Hands over what has arrived, and returns how long to wait before the next call. After an error it is dead.
    pub fn drain(&mut self, listener: &mut impl Listener) -> Result<Duration, String> {
        let (mut bytes, mut frames) = (0, 0);
        while bytes < DRAIN_BYTES {
            let Some(message) = unless_blocked(self.socket.read())? else { break };
            (bytes, frames) = (bytes + message.len() + 64, frames + 1);
            match message {
                Message::Binary(data) => self.binary(&data, listener),
                Message::Text(text) => self.text(&text, listener)?,
                Message::Pong(_) => self.caught_up = self.pinged.take().unwrap_or(self.caught_up),
                Message::Close(_) => return Err("the bridge closed the connection".into()),
                _ => {}
            }
        }
        let (now, has_read) = (Instant::now(), std::mem::take(&mut self.socket.get_mut().has_read));
        if frames == 0 && has_read {
            self.heard = now;
        } else if frames > 0 {
            // A bridge that sends only its clock is never quiet enough to be pinged.
            self.caught_up = self.caught_up.max(std::mem::replace(&mut self.heard, now));
        } else if self.pinged.is_some_and(|pinged| now - pinged.max(self.heard) > PONG_TIMEOUT) {
            return Err("the bridge stopped answering".into());
        } else if self.pinged.is_none() && now - self.heard >= PING_EVERY {
            self.pinged = Some(now);
            unless_blocked(self.socket.write(Message::Ping(Default::default())))?;
        }
        unless_blocked(self.socket.flush())?;
        // A busy socket is drained sooner, before its buffer fills and the bridge starts to drop.
        Ok(match bytes {
            DRAIN_BYTES.. => Duration::ZERO,
            _ => DRAIN_EVERY / (1 + bytes as u32 / (256 << 10) + frames / 200),
        })
    }

    fn binary(&self, bytes: &[u8], listener: &mut impl Listener) {
        match protocol::frame(bytes) {
            Some(Frame::Message { subscription, time_ns, data }) => match self.subscriptions.channel(subscription) {
                Some(channel) => listener.message(channel, time_ns, data),
                // It was on its way when its channel was withdrawn.
                None if self.subscriptions.was_made(subscription) => {}
                None => listener.malformed(),
            },
            Some(Frame::Other) => {}
            None => listener.malformed(),
        }
    }

    fn text(&mut self, text: &str, listener: &mut impl Listener) -> Result<(), String> {
        match protocol::notice(text) {
            Some(Notice::Advertised(channels)) => {
                for advertised in channels {
                    match advertised {
                        Some((id, channel)) => self.subscriptions.offer(id, channel, listener),
                        None => listener.malformed(),
                    }
                }
                self.resubscribe(listener)?;
            }
            Some(Notice::Withdrawn(ids)) => self.subscriptions.withdraw(&ids, listener),
            Some(Notice::Complaint(text)) => listener.complaint(text),
            Some(Notice::Other) => {}
            None => listener.malformed(),
        }
        Ok(())
    }

    /// Subscribes to what the listener now wants, and to nothing else.
    pub fn resubscribe(&mut self, listener: &impl Listener) -> Result<(), String> {
        for request in self.subscriptions.requests(listener) {
            unless_blocked(self.socket.write(Message::text(request)))?;
        }
        Ok(())
    }
}

/// Says goodbye if that can be done at once, so that the bridge logs no error.
impl Drop for Connection {
    fn drop(&mut self) {
        self.socket.close(None).ok();
    }
}

/// A write that would block stays queued, and goes out with a later flush.
fn unless_blocked<T>(result: Result<T, SocketError>) -> Result<Option<T>, String> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(SocketError::Io(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(None)
        }
        Err(SocketError::Capacity(_)) => {
            Err("a message is over 128 MiB; put its topic in `exclude` under [clip]".into())
        }
        Err(SocketError::Protocol(tungstenite::error::ProtocolError::ResetWithoutClosingHandshake)) => {
            Err("the bridge went away".into())
        }
        Err(error) => Err(error.to_string()),
    }
}
