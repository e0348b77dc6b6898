//! The workspace's agent/ folder: one `AgentRecord` a file, which the sidecar reads into its store.

use std::{
    fs::{self, File},
    io::{self, Write as _},
    path::{Path, PathBuf},
    time::SystemTime,
};

use backtrail_engine::contract::{AgentRecord, Clip, Incident};
use prost::Message as _;
use rustix::fs::{FlockOperation, flock};

pub const FOLDER: &str = "agent";
pub const CLIPS: &str = "clips";
const SUFFIX: &str = ".record1";
const STOPPED_FIRST: &str = "The agent stopped before it could write this clip, so all of the window is missing.";

/// Holds the workspace's lock for agents until it is dropped, or the process dies.
pub struct Records {
    pub workspace: PathBuf,
    _lock: File,
}

/// A file, by its name without the suffix.
pub struct Entry {
    pub name: String,
    pub bytes: u64,
    pub written: SystemTime,
}

/// Oldest first. Links are left out.
pub fn listing(folder: &Path, suffix: &str) -> Vec<Entry> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().to_str()?.strip_suffix(suffix)?.to_owned();
        let facts = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Entry { name, bytes: facts.len(), written: facts.modified().ok()? })
    });
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by(|a, b| (a.written, &a.name).cmp(&(b.written, &b.name)));
    entries
}

impl Records {
    pub fn open(workspace: &Path) -> Result<Self, String> {
        let name = workspace.display();
        let opened = (|| {
            let is_new = !workspace.exists();
            [FOLDER, CLIPS].iter().try_for_each(|folder| fs::create_dir_all(workspace.join(folder)))?;
            if is_new {
                fs::write(workspace.join(".gitignore"), "*\n")?;
            }
            let lock = File::options().append(true).create(true).open(workspace.join(FOLDER).join("lock"))?;
            flock(&lock, FlockOperation::NonBlockingLockExclusive)?;
            io::Result::Ok(Self { workspace: workspace.canonicalize()?, _lock: lock })
        })();
        opened.map_err(|cause| match cause.kind() {
            io::ErrorKind::WouldBlock => {
                format!("Another agent is using the workspace {name}. Stop it, or pass --workspace with another.")
            }
            _ => format!("Cannot write in the workspace {name}: {cause}. Fix that, or pass --workspace with another."),
        })
    }

    pub fn folder(&self) -> PathBuf {
        self.workspace.join(FOLDER)
    }

    pub fn clip(&self, id: &str) -> PathBuf {
        self.workspace.join(CLIPS).join(format!("{id}.mcap"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(format!("{name}{SUFFIX}"))
    }

    pub fn all(&self) -> Vec<Entry> {
        listing(&self.folder(), SUFFIX)
    }

    pub fn read(&self, name: &str) -> Option<AgentRecord> {
        AgentRecord::decode(&*fs::read(self.path(name)).ok()?).ok()
    }

    /// A reader, or a power loss, finds the old record or the new one. Only one thread may write.
    pub fn write(&self, name: &str, record: &AgentRecord) -> io::Result<()> {
        let draft = self.folder().join(".draft");
        fs::remove_file(&draft).ok();
        let mut file = File::create_new(&draft)?;
        file.write_all(&record.encode_to_vec())?;
        file.sync_all()?;
        fs::rename(draft, self.path(name))?;
        File::open(self.folder()).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    }

    /// Closes the clips that were pending when an agent was killed.
    pub fn recover(&self) {
        for Entry { name, .. } in self.all() {
            let Some(mut record) = self.read(&name) else { continue };
            let clip = record.incident.as_mut().and_then(|incident| incident.clip.as_mut());
            let Some(clip) = clip.filter(|clip| clip.pending) else { continue };
            *clip = self.written_clip(&name).unwrap_or_else(|| {
                let missing = clip.missing.iter().cloned().chain([STOPPED_FIRST.into()]).collect();
                Clip { pending: false, missing, ..clip.clone() }
            });
            // On a full disk it stays pending until the next start.
            self.write(&name, &record).ok();
        }
    }

    fn written_clip(&self, id: &str) -> Option<Clip> {
        Incident::decode(&*backtrail_io::clip::contents(&self.clip(id)).ok()?.incident).ok()?.clip
    }
}
