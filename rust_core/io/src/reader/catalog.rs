//! Turns one file's channel ids into the pass's channels, and keeps the file's count.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use backtrail_engine::message::Channel;
use backtrail_engine::words::{count, quoted};

use super::Receiver;
use super::records::{Declaration, Schema};
use super::summary::Summary;
use super::unpack::Unpacked;
use crate::Error;
use crate::block::Entry;
use crate::damage::Damage;
use crate::error::Halt;

const UNDECLARED: u32 = u32::MAX;

pub(super) struct Catalog<'a> {
    path: &'a Path,
    schemas: HashMap<u16, Schema>,
    /// The pass's channel for each id of the file.
    channels: Vec<u32>,
    summary: OnceCell<Summary>,
    in_summary: bool,
    /// Of the job in hand.
    offset: u64,
    messages: u64,
    stated_messages: Option<u64>,
    /// Messages whose channel is declared nowhere, and the offset of the first.
    orphans: usize,
    orphans_offset: u64,
}

impl<'a> Catalog<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self {
            path,
            schemas: HashMap::new(),
            channels: Vec::new(),
            summary: OnceCell::new(),
            in_summary: false,
            offset: 0,
            messages: 0,
            stated_messages: None,
            orphans: 0,
            orphans_offset: 0,
        }
    }

    pub fn take(&mut self, unpacked: Unpacked, share: f64, receiver: &mut dyn Receiver) -> Result<(), Halt> {
        let Unpacked { offset, mut block, declarations, damage } = unpacked;
        let (orphans, mut done) = (self.orphans, 0);
        self.offset = offset;
        for (position, declaration) in declarations {
            self.translate(&mut block.entries[done..position], receiver)?;
            self.declare(declaration, receiver)?;
            done = position;
        }
        self.translate(&mut block.entries[done..], receiver)?;
        if self.orphans > orphans {
            block.entries.retain(|entry| entry.channel != UNDECLARED);
            self.orphans_offset = if orphans == 0 { offset } else { self.orphans_offset };
        }
        self.messages += block.entries.len() as u64;
        if let (Some(first), Some(last)) = (block.entries.first(), block.entries.last()) {
            receiver.ledger().passed(first.log_time_ns, last.log_time_ns);
        }
        if let Some(damage) = damage {
            receiver.ledger().note(self.path, damage);
        }
        receiver.block(block, share)
    }

    #[inline]
    fn known(&self, id: u16) -> Option<u32> {
        self.channels.get(usize::from(id)).copied().filter(|&channel| channel != UNDECLARED)
    }

    fn translate(&mut self, entries: &mut [Entry], receiver: &mut dyn Receiver) -> Result<(), Error> {
        for entry in entries {
            let id = entry.channel as u16;
            entry.channel = match self.known(id) {
                Some(channel) => channel,
                None => self.recover(id, receiver)?,
            };
        }
        Ok(())
    }

    #[cold]
    fn recover(&mut self, id: u16, receiver: &mut dyn Receiver) -> Result<u32, Error> {
        let Some((schema_id, channel)) = self.summary().channels.get(&id).cloned() else {
            self.orphans += 1;
            return Ok(UNDECLARED);
        };
        self.announce(id, schema_id, channel, receiver)
    }

    fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| Summary::read(self.path))
    }

    fn declare(&mut self, declaration: Declaration, receiver: &mut dyn Receiver) -> Result<(), Error> {
        match declaration {
            // The summary only repeats the data section, and its CRC has not been checked.
            Declaration::Schema(id, _) if self.in_summary && self.schemas.contains_key(&id) => {}
            Declaration::Channel { id, .. } if self.in_summary && self.known(id).is_some() => {}
            Declaration::Schema(id, schema) => drop(self.schemas.insert(id, schema)),
            Declaration::Channel { id, schema_id, channel } => drop(self.announce(id, schema_id, channel, receiver)?),
            Declaration::Origin(origin) => receiver.origin(&origin),
            Declaration::MessageCount(messages) => self.stated_messages = Some(messages),
            Declaration::DataEnd => self.in_summary = true,
        }
        Ok(())
    }

    fn announce(&mut self, id: u16, schema_id: u16, mut channel: Channel, to: &mut dyn Receiver) -> Result<u32, Error> {
        if schema_id != 0 {
            if let Some(schema) = self.schemas.get(&schema_id).or_else(|| self.summary().schemas.get(&schema_id)) {
                Schema { name: channel.schema_name, encoding: channel.schema_encoding, data: channel.schema } =
                    schema.clone();
            } else if self.known(id).is_none() && !self.in_summary {
                let cause = format!("the schema of {} is missing", quoted(&channel.topic));
                to.ledger().note(self.path, Damage::at(self.offset, cause));
            }
        }
        let (id, index) = (usize::from(id), to.channel(channel)?);
        self.channels.resize(self.channels.len().max(id + 1), UNDECLARED);
        self.channels[id] = index;
        Ok(index)
    }

    /// Holds the messages read against those that the file says it has.
    pub fn close(self, is_damaged: bool, is_whole: bool, receiver: &mut dyn Receiver) {
        if self.orphans > 0 {
            let cause = format!("{} lost, whose channel is declared nowhere", count(self.orphans, "message"));
            receiver.ledger().note(self.path, Damage::at(self.orphans_offset, cause));
        }
        let stated = self.stated_messages.or_else(|| is_damaged.then(|| Summary::from_footer(self.path)?.messages)?);
        if let Some(stated) = stated.filter(|&stated| is_whole && stated > self.messages) {
            let (read, lost) = (self.messages, count((stated - self.messages) as usize, "message"));
            let cause = format!("the summary counts {stated} messages and {read} could be read; {lost} lost");
            receiver.ledger().note(self.path, Damage::at(self.offset, cause));
        }
    }
}
