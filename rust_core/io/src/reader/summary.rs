//! The summary section, read out of turn. That makes up for damage, and for chunks that are passed over.

use std::collections::HashMap;
use std::path::Path;

use backtrail_engine::message::Channel;
use mcap::records::op;

use super::framer::{Frame, Framer};
use super::input::Input;
use super::records::{Declaration, Fields, PREFIX_BYTES, Schema, declaration, index};
use super::unpack::Job;
use crate::MAX_RECORD_BYTES;
use crate::block::Pool;

/// From the footer's opcode to the end of the file.
const FOOTER_BYTES: usize = 37;
/// The summary's CRC covers the footer up to the CRC itself.
const COVERED_BYTES: usize = 25;

#[derive(Default)]
pub(super) struct Summary {
    pub schemas: HashMap<u16, Schema>,
    /// Each with the id of its schema.
    pub channels: HashMap<u16, (u16, Channel)>,
    pub messages: Option<u64>,
}

impl Summary {
    /// Empty where the file has none left.
    pub fn read(path: &Path) -> Self {
        Self::from_footer(path).unwrap_or_else(|| Self::from_walk(path))
    }

    /// The footer may be lost, or bytes before it, so that it points to the wrong place.
    fn from_walk(path: &Path) -> Self {
        let mut summary = Self::default();
        let Ok(input) = Input::open(path) else { return summary };
        Framer::walk(input, None, &Pool::default(), &mut |frame, _| {
            if let Frame::Job(Job::Loose { mut records, .. }) = frame {
                let mut declarations = Vec::new();
                index(&mut records, &mut declarations, |_, _| {});
                declarations.into_iter().for_each(|(_, declaration)| summary.add(declaration));
            }
            Some(())
        });
        summary
    }

    fn add(&mut self, declaration: Declaration) {
        match declaration {
            Declaration::Schema(id, schema) => drop(self.schemas.insert(id, schema)),
            Declaration::Channel { id, schema_id, channel } => drop(self.channels.insert(id, (schema_id, channel))),
            Declaration::MessageCount(messages) => self.messages = Some(messages),
            Declaration::Origin(_) | Declaration::DataEnd => {}
        }
    }

    pub fn from_footer(path: &Path) -> Option<Self> {
        let at = |offset| {
            let mut input = Input::open(path).ok()?;
            input.leap(offset).map(|()| input)
        };
        let footer_offset = Input::open(path).ok()?.into_length().checked_sub(FOOTER_BYTES as u64)?;
        let mut input = at(footer_offset)?;
        let mut footer = Fields(input.peek(0, FOOTER_BYTES));
        let ((opcode, _), start, _, crc) = (footer.prefix()?, footer.u64()?, footer.u64()?, footer.u32()?);
        let size = footer_offset.checked_sub(start)?;
        if opcode != op::FOOTER || footer.0 != mcap::MAGIC || size > MAX_RECORD_BYTES as u64 {
            return None;
        }
        let mut input = at(start)?;
        let section = input.peek(0, size as usize + COVERED_BYTES);
        if crc != 0 && crc32fast::hash(section) != crc {
            return None;
        }
        let (mut summary, mut records) = (Self::default(), Fields(section.get(..size as usize)?));
        while records.0.len() >= PREFIX_BYTES {
            let (opcode, length) = records.prefix()?;
            if let Some(declared) = declaration(opcode, records.take(length)?)? {
                summary.add(declared);
            }
        }
        Some(summary)
    }
}
