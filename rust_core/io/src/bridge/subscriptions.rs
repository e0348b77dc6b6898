//! The channels that a bridge offers, and which of them are subscribed.

use std::collections::{BTreeMap, HashMap};

use backtrail_engine::message::Channel;

use super::{Listener, protocol};

struct Offer {
    /// The listener's number.
    channel: usize,
    subscription: Option<u32>,
}

#[derive(Default)]
pub struct Subscriptions {
    /// By the bridge's channel id.
    offers: BTreeMap<u64, Offer>,
    /// The listener's number, by our subscription's id.
    channels: HashMap<u32, usize>,
    next: u32,
}

impl Subscriptions {
    pub fn channel(&self, subscription: u32) -> Option<usize> {
        self.channels.get(&subscription).copied()
    }

    pub fn was_made(&self, subscription: u32) -> bool {
        subscription < self.next
    }

    pub fn offer(&mut self, id: u64, channel: Channel, listener: &mut impl Listener) {
        if !self.offers.contains_key(&id)
            && let Some(channel) = listener.advertised(channel)
        {
            self.offers.insert(id, Offer { channel, subscription: None });
        }
    }

    pub fn withdraw(&mut self, ids: &[u64], listener: &mut impl Listener) {
        for id in ids {
            let Some(Offer { channel, subscription }) = self.offers.remove(id) else { continue };
            if let Some(subscription) = subscription {
                self.channels.remove(&subscription);
            }
            // The same channel may be on offer under another id as well.
            if self.offers.values().all(|other| other.channel != channel) {
                listener.withdrawn(channel);
            }
        }
    }

    /// What to send so that exactly the wanted channels are subscribed.
    pub fn requests(&mut self, listener: &impl Listener) -> Vec<String> {
        let (mut begun, mut ended) = (Vec::new(), Vec::new());
        for (&id, offer) in &mut self.offers {
            match (listener.wants(offer.channel), offer.subscription) {
                (true, None) => {
                    offer.subscription = Some(self.next);
                    self.channels.insert(self.next, offer.channel);
                    begun.push((self.next, id));
                    self.next = self.next.wrapping_add(1);
                }
                (false, Some(subscription)) => {
                    offer.subscription = None;
                    self.channels.remove(&subscription);
                    ended.push(subscription);
                }
                _ => {}
            }
        }
        let ended = (!ended.is_empty()).then(|| protocol::unsubscribe(&ended));
        ended.into_iter().chain((!begun.is_empty()).then(|| protocol::subscribe(&begun))).collect()
    }
}
