//! The wanted paths as one tree, so that a message is walked once for all of them.

use std::collections::BTreeMap;

use crate::path::{Path, Step};

/// A list of numbers or texts longer than this is bulk data, such as a scan, and its elements are not scalars.
pub const SHORT_LIST: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Want {
    /// The outputs of the paths that end here.
    pub slots: Vec<usize>,
    pub fields: BTreeMap<String, Want>,
    pub indexes: BTreeMap<i64, Want>,
    pub each: Option<Box<Want>>,
    /// This element is wanted only from a list of at most [`SHORT_LIST`].
    pub if_short: bool,
}

impl Want {
    /// The node at the end of a path, made if need be.
    pub fn at(&mut self, path: &Path) -> &mut Self {
        path.0.iter().fold(self, |want, step| match step {
            Step::Field(name) => want.fields.entry(name.clone()).or_default(),
            Step::Index(index) => want.indexes.entry(*index).or_default(),
            Step::Each => want.each.get_or_insert_default(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.fields.is_empty() && self.indexes.is_empty() && self.each.is_none()
    }

    fn all_slots(&self) -> Vec<usize> {
        let below = self.fields.values().chain(self.indexes.values()).chain(self.each.as_deref());
        self.slots.iter().copied().chain(below.flat_map(Self::all_slots)).collect()
    }

    /// The wanted indexes in the order of a walk through a long list, each with what `compile` makes of it.
    pub fn picks<T>(&self, mut compile: impl FnMut(&Self) -> T) -> Vec<Pick<T>> {
        let in_order = self.indexes.range(0..).chain(self.indexes.range(..0));
        in_order
            .map(|(&index, want)| Pick { index, if_short: want.if_short, slots: want.all_slots(), read: compile(want) })
            .collect()
    }
}

/// One wanted element of a list.
#[derive(Clone, Debug)]
pub struct Pick<T> {
    index: i64,
    if_short: bool,
    /// The outputs that are unknown when the list has no such element.
    pub slots: Vec<usize>,
    pub read: T,
}

impl<T> Pick<T> {
    #[inline]
    pub fn position(&self, count: usize) -> Option<usize> {
        super::types::position(self.index, count).filter(|_| !self.if_short || count <= SHORT_LIST)
    }
}
