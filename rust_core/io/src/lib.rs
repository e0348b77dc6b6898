//! Reads and writes MCAP, and plays any source to a sink in time order.
