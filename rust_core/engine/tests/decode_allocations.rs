//! A test program of its own, because it replaces the allocator.
#![allow(unsafe_code, clippy::unwrap_used)]

use std::alloc::{self, GlobalAlloc, System};
use std::cell::Cell;

use backtrail_engine::decode::{Labels, Layout, Values};

#[allow(dead_code)]
#[path = "decode/samples.rs"]
mod samples;
use samples::*;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: alloc::Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: alloc::Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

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
        assert!(allocations(&mut read) > 0);
        assert_eq!(allocations(|| (0..100).for_each(|_| read())), 0, "{}", channel.message_encoding);
    }
}

#[test]
fn a_stream_of_new_texts_reuses_the_room_of_old_ones() {
    let texts: Vec<_> = (0..40_000).map(|n| format!("line {n:05}")).collect();
    let mut labels = Labels::default();
    let mut code = |texts: &[String]| texts.iter().for_each(|text| assert!(labels.code(text) >= 0.0));
    code(&texts[..20_000]);
    assert_eq!(allocations(|| code(&texts[20_000..])), 0);
}
