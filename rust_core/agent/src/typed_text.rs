//! Reads a small file that a person typed, as the sidecar does: a config's id is a hash of this text.

use std::{fs::File, io::Read as _, path::Path};

use backtrail_engine::config::MAX_CONFIG_BYTES;

/// Where Windows-1252 differs from Latin-1, from 0x80 on.
const WINDOWS: &str = "€�‚ƒ„…†‡ˆ‰Š‹Œ�Ž��‘’“”•–—˜™š›œ�žŸ";

pub fn read_at_most(path: &Path, most_bytes: usize) -> Result<Vec<u8>, String> {
    let (mut data, name) = (Vec::new(), path.display());
    let read = File::open(path).and_then(|file| file.take(most_bytes as u64 + 1).read_to_end(&mut data));
    match read.map_err(|cause| format!("{name} cannot be read: {cause}. Check the path and its permissions."))? {
        size if size > most_bytes => Err(format!("{name} is over {} MiB. Check the path.", most_bytes >> 20)),
        _ => Ok(data),
    }
}

pub fn read(path: &Path) -> Result<String, String> {
    let text = decoded(&read_at_most(path, MAX_CONFIG_BYTES)?);
    if text.trim_end_matches('\0').contains('\0') {
        return Err(format!("{} is not a text file. Check the path.", path.display()));
    }
    // Web pages and word processors leave these in what is pasted from them.
    let text = text.replace(['\u{a0}', '\u{202f}'], " ").replace(['\u{200b}', '\u{feff}'], "");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches(['\0', '\x1a']).to_owned())
}

fn decoded(data: &[u8]) -> String {
    let wide = |unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = data.as_chunks();
        String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok().filter(|_| rest.is_empty())
    };
    let text = match data {
        [0xfe, 0xff, ..] => wide(u16::from_be_bytes),
        [0xff, 0xfe, ..] | [_, 0, _, 0, ..] => wide(u16::from_le_bytes),
        _ => String::from_utf8(data.to_vec()).ok(),
    };
    let windows = |&byte: &u8| WINDOWS.chars().nth(usize::from(byte.wrapping_sub(0x80))).unwrap_or(byte.into());
    text.unwrap_or_else(|| data.iter().map(windows).collect())
}
