//! The account of what a pass could not read.

use std::path::{Path, PathBuf};

use backtrail_engine::contract::{Finding, FindingKind, Severity};
use backtrail_engine::words::{count, seconds};

use crate::Error;

/// Further damage is folded into one finding.
const MAX_LISTED: usize = 10;
const WAY_OUT: &str = "Copy the file again if a whole one exists";

/// One damaged place in a file.
#[derive(Clone, Debug)]
pub(crate) struct Damage {
    pub offset: u64,
    pub cause: String,
    pub lost_bytes: u64,
    pub severity: Severity,
    /// Whether the loss lies between the messages on either side of it.
    pub is_gap: bool,
}

impl Damage {
    pub fn gap(offset: u64, lost_bytes: u64, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into(), lost_bytes, severity: Severity::Loss, is_gap: true }
    }

    pub fn at(offset: u64, cause: impl Into<String>) -> Self {
        Self { is_gap: false, ..Self::gap(offset, 0, cause) }
    }
}

struct Listed {
    path: Option<PathBuf>,
    problem: String,
    severity: Severity,
    way_out: &'static str,
    /// The log times of the messages on either side of a gap.
    gap_ns: Option<(Option<i64>, Option<i64>)>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    listed: Vec<Listed>,
    folded: usize,
    folded_bytes: u64,
    folded_loss: bool,
    /// The listed gaps from here on still wait for the message after them.
    open: usize,
    last_ns: Option<i64>,
}

impl Ledger {
    pub fn note(&mut self, path: &Path, damage: Damage) {
        let lost = match damage.lost_bytes {
            0 => String::new(),
            bytes => format!("; {} lost", count(bytes as usize, "byte")),
        };
        let problem = format!("at byte {}, {}{lost}", damage.offset, damage.cause);
        let gap_ns = damage.is_gap.then_some((self.last_ns, None));
        let listed = Listed { path: Some(path.into()), problem, severity: damage.severity, way_out: WAY_OUT, gap_ns };
        self.list(listed, damage.lost_bytes);
    }

    /// A loss that has no byte offset, such as a whole file.
    pub fn note_loss(&mut self, path: Option<&Path>, problem: String, way_out: &'static str) {
        self.list(Listed { path: path.map(Into::into), problem, severity: Severity::Loss, way_out, gap_ns: None }, 0);
    }

    fn list(&mut self, listed: Listed, lost_bytes: u64) {
        if self.listed.len() < MAX_LISTED {
            self.listed.push(listed);
        } else {
            self.folded += 1;
            self.folded_bytes = self.folded_bytes.saturating_add(lost_bytes);
            self.folded_loss |= listed.severity == Severity::Loss;
        }
    }

    /// Messages with these first and last log times were read.
    pub fn passed(&mut self, first_ns: i64, last_ns: i64) {
        for gap in self.listed[self.open..].iter_mut().filter_map(|listed| listed.gap_ns.as_mut()) {
            gap.1 = Some(first_ns);
        }
        self.open = self.listed.len();
        self.last_ns = Some(last_ns);
    }

    pub fn losses(&self) -> usize {
        self.folded + self.listed.iter().filter(|listed| listed.severity == Severity::Loss).count()
    }

    /// The first loss, as the reason why nothing could be read.
    pub fn as_error(&self) -> Option<Error> {
        let first = self.listed.iter().find(|listed| listed.severity == Severity::Loss)?;
        let problem = format!("{}. No message can be read. {}.", first.problem, first.way_out);
        Some(Error::Unreadable { path: first.path.clone(), problem })
    }

    pub fn findings(&self) -> Vec<Finding> {
        let finding = |severity, text| Finding::new(FindingKind::Damage, severity, "", text);
        let mut findings: Vec<_> = self.listed.iter().map(|listed| finding(listed.severity, listed.text())).collect();
        if self.folded > 0 {
            let (places, bytes) = (count(self.folded, "more place"), count(self.folded_bytes as usize, "byte"));
            let text = format!("The recording is damaged in {places}; at least {bytes} lost there. {WAY_OUT}.");
            findings.push(finding(if self.folded_loss { Severity::Loss } else { Severity::Warning }, text));
        }
        findings
    }
}

impl Listed {
    fn text(&self) -> String {
        let file = self.path.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default();
        let when = match self.gap_ns.map(|(before, after)| (before.map(seconds), after.map(seconds))) {
            Some((Some(before), Some(after))) => format!(", between log times {before:.3} s and {after:.3} s"),
            Some((Some(before), None)) => format!(", after log time {before:.3} s"),
            Some((None, Some(after))) => format!(", before log time {after:.3} s"),
            _ => String::new(),
        };
        format!("{file}{}{when}. All else was read. {}.", self.problem, self.way_out)
    }
}
