//! A test program of its own, because it replaces the allocator.
#![allow(clippy::unwrap_used)]

use backtrail_engine::decode::{Labels, Layout, Values};

mod counting;
#[allow(dead_code)]
#[path = "decode/samples.rs"]
mod samples;
use counting::allocator_calls;
use samples::*;

#[test]
fn typed_messages_are_read_without_allocating_once_warm() {
    let (tree, root) = proto(TREE);
    for (channel, wanted, data) in [
        (ros_channel("cdr", ROUTE), ROUTE_PATHS, route(Packer::cdr(1))),
        (ros_channel("ros1", ROUTE), ROUTE_PATHS, route(Packer::ros1())),
        (tree, TREE_PATHS, proto_message(&root, TREE_MESSAGE)),
    ] {
        let (layout, wanted) = (Layout::new(&channel).unwrap(), paths(wanted));
        let (mut plan, mut scalars, mut labels) = (layout.plan(&wanted), layout.scalars(&[]), Labels::default());
        let mut out = vec![Values::default(); wanted.len()];
        let mut read = || {
            plan.read(&data, &mut out).unwrap();
            scalars.read(&data, &mut labels).unwrap();
        };
        assert!(allocator_calls(&mut read) > 0);
        assert_eq!(allocator_calls(|| (0..100).for_each(|_| read())), 0, "{}", channel.message_encoding);
    }
}

#[test]
fn a_stream_of_new_texts_reuses_the_room_of_old_ones() {
    let texts: Vec<_> = (0..40_000).map(|n| format!("line {n:05}")).collect();
    let mut labels = Labels::default();
    let mut code = |texts: &[String]| texts.iter().for_each(|text| assert!(labels.code(text) >= 0.0));
    code(&texts[..20_000]);
    assert_eq!(allocator_calls(|| code(&texts[20_000..])), 0);
}
