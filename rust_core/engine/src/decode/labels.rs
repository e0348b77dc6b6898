//! Texts as numbers, so that the scalar history can hold modes and log lines.

use std::collections::HashMap;
use std::mem;

const KEPT_CHARS: usize = 200;
/// At least this many of the latest texts can be looked up, and at most twice as many.
const GENERATION: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct Labels {
    recent: HashMap<u64, String>,
    older: HashMap<u64, String>,
    /// The buffers of forgotten texts, so that a stream of new ones does not allocate.
    spare: Vec<String>,
}

impl Labels {
    /// A whole number below 2^52 that depends on the whole text and on nothing else.
    pub fn code(&mut self, text: &str) -> f64 {
        let code = hash(text.as_bytes());
        if !self.recent.contains_key(&code) {
            self.remember(code, text);
        }
        code as f64
    }

    /// The start of the text with this code, if it was seen lately.
    pub fn text(&self, code: f64) -> Option<&str> {
        let key = Some(code as u64).filter(|&key| key as f64 == code)?;
        self.recent.get(&key).or_else(|| self.older.get(&key)).map(String::as_str)
    }

    fn remember(&mut self, code: u64, text: &str) {
        if self.recent.len() >= GENERATION {
            self.spare.extend(self.older.drain().map(|(_, buffer)| buffer));
            mem::swap(&mut self.recent, &mut self.older);
        }
        let mut buffer = self.spare.pop().unwrap_or_default();
        buffer.clear();
        buffer.push_str(text.char_indices().nth(KEPT_CHARS).map_or(text, |(end, _)| &text[..end]));
        self.recent.insert(code, buffer);
    }
}

/// Codes are stored, so this must never change; the standard library's hashers may.
pub fn hash(bytes: &[u8]) -> u64 {
    // SplitMix64's finaliser.
    let mix = |mut state: u64| {
        state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        state ^ (state >> 31)
    };
    let (words, tail) = bytes.as_chunks::<8>();
    let state = words.iter().fold(mix(!(bytes.len() as u64)), |state, word| mix(state ^ u64::from_le_bytes(*word)));
    mix(state ^ tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))) >> 12
}
