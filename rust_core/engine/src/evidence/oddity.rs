//! One way in which one topic was not normal. A new kind of evidence is a function added to [`KINDS`].

use super::{ranges, switches, timing, values};
use crate::{
    baseline::{Normal, frame::Frame, guards::Guard, quantities::View},
    contract::Evidence,
};

pub const KINDS: [fn(&Normal, &Frame) -> Vec<Oddity>; 6] =
    [values::unexpected, ranges::excursions, timing::silences, timing::freezes, timing::events, switches::oddities];

/// Times are a frame's.
#[derive(Clone, Debug)]
pub struct Oddity {
    pub topic: usize,
    pub variable: Option<usize>,
    pub start_s: f64,
    pub end_s: f64,
    /// On a logarithmic scale. It is only compared within one [`Class`].
    pub strength: f64,
    /// It came all at once, as faults of software do and the physical world seldom does.
    pub is_sudden: bool,
    /// It is unusual, and is what the topic's inputs call for.
    pub is_explained: bool,
    pub detail: Detail,
}

#[derive(Clone, Debug)]
pub enum Detail {
    /// Where it was furthest off.
    Value {
        view: View,
        row: usize,
        expected: f64,
        tolerance: f64,
        is_ramp: bool,
        onset_s: f64,
    },
    /// Where it was furthest outside its usual range.
    Beyond {
        row: usize,
        low: f64,
        high: f64,
    },
    Silence {
        since_s: f64,
    },
    /// A message on a topic that hardly ever has one.
    Event,
    Frozen {
        rows: usize,
    },
    /// A change that was seen only so often; with no `from`, a state that was already there.
    Rare {
        from: Option<u8>,
        to: u8,
        seen: usize,
    },
    /// A usual change, at a time when the inputs do not call for it.
    OutOfTurn {
        from: u8,
        to: u8,
        seen: usize,
        of: usize,
        setting: Setting,
    },
    /// A usual change, without the value that usually brings it on.
    Unprovoked {
        guard: Guard,
        value: f64,
    },
    Early {
        from: u8,
        to: u8,
        waited_s: f64,
        usual_s: f64,
        setting: Setting,
    },
    /// `to` is the commonest next state, which `is_usual` if most changes go there.
    Overdue {
        to: u8,
        is_usual: bool,
        since_s: f64,
        due_s: f64,
        usual_s: f64,
        setting: Setting,
    },
}

/// Some modes, each with its state.
pub type Setting = Vec<(usize, u8)>;

/// Oddities that count as alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub topic: usize,
    evidence: Evidence,
    is_explained: bool,
    is_beyond: bool,
    mode: Option<(usize, u8)>,
}

impl Oddity {
    pub fn evidence(&self) -> Evidence {
        match self.detail {
            Detail::Value { .. }
            | Detail::Beyond { .. }
            | Detail::OutOfTurn { .. }
            | Detail::Unprovoked { .. }
            | Detail::Early { .. } => Evidence::UnexpectedValue,
            Detail::Silence { .. } | Detail::Overdue { .. } => Evidence::Late,
            Detail::Frozen { .. } => Evidence::Frozen,
            Detail::Rare { .. } | Detail::Event => Evidence::RareMode,
        }
    }

    /// The state that a mode took, or should have.
    pub fn state(&self) -> Option<u8> {
        match self.detail {
            Detail::Rare { to, .. }
            | Detail::OutOfTurn { to, .. }
            | Detail::Early { to, .. }
            | Detail::Overdue { to, .. } => Some(to),
            Detail::Unprovoked { guard, .. } => Some(guard.to),
            _ => None,
        }
    }

    /// When it most likely began. By `start_s` it surely had.
    pub fn onset_s(&self) -> f64 {
        match self.detail {
            Detail::Overdue { due_s: onset_s, .. } | Detail::Value { onset_s, .. } => onset_s,
            _ => self.start_s,
        }
    }

    pub fn is_halt(&self) -> bool {
        matches!(self.detail, Detail::Silence { .. } | Detail::Frozen { .. })
    }

    pub fn is_of_mode(&self) -> bool {
        self.state().is_some() || matches!(self.detail, Detail::Event)
    }

    pub fn class(&self) -> Class {
        // A topic with many rare states takes one of them often.
        let mode = self.variable.zip(self.state()).filter(|_| self.evidence() != Evidence::RareMode);
        Class {
            topic: self.topic,
            evidence: self.evidence(),
            is_explained: self.is_explained,
            is_beyond: matches!(self.detail, Detail::Beyond { .. }),
            mode,
        }
    }
}
