//! A step's id, as text that lives on the stack.

use std::fmt;

/// Names one step, across processes, restarts and forks. Today it has 32 characters; it will never have over 64.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StepId([u8; 32]);

impl StepId {
    #[doc(hidden)]
    #[inline]
    pub fn new(prefix: u64, count: u64) -> Self {
        // A letter comes first, so the id is never all zeros and no spreadsheet takes it for a number.
        let (prefix, mut text) = (prefix | 0xc << 60, [0; 32]);
        text[..8].copy_from_slice(&hex((prefix >> 32) as u32));
        text[8..16].copy_from_slice(&hex(prefix as u32));
        text[16..24].copy_from_slice(&hex((count >> 32) as u32));
        text[24..].copy_from_slice(&hex(count as u32));
        Self(text)
    }

    /// The text that an outcome's `decision_id` names.
    #[inline]
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    /// The same text as ASCII bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Eight digits at once. A loop over them was the dearest part of logging a step.
#[inline]
fn hex(number: u32) -> [u8; 8] {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    // Spreads the nibbles out, one to a byte.
    let mut nibbles = u64::from(number);
    nibbles = (nibbles | nibbles << 16) & 0x0000_ffff_0000_ffff;
    nibbles = (nibbles | nibbles << 8) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles | nibbles << 4) & (EACH_BYTE * 0x0f);
    let is_letter = ((nibbles + EACH_BYTE * 6) >> 4) & EACH_BYTE;
    (nibbles + EACH_BYTE * b'0' as u64 + is_letter * (b'a' - b'0' - 10) as u64).to_be_bytes()
}

impl fmt::Display for StepId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.as_str())
    }
}

impl fmt::Debug for StepId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), out)
    }
}

#[test]
fn an_id_is_its_two_numbers_in_hexadecimal_and_begins_with_a_letter() {
    assert_eq!(StepId::new(0, 0).as_str(), "c0000000000000000000000000000000");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let (prefix, count) = (random.u64(0xc << 60..), random.u64(..));
        assert_eq!(StepId::new(prefix, count).as_str(), format!("{prefix:016x}{count:016x}"));
    }
}
