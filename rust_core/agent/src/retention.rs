//! Keeps the clips under `max_disk` in the workspace's backtrail.toml, and the records under a cap of their own.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use backtrail_engine::{config::size_bytes, contract::Clip};

use crate::{
    records::{CLIPS, Entry, Records, listing},
    typed_text,
};

const DEFAULT_CAP_BYTES: u64 = 2_000_000_000;
const MOST_RECORD_BYTES: u64 = 256_000_000;
const MOST_RECORDS: usize = 20_000;
/// Whoever asked for a clip is about to read it.
const SPARED: Duration = Duration::from_secs(10);
/// Nobody is still writing a clip that has not grown for this long.
const ABANDONED: Duration = Duration::from_secs(600);
/// A sidecar knows a removed clip by how this starts.
const REMOVED: &str = "The clip was removed";

/// The cap in bytes. The rest of the file is the sidecar's to check.
pub fn cap(workspace: &Path) -> Result<u64, String> {
    let path = workspace.join("backtrail.toml");
    if path.symlink_metadata().is_err() {
        return Ok(DEFAULT_CAP_BYTES);
    }
    let (name, text) = (path.display(), typed_text::read(&path)?);
    let line = |span: Option<std::ops::Range<usize>>| {
        1 + text.bytes().take(span.map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count()
    };
    let document = toml_edit::Document::parse(&text).map_err(|error| {
        format!("{name} line {}: not valid TOML ({}). Correct it.", line(error.span()), error.message().trim())
    })?;
    let Some(section) = document.get("retention").and_then(|section| section.as_table_like()) else {
        return Ok(DEFAULT_CAP_BYTES);
    };
    if let Some((key, item)) = section.iter().find(|(key, _)| !["max_disk", "cold_after", "delete_after"].contains(key))
    {
        return Err(format!("{name} line {}: [retention] has no key {key:?}. The cap is max_disk.", line(item.span())));
    }
    let Some(item) = section.get("max_disk") else { return Ok(DEFAULT_CAP_BYTES) };
    let given = item.as_str().unwrap_or_default().trim().to_lowercase();
    if item.as_bool() == Some(false) || ["none", "never", "off"].contains(&&*given) {
        return Ok(u64::MAX);
    }
    let line = line(item.span());
    size_bytes(&given).ok_or_else(|| {
        format!("{name} line {line}: max_disk must be a size with its unit, such as \"2GB\", or \"none\".")
    })
}

fn age(entry: &Entry) -> Duration {
    // A file from before the clock was set back is not young.
    entry.written.elapsed().unwrap_or(Duration::MAX)
}

/// `backtrail disk --pin` leaves the mark, since the agent cannot read the store.
fn is_pinned(records: &Records, id: &str) -> bool {
    records.folder().join(format!("{id}.pinned")).exists()
}

/// Says in a clip's place why it has gone.
pub fn mark_removed(clip: &mut Clip) {
    let day = humantime::format_rfc3339_seconds(SystemTime::now().max(SystemTime::UNIX_EPOCH)).to_string();
    clip.missing.push(format!("{REMOVED} on {}, to keep the workspace under its cap.", &day[..10]));
    (clip.path, clip.removed) = (String::new(), true);
}

/// Removes the oldest of the agent's own clips until all fit. Returns their ids, and what kept it from that.
pub fn sweep_clips(records: &Records, cap_bytes: u64) -> (Vec<String>, Option<String>) {
    let folder = records.workspace.join(CLIPS);
    for partial in listing(&folder, ".partial") {
        if partial.name.starts_with(".clip-") && partial.written.elapsed().is_ok_and(|age| age > ABANDONED) {
            fs::remove_file(folder.join(format!("{}.partial", partial.name))).ok();
        }
    }
    let mut clips = listing(&folder, ".mcap");
    clips.retain(|clip| {
        let id = clip.name.trim_end_matches(".recut");
        id.len() == 20 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    });
    let mut total_bytes: u64 = clips.iter().map(|clip| clip.bytes).sum();
    let (mut removed, mut held_bytes) = (Vec::new(), 0);
    for clip in clips {
        if total_bytes <= cap_bytes {
            break;
        } else if !records.path(&clip.name).exists() || is_pinned(records, &clip.name) {
            held_bytes += clip.bytes;
        } else if age(&clip) >= SPARED {
            if let Err(cause) = fs::remove_file(records.clip(&clip.name))
                && cause.kind() != std::io::ErrorKind::NotFound
            {
                let path = records.clip(&clip.name);
                return (removed, Some(format!("{} cannot be removed: {cause}. Fix that.", path.display())));
            }
            total_bytes -= clip.bytes;
            removed.push(clip.name);
        }
    }
    let problem = "Clips that are pinned, or are not the agent's, take more than the cap, so no other clip is kept. \
                   Unpin some, or raise max_disk under [retention] in backtrail.toml.";
    (removed, (held_bytes > cap_bytes).then(|| problem.into()))
}

/// Removes the oldest records, with their clips, until the rest fit.
pub fn sweep_records(records: &Records) {
    let all = records.all();
    let (mut count, mut total_bytes) = (all.len(), all.iter().map(|record| record.bytes).sum::<u64>());
    for record in all {
        if count <= MOST_RECORDS && total_bytes <= MOST_RECORD_BYTES {
            break;
        } else if !is_pinned(records, &record.name) && fs::remove_file(records.path(&record.name)).is_ok() {
            fs::remove_file(records.clip(&record.name)).ok();
            (count, total_bytes) = (count - 1, total_bytes - record.bytes);
        }
    }
}
