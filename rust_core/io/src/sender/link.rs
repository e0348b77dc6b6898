//! One POST of a batch to the sidecar, and what its answer means.

use std::{fs, path::Path, sync::Arc, time::Duration};

use backtrail_engine::contract::{PushRequest, PushResponse};
use backtrail_engine::decision_log::Error;
use prost::Message;
use ureq::http::{HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ANSWER_BYTES: u64 = 1 << 20;
const MAX_QUOTED_CHARS: usize = 400;

pub enum Answer {
    Taken,
    /// Sending these again would not help.
    Refused {
        count: u64,
        why: String,
    },
    /// Send the same batch again.
    Failed(String),
}

pub struct Link {
    agent: ureq::Agent,
    server: String,
    authorization: Option<HeaderValue>,
}

impl Link {
    pub fn new(server: &str, token: Option<&str>, ca_file: Option<&Path>) -> Result<Self, Error> {
        let https = is_https(server)?;
        // rustls deprecates ring for its lack of post-quantum key exchange; Cargo.toml says why it is kept.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        if let Some(path) = ca_file {
            if !https {
                return Err(Error::Usage(format!(
                    "A CA file is given, but {server} has no TLS. Begin it with https://."
                )));
            }
            tls = tls.root_certs(roots(path)?);
        }
        // No proxy and no redirect: steps and the token go to the address that was given, and nowhere else.
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(REQUEST_TIMEOUT))
            .user_agent(concat!("backtrail-decision-log/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build());
        let authorization = token.map(str::trim).filter(|token| !token.is_empty()).map(bearer).transpose()?;
        Ok(Self { agent: config.build().into(), server: server.trim_end_matches('/').to_owned(), authorization })
    }

    pub fn push(&self, batch: &PushRequest) -> Answer {
        let server = &self.server;
        let (status, body) = match self.post(&batch.encode_to_vec()) {
            Ok(answer) => answer,
            Err(error) => return Answer::Failed(format!("Cannot reach the sidecar at {server}: {}", advised(&error))),
        };
        let size = (batch.steps.len() + batch.outcomes.len()) as u64;
        let refused = |count: u64, why: &str| Answer::Refused {
            count,
            why: format!("The sidecar at {server} refused {count} of {size} steps and outcomes: {}", quoted(why)),
        };
        match (status, PushResponse::decode(&*body)) {
            (200, Ok(answer)) if answer.sequence == batch.sequence => match u64::from(answer.dropped) {
                0 => Answer::Taken,
                count => refused(count.min(size), &answer.problems.join(" ")),
            },
            (200..=399 | 404 | 405 | 501, _) => Answer::Failed(format!(
                "{server} does not answer as a sidecar does (HTTP {status}). Give the address of `serve --http`."
            )),
            (401, _) => Answer::Failed(format!(
                "The sidecar at {server} {} (HTTP 401). Give the log the sidecar's token, or set BACKTRAIL_TOKEN.",
                if self.authorization.is_some() { "refused the token" } else { "needs a token" }
            )),
            // The batch itself is at fault, and would hold up every later one for ever.
            (400 | 413, _) => refused(size, &format!("HTTP {status}, {}", message(&body))),
            _ => Answer::Failed(format!("The sidecar at {server} answered HTTP {status}: {}", quoted(&message(&body)))),
        }
    }

    fn post(&self, body: &[u8]) -> Result<(u16, Vec<u8>), ureq::Error> {
        let mut request = self.agent.post(format!("{}/v1/push", self.server)).content_type("application/x-protobuf");
        if let Some(value) = &self.authorization {
            request = request.header("Authorization", value);
        }
        let mut answer = request.send(body)?;
        Ok((answer.status().as_u16(), answer.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?))
    }
}

fn is_https(server: &str) -> Result<bool, Error> {
    if server.contains('@') {
        return Err(Error::Usage("The server's address has a user or password in it. Give a token instead.".into()));
    }
    let plain = |uri: &Uri| {
        let (host, authority) = (uri.host().unwrap_or(""), uri.authority().map_or("", |found| found.as_str()));
        !host.is_empty() && (authority == host || uri.port().is_some()) && !server.contains(['?', '#'])
    };
    match server.parse().ok().filter(plain).as_ref().and_then(Uri::scheme_str) {
        Some("http") => Ok(false),
        Some("https") => Ok(true),
        _ => Err(Error::Usage(format!("{server:?} is not a sidecar's address. Give one like http://127.0.0.1:8767."))),
    }
}

fn bearer(token: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| Error::Usage("The token has a control character in it. Copy it again.".into()))?;
    value.set_sensitive(true);
    Ok(value)
}

fn roots(path: &Path) -> Result<RootCerts, Error> {
    let unusable = |why: String| {
        Error::Usage(format!("Cannot use the CA file {}: {why}. Give a PEM file of certificates.", path.display()))
    };
    let pem = fs::read(path).map_err(|error| unusable(error.to_string()))?;
    let mut certificates = Vec::new();
    for item in parse_pem(&pem) {
        if let PemItem::Certificate(certificate) = item.map_err(|error| unusable(error.to_string()))? {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() {
        return Err(unusable("it holds no certificate".into()));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}

/// ureq passes rustls's errors on inside I/O errors, so they are told apart by their text.
fn advised(error: &ureq::Error) -> String {
    let text = error.to_string();
    let advice = if text.contains("CaUsedAsEndEntity") {
        "Its certificate is an authority's. Make one with basicConstraints=CA:FALSE."
    } else if text.contains("certificate") {
        "Give the log the CA file that signed its certificate, and an address that the certificate names."
    } else {
        "Check that `backtrail serve` is running, and that this is its --http address, with https:// if it has TLS."
    };
    format!("{}. {advice}", text.trim_start_matches("io: "))
}

/// The sidecar's errors are JSON. Whatever stands in front of it may answer otherwise.
fn message(body: &[u8]) -> String {
    let json = serde_json::from_slice::<serde_json::Value>(body).unwrap_or_default();
    json["message"].as_str().map_or_else(|| String::from_utf8_lossy(body).into_owned(), str::to_owned)
}

fn quoted(text: &str) -> String {
    text.trim().chars().take(MAX_QUOTED_CHARS).map(|found| if found.is_control() { ' ' } else { found }).collect()
}
