#![allow(clippy::unwrap_used)]

mod damage;
mod json;
mod layout;
mod protobuf;
mod ros;
mod samples;
mod scalars;
