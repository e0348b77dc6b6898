//! The Unix socket by which `save` and `status` reach the running agent. Its protocol is private.
//!
//! A request is one byte and its text. An answer is one byte, then a message of the contract or a refusal's text.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read as _, Write as _},
    net::Shutdown,
    os::{
        fd::AsRawFd as _,
        unix::net::{UnixListener, UnixStream},
    },
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use backtrail_engine::contract::{GetStatusResponse, Incident};
use prost::Message;
use rustix::{fs::Mode, process::umask};

use crate::{
    clients,
    dashcam::{Dashcam, MOST_OUTCOME_BYTES},
    records::FOLDER,
};

const NAME: &str = "socket";
/// A socket's address holds little more.
const MOST_PATH_BYTES: usize = 100;
const SAVE: u8 = b'S';
const STATUS: u8 = b'?';
const DONE: u8 = b'+';
const REFUSED: u8 = b'-';
const REQUEST_WAIT: Duration = Duration::from_secs(5);
const ANSWER_WAIT: Duration = Duration::from_secs(30);

/// Its file goes when it is dropped.
pub struct Socket {
    listener: UnixListener,
    path: PathBuf,
}

/// Gives `reach` a path to the socket that fits an address, however deep the workspace lies.
fn at_socket<T>(workspace: &Path, reach: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let folder = workspace.join(FOLDER);
    if folder.join(NAME).as_os_str().len() <= MOST_PATH_BYTES {
        return reach(folder.join(NAME));
    }
    let folder = File::open(folder)?;
    reach(format!("/proc/self/fd/{}/{NAME}", folder.as_raw_fd()).into())
}

impl Socket {
    /// Call it under the workspace's lock and before any thread starts, since it changes the umask for a moment.
    pub fn bind(workspace: &Path) -> Result<Self, String> {
        let path = workspace.join(FOLDER).join(NAME);
        fs::remove_file(&path).ok();
        // Others may never connect, and the group only where the umask lets it write.
        let given = umask(Mode::all());
        umask(given | Mode::RWXO | Mode::XUSR | Mode::XGRP);
        let listener = at_socket(workspace, UnixListener::bind);
        umask(given);
        match listener {
            Ok(listener) => Ok(Self { listener, path }),
            Err(cause) => Err(format!("Cannot make {}: {cause}. Put the workspace on a local disk.", path.display())),
        }
    }

    pub fn serve(&self, dashcam: Arc<Dashcam>) -> Result<(), String> {
        let listener = self.listener.try_clone().map_err(|cause| format!("Cannot listen on the socket: {cause}."))?;
        clients::serve(move || Ok(listener.accept()?.0), move |stream| answer(&stream, &dashcam))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

fn answer(mut stream: &UnixStream, dashcam: &Dashcam) -> io::Result<()> {
    stream.set_read_timeout(Some(REQUEST_WAIT))?;
    stream.set_write_timeout(Some(REQUEST_WAIT))?;
    let mut request = Vec::new();
    stream.take(MOST_OUTCOME_BYTES as u64 + 2).read_to_end(&mut request)?;
    let answer = match &request[..] {
        [SAVE, label @ ..] => dashcam.save(String::from_utf8_lossy(label).into()).map(|saved| saved.encode_to_vec()),
        [STATUS] => Ok(dashcam.status().encode_to_vec()),
        _ => Err("The agent does not know this request. Restart it, if it was upgraded.".into()),
    };
    let (mark, body) = answer.map_or_else(|refusal| (REFUSED, refusal.into_bytes()), |body| (DONE, body));
    stream.write_all(&[&[mark], &body[..]].concat())
}

fn ask<T: Message + Default>(workspace: &Path, request: u8, text: &[u8]) -> Result<T, String> {
    let (name, mut answer) = (workspace.display(), Vec::new());
    let asked = at_socket(workspace, UnixStream::connect).and_then(|mut stream| {
        stream.set_read_timeout(Some(ANSWER_WAIT))?;
        stream.write_all(&[&[request], text].concat())?;
        stream.shutdown(Shutdown::Write)?;
        stream.read_to_end(&mut answer)
    });
    let silent = || format!("The agent of {name} gave no answer. It may be stopping or overloaded; try again.");
    match (asked.map_err(|cause| cause.kind()), &answer[..]) {
        (Err(ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::NotADirectory), _) => {
            Err(format!("No agent is running on the workspace {name}. Start one, or pass its --workspace."))
        }
        (Err(ErrorKind::PermissionDenied), _) => Err(format!(
            "This user may not ask the agent of {name}. Use sudo, or join the group that owns that folder."
        )),
        (Ok(_), [DONE, body @ ..]) => T::decode(body).map_err(|_| silent()),
        (_, [REFUSED, text @ ..]) => Err(String::from_utf8_lossy(text).into()),
        _ => Err(silent()),
    }
}

pub fn save(workspace: &Path, label: &str) -> Result<Incident, String> {
    // Enough of a label that is too long for the agent to refuse it.
    ask(workspace, SAVE, &label.as_bytes()[..label.len().min(MOST_OUTCOME_BYTES)])
}

pub fn status(workspace: &Path) -> Result<GetStatusResponse, String> {
    ask(workspace, STATUS, &[])
}
